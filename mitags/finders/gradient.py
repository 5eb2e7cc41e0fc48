"""The core as a finder: Adam trains a pair of encoders on an objective."""

from dataclasses import dataclass, replace

import numpy as np

from mitags import progress
from mitags.core.checks import check_encoders
from mitags.core.choices import Choice
from mitags.core.encoders import Encoders
from mitags.core.loop import reproducibly
from mitags.core.model import Blueprint, CodeModel
from mitags.core.objectives import Objective
from mitags.core.trainer import Optimization, Record, Trainer
from mitags.core.unsupervised import ObjectiveLoss, align_codes, start_from
from mitags.core.views import View
from mitags.errors import MitagsError
from mitags.finders.finder import Found
from mitags.finders.text import PreparedText


@dataclass(frozen=True)
class TrainedEncoders:
    model: CodeModel
    objective: Objective  # Any critic in it has been trained with the encoders.
    loss: ObjectiveLoss  # This is that objective, on the text that was read.
    table: np.ndarray  # [word, code] probabilities
    curve: list[Record]


@dataclass(frozen=True, kw_only=True)
class GradientFinder:
    text: PreparedText
    encoders: type[Encoders]
    view: View | None = None  # It gives the encoders pretrained vectors to read.
    objective: Choice
    window: int
    optimization: Optimization
    batch_size: int
    max_tokens: int | None
    seed: int
    device: str
    threads: int | None

    def find(self, classes: int, restarts: range) -> list[Found]:
        found = []
        for restart in restarts:
            trained = replace(self, seed=self.seed + (restart << 32)).train(classes)
            # Only a lone restart's encoders can be the result, so the others' are let go.
            kept = trained if restarts == range(1) else None
            found.append(Found(trained.table.argmax(1), trained.curve, kept))
        return found

    def train(self, k: int, codes: np.ndarray | None = None) -> TrainedEncoders:
        """Trains both encoders on the objective, from each word's code or from random weights."""
        text, config = self.text, self.optimization
        if self.encoders.reads_any_word() and not text.spelling:
            name = self.encoders.__name__
            raise MitagsError(f"{name} reads each word's spelling. Drop `spelling=False`.")
        sample = text.written.sample(self.max_tokens or len(text.corpus.ids))
        if (read := len(sample.ids)) < (tokens := len(text.whole.ids)):
            progress.say(f"The encoders read {read:,} of the {tokens:,} words.")
        blueprint = Blueprint(text.words, sample.counts, k, self.window, text.spelling)
        with reproducibly(self.seed, self.device, self.threads):
            model = CodeModel.untrained(self.encoders, blueprint, self.device)
            model.view = self.view
            check_encoders(model, sample)
            placed, objective = model.place(sample), self.objective.build(k, self.device)
            loss = ObjectiveLoss.of(objective, model, placed, self.batch_size)
            if codes is not None:
                start_from(codes, model, placed, self.batch_size, config.learning_rate, self.seed)
            trainer = Trainer(model.encoders, [loss], config, self.seed)
            trainer.run()
            # A layer that starts at zero hides what it reads from the first check.
            check_encoders(model, sample)
            align_codes(model, placed)
            table = model.word_probabilities(text.words)
        return TrainedEncoders(model, objective, loss, table, trainer.curves)
