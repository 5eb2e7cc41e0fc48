"""Undoing the capital that a word has only because it opens a sentence."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from mitags.corpus.corpus import Corpus, Labels, normalise
from mitags.corpus.spelling import number_values


def true_capitals(corpus: Corpus) -> set[str]:
    """The words that are more often capitalised than not inside sentences."""
    openings = np.bincount(corpus.ids[_first_tokens(corpus)], minlength=len(corpus.vocabulary))
    inside = dict(zip(corpus.vocabulary, (corpus.counts - openings).tolist(), strict=True))
    return {word for word, count in inside.items() if count > inside.get(word.lower(), 0)}


def fold_openings(corpus: Corpus, capitals: Container[str]) -> Corpus:
    """The corpus with each sentence's first word in lower case, unless it is in `capitals`."""
    first = _first_tokens(corpus)
    openers, opener_of = np.unique(corpus.ids[first], return_inverse=True)
    spelled = [corpus.vocabulary[opener] for opener in openers]
    folded = [word if word in capitals else normalise(word.lower()) for word in spelled]
    numbers, vocabulary = number_values([*corpus.vocabulary, *folded])
    ids = corpus.ids.copy()
    ids[first] = numbers[len(corpus.vocabulary) :][opener_of]
    words = Labels(ids, vocabulary).take(slice(None))
    return replace(corpus, ids=words.ids, vocabulary=words.names)


def _first_tokens(corpus: Corpus) -> np.ndarray:
    return corpus.offsets[:-1][corpus.lengths > 0]
