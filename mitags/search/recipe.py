"""The search that `mitags induce` starts from: its terms, their weights and its schedule."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from mitags import progress
from mitags.corpus.corpus import Corpus
from mitags.corpus.counting import neighbour_counts
from mitags.corpus.spelling import spell
from mitags.search.partition import Partition
from mitags.search.terms import (
    Term,
    code_pair_information,
    count_pairs,
    uneven_sizes,
    value_likelihood,
)

WEIGHT_BY_DISTANCE = {1: 1.3, 2: 0.4}
WEIGHT_OVER_TYPES = {
    "shape": 1.5,
    "ending1": 0.6,
    "ending2": 0.7,
    "ending3": 0.7,
    "stem": 0.6,
    "frequency": 0.6,
}
WEIGHT_OVER_TOKENS = {"shape": 0.5, "frequency": 0.2}
UNEVEN_SIZES_WEIGHT = 1.3
CONTEXT_WORDS = 2000
# Token counts are raised to this power, or a few frequent words would claim most of the classes.
DAMPING = 0.85
FREQUENCY_BAND = 1.4  # in ln count

TEMPERATURES = np.geomspace(5, 0.5, 10)
MOST_FIRST_CLASSES = 100
MERGE_TO = 0.7
SWEEPS_AFTER_MERGING = 3
MOST_SETTLING_SWEEPS = 10
SETTLED_SHARE = 0.002


def code_context(corpus: Corpus) -> list[Term]:
    """`mmi` with hard codes: the information between a word's code and its neighbours' codes."""
    return [
        code_pair_information(_damp(neighbour_counts(corpus, distance)), weight)
        for distance, weight in WEIGHT_BY_DISTANCE.items()
    ]


def word_context(corpus: Corpus) -> list[Term]:
    """`variational` with hard codes and a table as its context encoder: codes against words."""
    context = np.append(np.flatnonzero(corpus.ranks < CONTEXT_WORDS), len(corpus.vocabulary))
    terms = []
    for distance, weight in WEIGHT_BY_DISTANCE.items():
        pairs = neighbour_counts(corpus, distance)
        for side in (pairs[context].T.tocsr(), pairs[:, context]):
            terms.append(value_likelihood(_damp(side[:-1]), weight))
    return terms


HARD_FORMS: dict[str, Callable[[Corpus], list[Term]]] = {
    "mmi": code_context,
    "variational": word_context,
}


def spelling_prior(corpus: Corpus) -> list[Term]:
    """Words that are spelled alike, and about as common, tend to share a class."""
    counts, types = corpus.counts, len(corpus.vocabulary)
    terms = [uneven_sizes(types, UNEVEN_SIZES_WEIGHT)]
    for feature, weight in WEIGHT_OVER_TYPES.items():
        if feature == "frequency":
            values = (np.log(counts) // FREQUENCY_BAND).astype(np.int32)
        else:
            values, _ = spell(corpus.vocabulary, feature)
        by_type = count_pairs(np.arange(types), values, (types, values.max() + 1))
        terms.append(value_likelihood(by_type, weight))
        if feature in WEIGHT_OVER_TOKENS:
            by_token = sparse.csr_array(by_type * counts[:, None])
            terms.append(value_likelihood(_damp(by_token), WEIGHT_OVER_TOKENS[feature]))
    return terms


def search(corpus: Corpus, context: list[Term], k: int, seed: int) -> np.ndarray:
    """[word, code] scores in nats; each word's best is its code, and every code is used.

    It maximises the `context` terms, from one of `HARD_FORMS`, and the prior on spelling.
    Starting with more classes than are wanted and merging them avoids many poor optima.
    """
    rng = np.random.default_rng(seed)
    types = len(corpus.vocabulary)
    sizes = [min(types, max(k, min(3 * k, MOST_FIRST_CLASSES)))]
    while sizes[-1] > k:
        sizes.append(max(k, int(MERGE_TO * sizes[-1])))
    partition = Partition(context + spelling_prior(corpus), np.argsort(corpus.ranks))
    partition.assign(rng.permutation(types) % sizes[0])
    for temperature in progress.track(TEMPERATURES, "Searching"):
        partition.noisy_sweep(temperature, rng)
    _settle(partition, MOST_SETTLING_SWEEPS)
    for size in progress.track(sizes[1:], "Merging"):
        while partition.k > size:
            partition.merge_cheapest(1)
        _settle(partition, SWEEPS_AFTER_MERGING)
    scores = np.empty((types, k), np.float32)
    partition.sweep(scores)
    return scores


def _settle(partition: Partition, most_sweeps: int) -> None:
    for _ in range(most_sweeps):
        if partition.sweep() <= SETTLED_SHARE * len(partition.codes):
            break


def _damp(counts: sparse.csr_array) -> sparse.csr_array:
    return counts.power(DAMPING).rint().astype(np.int64)
