"""Tables that people edit, by hand or in a spreadsheet: class lists, tag maps, labels and so on."""

import csv
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice, takewhile
from typing import NamedTuple, TypeAlias

from mitags.corpus.sentence import malformed
from mitags.corpus.vocabulary import normalise
from mitags.errors import MitagsError
from mitags.escaping import from_spreadsheet
from mitags.formats.files import PathLike, content, read_lines, source_name

# Each column's name, and the other titles that it may have in a header, in lower case.
Columns: TypeAlias = Mapping[str, Collection[str]]

WORD_TITLES = ("word", "words", "form", "wordform", "word form", "token", "headword", "lexeme")
TAG_TITLES = (
    *("tag", "tags", "pos", "pos tag", "upos", "xpos", "part of speech", "word class"),
    *("class", "cluster", "code", "category", "label"),
)

_SPACES = " "
_SEPARATORS = ("\t", ";", ",", _SPACES)  # in the order that settles a tie
_SAMPLE_LINES = 200
_MOST_TITLE_ROWS = 20
_MOST_LINES_IN_A_ROW = 20
DECORATION = re.compile(r"sep=.?|```\w*")  # Excel's hint, and the fence round a pasted table
_FIRST_SEPARATOR = re.compile(r'(?:"[^"]+"|.[^;, ]*) ?([;, ])')
_NEEDS_QUOTES = re.compile(r'[",;\s]')

logger = logging.getLogger(__name__)


class Row(NamedTuple):
    line: int
    cells: list[str]  # one for each column that was asked for; it may be ""
    more: list[str]  # further values of the last column


def read_sheet(
    path: PathLike,
    columns: Columns,
    *,
    needs_header: bool = False,
    allow_more: bool = False,
    lines: Iterable[str] | None = None,
) -> list[Row]:
    """A table's rows, without its title, header, comments and empty rows.

    Cells may be quoted, and separated by tabs, semicolons, commas or spaces. A header says where
    each of `columns` is, and then other columns are ignored. Without one they come in order.

    Args:
        needs_header: Refuse a table with no header. A row's first cell may then be empty.
        allow_more: Let a row have further values after its last column.
        lines: The file's lines, if it is already open or is not UTF-8.
    """
    source = source_name(path)
    texts = [line.lstrip("\ufeff") for line in (read_lines(path) if lines is None else lines)]
    separator = _separator(texts, columns)
    rows = [row for row in _split(texts, separator) if any(row[1])]
    for at, (_, titles) in enumerate(rows[:_MOST_TITLE_ROWS]):
        if places := _places(titles, columns):
            body = [row for row in rows[at + 1 :] if row[1] != titles]
            break
    else:
        if needs_header:
            raise MitagsError(
                f"{source} has no header. Put a row with the titles {_listed(columns)} at its top."
            )
        titles, places = [], list(range(len(columns)))
        body = _without_title(_without_margin(rows), len(columns), separator, source, allow_more)
    last_titles = _titles_of(columns)[-1]
    ignored = {at for at, title in enumerate(titles) if bare_title(title) not in {"", *last_titles}}
    ignored.update(places)
    table = []
    for line, cells in body:
        wanted = [cells[at] if at < len(cells) else "" for at in places]
        more = [cell for at, cell in enumerate(cells) if cell and at not in ignored]
        is_short, is_long = len(cells) <= max(places), bool(more) and not allow_more
        if cells[0].startswith("#") and (needs_header or is_short or is_long or " " in cells[0]):
            continue  # a comment, since `#` is a word and a tag too
        if any(mark in cell for cell in wanted for mark in "\t\r\n"):
            raise malformed(source, line, "a cell holds a tab or a line break. Take it out.")
        if not needs_header and (not wanted[0] or is_long or (is_short and not titles)):
            problem = (
                f"this row is not {_listed(columns)}, in a cell each. Mend it, and put quotes "
                "round a cell that holds the separator."
            )
            raise malformed(source, line, problem)
        table.append(Row(line, wanted, more))
    return table


def read_mapping(
    path: PathLike, columns: Columns, lines: Iterable[str] | None = None
) -> dict[str, str]:
    """A table of two columns, in which each key has one value."""
    source, (_, value_name) = source_name(path), columns
    first_rows: dict[str, Row] = {}
    for row in read_sheet(path, columns, lines=lines):
        key, value = row.cells
        if not value:
            raise malformed(source, row.line, f"{key!r} has no {value_name}. Fill it in.")
        first = first_rows.setdefault(key, row)
        if first.cells != row.cells:
            problem = (
                f"{key!r} has the {value_name} {value!r} here, and {first.cells[1]!r} "
                f"on line {first.line}. Keep one of the two."
            )
            raise malformed(source, row.line, problem)
    return {key: row.cells[1] for key, row in first_rows.items()}


