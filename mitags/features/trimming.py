"""A bound on the vocabulary."""

from dataclasses import replace

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.features.spelling import spell


def trim(corpus: Corpus, min_count: int, max_types: int | None, by_shape: bool = True) -> Corpus:
    """The corpus with only its commonest words, and a stand-in for each shape of the others.

    The stand-ins keep every token in its place, and tell their neighbours what kind of word it was.
    Each is spelled as the commonest word that it replaces.
    """
    types = len(corpus.vocabulary)
    by_rank = np.argsort(corpus.ranks)
    left_out = by_rank[min(np.count_nonzero(corpus.counts >= min_count), max_types or types) :]
    if not len(left_out):
        return corpus
    shapes, _ = spell([corpus.vocabulary[word] for word in left_out.tolist()], "shape")
    shapes *= by_shape
    replacement = np.arange(types)
    replacement[left_out] = left_out[np.unique(shapes, return_index=True)[1]][shapes]
    kept, numbers = np.unique(replacement, return_inverse=True)
    words = [corpus.vocabulary[word] for word in kept.tolist()]
    return replace(corpus, ids=corpus.per_token(numbers), vocabulary=words)
