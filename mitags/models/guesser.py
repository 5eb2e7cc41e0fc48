"""Codes for unseen words, by naive Bayes over their spelling and their neighbours' codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import Corpus
from mitags.corpus.spelling import FEATURES, spell
from mitags.models.model import State, nest, part

# The clues overlap, so most count for less than naive Bayes would have it.
SPELLING_WEIGHTS = {"shape": 1.0, "ending1": 0.3, "ending2": 0.4, "ending3": 0.6, "stem": 0.5}
NEIGHBOUR_WEIGHTS = {-1: 0.7, 1: 0.7}
PRIOR_COUNT = 1.0


def sparse_state(matrix: sparse.csr_array) -> State:
    shape = np.array(matrix.shape)
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": shape}


def sparse_from(state: State) -> sparse.csr_array:
    matrix = sparse.csr_array(
        (state["data"], state["indices"], state["indptr"]), (*state["shape"],)
    )
    matrix.check_format()
    return matrix


@dataclass(frozen=True)
class Clue:
    """How many word types of each code had each value: `counts` is [value, code]."""

    counts: sparse.csr_array
    weight: float

    def evidence(self, values: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """[value, code]: the weighted log of p(code | value) / p(code)."""
        counts = self.counts[values].toarray()
        total = counts.sum(1, keepdims=True) + PRIOR_COUNT
        return self.weight * np.log((counts / prior + PRIOR_COUNT) / total)


@dataclass(frozen=True)
class Guesser:
    """Every word type counts once, since unseen words behave like rare ones."""

    prior: np.ndarray  # each code's share of the types
    token_shares: np.ndarray
    values: dict[str, list[str]]  # by spelling feature; its clue has one more row, for new values
    spelling: dict[str, Clue]
    neighbours: dict[int, Clue]  # by distance; the last row is the sentence boundary

    @classmethod
    def learn(cls, corpus: Corpus, token_codes: np.ndarray, k: int) -> Self:
        share = (1 / corpus.counts[corpus.ids]).astype(np.float32)

        def count(rows: np.ndarray, height: int) -> sparse.csr_array:
            return sparse.csr_array((share, (rows, token_codes)), (height, k))

        by_word = count(corpus.ids, len(corpus.vocabulary)).tocoo()
        values, spelling = {}, {}
        for feature, weight in SPELLING_WEIGHTS.items():
            ids, values[feature] = spell(corpus.vocabulary, feature)
            cells = by_word.data, (ids[by_word.row], by_word.col)
            spelling[feature] = Clue(sparse.csr_array(cells, (len(values[feature]) + 1, k)), weight)
        neighbours = {
            distance: Clue(count(corpus.neighbours(token_codes, distance, k), k + 1), weight)
            for distance, weight in NEIGHBOUR_WEIGHTS.items()
        }
        types, tokens = (np.bincount(token_codes, by, k) + PRIOR_COUNT / k for by in (share, None))
        return cls(types / types.sum(), tokens / tokens.sum(), values, spelling, neighbours)

    def from_spelling(self, words: Sequence[str]) -> np.ndarray:
        """[word, code] log-probabilities, up to a constant for each word."""
        scores = np.tile(np.log(self.prior), (len(words), 1))
        for feature, clue in self.spelling.items():
            rows = self._rows[feature]
            values = [rows.get(value, len(rows)) for value in map(FEATURES[feature], words)]
            scores += clue.evidence(np.array(values, np.intp), self.prior)
        return scores

    def from_context(self, corpus: Corpus, codes: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """[token, code]: what the `codes` round the chosen tokens add to those scores."""
        k = len(self.prior)
        return sum(
            clue.evidence(corpus.neighbours(codes, distance, k)[tokens], self.prior)
            for distance, clue in self.neighbours.items()
        )  # type: ignore[return-value]

    def state(self) -> State:
        state: State = {
            "prior": self.prior,
            "token_shares": self.token_shares,
            "features": list(self.spelling),
            "distances": np.array(list(self.neighbours)),
            **nest("values", self.values),
        }
        for name, clue in (*self.spelling.items(), *self.neighbours.items()):
            state |= nest(f"clue.{name}", {**sparse_state(clue.counts), "weight": clue.weight})
        return state

    @classmethod
    def restore(cls, state: State) -> Self:
        def clue(name: object) -> Clue:
            own = part(f"clue.{name}", state)
            return Clue(sparse_from(own), float(own["weight"]))

        return cls(
            state["prior"],
            state["token_shares"],
            part("values", state),
            {feature: clue(feature) for feature in state["features"]},
            {distance: clue(distance) for distance in state["distances"].tolist()},
        )

    @cached_property
    def _rows(self) -> dict[str, dict[str, int]]:
        return {
            feature: {value: row for row, value in enumerate(values)}
            for feature, values in self.values.items()
        }
