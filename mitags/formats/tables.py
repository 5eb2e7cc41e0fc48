"""The one reader of tables: corpora in columns, sheets, dictionaries and predictions."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import Literal, NamedTuple

from mitags.corpus.sentence import GUESS, PERSON
from mitags.errors import MitagsError
from mitags.escaping import for_terminal, from_spreadsheet
from mitags.formats.files import split_at_spaces
from mitags.formats.titles import Columns, looks_like_tag, titled_columns

TAB, SPACES = "\t", " "
HEAD_LINES = 200  # This many lines show a file's format.
MAX_TITLE_ROWS = 20
Kind = Literal["data", "blank", "comment", "break"]

_PADDING = "\ufeff \r\n"
_MAX_LINES_IN_A_ROW = 20
# These are a vertical file's elements, CoNLL-2003's documents and the ends of MeCab's sentences.
_MARKUP = re.compile(r"<(?!unk>)[/?!]?([A-Za-z-][\w:.-]*)(\s[^<>\t]*)?/?>|-DOCSTART-(\s.*)?|EOS")
_BREAKING_ELEMENTS = frozenset({"s", "sent", "sentence", "u", "eos", "p", "head", "text", "doc"})
# These are Excel's hint at the separator, and the fence round a pasted table.
_DECORATION = re.compile(r"sep=.?|```\w*")
_COMMENT = re.compile(r"#(.*[\s=:]|[-#*]{3})")
# A sentence may open with a hashtag, or be a transcriber's note such as `<unclear speech>`.
_SENTENCE_START = re.compile(r"#[^\W\d]\w*+(?![:=])|<")
_QUOTED_CELL = re.compile(r'(^|[\t ])"[^"\t]+"([\t ]|$)')
# Other programs write `"yes"` as a word, where a spreadsheet would have left `yes` bare.
_QUOTED_WORD = re.compile(r'(^|\t)"[^",;|\s]+"(\t|$)')
# `tag` writes no header, but its rows leave no doubt. Each has its separator and its later titles.
_TAGGER_ROWS = [
    (re.compile(r"([^\t]+\t){2}[01]\.\d{3}"), TAB, ["confidence"]),
    (re.compile(r'(([^",\t]+|"([^"]|"")+"),){2}[01]\.\d{3}'), ",", ["confidence"]),
    (re.compile(rf"([^\t]+\t){{3}}({PERSON}|{GUESS})"), TAB, ["gloss", "origin"]),
]


class Row(NamedTuple):
    line: int
    cells: list[str]  # They have no padding. A row that is no data has its whole text as one.
    kind: Kind


class Table:
    """A table as its first lines show it. `read` then takes all its lines, once, so pipes work.

    Cells are split by tabs, semicolons, commas or spaces, and may be quoted. A `header` is a row
    near the top that names two of `columns`, and `places` says where they are, counted from 0.
    `sample` has the first lines' rows below it, and `rows` the cells of those that are data.
    """

    def __init__(
        self,
        head: list[str],
        source: str,
        columns: Columns,
        skip_rows: int | None = None,
        padding: str | None = None,
        separator: str | None = None,
        has_sentences: bool = False,
    ) -> None:
        self.source, self._padding, self._has_sentences = source, padding, has_sentences
        self._last_title_line = skip_rows or 0
        texts = [line.strip(_PADDING) for line in head[skip_rows:] if line.strip(_PADDING + TAB)]
        self._find_elements(texts)
        texts = [t for t in texts if not (_MARKUP.fullmatch(t) or _DECORATION.fullmatch(t))]
        plain = [text for text in texts if text[0] != "#"] or texts
        self.header: list[str] = []
        for row, mark, titles in _TAGGER_ROWS:
            if texts and all(map(row.fullmatch, texts)):
                self.header, separator = ["word", "tag", *titles], separator or mark
        self.is_output = bool(self.header)
        self.separator = separator or _separator(texts, plain, columns)
        self._quotes_all = 2 * sum(bool(_QUOTED_CELL.search(text)) for text in plain) > len(plain)
        tabbed = [text.strip().split(TAB) for text in plain if TAB in text.strip()]
        # Some people type as many tabs as it takes to line the columns up.
        self._is_lined_up = len(set(map(_filled, tabbed))) == 1 and len(set(map(len, tabbed))) > 1
        self.width = len(self.header)
        if not self.is_output:
            self._find_top(list(self.read(head)), columns, may_have_title=skip_rows is None)
        self.places = titled_columns(self.header, columns)
        self.sample = list(self.read(head))
        self.rows = [row.cells for row in self.sample if row.kind == "data"]

    def read(self, lines: Iterable[str], first_line: int = 1) -> Iterator[Row]:
        """Yields each row below the header. A header that comes again is left out."""
        follows_data = False
        for line, text, cells in self._split(lines, first_line):
            if line > self._last_title_line and not (cells and cells == self.header):
                kind = self._kind(text, cells, follows_data)
                follows_data = kind == "data"
                yield Row(line, cells if follows_data else [text], kind)

    def is_title(self, cells: list[str]) -> bool:
        """Returns whether a row is some words with no tag, as a title is."""
        is_uncut = len(cells) != self.width if self.separator == SPACES else _filled(cells) == 1
        words = " ".join(cells).split()
        return is_uncut and len(words) > 1 and not looks_like_tag(words[-1])

    def unclear(self, problem: str, remedy: str) -> MitagsError:
        """Returns a refusal that shows the first rows, under the numbers of their columns."""
        rows = list(filter(None, [self.header, *self.rows]))[:4]
        numbers = [f"[{place + 1}]" for place in range(max(map(len, rows), default=0))]
        shown = [[f"{for_terminal(cell[:12]):12}" for cell in row] for row in [numbers, *rows]]
        lines = ["  " + "  ".join(row).rstrip() for row in shown]
        return MitagsError("\n".join([f"{self.source} {problem}:", *lines, remedy]))

    def _find_elements(self, texts: list[str]) -> None:
        """An element that holds the first word and then follows itself ends sentences too."""
        self._closed = {text[2:-1].lower() for text in texts if text.startswith("</")}
        elements = [found[0] for found in map(_MARKUP.fullmatch, texts) if found and found[1]]
        self.is_vertical = any(text == "<s>" or not text[1:-1].isalnum() for text in elements)
        opening = {found[1] for found in takewhile(bool, map(_MARKUP.fullmatch, texts)) if found}
        in_series = re.findall(r"^</(.+)>\n<\1[\s>]", "\n".join(texts), re.MULTILINE)
        others = () if "s" in self._closed else opening.intersection(in_series)
        self._breaking = _BREAKING_ELEMENTS.union(map(str.lower, others))

    def _find_top(self, rows: list[Row], columns: Columns, may_have_title: bool) -> None:
        """Sets the width, and finds the header or a title that a blank line sets apart."""
        filled = [row for row in rows if row.kind == "data"]
        plain = [row for row in filled if row.cells[0][:1] != "#"] or filled
        widths = Counter(len(row.cells) for row in plain if row.cells[1:])
        self.width = max(widths, key=lambda width: (widths[width], -width), default=1)
        blank_lines = {row.line for row in rows if row.kind == "blank"}
        for line, cells, _ in filled[:MAX_TITLE_ROWS]:
            above = [_filled(row.cells) for row in plain if row.line < line]
            is_widest = _filled(cells) > max(above, default=0)
            is_on_top = is_widest or line - 1 in blank_lines or self.separator == SPACES
            if is_on_top and _is_header(cells, self.separator, columns):
                self.header, self.width, self._last_title_line = cells, len(cells), line
                return
        titles = [row for row in filled if self.is_title(row.cells)]
        are_on_top = titles == filled[: len(titles)] and 0 < len(titles) < len(filled) / 3
        if may_have_title and self.width > 1 and are_on_top and titles[-1].line + 1 in blank_lines:
            self._last_title_line = titles[-1].line

    def _kind(self, text: str, cells: list[str], follows_data: bool) -> Kind:
        if not any(cells):
            return "blank"
        if self._has_sentences and _SENTENCE_START.match(cells[0]):
            return "data"
        if text[0] in "<-E" and (markup := _MARKUP.fullmatch(text)):
            name, is_wide = (markup[1] or "").lower(), self.width != 1
            if name in self._breaking or (not name and (is_wide or text != "EOS")):
                return "break"
            # `<laugh>` is a word unless it is closed, or stands among a vertical file's columns.
            is_bare = text == "EOS" or (text[1:-1].isalnum() and name not in self._closed)
            return "data" if is_bare and not (self.is_vertical and is_wide) else "comment"
        if cells[0][:1] != "#" or self.is_output or not self.width:
            return "comment" if text[0] in "s`" and _DECORATION.fullmatch(text) else "data"
        return "comment" if self._is_comment(text, cells, follows_data) else "data"

    def _is_comment(self, text: str, cells: list[str], follows_data: bool) -> bool:
        """`#` and `#hashtag` are words too, where they stand in a row like any other."""
        if self.separator == SPACES and len(cells) == self.width > 1:
            has_tag = looks_like_tag(cells[1]) or cells[1] in "#."
            return cells[0] == "#" and not (follows_data or has_tag)
        if self.separator != SPACES and any(cells[1:]):
            # A sheet's first cell may hold running text.
            return text.startswith("# ") and not (self.header and len(cells) >= self.width > 2)
        is_numbering = text[1:].isdecimal() and self.width > 1 and not follows_data
        return is_numbering or bool(_COMMENT.match(" ".join(cells).strip()))

    def _split(self, lines: Iterable[str], number: int) -> Iterator[tuple[int, str, list[str]]]:
        """Yields each row's line number, its first line's text and its cells."""
        texts = (line.strip(_PADDING) for line in lines)
        ahead: deque[str] = deque()
        while (text := ahead.popleft() if ahead else next(texts, None)) is not None:
            if text.count('"') % 2:
                ahead.extend(islice(texts, _MAX_LINES_IN_A_ROW - len(ahead)))
            unquoted = self._unquoted([text, *ahead]) if '"' in text else None
            cells, length = unquoted or (self._cut(text), 1)
            for _ in range(length - 1):
                ahead.popleft()
            yield number, text, [from_spreadsheet(cell.strip(self._padding)) for cell in cells]
            number += length

    def _cut(self, text: str) -> list[str]:
        if self.separator == SPACES:
            return split_at_spaces(text)
        cells = text.split(self.separator)
        if self.separator == TAB:
            return list(filter(None, cells)) if self._is_lined_up else cells
        is_separator_the_word = self.width < 3 and len(cells) == 3 and not any(cells[:2])
        return [self.separator, cells[2]] if is_separator_the_word and cells[2] else cells

    def _unquoted(self, texts: list[str]) -> tuple[list[str], int] | None:
        """Returns the first row's cells and its number of lines, or None if `"` is a word."""
        separator = self.separator
        is_bare = separator == SPACES or (separator == TAB and _QUOTED_WORD.search(texts[0]))
        if is_bare and not self._quotes_all:
            return None
        if separator == SPACES:
            texts = [texts[0].replace(TAB, SPACES)]
        if not self.is_output:
            texts = [re.sub(f'" +(?={separator})', '"', text) for text in texts]
        lines = (text + "\n" for text in texts)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            return None
        # A stray quote would swallow the rows or the cells up to the next one.
        opens_badly = any(cell[:1] in ("\n", separator) and cell.strip(separator) for cell in cells)
        is_whole = reader.line_num == 1 and len(cells) >= self.width
        if (opens_badly and not is_whole) or (separator == TAB and TAB in "".join(cells)):
            return None
        return cells, reader.line_num


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_header(cells: list[str], separator: str, columns: Columns) -> bool:
    """Between spaces every word must be a title, since `the word tag` may be a sentence."""
    least = max(2, len(cells)) if separator == SPACES else 2
    has_number = any(re.fullmatch(r"[\d.,]+", cell) for cell in cells)
    return len(titled_columns(cells, columns)) >= least and not has_number


def _separator(texts: list[str], plain: list[str], columns: Columns) -> str:
    """Returns the separator that gives a header, or else the one that most rows have."""
    for mark in (TAB, ";", ",", SPACES):
        rows = (list(filter(None, text.split(mark))) for text in texts[:MAX_TITLE_ROWS])
        if any(_is_header(cells, mark, columns) for cells in rows):
            return mark
    tabbed = sum(TAB in text for text in plain)
    spaced = sum(TAB not in text and SPACES in text for text in plain)
    if tabbed >= max(1, spaced):
        return TAB
    # `New York,NOUN` has a word before its comma, and `run NOUN,VERB` has a tag too.
    starts = {mark: [t[: t.find(mark, 1)] for t in plain if mark in t] for mark in ";,"}
    for mark in sorted(starts, key=lambda mark: len("".join(starts[mark]))):
        rests = [start.split()[1:] for start in starts[mark]]
        words = sum(len(rest) < 3 and not any(map(looks_like_tag, rest)) for rest in rests)
        if words >= 0.8 * len(plain):
            return mark
    return SPACES
