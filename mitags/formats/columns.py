"""Corpora with a word on each line, and its tag and anything else in further columns."""

import logging
import re
from collections.abc import Iterable, Iterator
from xml.sax.saxutils import unescape

from mitags.corpus.sentence import NO_VALUE, Sentence, malformed
from mitags.escaping import unescaped_tags
from mitags.formats.choices import ReadingChoice
from mitags.formats.conll import RANGE_OR_EMPTY_NODE
from mitags.formats.files import split_at_spaces
from mitags.formats.layouts import Layout
from mitags.formats.tables import SPACES, TAB, Row, Table
from mitags.formats.titles import looks_like_tag

logger = logging.getLogger(__name__)

_SENTENCE_NAME = re.compile(r"""#\s*sent_id\s*=\s*(.+)|<s\s(?:.*\s)?id=["']([^"']+)""")
_QUOTE_ENTITIES = {"&quot;": '"', "&apos;": "'"}


def is_sentence_mark(word: str) -> bool:
    if word[:1].isalnum() or word.isascii():  # This spares most texts an import.
        return bool(word) and not word.strip(".!?")
    from mitags.formats.raw.patterns import SENTENCE_TERMINAL, pattern

    return bool(pattern(f"{SENTENCE_TERMINAL}+").fullmatch(word))


def sentence_ends(table: Table) -> tuple[list[int], int]:
    """Returns the rows of data that a break follows, and the blank lines between any two rows."""
    marks = {"data": "|", "blank": " ", "break": "  ", "comment": ""}
    outline = "".join(marks[row.kind] for row in table.sample)
    gaps = list(map(len, outline.split("|")[1:-1]))
    is_double_spaced = bool(gaps) and min(gaps) == 1 and max(gaps) > 1
    spacing = int(is_double_spaced)
    return [at for at, gap in enumerate(gaps) if gap > spacing], spacing


class ColumnReader:
    """Reads the sentences of a table with a word in each row."""

    def __init__(self, table: Table, choice: ReadingChoice) -> None:
        self._table, layout = table, Layout(table)
        self.word, self.tag = layout.choose(choice)
        self._width = max(table.width, self.word + 1, (self.tag or 0) + 1)
        self._tags = {row[self.tag] for row in table.rows if self.tag and len(row) == self._width}
        ends, self._spacing = sentence_ends(table)
        # One column may name each word's sentence, and another may number its words.
        self._naming = table.places.get("sentence")
        others = [at for at in range(table.width) if at not in (self.word, self.tag, self._naming)]
        numbering = [at for at in others if at < self.word and layout.numbers_words(at)]
        self._numbering = min(numbering, default=None)
        starts_again = self._numbering is not None and layout.values[self._numbering].count("1") > 1
        is_parted = bool(ends) or starts_again
        if self._naming is None and not is_parted:
            others.sort(key=lambda at: (at > self.word, abs(at - self.word)))
            no_lemmas = (at for at in others if not layout.are_alike(self.word, at))
            self._naming = next(filter(layout.names_sentences, no_lemmas), None)
        has_marks = table.rows and any(map(is_sentence_mark, layout.values[self.word][:-2]))
        self._ends_at_marks = bool(has_marks) and not is_parted and self._naming is None
        if self._ends_at_marks:
            logger.info("%s has no blank lines, so punctuation ends its sentences.", table.source)

    def describe(self) -> str:
        tags = "no tags" if self.tag is None else f"tags in column {self.tag + 1}"
        return f"columns, with words in column {self.word + 1} and {tags}"

    def read(self, lines: Iterable[str], first_line: int = 1) -> Iterator[Sentence]:
        rows: list[Row] = []
        name = first_name = None
        is_over, blanks = False, 0
        last_number = last_name = ""
        for row in self._table.read(lines, first_line):
            blanks = blanks + 1 if row.kind == "blank" else 0
            is_over |= row.kind == "break" or blanks > self._spacing
            if row.kind == "break":
                last_name = ""  # The next document may number its sentences afresh.
            if row.kind != "data":
                if named := _SENTENCE_NAME.match(row.cells[0]):
                    name = named[1] or named[2]
                continue
            cells = self._completed(row)
            number = "" if self._numbering is None else cells[self._numbering]
            if RANGE_OR_EMPTY_NODE.fullmatch(number):
                continue
            if self._naming is not None and cells[self._naming]:
                # An empty row in a spreadsheet ends no sentence whose name goes on.
                name = cells[self._naming]
                is_over, last_name = name != last_name, name
            is_over |= number in ("0", "1") and (number, last_number) != ("1", "0")
            if is_over and rows:
                yield self._sentence(rows, first_name)
                rows = []
            if not rows:
                first_name = name
            rows.append(Row(row.line, cells, "data"))
            name, last_number = None, number
            is_over = self._ends_at_marks and is_sentence_mark(cells[self.word])
        if rows:
            yield self._sentence(rows, first_name)

    def _sentence(self, rows: list[Row], name: str | None) -> Sentence:
        words, tags, glosses = (
            [] if column is None else [row.cells[column] or NO_VALUE for row in rows]
            for column in (self.word, self.tag, self._table.places.get("gloss"))
        )
        if self._table.is_vertical:
            words = [unescape(word, _QUOTE_ENTITIES) for word in words]
            tags = [unescape(tag, _QUOTE_ENTITIES) for tag in tags]
            glosses = [unescape(gloss, _QUOTE_ENTITIES) for gloss in glosses]
        sentence = Sentence(words, unescaped_tags(tags) or None, self._table.source, rows[0].line)
        sentence.name, sentence.glosses = name, glosses or None
        return sentence

    def _completed(self, row: Row) -> list[str]:
        """Returns the row's cells, with empty ones for those that it lacks, or refuses it."""
        cells = row.cells if len(row.cells) == self._width else self._mended(row)
        cells = cells + [""] * (self._width - len(cells))
        if not cells[self.word]:
            problem = f"column {self.word + 1} has no word. Fill it in, or give `word_column`."
            raise malformed(self._table.source, row.line, problem)
        tag = "" if self.tag is None else cells[self.tag]
        check_one_line(self._table.source, row.line, cells[self.word], tag)
        return cells

    def _mended(self, row: Row) -> list[str]:
        cells, width, separator = row.cells, self._width, self._table.separator
        if separator == TAB:
            typed = split_at_spaces(cells[0])  # One row may have been typed with spaces.
            if len(cells) == 1 and len(typed) == width and self.tag is not None:
                return typed if self._is_tag(typed[self.tag]) else cells
            return cells
        is_sound = not any(cells[width:])
        if separator == SPACES:
            is_sound = self._numbering is not None or len(cells) == self.word + 1
            ends_with_tag = self.tag == self.word + 1 == width - 1 and self._is_tag(cells[-1])
            if len(cells) > width and ends_with_tag and not self._is_tag(cells[width - 1]):
                return [*cells[: self.word], " ".join(cells[self.word : -1]), cells[-1]]
        if not is_sound:
            problem = f"found {len(cells)} columns where most lines have {width}."
            remedy = "Quote a cell that holds the separator, or use `format='text'` for sentences."
            raise malformed(self._table.source, row.line, f"{problem} {remedy}")
        return cells

    def _is_tag(self, cell: str) -> bool:
        return cell in self._tags or looks_like_tag(cell)


def check_one_line(source: str, line: int, *cells: str) -> None:
    if re.search(r"[\t\r\n]", "".join(cells)):
        raise malformed(source, line, "a cell holds a tab or a line break. Take it out.")
