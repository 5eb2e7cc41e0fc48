"""What a taught tagger reads of a token: its spelling, its induced classes and the guesses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple, Self

import numpy as np

from mitags.corpus.corpus import Corpus, Labels
from mitags.corpus.vocabulary import Vocabulary, number_values
from mitags.features.spelling import FEATURES
from mitags.models.guesses import Guesses
from mitags.models.tagger import Tagger
from mitags.storage.state import State, nest, part
from mitags.teaching.crf import NO_FEATURE

# Each reads a word in lower case. Saved taggers refer to them by name, as to `FEATURES`.
_AFFIXES: dict[str, Callable[[str], str]] = {
    "lower": str,
    **{f"ending {length}": itemgetter(slice(-length, None)) for length in (1, 2, 3, 4)},
    **{f"beginning {length}": itemgetter(slice(length)) for length in (1, 2, 3, 4, 6)},
}
# How many words each way a kind of clue is read, where that is more than the token itself.
_REACH = {"lower": 2, "ending 2": 1, "shape": 1, "code": 2, "class": 1}


@dataclass(frozen=True)
class Clues:
    corpus: Corpus
    categories: dict[str, np.ndarray]  # each is a number from 0 for every token
    values: dict[str, np.ndarray]  # each is [token, value]
    upos: np.ndarray | None  # [token, UPOS]: the transfer model's guesses

    @cached_property
    def spellings(self) -> dict[str, Labels]:
        """Each word's affixes and shape, in the order of the vocabulary."""
        words = self.corpus.vocabulary
        lower = list(map(str.lower, words))
        spelled = {name: map(affix, lower) for name, affix in _AFFIXES.items()}
        spelled["shape"] = map(FEATURES["shape"], words)
        return {name: Labels(*number_values(own)) for name, own in spelled.items()}

    def select(self, wanted: np.ndarray) -> "Clues":
        """Those of the sentences for which `wanted` is true."""
        tokens = np.repeat(wanted, self.corpus.lengths)
        return Clues(
            self.corpus.select(wanted),
            {name: own[tokens] for name, own in self.categories.items()},
            {name: own[tokens] for name, own in self.values.items()},
            None if self.upos is None else self.upos[tokens],
        )


@dataclass(frozen=True)
class Background:
    """What was learned with no labels: a run, and the transfer model's guesses about its words."""

    tagger: Tagger
    guesses: Guesses | None

    def clues(self, corpus: Corpus) -> Clues:
        categories, values, upos = {}, {}, None
        if len(self.tagger.classes_):
            categories["code"] = self.tagger.tag(corpus).codes
        else:
            vectors = self.tagger.model_.vectors(corpus)
            values["vector"] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        if self.guesses:
            for partition, classes in enumerate(self.guesses.classes(corpus).T):
                categories[f"class:{partition}"] = classes
            counts = self._counts[self._known.find(corpus.vocabulary)]
            categories["frequency"] = np.log2(counts.clip(1, 128)).astype(np.int32)[corpus.ids]
            by_word = self.guesses.word_probabilities(corpus.vocabulary)[corpus.ids]
            alone = _is_alone(corpus)[:, None]
            upos = np.where(alone, by_word, self.guesses.probabilities(corpus))
            values["guess"], values["word's guess"] = np.sqrt(upos), np.sqrt(by_word)
            for distance in (-1, 1):
                values[f"guess {distance:+}"] = corpus.neighbours(values["guess"], distance, 0)
        return Clues(corpus, categories, values, upos)

    @property
    def vocabulary(self) -> list[str]:
        """The words of the run's text, as far as it keeps them."""
        if self.guesses:
            return self.guesses.words
        return self.tagger.model_.known_words().words

    @cached_property
    def _known(self) -> Vocabulary:
        return Vocabulary(self.vocabulary)

    @cached_property
    def _counts(self) -> np.ndarray:
        assert self.guesses
        return np.append(self.guesses.counts, 0)


def _is_alone(corpus: Corpus) -> np.ndarray:
    """A word alone on a line is an entry in a list. It says nothing about any context."""
    return np.repeat(corpus.lengths == 1, corpus.lengths)


class Template(NamedTuple):
    """One clue of the token at some distance. Each of its values is a feature."""

    clue: str
    distance: int
    size: int  # the last value is the sentence's edge

    @property
    def group(self) -> str:
        """Templates of a group learn at one rate."""
        kind = self.clue.partition(":")[0]
        return f"{kind} ±{abs(self.distance)}" if self.distance else kind


@dataclass(frozen=True)
class Features:
    """The numbering of the features that some examples have."""

    templates: list[Template]
    spellings: dict[str, Vocabulary]

    @classmethod
    def of(cls, clues: Clues) -> Self:
        spellings = {name: Vocabulary(own.names) for name, own in clues.spellings.items()}
        sizes = {name: len(own) for name, own in spellings.items()}
        sizes |= {name: int(own.max(initial=0)) + 1 for name, own in clues.categories.items()}
        templates = [
            Template(name, distance, size + 1)
            for name, size in sizes.items()
            for reach in [_REACH.get(name.partition(":")[0], 0)]
            for distance in range(-reach, reach + 1)
        ]
        return cls(templates, spellings)

    def __len__(self) -> int:
        return sum(template.size for template in self.templates)

    def find(self, clues: Clues) -> np.ndarray:
        """[token, template]"""
        corpus, tokens = clues.corpus, np.arange(len(clues.corpus.ids))
        numbers = clues.categories | {
            name: self.spellings[name].find(own.names)[own.ids][corpus.ids]
            for name, own in clues.spellings.items()
        }
        # Two places past the tokens stand for the edge, and for no context at all.
        sources = {0: tokens}
        for distance in {template.distance for template in self.templates} - {0}:
            sources[distance] = corpus.neighbours(tokens, distance, len(tokens))
            sources[distance][_is_alone(corpus)] += 1
        features, start = np.empty((len(self.templates), len(tokens)), np.int32), 0
        for row, (clue, distance, size) in zip(features, self.templates, strict=True):
            own = numbers[clue]
            known = np.where((own >= 0) & (own < size - 1), start + own.astype(int), NO_FEATURE)
            row[:] = np.append(known, [start + size - 1, NO_FEATURE])[sources[distance]]
            start += size
        return np.ascontiguousarray(features.T)

    def state(self) -> State:
        spellings = {name: own.words for name, own in self.spellings.items()}
        return {"templates": self.templates, **nest("spellings", spellings)}

    @classmethod
    def restore(cls, state: State) -> Self:
        spellings = {name: Vocabulary(own) for name, own in part("spellings", state).items()}
        return cls([Template(*fields) for fields in state["templates"]], spellings)
