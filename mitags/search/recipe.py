"""What the search maximises: an objective's terms, the prior on spelling, and their weights."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import Corpus
from mitags.corpus.counting import context_counts, neighbour_counts
from mitags.features.traits import Traits
from mitags.search.terms import Term, code_pair_information, uneven_sizes, value_likelihood

WEIGHT_OF_WORDS = {1: 2.2, 2: 0.3}  # by distance
WEIGHT_OF_CODES = {1: 2.2, 2: 0.5}
WEIGHT_OVER_TYPES = {
    "shape": 2.2,
    "category": 0.6,
    "casing": 0.2,
    "short ending": 1.1,
    "ending": 1.3,
    "long ending": 0.6,
    "beginning": 0.25,
    "stem": 0.6,
    "lower case": 0.35,
    "frequency": 0.7,
}
WEIGHT_OVER_TOKENS = {"shape": 0.4, "category": 0.4}
UNEVEN_SIZES_WEIGHT = 2.5
CONTEXT_WORDS = 850
# Token counts are raised to this power, or a few frequent words would claim most of the classes.
DAMPING = 0.92


def code_context(corpus: Corpus) -> list[Term]:
    """`mmi` with hard codes: the information between a word's code and its neighbours' codes."""
    return [
        code_pair_information(_damp(neighbour_counts(corpus, distance)), weight)
        for distance, weight in WEIGHT_OF_CODES.items()
    ]


def word_context(corpus: Corpus) -> list[Term]:
    """`variational` with hard codes and a table as its context encoder: codes against words."""
    context = corpus.ranks < CONTEXT_WORDS
    return [
        value_likelihood(_damp(context_counts(corpus, side * distance, context)), weight)
        for distance, weight in WEIGHT_OF_WORDS.items()
        for side in (-1, 1)
    ]


HARD_FORMS: dict[str, Callable[[Corpus], list[Term]]] = {
    "mmi": code_context,
    "variational": word_context,
}


def spelling_prior(corpus: Corpus, traits: Traits) -> list[Term]:
    """Words that are spelled alike, and about as common, tend to share a class."""
    types = len(corpus.vocabulary)
    terms = [uneven_sizes(types, UNEVEN_SIZES_WEIGHT)]
    for weights, counts in (WEIGHT_OVER_TYPES, np.ones(types)), (WEIGHT_OVER_TOKENS, corpus.counts):
        for trait, weight in weights.items():
            table = sparse.csr_array((counts, traits[trait], np.arange(types + 1)))
            terms.append(value_likelihood(_damp(table), weight))
    return terms


def _damp(counts: sparse.csr_array) -> sparse.csr_array:
    return counts.power(DAMPING).rint().astype(np.int32)
