"""Which cells of one line of interlinear text stand under which cells of another.

Toolbox lines them up with spaces. It counts bytes, other programs count characters, and a later
edit shifts the rest of a line, so columns only decide where the numbers of cells do not.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import count
from typing import NamedTuple

from mitags.formats.field.document import label
from mitags.formats.field.morphemes import JOINERS, Morpheme, tied_runs
from mitags.formats.field.utterances import is_word

_CELL = re.compile(r"[^ \t]+")
_MAX_SHIFT = 3  # An edit may move a cell this far from where the cell before it would put it.
_MAX_FUSED_CHARACTERS = 40


def _letters(text: str) -> int:
    return sum(not unicodedata.combining(character) for character in text)


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


MEASURES: tuple[Callable[[str], int], ...] = (_bytes, len, _letters)


class Cell(NamedTuple):
    text: str
    starts: tuple[int, ...]  # Its first column, by each of `MEASURES`.


def cells_of(line: str) -> list[Cell]:
    cells, starts, done = [], (0,) * len(MEASURES), 0
    for found in _CELL.finditer(line):
        starts, done = _moved(starts, line[done : found.start()]), found.start()
        if found[0].strip():
            cells.append(Cell(found[0].strip(), starts))
    return cells


def _moved(starts: tuple[int, ...], text: str) -> tuple[int, ...]:
    if text.isascii():
        return tuple(start + len(text) for start in starts)
    return tuple(start + measure(text) for start, measure in zip(starts, MEASURES, strict=True))


def unfused(cells: Iterable[Cell], known: Collection[str]) -> list[Cell]:
    """Parts two `known` values that touch, as `pronv`. The first was as wide as its column."""
    parted = []
    for cell in cells:
        text = cell.text
        is_suspect = text not in known and len(text) <= _MAX_FUSED_CHARACTERS
        cuts = range(1, len(text) if is_suspect else 0)
        if cut := next((at for at in cuts if text[:at] in known and text[at:] in known), 0):
            second = Cell(text[cut:], _moved(cell.starts, text[:cut]))
            parted += [Cell(text[:cut], cell.starts), second]
        else:
            parted.append(cell)
    return parted


def morphemes_under(
    words: list[Cell], forms: list[Cell], labels: list[Cell]
) -> list[list[Morpheme]] | None:
    """Returns each word's morphemes, with their labels, or None if the lines do not line up.

    Args:
        forms: The line of morphemes, which may be empty.
        labels: A line with a cell for each morpheme, or for each word.
    """
    if not labels:
        return [[] for _ in words]
    is_by_word = len(labels) == len(words) == len(_runs(labels))
    if not forms or (is_by_word and len(labels) != len(forms)):
        forms = labels
    runs = _runs(forms)
    if len(forms) == len(words) > len(runs) == len(_runs(words)):
        runs = [[at] for at in range(len(forms))]  # The text has the same hyphens and spaces.
    by_word, by_form = _under(words, [forms[run[0]] for run in runs]), _under(forms, labels)
    if by_word is None or by_form is None:
        return None
    morphemes = []
    for form, places in zip(forms, by_form, strict=True):
        value = label(" ".join(labels[at].text for at in places))
        morphemes.append(Morpheme(form.text, value))
    analyses = ([morphemes[at] for run in found for at in runs[run]] for found in by_word)
    # A hyphen may have a column of its own, and then it is no morpheme.
    return [[part for part in word if part.form.strip(JOINERS)] or word for word in analyses]


def _runs(cells: list[Cell]) -> list[list[int]]:
    return tied_runs([cell.text for cell in cells])


def _under(upper: Sequence[Cell], lower: Sequence[Cell]) -> list[list[int]] | None:
    """Returns the cells of `lower` under each of `upper`, or None if the lines do not line up."""
    if len(upper) == len(lower):
        return [[at] for at in range(len(upper))]
    has_marks = not all(is_word(cell.text) for cell in lower)
    if not has_marks and sum(is_word(cell.text) for cell in upper) == len(lower):
        places = count()  # Punctuation often has nothing under it.
        return [[next(places)] if is_word(cell.text) else [] for cell in upper]
    fits = (_by_columns(upper, lower, measure) for measure in range(len(MEASURES)))
    _, best = min(filter(None, fits), default=(0, None))
    return best


def _by_columns(
    upper: Sequence[Cell], lower: Sequence[Cell], measure: int
) -> tuple[int, list[list[int]]] | None:
    """Returns how far the cells were shifted in all, and those under each of `upper`."""
    starts = [cell.starts[measure] for cell in lower]
    ends = [_moved(cell.starts, cell.text)[measure] for cell in lower]
    found: list[list[int]] = []
    at, shift, cost = 0, 0, 0
    for cell in upper:
        column = cell.starts[measure] + shift
        # A cell belongs to the column before, unless it is the nearest to this one's start.
        while at < len(lower) and found and _is_earlier(starts, at, column):
            if not found[-1]:
                return None
            found[-1].append(at)
            at += 1
        is_narrow = len(cell.text) < _MAX_SHIFT and starts[at : at + 1] > [column + len(cell.text)]
        if at < len(lower) and abs(miss := starts[at] - column) <= _MAX_SHIFT and not is_narrow:
            found.append([at])
            at, shift, cost = at + 1, shift + miss, cost + abs(miss)
        elif at and ends[at - 1] >= column:
            return None
        else:
            found.append([])
            cost += 1
    if at < len(lower):
        if not found or not found[-1]:
            return None
        found[-1] += range(at, len(lower))
    return cost, found


def _is_earlier(starts: list[int], at: int, column: int) -> bool:
    miss = column - starts[at]
    is_next_nearer = at + 1 < len(starts) and abs(starts[at + 1] - column) < miss
    return miss > _MAX_SHIFT or is_next_nearer


def lined_up(values: Iterable[str], cells: Iterable[Cell], measure: int) -> str:
    """Returns a line with a value under each cell. A long value pushes the next to the right."""
    pieces: list[str] = []
    column = 0
    for value, cell in zip(values, cells, strict=True):
        pieces.append(" " * max(cell.starts[measure] - column, bool(pieces)) + value)
        column += MEASURES[measure](pieces[-1])
    return "".join(pieces)
