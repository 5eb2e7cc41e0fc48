"""The taught model: how it scores a sentence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.corpus.sentence import NO_VALUE
from mitags.corpus.vocabulary import Vocabulary
from mitags.models.guesses import Guesses
from mitags.models.model import Model, Tagging
from mitags.models.registry import revive
from mitags.storage.saved import Saved
from mitags.storage.state import State, nest, part
from mitags.teaching import crf
from mitags.teaching.clues import Background, Clues
from mitags.teaching.features import Features
from mitags.teaching.lessons import Lessons
from mitags.teaching.names import Names
from mitags.teaching.prior import Prior
from mitags.teaching.rules import Rules
from mitags.teaching.stems import Stems
from mitags.teaching.tag_set import TagSet

VERSION = 2
_BLOCK_CELLS = 2**22  # A text is tagged in blocks of about this many tokens × tags.


@dataclass(frozen=True)
class TaughtModel(Model):
    background: Background
    lessons: Lessons
    tag_set: TagSet
    features: Features
    names: Names
    prior: Prior
    weights: crf.Weights
    gloss_weights: crf.Weights | None = None  # These score the tokens that have a gloss.
    version: int = VERSION  # A model goes on following the rules of the version that fitted it.

    @property
    def tags(self) -> Vocabulary:
        return self.tag_set.tags

    @property
    def offered_tags(self) -> list[str]:
        """The tags from which a person chooses an answer."""
        tags = self.lessons.declared or self.tags.words
        return [tag for tag in tags if tag not in self.tag_set.slips]

    @property
    def reads_glosses(self) -> bool:
        return self.gloss_weights is not None

    def probabilities(self, corpus: Corpus) -> np.ndarray:
        return np.concatenate([np.empty((0, len(self.tags)), np.float32), *self._blocks(corpus)])

    def tag(self, corpus: Corpus) -> Tagging:
        parts = [Tagging.likeliest(block) for block in self._blocks(corpus)]
        nothing = Tagging(np.empty(0, np.int32), np.empty(0, np.float32))
        return Tagging(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def answers(self, corpus: Corpus) -> np.ndarray:
        taught = self.lessons.sentences
        rows = (taught.get(tuple(words), [NO_VALUE] * len(words)) for words in corpus)
        return np.array([tag for row in rows for tag in row], object)

    def known_words(self) -> Vocabulary:
        taught = [
            *self.lessons.corpus.vocabulary,
            *self.lessons.dictionary,
            *self.lessons.word_names,
        ]
        return Vocabulary(self.background.tagger.model_.known_words().words + taught)

    def _blocks(self, corpus: Corpus) -> Iterator[np.ndarray]:
        size = _BLOCK_CELLS // max(16, len(self.tags))
        for _, block in corpus.spans(size):
            if len(block.ids):
                # `select` leaves out the words of the other blocks.
                if len(corpus.ids) > size:
                    block = block.select(np.ones(len(block), bool))
                yield self.from_clues(self.background.clues(block))

    def from_clues(self, clues: Clues, with_rules: bool = True) -> np.ndarray:
        """Returns [token, tag] probabilities."""
        inputs, offsets = self.inputs(clues), clues.corpus.offsets.astype(np.int64)
        if not with_rules:
            inputs.allowed[:] = True
        probabilities = crf.probabilities(inputs, self.weights, offsets)
        if self.gloss_weights and (glossed := clues.is_glossed).any():
            probabilities[glossed] = crf.probabilities(inputs, self.gloss_weights, offsets)[glossed]
        return probabilities

    def inputs(self, clues: Clues) -> crf.Inputs:
        clues = self.stems.added_to(clues)
        prior = self.prior.scores(clues, self.names.shares(clues))
        allowed = self._rules.allowed(clues.corpus)
        return crf.Inputs(self.features.find(clues), clues.all_values, prior, allowed)

    @cached_property
    def stems(self) -> Stems:
        return Stems(self.lessons.lexicon)

    @cached_property
    def _rules(self) -> Rules:
        rules = Rules.of_version_1 if self.version == 1 else Rules.of
        return rules(self.lessons, self.tag_set)

    def state(self) -> State:
        tagger, guesses = self.background.tagger, self.background.guesses
        run, prior = tagger.saved(), vars(self.prior).items()
        return {
            "run": [run.method, run.method_version, run.settings, tagger.fingerprint_],
            **nest("run", run.state),
            **(nest("guesses", guesses.state()) if guesses and not tagger.guesses_ else {}),
            "has_guesses": [guesses is not None],
            **nest("lessons", self.lessons.state()),
            **self.tag_set.state(),
            "version": [self.version],
            **nest("features", self.features.state()),
            **nest("names", self.names.state()),
            **nest("prior", {name: value for name, value in prior if value is not None}),
            **nest("weights", self.weights._asdict()),
            **nest("gloss_weights", self.gloss_weights._asdict() if self.gloss_weights else {}),
        }

    @classmethod
    def restore(cls, state: State, device: str) -> Self:
        method, version, settings, fingerprint = state["run"]
        run = Saved(method, version, settings, None, part("run", state), fingerprint)
        tagger, added_guesses = revive(run, device), part("guesses", state)
        guesses = Guesses.restore(added_guesses) if added_guesses else tagger.guesses_
        (has_guesses,) = state.get("has_guesses", [True])
        gloss_weights = part("gloss_weights", state)
        model = cls(
            Background(tagger, guesses if has_guesses else None),
            Lessons.restore(part("lessons", state)),
            TagSet.restore(state),
            Features.restore(part("features", state)),
            Names.restore(part("names", state)),
            Prior(**part("prior", state)),
            crf.Weights(**part("weights", state)),
            crf.Weights(**gloss_weights) if gloss_weights else None,
            *state.get("version", [1]),
        )
        if model.weights.features.shape != (len(model.features), len(model.tags)):
            raise ValueError("its weights do not fit its features")
        return model