def _separator(lines: list[str], columns: Columns) -> str:
    """The one that gives a header, or else the one that comes first in the most lines."""
    sample = list(islice(filter(content, lines), _SAMPLE_LINES))
    for separator in _SEPARATORS:
        top = _split(sample[:_MOST_TITLE_ROWS], separator, spaces_too=False)
        if any(_places(cells, columns) for _, cells in top):
            return separator
    if 2 * sum("\t" in content(line) for line in sample) >= len(sample):
        return "\t"
    found = (_FIRST_SEPARATOR.match(" ".join(line.split())) for line in sample)
    firsts = [match[1] for match in found if match]
    return max(_SEPARATORS[1:], key=firsts.count)


def _split(
    lines: list[str], separator: str, spaces_too: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells. `"` is a word too, so a quote need not close."""
    quotes_everything = 2 * sum('"' in line for line in lines) > len(lines)
    at = 0
    while at < len(lines):
        text, own, used = lines[at], separator, 1
        if spaces_too and separator == "\t" and "\t" not in text:
            own = _SPACES  # one row that was typed differently
        cells = re.split(r"[ \t]+", text.strip()) if own == _SPACES else text.split(own)
        if '"' in text:
            parsed, length = _quoted_row(lines[at : at + _MOST_LINES_IN_A_ROW], own)
            # Where other programs write `"yes"` as a word, a spreadsheet would have left it bare.
            if parsed and (
                quotes_everything or own in ";," or any(map(_NEEDS_QUOTES.search, parsed))
            ):
                cells, used = parsed, length
        if not DECORATION.fullmatch(text.strip()):
            yield at + 1, [from_spreadsheet(normalise(cell).strip()) for cell in cells]
        at += used


def _quoted_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The first row's cells and its number of lines. There are no cells if its quotes are stray."""
    padded = (line.strip(" \r\n" + "\t" * (separator != "\t")) + "\n" for line in lines)
    closed = (re.sub(f'" +(?={separator})', '"', line) for line in padded)
    reader = csv.reader(closed, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return [], 1
    # A note may go on over several lines, but a row's first cell may not.
    is_stray = len(cells) == 1 or "\n" in cells[0].strip() or "\n" in (c[:1] for c in cells)
    return ([], 1) if is_stray else (cells, reader.line_num)


def _places(cells: list[str], columns: Columns) -> list[int]:
    """Where each column is, if these cells are a header."""
    titles, places = list(map(bare_title, cells)), []
    for known in _titles_of(columns):
        free = (
            at
            for wanted in known
            for at, title in enumerate(titles)
            if title == wanted and at not in places
        )
        if (place := next(free, None)) is None:
            return []
        places.append(place)
    return places


def _titles_of(columns: Columns) -> list[list[str]]:
    return [[name, *others] for name, others in columns.items()]


def bare_title(title: str) -> str:
    """`POS_tag 2` is `pos tag`."""
    return " ".join(re.findall(r"[^\W\d_]+", title.lower()))


def _without_margin(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """A table need not start in a spreadsheet's first column."""
    margin = min((len(list(takewhile("".__eq__, cells))) for _, cells in rows), default=0)
    return [(line, cells[margin:]) for line, cells in rows]


def _without_title(
    rows: list[tuple[int, list[str]]], width: int, separator: str, source: str, allow_more: bool
) -> list[tuple[int, list[str]]]:
    """The rows below a title, or below a header in the user's own words.

    Those are told by having too few cells, or small letters where no value below has any.
    """
    values = [cells[width - 1] if len(cells) >= width else "" for _, cells in rows]
    below = values[min(_MOST_TITLE_ROWS, (len(rows) + 1) // 3) :]
    has_small_letters = any(value != value.upper() for value in below)
    is_narrow = all(not any(cells[width:]) for _, cells in rows[len(rows) - len(below) :])
    top = 0
    for (line, cells), value in zip(rows[: len(rows) - len(below)], values, strict=False):
        is_phrase = separator in "\t " and is_narrow and any(cells[width:])
        if allow_more and all(cell == cell.upper() or cell in below for cell in cells[width - 1 :]):
            is_phrase = False  # a word with several tags
        if value and not is_phrase and (has_small_letters or value == value.upper()):
            break
        if not cells[0].startswith("#"):
            logger.warning("%s, line %d is taken for a title, and left out.", source, line)
        top += 1
    return rows[top:]


def _listed(columns: Columns) -> str:
    *others, last = columns
    return f"{', '.join(others)} and {last}"
