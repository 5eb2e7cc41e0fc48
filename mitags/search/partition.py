"""A division of word types into classes, with the two moves that improve it."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mitags.search import kernels
from mitags.search.terms import Table, Term

_NOISE_POOL = 1 << 16


class Partition:
    """Each word's class in `codes`, kept in step with the count tables of some terms."""

    def __init__(self, terms: Sequence[Term], codes: np.ndarray, order: np.ndarray) -> None:
        """`codes` must use every class from 0 up; sweeps visit the words in `order`."""
        tables = [table for term in terms for table in term.tables]
        pairs = [table for term in terms for table in term.pairs]
        self._words = _pack(tables, pairs)
        self._order = order.astype(np.int64)

        largest = [table.counts.sum(0).max(initial=0) for table in tables]
        # Twice over, since merging first scores a block's two halves as if they were apart.
        largest += [2 * table.counts.sum() for table in pairs]
        lookups = [
            table.score(np.arange(top + 1.0))
            for table, top in zip([*tables, *pairs], largest, strict=True)
        ]
        lookups = [phi - phi[0] for phi in lookups]  # an empty class scores nothing
        starts = np.cumsum([0, *map(len, lookups)])[:-1]
        self._lookup = np.concatenate(lookups)
        self._row_base = np.repeat(starts[: len(tables)], [t.counts.shape[1] for t in tables])
        self._pair_base = starts[len(tables) :]
        self._assign(codes)

    @property
    def k(self) -> int:
        return self._tables.cells.shape[1]

    def score(self) -> float:
        """The sum of the terms."""
        cells, base, lookup = self._tables
        by_row = lookup[base[:, None] + cells].sum(1)
        fixed = len(self._row_base)
        return float(by_row[:fixed].sum() + by_row[fixed:].sum() / 2)  # pairs are held twice

    def sweep(self) -> int:
        """Move each word to its best class; returns how many moved."""
        return self._sweep(np.zeros(self.k), np.zeros_like(self._order), np.empty((1, self.k)))

    def noisy_sweep(self, temperature: float, rng: np.random.Generator) -> int:
        """Draw each word's class from the softmax of its scores over `temperature`."""
        # Windows onto one pool of Gumbel noise cost far less than a fresh draw for every score.
        noise = temperature * rng.gumbel(size=_NOISE_POOL + self.k)
        starts = rng.integers(_NOISE_POOL, size=len(self.codes))
        return self._sweep(noise, starts, np.empty((1, self.k)))

    def scored_sweep(self) -> np.ndarray:
        """Sweep, and return the [word, class] scores by which each word was placed."""
        scores = np.empty((len(self.codes), self.k))
        self._sweep(np.zeros(self.k), np.zeros_like(self._order), scores)
        return scores

    def merge_gains(self) -> np.ndarray:
        """The change in score from merging classes a < b; the other cells are −∞."""
        gains = kernels.column_merge_gains(self._tables)
        blocks = self._tables.cells[len(self._row_base) :].reshape(-1, self.k, self.k)
        for base, ab in zip(self._pair_base, blocks[::2].astype(np.int64), strict=True):
            # Rows merge too, so the four cells among a and b become one, not two per direction.
            phi, ba = self._lookup[base:], ab.T
            aa, bb = ab.diagonal()[:, None], ab.diagonal()[None, :]
            whole = np.triu(aa + ab + ba + bb, 1)
            gains += phi[whole] + phi[aa] + phi[ab] + phi[ba] + phi[bb]
            gains -= phi[aa + ab] + phi[ba + bb] + phi[aa + ba] + phi[ab + bb]
        gains[np.tril_indices(self.k)] = -np.inf
        return gains

    def merge_cheapest(self) -> None:
        kept, gone = divmod(int(self.merge_gains().argmax()), self.k)
        codes = np.where(self.codes == gone, kept, self.codes)
        self._assign(codes - (codes > gone))

    def _assign(self, codes: np.ndarray) -> None:
        self.codes = codes.astype(np.int32)
        k = int(codes.max()) + 1
        base = np.concatenate([self._row_base, np.repeat(self._pair_base, 2 * k)])
        self._tables = kernels.Tables(np.zeros((len(base), k), np.int32), base, self._lookup)
        kernels.fill(self._words, self._tables.cells, self.codes)

    def _sweep(self, noise: np.ndarray, starts: np.ndarray, scores: np.ndarray) -> int:
        words, tables = self._words, self._tables
        return kernels.sweep(words, tables, self.codes, self._order, noise, starts, scores)


def _pack(tables: Sequence[Table], pairs: Sequence[Table]) -> kernels.Words:
    fixed = sparse.hstack([table.counts for table in tables], format="csr")
    types = fixed.shape[0]
    directions = [counts for table in pairs for counts in (table.counts, table.counts.T)]
    loops = np.array([counts.diagonal() for counts in directions], np.int32).reshape(-1, types)
    others = [sparse.triu(counts, 1) + sparse.tril(counts, -1) for counts in directions]
    links = sparse.vstack(others or [sparse.csr_array((0, types))], format="csr")
    return kernels.Words(*_arrays(fixed), *_arrays(links), loops)


def _arrays(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fixed types, so that the kernels are compiled only once."""
    return (
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int32),
        matrix.data.astype(np.int32),
    )
