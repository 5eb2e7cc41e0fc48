"""The compiled inner loops of the search.

Words are rows of sparse matrices. `cells` is the [row, class] table of every term's counts, and
φ(n) for a row is `lookup[base[row] + n]`. The table ends with one [class, class] block per
direction: direction 2i counts the right neighbours of pair term i, and 2i + 1 its left ones.
"""

from typing import NamedTuple

import numpy as np
from numba import njit


class Words(NamedTuple):
    """What each word adds to the tables, in compressed sparse rows."""

    starts: np.ndarray  # [word + 1], into rows and counts
    rows: np.ndarray
    counts: np.ndarray
    link_starts: np.ndarray  # [direction * word + 1], into links and link_counts
    links: np.ndarray  # the neighbouring words, other than the word itself
    link_counts: np.ndarray
    loops: np.ndarray  # [direction, word]: how often it is its own neighbour


class Tables(NamedTuple):
    cells: np.ndarray
    base: np.ndarray
    lookup: np.ndarray


@njit(cache=True, nogil=True)
def sweep(
    words: Words,
    tables: Tables,
    codes: np.ndarray,
    order: np.ndarray,
    noise: np.ndarray,
    noise_starts: np.ndarray,
    scores: np.ndarray,
) -> int:
    """Move each word in turn to its best class; returns how many moved.

    Word w's scores get the noise from `noise_starts[w]` on, and are left in `scores`, which has a
    row for every word or a single one to reuse. A class never loses its last word.
    """
    k = tables.cells.shape[1]
    sizes = np.zeros(k, np.int64)
    for code in codes:
        sizes[code] += 1
    around = np.zeros((len(words.loops), k), np.int64)
    moved = 0
    for word in order:
        old, gains = codes[word], scores[word % len(scores)]
        if sizes[old] == 1:
            gains[:] = -np.inf
            gains[old] = 0
            continue
        _count_neighbours(words, codes, word, around)
        _shift(words, tables.cells, word, around, old, -1)
        for code in range(k):
            gains[code] = noise[noise_starts[word] + code]
        _add_gains(words, tables, word, around, gains)
        new = old
        for code in range(k):
            if gains[code] > gains[new]:
                new = code
        _shift(words, tables.cells, word, around, new, 1)
        codes[word] = new
        sizes[old] -= 1
        sizes[new] += 1
        moved += new != old
    return moved


@njit(cache=True, nogil=True)
def fill(words: Words, cells: np.ndarray, codes: np.ndarray) -> None:
    """Count every word into an empty table."""
    directions, k = len(words.loops), cells.shape[1]
    for word, code in enumerate(codes):
        for entry in range(words.starts[word], words.starts[word + 1]):
            cells[words.rows[entry], code] += words.counts[entry]
        for direction in range(directions):
            block, at = len(cells) - (directions - direction) * k, direction * len(codes) + word
            cells[block + code, code] += words.loops[direction, word]
            for entry in range(words.link_starts[at], words.link_starts[at + 1]):
                cells[block + codes[words.links[entry]], code] += words.link_counts[entry]


@njit(cache=True, nogil=True)
def column_merge_gains(tables: Tables) -> np.ndarray:
    """The change in score from adding column a to column b, for a < b, with the rows kept apart."""
    cells, base, lookup = tables
    k = cells.shape[1]
    gains = np.zeros((k, k))
    filled = np.empty(k, np.int64)
    for row in range(len(cells)):
        n, phi, found = cells[row], lookup[base[row] :], 0
        for b in range(k):
            if n[b]:  # merging with an empty cell changes nothing
                for a in filled[:found]:
                    gains[a, b] += phi[n[a] + n[b]] - phi[n[a]] - phi[n[b]]
                filled[found] = b
                found += 1
    return gains


@njit(inline="always")
def _count_neighbours(words: Words, codes: np.ndarray, word: int, around: np.ndarray) -> None:
    around[:] = 0
    for direction in range(len(around)):
        at = direction * len(codes) + word
        for entry in range(words.link_starts[at], words.link_starts[at + 1]):
            around[direction, codes[words.links[entry]]] += words.link_counts[entry]


@njit(inline="always")
def _shift(
    words: Words, cells: np.ndarray, word: int, around: np.ndarray, code: int, sign: int
) -> None:
    """Add a word to a class, or with `sign` −1 take it out."""
    directions, k = around.shape
    for entry in range(words.starts[word], words.starts[word + 1]):
        cells[words.rows[entry], code] += sign * words.counts[entry]
    for direction in range(directions):
        block = len(cells) - (directions - direction) * k
        mirror = len(cells) - (directions - (direction ^ 1)) * k
        cells[block + code, code] += sign * words.loops[direction, word]
        for other in range(k):
            if around[direction, other]:
                cells[block + other, code] += sign * around[direction, other]
                cells[mirror + code, other] += sign * around[direction, other]


@njit(inline="always")
def _add_gains(
    words: Words, tables: Tables, word: int, around: np.ndarray, gains: np.ndarray
) -> None:
    """Add what the score would gain from putting a word, now in no class, into each class."""
    cells, base, lookup = tables
    directions, k = around.shape
    for entry in range(words.starts[word], words.starts[word + 1]):
        _add_row_gains(cells, base, lookup, words.rows[entry], words.counts[entry], gains)
    for direction in range(directions):
        block = len(cells) - (directions - direction) * k
        for other in range(k):
            if around[direction, other]:
                _add_row_gains(cells, base, lookup, block + other, around[direction, other], gains)
    # A class's pairs with itself are one cell, which both directions and the loops grow at once.
    for direction in range(0, directions, 2):
        block = len(cells) - (directions - direction) * k
        loops = words.loops[direction, word]
        for code in range(k):
            right, left = around[direction, code], around[direction + 1, code]
            if loops or (right and left):
                n = base[block] + cells[block + code, code]
                together = lookup[n + right + left + loops] + lookup[n]
                gains[code] += together - lookup[n + right] - lookup[n + left]


@njit(inline="always")
def _add_row_gains(
    cells: np.ndarray, base: np.ndarray, lookup: np.ndarray, row: int, count: int, gains: np.ndarray
) -> None:
    # Unsigned indices spare numba its check for negative ones, in the hottest loop of all.
    at, before, after = np.uint64(row), np.uint64(base[row]), np.uint64(base[row] + count)
    for code in range(np.uint64(len(gains))):
        n = np.uint64(cells[at, code])
        gains[code] += lookup[after + n] - lookup[before + n]
