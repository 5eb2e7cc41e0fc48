"""The search from end to end: anneal fine classes, merge them, and let several restarts vote."""

from functools import cached_property
from itertools import combinations

import numpy as np

from mitags import progress
from mitags.corpus.corpus import Corpus
from mitags.devices import compiled_threads
from mitags.features.traits import Traits
from mitags.metrics.tagging import table_scores
from mitags.search.combining import consensus, ward
from mitags.search.likeness import distances
from mitags.search.partition import Partition
from mitags.search.recipe import spelling_prior
from mitags.search.terms import Term

TEMPERATURES = np.geomspace(5.5, 0.4, 10)
MOST_SETTLING_SWEEPS, SETTLED_SHARE = 4, 0.002
# Token counts are raised to these powers, to weigh classes in merging and words in voting.
CLASS_POWER, WORD_POWER = 0.9, 0.5
# Codes as few as these each hold several kinds of word, which further sweeps would pull apart.
MOST_COARSE_CODES, SWEEPS_AFTER_VOTING = 24, 2
# Fewer codes are stable only because they say little, and more only mirror the fine classes.
CANDIDATE_KS = range(8, MOST_COARSE_CODES + 1)
AGREEMENT_SLACK = 2.0  # points
_MOST_COMPARED = 12


def fine_size(k: int, types: int) -> int:
    """How many classes to find before merging them into k."""
    return min(types, max(k, min(max(52, round(1.8 * k)), 100)))


class Search:
    """Maximises the `context` terms, from one of `HARD_FORMS`, and the prior on spelling.

    `vectors`, if there are any, are as `distances` takes them.
    """

    def __init__(
        self,
        corpus: Corpus,
        traits: Traits,
        context: list[Term],
        threads: int | None = None,
        vectors: np.ndarray | None = None,
    ) -> None:
        self._corpus, self._traits, self._threads, self._vectors = corpus, traits, threads, vectors
        terms = context + spelling_prior(corpus, traits)
        self._partition = Partition(terms, np.argsort(corpus.ranks))
        self._found: list[np.ndarray] = []

    def anneal(self, k: int, restarts: int, seed: int) -> None:
        """Find fine classes from that many random starts, enough for k codes or fewer."""
        rng, types = np.random.default_rng(seed), len(self._corpus.vocabulary)
        with compiled_threads(self._threads):
            for number in range(1, restarts + 1):
                self._partition.assign(rng.permutation(types) % fine_size(k, types))
                for temperature in progress.track(TEMPERATURES, f"Search {number} of {restarts}"):
                    self._partition.noisy_sweep(temperature, rng)
                self._found.append(self._settled(MOST_SETTLING_SWEEPS))

    def codes(self, k: int) -> np.ndarray:
        """Each word's code, by the vote of the restarts. Every code is used."""
        codes = consensus(self._merged(k), self._corpus.counts**WORD_POWER, k)
        if k <= MOST_COARSE_CODES:
            return codes
        with compiled_threads(self._threads):
            self._partition.assign(codes)
            return self._settled(SWEEPS_AFTER_VOTING)

    def choose_k(self) -> tuple[int, dict[str, float]]:
        """The largest k on which the restarts agree almost best, and their agreement by k."""
        candidates = sorted({min(k, len(self._corpus.vocabulary)) for k in CANDIDATE_KS})
        curve = {k: self._agreement(k) for k in candidates}
        chosen = max(k for k in curve if curve[k] >= max(curve.values()) - AGREEMENT_SLACK)
        return chosen, {str(k): round(value, 2) for k, value in curve.items()}

    def _agreement(self, k: int) -> float:
        """The percentage of tokens on which two restarts agree, once their codes are matched."""
        pairs = combinations(self._merged(k)[:_MOST_COMPARED], 2)
        tables = (np.bincount(a * k + b, self._corpus.counts, k * k) for a, b in pairs)
        return float(np.mean([table_scores(table.reshape(k, k))["one_to_one"] for table in tables]))

    def _merged(self, k: int) -> list[np.ndarray]:
        if self._found[0].max() < k:
            return self._found
        return [
            ward(squares, np.bincount(classes, self._corpus.counts) ** CLASS_POWER, k)[classes]
            for classes, squares in zip(self._found, self._distances, strict=True)
        ]

    @cached_property
    def _distances(self) -> list[np.ndarray]:
        return [distances(self._corpus, self._traits, own, self._vectors) for own in self._found]

    def _settled(self, most_sweeps: int) -> np.ndarray:
        for _ in range(most_sweeps):
            if self._partition.sweep() <= SETTLED_SHARE * len(self._partition.codes):
                break
        return self._partition.codes
