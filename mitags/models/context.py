"""A linear context encoder as plain arrays, which chooses among the codes that a word may have."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import Corpus
from mitags.models.model import State


@dataclass(frozen=True)
class ContextScores:
    """ln p(code | neighbours) − ln p(code), up to a constant for each token.

    Every neighbour adds a row of `scores` for its likeliest code, which comes first among the
    features with k for the sentence boundary, and one for each of its word's `features`.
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
        codes: np.ndarray,
    ) -> None:
        """Turn q(code | word) for some `tokens` into p(code | word, neighbours), in place.

        `rows` and `codes` are those of every token's word, with row −1 for an unseen one.
        """
        starts, sizes, k = choices.indptr[:-1], np.diff(choices.indptr), len(self.bias)
        totals = np.log(choices.data) + self.bias[choices.indices]
        for distance, scores in zip(self.distances.tolist(), self.scores, strict=True):
            words = corpus.neighbours(rows, distance, -2)[tokens]
            for values in corpus.neighbours(codes, distance, k)[tokens], *self.features[words].T:
                totals += scores.take(np.repeat(values * k, sizes) + choices.indices)
        weights = np.exp(totals - np.repeat(np.maximum.reduceat(totals, starts), sizes))
        choices.data = weights / np.repeat(np.add.reduceat(weights, starts), sizes)

    def state(self) -> State:
        return dict(vars(self))
