"""The taught model: how it scores a sentence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.corpus.vocabulary import Vocabulary
from mitags.models.guesses import Guesses
from mitags.models.model import Model, Tagging
from mitags.models.registry import revive
from mitags.storage.saved import Saved
from mitags.storage.state import State, nest, part
from mitags.teaching import crf
from mitags.teaching.clues import Background, Clues, Features
from mitags.teaching.lessons import Lessons
from mitags.teaching.names import Names
from mitags.teaching.rules import Memory, dictionary_rule

_BLOCK_CELLS = 2**22  # of [token, tag]


@dataclass(frozen=True)
class Prior:
    """The scores that the guesses and the names of codes give, before anything is learned."""

    translation: np.ndarray  # [UPOS, tag]: p(tag | the guessed UPOS is right), with a floor
    guess_weight: float
    name_weight: float

    def scores(self, clues: Clues, name_shares: np.ndarray) -> np.ndarray:
        """[token, tag]"""
        scores = np.float32(self.name_weight) * name_shares
        if clues.upos is not None:
            scores += np.float32(self.guess_weight) * np.log(clues.upos @ self.translation)
        return scores


def values_of(clues: Clues) -> np.ndarray:
    """[token, value]"""
    nothing = np.empty((len(clues.corpus.ids), 0))
    return np.concatenate([nothing, *clues.values.values()], 1, dtype=np.float32)


@dataclass(frozen=True)
class TaughtModel(Model):
    background: Background
    lessons: Lessons
    tags: Vocabulary
    features: Features
    names: Names
    prior: Prior
    weights: crf.Weights

    def probabilities(self, corpus: Corpus) -> np.ndarray:
        return np.concatenate([np.empty((0, len(self.tags)), np.float32), *self._blocks(corpus)])

    def tag(self, corpus: Corpus) -> Tagging:
        parts = [Tagging.likeliest(block) for block in self._blocks(corpus)]
        nothing = Tagging(np.empty(0, np.int32), np.empty(0, np.float32))
        return Tagging(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def known_words(self) -> Vocabulary:
        taught = [*self.lessons.corpus.vocabulary, *self.lessons.dictionary]
        return Vocabulary(self.background.tagger.model_.known_words().words + taught)

    def _blocks(self, corpus: Corpus) -> Iterator[np.ndarray]:
        size = _BLOCK_CELLS // max(16, len(self.tags))
        for _, block in corpus.spans(size):
            if len(block.ids):
                # `select` leaves out the words of the other blocks.
                own = block.select(np.ones(len(block), bool)) if len(corpus.ids) > size else block
                yield self.from_clues(self.background.clues(own))

    def from_clues(self, clues: Clues, remember: bool = True) -> np.ndarray:
        """[token, tag] probabilities."""
        offsets = clues.corpus.offsets.astype(np.int64)
        return crf.probabilities(self.inputs(clues, remember), self.weights, offsets)

    def inputs(self, clues: Clues, remember: bool = True) -> crf.Inputs:
        allowed = dictionary_rule(self.lessons.dictionary, self.tags, clues.corpus)
        if remember:
            self._memory.narrow(allowed, clues.corpus)
        prior = self.prior.scores(clues, self.names.shares(clues))
        return crf.Inputs(self.features.find(clues), values_of(clues), prior, allowed)

    @cached_property
    def _memory(self) -> Memory:
        return Memory(self.lessons.corpus, self.tags)

    def state(self) -> State:
        tagger, guesses = self.background.tagger, self.background.guesses
        run = tagger.saved()
        return {
            "run": [run.method, run.method_version, run.settings, tagger.fingerprint_],
            **nest("run", run.state),
            **(nest("guesses", guesses.state()) if guesses and not tagger.guesses_ else {}),
            **nest("lessons", self.lessons.state()),
            "tags": self.tags.words,
            **nest("features", self.features.state()),
            **nest("names", self.names.state()),
            **nest("prior", vars(self.prior)),
            **nest("weights", self.weights._asdict()),
        }

    @classmethod
    def restore(cls, state: State, device: str) -> Self:
        method, version, settings, fingerprint = state["run"]
        run = Saved(method, version, settings, None, part("run", state), fingerprint)
        tagger, own_guesses = revive(run, device), part("guesses", state)
        guesses = Guesses.restore(own_guesses) if own_guesses else tagger.guesses_
        model = cls(
            Background(tagger, guesses),
            Lessons.restore(part("lessons", state)),
            Vocabulary(state["tags"]),
            Features.restore(part("features", state)),
            Names.restore(part("names", state)),
            Prior(**part("prior", state)),
            crf.Weights(**part("weights", state)),
        )
        if model.weights.features.shape != (len(model.features), len(model.tags)):
            raise ValueError("its weights do not fit its features")
        return model
