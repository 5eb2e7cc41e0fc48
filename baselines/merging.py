"""Brown et al.'s agglomeration, compiled.

A window holds k + 1 clusters. Words enter from the commonest, and after each the two clusters
whose merger loses least of Σ n ln(n / (c c′)) are merged, where n counts the bigrams between two
clusters in the window and c, c′ are their sizes in tokens.

With f(n) = n ln n, joining two cells gains g(u, v) = f(u + v) − f(u) − f(v), which is zero if
either is empty. So a change to one cell touches O(k) pairs, and a rare word costs little.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse
from scipy.special import xlogy


class Window(NamedTuple):
    cells: np.ndarray  # [2, slot, slot]: the bigram counts, and their transpose
    sizes: np.ndarray  # [slot] tokens; 0 for a free slot
    edges: np.ndarray  # [slot]: the sum of its row and its column
    joins: np.ndarray  # [slot, slot]: Σ g over two slots' rows, and over their columns
    corners: np.ndarray  # [slot, slot]: what `joins` misses in the four cells that they share
    log_sizes: np.ndarray  # [slot, slot]: ln of their joint size
    f: np.ndarray


def agglomerate(bigrams: sparse.csr_array, counts: np.ndarray, k: int) -> np.ndarray:
    """All V − 1 merges in order, as rows of two nodes. Words are numbered from the commonest.

    Nodes below V are words, and merge i makes node V + i. The last k − 1 join the final clusters.
    """
    n = np.arange(bigrams.sum() + 1.0)
    slots = k + 1
    cells = np.zeros((2, slots, slots), np.int64)
    (sizes, edges), (joins, corners, log_sizes) = np.zeros((2, slots)), np.zeros((3, slots, slots))
    window = Window(cells, sizes, edges, joins, corners, log_sizes, xlogy(n, n))
    both = sparse.vstack([bigrams, bigrams.T], format="csr")
    arrays = (array.astype(np.int64) for array in (both.indptr, both.indices, both.data, counts))
    return _agglomerate(window, *arrays)


@njit(cache=True, nogil=True)
def _agglomerate(
    window: Window, starts: np.ndarray, others: np.ndarray, times: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    types, slots = len(counts), len(window.sizes)
    merges = np.empty((types - 1, 2), np.int64)
    leader = np.arange(types)  # a union-find over the words that have entered
    slot_of = np.empty(types, np.int64)  # by leader
    leader_in, node_in = np.empty(slots, np.int64), np.empty(slots, np.int64)
    word = 0
    for merge in range(types - 1):
        while word < types and window.sizes.min() == 0:
            slot = int(window.sizes.argmin())
            slot_of[word], leader_in[slot], node_in[slot] = slot, word, word
            window.sizes[slot] = counts[word]
            around = np.zeros((2, slots), np.int64)
            for side in range(2):
                for entry in range(starts[side * types + word], starts[side * types + word + 1]):
                    if others[entry] + side <= word:  # a pair with itself counts on one side only
                        around[side, slot_of[_find(leader, others[entry])]] += times[entry]
            for other in range(slots):
                _change(window, slot, other, around[0, other])
                _change(window, other, slot, around[1, other])
            _refresh(window, slot)
            word += 1
        kept, gone = _best_pair(window)
        _merge(window, kept, gone)
        merges[merge, 0], merges[merge, 1] = node_in[kept], node_in[gone]
        node_in[kept], leader[leader_in[gone]] = types + merge, leader_in[kept]
    return merges


@njit(cache=True)
def _find(leader: np.ndarray, word: int) -> int:
    while leader[word] != word:
        leader[word] = leader[leader[word]]
        word = leader[word]
    return word


@njit(cache=True)
def _change(window: Window, row: int, column: int, amount: int) -> None:
    """Add to one cell."""
    if amount == 0:
        return
    cells, f, joins = window.cells, window.f, window.joins
    old = cells[0, row, column]
    own = f[old + amount] - f[old]
    for slot, line in ((row, cells[1, column]), (column, cells[0, row])):
        for other in range(len(line)):
            if line[other] and other != slot:
                change = f[old + amount + line[other]] - f[old + line[other]] - own
                joins[slot, other] += change
                joins[other, slot] += change
        window.edges[slot] += amount
    cells[0, row, column] = cells[1, column, row] = old + amount


@njit(cache=True)
def _refresh(window: Window, a: int) -> None:
    """Recompute what depends on a slot's size and on its pairs with itself."""
    n, f, sizes = window.cells[0], window.f, window.sizes
    for b in range(len(sizes)):
        corner = -np.inf
        if a != b and sizes[a] and sizes[b]:
            aa, ab, ba, bb = n[a, a], n[a, b], n[b, a], n[b, b]
            corner = f[aa + ab + ba + bb] + f[aa] + f[ab] + f[ba] + f[bb]
            corner -= f[aa + ab] + f[ba + bb] + f[aa + ba] + f[ab + bb]
            window.log_sizes[a, b] = window.log_sizes[b, a] = np.log(sizes[a] + sizes[b])
        window.corners[a, b] = window.corners[b, a] = corner


@njit(cache=True)
def _best_pair(window: Window) -> tuple[int, int]:
    """The cheapest merger, the larger cluster first."""
    edges, sizes = window.edges, window.sizes
    apart = edges * np.log(np.maximum(sizes, 1))
    best, first, second = -np.inf, 0, 0
    for a in range(len(sizes)):
        joins, corners, log_sizes = window.joins[a], window.corners[a], window.log_sizes[a]
        for b in range(a if sizes[a] else 0):
            gain = joins[b] + corners[b] - (edges[a] + edges[b]) * log_sizes[b] + apart[b]
            if gain + apart[a] > best:
                best, first, second = gain + apart[a], a, b
    return (first, second) if sizes[first] > sizes[second] else (second, first)


@njit(cache=True)
def _merge(window: Window, kept: int, gone: int) -> None:
    for other in range(len(window.sizes)):
        target = kept if other == gone else other
        amount = window.cells[0, gone, other]
        _change(window, gone, other, -amount)
        _change(window, kept, target, amount)
        amount = window.cells[0, other, gone]
        _change(window, other, gone, -amount)
        _change(window, target, kept, amount)
    window.sizes[kept] += window.sizes[gone]
    window.sizes[gone] = 0
    window.joins[gone, :] = window.joins[:, gone] = 0  # clears the rounding errors
    _refresh(window, kept)
    _refresh(window, gone)
