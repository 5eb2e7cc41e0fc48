"""Tag induction by maximising mutual information."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from mitags import progress
from mitags.corpus.casing import fold_openings, true_capitals
from mitags.corpus.corpus import Corpus
from mitags.errors import MitagsError, check_choice, check_count, check_number
from mitags.induction.presets import PRESETS, STARTS
from mitags.metrics.sequence import neighbour_information
from mitags.models import registry
from mitags.models.lexicon import Lexicon, softmax
from mitags.models.model import Model, State, Training
from mitags.models.tagger import Tagger


@dataclass(kw_only=True, eq=False)
class Inducer(Tagger):
    """Learns one code per word type from raw text.

    Args:
        objective: `variational` (co-training), `mmi`, or another installed objective.
        preset: `default`, or `paper` for Stratos's model. It fills in the settings left as None.
        start: `search` begins from the discrete search's codes, `random` from random weights.
        epochs: Passes of gradient training. With 0 the search's codes are the result.
        batch_size: Tokens in a step.
        learning_rate: Adam's.
        fold_case: Lower-case a sentence's first word, unless it is usually capitalised.

    The other settings are those of `Tagger`.
    """

    objective: str = "variational"
    preset: str = "default"
    start: str | None = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    fold_case: bool | None = None

    method: ClassVar[str] = "induce"

    def _resolve(self, corpus: Corpus) -> dict[str, Any]:
        from mitags.search.recipe import HARD_FORMS

        check_choice("objective", self.objective, registry.names("objective"))
        check_choice("preset", self.preset, PRESETS)
        preset, searchable = PRESETS[self.preset], self.objective in HARD_FORMS
        start = self.start or (
            "search" if self.epochs == 0 else preset.start if searchable else "random"
        )
        check_choice("start", start, STARTS)
        if start == "search" and not searchable:
            raise MitagsError(
                f"The search has no form of the objective {self.objective}. "
                "Use --start random, with at least one epoch."
            )
        if start == "random" and self.epochs == 0:
            raise MitagsError("--start random with --epochs 0 learns nothing. Drop one of them.")
        settings = self._given_or(asdict(preset) | {"start": start, "epochs": preset.epochs[start]})
        if not isinstance(settings["fold_case"], bool):
            raise MitagsError(f"fold-case is {self.fold_case!r}. Give true or false.")
        check_count("--epochs", settings["epochs"], 0)
        check_count("--batch-size", settings["batch_size"], 2)
        check_number("--learning-rate", settings["learning_rate"], positive=True)
        return super()._resolve(corpus) | settings

    def _needs_torch(self) -> bool:
        return self.epochs != 0

    def _train(self, corpus: Corpus) -> tuple[Model, Training]:
        from mitags.search.recipe import HARD_FORMS, search

        capitals = true_capitals(corpus) if self.fold_case else None
        if capitals is not None:
            corpus = fold_openings(corpus, capitals)
            self._check_enough_types(self._k, corpus, " once first words are lower-cased")
        found = None
        if self.start == "search":
            context = HARD_FORMS[self.objective](corpus)
            found = softmax(search(corpus, context, self._k, self.seed))
        if found is not None and not self.epochs:
            probabilities, training = found, self._search_record(corpus, found.argmax(1))
        else:
            probabilities, training = self._descend(corpus, found)
        return Lexicon.build(corpus, probabilities, capitals), training

    def _restore(self, state: State) -> Model:
        return Lexicon.restore(state)

    def _search_record(self, corpus: Corpus, codes: np.ndarray) -> Training:
        """The objective for hard codes, with the next word as the only context."""
        tags = codes[corpus.ids]
        value = neighbour_information(corpus, tags, tags if self.objective == "mmi" else corpus.ids)
        return Training(self.objective, value, "bits", {"context": "the next word"})

    def _descend(self, corpus: Corpus, found: np.ndarray | None) -> tuple[np.ndarray, Training]:
        from mitags.codes.loop import reproducibly
        from mitags.induction.gradient import ENCODERS, Trainer

        assert self.batch_size and self.learning_rate and self.epochs
        objective = registry.find("objective", self.objective)
        with reproducibly(self.seed, self.device, self.threads):
            trainer = Trainer(
                ENCODERS[self.preset](corpus, self._k),
                corpus,
                batch_size=self.batch_size,
                learning_rate=self.learning_rate,
                seed=self.seed,
                device=self.device,
            )
            if found is None:
                first_codes = trainer.word_probabilities().argmax(1)
                before = trainer.measure(objective)
            else:
                first_codes = found.argmax(1)
                before = trainer.start_from(first_codes, objective)
            curves = []
            for epoch, bits in enumerate(trainer.train(objective, self.epochs), 1):
                progress.say(f"Epoch {epoch}: {bits:.3f} bits, averaged over batches.")
                curves.append({"bits, averaged over batches": bits})
            after, probabilities = trainer.measure(objective), trainer.word_probabilities()
        changed = probabilities.argmax(1) != first_codes
        details = {
            "before_gradient_training": before,
            "changed_words": 100 * float(changed[corpus.ids].mean()),
            "changed_types": 100 * float(changed.mean()),
        }
        return probabilities, Training(self.objective, after, "bits", details, curves)
