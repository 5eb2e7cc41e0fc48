"""Undoing the capital that a word has only because it opens a sentence."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from mitags.corpus.columns import joined
from mitags.corpus.corpus import Corpus, normalise
from mitags.corpus.spelling import number_values


def true_capitals(corpus: Corpus) -> set[str]:
    """The words that are more often capitalised than not inside sentences."""
    counts = corpus.counts - _opening_counts(corpus)
    inside = dict(zip(corpus.vocabulary, counts.tolist(), strict=True))
    return {word for word, count in inside.items() if count > inside.get(word.lower(), 0)}


def fold_openings(corpus: Corpus, capitals: Container[str]) -> Corpus:
    """The corpus with each sentence's first word in lower case, unless it is in `capitals`."""
    folding = Folding.of(corpus, capitals)
    ids = joined(folding.apply(chunk).ids for chunk in corpus.chunks())
    return replace(corpus, ids=ids, vocabulary=folding.vocabulary)


@dataclass(frozen=True)
class Folding:
    """`fold_openings` for one chunk of a corpus at a time."""

    vocabulary: list[str]
    inside: np.ndarray  # each word's new number
    opening: np.ndarray  # and the one that it has when it comes first

    @classmethod
    def of(cls, corpus: Corpus, capitals: Container[str]) -> Self:
        types, openings = len(corpus.vocabulary), _opening_counts(corpus)
        openers = np.flatnonzero(openings)
        spelled = map(corpus.vocabulary.__getitem__, openers.tolist())
        folded = [word if word in capitals else normalise(word.lower()) for word in spelled]
        numbers, words = number_values([*corpus.vocabulary, *folded])
        used = np.zeros(len(words), bool)
        used[:types] = corpus.counts > openings
        used[numbers[types:]] = True
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        opening = np.zeros(types, np.int32)
        opening[openers] = renumbered[numbers[types:]]
        return cls(list(compress(words, used.tolist())), renumbered, opening)

    def apply(self, chunk: Corpus) -> Corpus:
        ids, first = self.inside[chunk.ids], _first_tokens(chunk)
        ids[first] = self.opening[chunk.ids[first]]
        return replace(chunk, ids=ids, vocabulary=self.vocabulary)


def _opening_counts(corpus: Corpus) -> np.ndarray:
    return np.bincount(corpus.ids[_first_tokens(corpus)], minlength=len(corpus.vocabulary))


def _first_tokens(corpus: Corpus) -> np.ndarray:
    return corpus.offsets[:-1][corpus.lengths > 0]
