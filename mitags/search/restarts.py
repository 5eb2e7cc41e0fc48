"""The search from end to end: anneal fine classes, merge them, and let several restarts vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mitags import progress
from mitags.corpus.corpus import Corpus
from mitags.devices import compiled_threads
from mitags.metrics.tagging import table_scores
from mitags.search.combining import consensus, ward
from mitags.search.likeness import distances
from mitags.search.partition import Partition
from mitags.search.recipe import spelling_prior
from mitags.search.terms import Term
from mitags.search.traits import Traits

TEMPERATURES = np.geomspace(5.5, 0.4, 10)
MOST_SETTLING_SWEEPS, SETTLED_SHARE = 4, 0.002
# Token counts are raised to these powers, to weigh classes in merging and words in voting.
CLASS_POWER, WORD_POWER = 0.85, 0.5
# Fewer codes are stable only because they say little, and more only mirror the fine classes.
CANDIDATE_KS = range(8, 25)
AGREEMENT_SLACK = 2.0  # points
_MOST_COMPARED = 12


def fine_size(k: int, types: int) -> int:
    """How many classes to find before merging them into k."""
    return min(types, max(k, min(max(52, round(1.8 * k)), 100)))


@dataclass(frozen=True)
class Restart:
    """Each word's fine class, and the squared distances between those if they need merging."""

    classes: np.ndarray
    sizes: np.ndarray
    squares: np.ndarray | None

    def groups(self, k: int) -> np.ndarray:
        """Each fine class's code."""
        return np.arange(k) if self.squares is None else ward(self.squares, self.sizes, k)


def search(
    corpus: Corpus,
    traits: Traits,
    context: list[Term],
    k: int,
    *,
    restarts: int,
    seed: int,
    threads: int | None = None,
    vectors: np.ndarray | None = None,
) -> list[Restart]:
    """Maximise the `context` terms, from one of `HARD_FORMS`, and the prior on spelling.

    The restarts can be merged to k codes or fewer.
    """
    rng, types = np.random.default_rng(seed), len(corpus.vocabulary)
    partition = Partition(context + spelling_prior(corpus, traits), np.argsort(corpus.ranks))
    del context
    found, size = [], fine_size(k, types)
    with compiled_threads(threads):
        for number in range(1, restarts + 1):
            partition.assign(rng.permutation(types) % size)
            for temperature in progress.track(TEMPERATURES, f"Search {number} of {restarts}"):
                partition.noisy_sweep(temperature, rng)
            for _ in range(MOST_SETTLING_SWEEPS):
                if partition.sweep() <= SETTLED_SHARE * types:
                    break
            classes = partition.codes
            is_final = size == k > CANDIDATE_KS[-1]
            squares = None if is_final else distances(corpus, traits, classes, vectors)
            sizes = np.bincount(classes, corpus.counts) ** CLASS_POWER
            found.append(Restart(classes, sizes, squares))
    return found


def vote(restarts: Sequence[Restart], counts: np.ndarray, k: int) -> np.ndarray:
    """Each word's code. Every code is used."""
    return consensus([own.groups(k)[own.classes] for own in restarts], counts**WORD_POWER, k)


def choose_k(restarts: Sequence[Restart], counts: np.ndarray) -> tuple[int, dict[str, float]]:
    """The largest k on which the restarts agree almost best, and their agreement by k."""
    candidates = sorted({min(k, len(restarts[0].sizes)) for k in CANDIDATE_KS})
    curve = {k: _agreement(restarts, counts, k) for k in candidates}
    chosen = max(k for k in curve if curve[k] >= max(curve.values()) - AGREEMENT_SLACK)
    return chosen, {str(k): round(value, 2) for k, value in curve.items()}


def _agreement(restarts: Sequence[Restart], counts: np.ndarray, k: int) -> float:
    """The percentage of tokens on which two restarts agree, once their k codes are matched."""
    partitions = [own.groups(k)[own.classes] for own in restarts[:_MOST_COMPARED]]
    tables = (np.bincount(a * k + b, counts, k * k) for a, b in combinations(partitions, 2))
    return float(np.mean([table_scores(table.reshape(k, k))["one_to_one"] for table in tables]))
