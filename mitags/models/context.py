"""A linear context encoder as plain arrays, which chooses among the codes that a word may have."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import Corpus
from mitags.storage.state import State


@dataclass(frozen=True)
class ContextScores:
    """ln p(code | neighbours) − ln p(code), up to a constant for each token.

    Every neighbour adds a row of `scores` for each of its word's `features`. The first feature is
    the code that the search gave it; for an unseen word, a guess stands in.
    """

    distances: np.ndarray
    features: np.ndarray  # [word, feature]; the last rows are the boundary's, and unseen words'
    scores: np.ndarray  # [distance, feature's value, code]
    bias: np.ndarray  # [code]

    def weigh(
        self,
        choices: sparse.csr_array,
        tokens: np.ndarray,
        corpus: Corpus,
        rows: np.ndarray,
        guesses: np.ndarray,
    ) -> None:
        """Turn q(code | word) for some `tokens` into p(code | word, neighbours), in place.

        `rows` is every token's row of `features`. Where that is −1, `guesses` has its code.
        """
        starts, sizes, k = choices.indptr[:-1], np.diff(choices.indptr), len(self.bias)
        totals = np.log(choices.data) + self.bias[choices.indices]
        for distance, scores in zip(self.distances.tolist(), self.scores, strict=True):
            words = corpus.neighbours(rows, distance, -2)[tokens]
            features = self.features[words]
            features[words == -1, 0] = guesses[tokens[words == -1] + distance]
            for values in features.T:
                totals += scores.take(np.repeat(values * k, sizes) + choices.indices)
        weights = np.exp(totals - np.repeat(np.maximum.reduceat(totals, starts), sizes))
        choices.data = weights / np.repeat(np.add.reduceat(weights, starts), sizes)

    def state(self) -> State:
        return dict(vars(self))
