"""The compiled sweep, which moves words between classes on all cores.

A block of words is scored against the same table, in parallel, and then moved in order. Blocks
depend on the words' places in the order alone, so the result is the same on any number of threads.
"""

import numpy as np
from numba import njit, prange

from mitags.compiling import compiled
from mitags.search.cells import Tables, Words, rise, without_allocation

# A block is this share of the words before it: common words move alone, rare ones in crowds.
BLOCK_SHARE, LARGEST_BLOCK = 1 / 16, 1024
_WORDS_A_TASK = 16


@compiled(nogil=True)
def sweep(
    words: Words,
    tables: Tables,
    codes: np.ndarray,
    order: np.ndarray,
    noise: np.ndarray,
    noise_starts: np.ndarray,
    in_parallel: bool,
) -> int:
    """Move each word to its best class; returns how many moved. No class loses its last word.

    Word w's scores get the noise from `noise_starts[w]` on.
    """
    k = tables.cells.shape[1]
    sizes = np.zeros(k, np.int64)
    for code in codes:
        sizes[code] += 1
    around = np.zeros((len(words.loops), k), np.int32)
    wishes = np.empty(LARGEST_BLOCK, np.int32)
    start = moved = 0
    while start < len(order):
        block = order[start : start + min(LARGEST_BLOCK, 1 + int(start * BLOCK_SHARE))]
        start += len(block)
        if in_parallel:
            _choose_in_parallel(words, tables, codes, block, noise, noise_starts, wishes)
        else:  # some of numba's pools of threads abort if two searches enter them at once
            _choose(words, tables, codes, block, noise, noise_starts, wishes)
        for word, new in zip(block, wishes):  # noqa: B905 (numba has no `strict`)
            old = codes[word]
            if new != old and sizes[old] > 1:
                _count_neighbours(words, codes, word, around)
                _shift(words, tables, word, around, old, -1)
                _shift(words, tables, word, around, new, 1)
                codes[word] = new
                sizes[old] -= 1
                sizes[new] += 1
                moved += 1
    return moved


@compiled(nogil=True, parallel=True)
def _choose_in_parallel(
    words: Words,
    tables: Tables,
    codes: np.ndarray,
    block: np.ndarray,
    noise: np.ndarray,
    noise_starts: np.ndarray,
    wishes: np.ndarray,
) -> None:
    for task in prange(-(-len(block) // _WORDS_A_TASK)):
        own = slice(task * _WORDS_A_TASK, (task + 1) * _WORDS_A_TASK)
        _choose(words, tables, codes, block[own], noise, noise_starts, wishes[own])


@compiled(nogil=True)
def _choose(
    words: Words,
    tables: Tables,
    codes: np.ndarray,
    block: np.ndarray,
    noise: np.ndarray,
    noise_starts: np.ndarray,
    wishes: np.ndarray,
) -> None:
    """Each word's best class, by what the score would gain if it came there from no class."""
    k = tables.cells.shape[1]
    gains, around = np.empty(k, np.float32), np.empty((len(words.loops), k), np.int32)
    for place, word in enumerate(block):
        old, stay = codes[word], 0.0
        gains[:] = 0
        stay += _add_rows(words, tables, word, old, gains)
        if len(around):
            _count_neighbours(words, codes, word, around)
            stay += _add_pairs(tables, words.loops, word, around, old, gains)
        gains[old] = stay
        first = np.uint64(noise_starts[word])
        for code in range(np.uint64(k)):
            gains[code] += noise[first + code]
        best = gains.argmax()
        wishes[place] = best if gains[best] > gains[old] else old


@without_allocation
def _add_rows(words: Words, tables: Tables, word: int, old: int, gains: np.ndarray) -> float:
    cells, steps, base, lookup = tables
    stay = 0.0
    for entry in range(np.uint64(words.starts[word]), np.uint64(words.starts[word + 1])):
        row, count = np.uint64(words.rows[entry]), words.counts[entry]
        stay += _add_row(cells, steps, base[row], lookup, row, count, old, gains)
    return stay


@njit(inline="always")
def _add_row(
    cells: np.ndarray,
    steps: np.ndarray,
    base: int,
    lookup: np.ndarray,
    row: np.uint64,
    count: int,
    old: int,
    gains: np.ndarray,
) -> float:
    """Add each class's gain from `count` more in a row; returns that of `old`, which has them."""
    at = np.uint64(row)
    if count == 1:
        for code in range(np.uint64(len(gains))):
            gains[code] += steps[at, code]
    else:
        for code in range(np.uint64(len(gains))):
            gains[code] += rise(lookup, base, cells[at, code], count)
    return rise(lookup, base, cells[at, old] - count, count)


@without_allocation
def _add_pairs(
    tables: Tables, loops: np.ndarray, word: int, around: np.ndarray, old: int, gains: np.ndarray
) -> float:
    """`_add_row` for the blocks, where the word is also counted in its own class's row."""
    cells, steps, bases, lookup = tables
    directions, k = around.shape
    stay = 0.0
    for direction in range(directions):
        block = len(cells) - (directions - direction) * k
        base, mirror, own_loops = bases[block], direction ^ 1, loops[direction, word]
        for other in range(k):
            count, opposite = around[direction, other], around[mirror, other]
            if other == old:
                if count:
                    for code in range(k):
                        n = cells[block + old, code] - around[mirror, code]
                        gains[code] += rise(lookup, base, n, count)
            elif count:
                stay += _add_row(cells, steps, base, lookup, block + other, count, old, gains)
            # A class's pairs with itself are one cell, which both directions and the loops grow.
            if direction < mirror:
                n, together = cells[block + other, other], count + opposite + own_loops
                if other == old:
                    stay += rise(lookup, base, n - together, together)
                elif own_loops or (count and opposite):
                    apart = rise(lookup, base, n, count) + rise(lookup, base, n, opposite)
                    gains[other] += rise(lookup, base, n, together) - apart
    return stay


@without_allocation
def _count_neighbours(words: Words, codes: np.ndarray, word: int, around: np.ndarray) -> None:
    around[:] = 0
    for direction in range(len(around)):
        at = direction * len(codes) + word
        for entry in range(words.link_starts[at], words.link_starts[at + 1]):
            around[direction, codes[words.links[entry]]] += words.link_counts[entry]


@without_allocation
def _shift(
    words: Words, tables: Tables, word: int, around: np.ndarray, code: int, sign: int
) -> None:
    """Add a word to a class, or with `sign` −1 take it out."""
    cells, steps, base, lookup = tables

    def add(row: int, column: int, count: int) -> None:
        cells[row, column] += sign * count
        steps[row, column] = rise(lookup, base[row], cells[row, column], 1)

    directions, k = around.shape
    for entry in range(words.starts[word], words.starts[word + 1]):
        add(words.rows[entry], code, words.counts[entry])
    for direction in range(directions):
        block = len(cells) - (directions - direction) * k
        mirror = len(cells) - (directions - (direction ^ 1)) * k
        add(block + code, code, words.loops[direction, word])
        for other in range(k):
            count = around[direction, other]
            if count:
                add(block + other, code, count)
                add(mirror + code, other, count)
