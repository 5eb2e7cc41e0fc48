"""The two courses of gradient training, each from a corpus to a table of codes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from torch import nn

from mitags import progress
from mitags.codes.objectives import VARIATIONAL, Objective
from mitags.corpus.corpus import Corpus
from mitags.features.traits import Traits
from mitags.induction.anchoring import AnchoredEncoders
from mitags.induction.gradient import Trainer
from mitags.induction.networks import Encoders, LightEncoders
from mitags.induction.paper import PaperEncoders
from mitags.models.context import ContextScores

# In an epoch. With fewer, p has yet to learn how common each code is, and q flees to the rare ones.
_LEAST_ANCHORED_STEPS = 10


@dataclass(frozen=True)
class Trained:
    """[word, code] probabilities, and the objective in bits: at first, by epoch, and at last."""

    table: np.ndarray | sparse.csr_array
    context: ContextScores | None
    first_codes: np.ndarray
    last_codes: np.ndarray
    before: float
    epochs: list[float]
    after: float


@dataclass(frozen=True)
class Course:
    corpus: Corpus
    k: int
    objective: Objective
    epochs: int
    batch_size: int
    learning_rate: float
    seed: int
    device: str

    def free(self, preset: str, codes: np.ndarray | None) -> Trained:
        """Both encoders follow the objective alone, from the search's `codes` or from nothing."""
        kind = PaperEncoders if preset == "paper" else LightEncoders
        trainer = self._trainer(kind(self.corpus, self.k), self.batch_size)
        if codes is None:
            table = trainer.word_probabilities()
            codes, before = table.argmax(1), trainer.measure(self.objective, table)
        else:
            before = trainer.start_from(codes, self.objective)
        curve = list(map(_announced, trainer.train(self.objective, self.epochs), self._numbers))
        table = trainer.word_probabilities()
        after = trainer.measure(self.objective, table)
        return Trained(table, None, codes, table.argmax(1), before, curve, after)

    def anchored(self, traits: Traits, codes: np.ndarray, in_context: bool) -> Trained:
        """Each epoch moves the word encoder, and then fits the context encoder to it.

        The objective is measured on each word's likeliest code, as the search's has to be.
        """
        encoders = AnchoredEncoders(self.corpus, traits, codes, self.k, self.device)
        size = min(self.batch_size, max(2, len(self.corpus.ids) // _LEAST_ANCHORED_STEPS))
        trainer, curve = self._trainer(encoders, size), []
        # With q held still, `variational` is the cross-entropy that gives p true probabilities.
        trainer.settle(VARIATIONAL, "Starting the context encoder")
        if self.objective is not VARIATIONAL:
            trainer.settle(self.objective, "Starting the context encoder")
        before = trainer.measure(self.objective, codes)
        for epoch in self._numbers:
            encoders.step_words(trainer.word_gradients(self.objective))
            bits = trainer.settle(self.objective, f"Epoch {epoch} of {self.epochs}")
            curve.append(_announced(bits, epoch))
        last_codes = encoders.best_codes()
        after, context = trainer.measure(self.objective, last_codes), None
        if in_context:
            if self.objective is not VARIATIONAL:
                nn.init.zeros_(encoders.context_encoder.scores)
                trainer.settle(VARIATIONAL, "Fitting the context encoder for tagging")
            shares = encoders.shares()
            encoders.admit_second_uses(trainer.contexts, shares)
            context = encoders.context_scores(shares)
        return Trained(encoders.word_table(), context, codes, last_codes, before, curve, after)

    @property
    def _numbers(self) -> range:
        return range(1, self.epochs + 1)

    def _trainer(self, encoders: Encoders, batch_size: int) -> Trainer:
        return Trainer(
            encoders,
            self.corpus,
            batch_size=batch_size,
            learning_rate=self.learning_rate,
            seed=self.seed,
            device=self.device,
        )


def _announced(bits: float, epoch: int) -> float:
    progress.say(f"Epoch {epoch}: {bits:.3f} bits, averaged over batches.")
    return bits
