"""Files with a word on each line, and its tag and anything else in further columns."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mitags.corpus.sentence import NO_VALUE, Sentence, malformed
from mitags.formats.files import content, split_at_spaces

TAB, TABS, SPACES = "\t", "\t+", " "  # several tabs in a row may only line the columns up

# A vertical file's structure, CoNLL-2003's start of a document, and the fence round a pasted table.
_STRUCTURE = re.compile(
    r"<(?!unk>)[/?!]?([A-Za-z-][\w:.-]*)(\s[^<>\t]*)?/?>|(-DOCSTART-|```\w*$)(\s.*)?"
)
_SENTENCE_ELEMENTS = frozenset({"s", "sent", "sentence", "u", "p", "head", "text", "doc"})
_SENTENCE_NAME = re.compile(r"""#\s*sent_id\s*=\s*(.+)|<s\s(?:.*\s)?id=["']([^"']+)""")
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_OPEN_QUOTE = re.compile(r'"\w[^"]*')
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What a file's first lines show of its columns, which are counted from 0."""

    separator: str
    width: int
    word: int
    tag: int | None = None
    word_number: int | None = None  # the column that numbers the words of each sentence
    sentence_name: int | None = None  # the column whose value changes with each sentence
    tags: frozenset[str] = frozenset()  # those in the first lines
    header: frozenset[str] = frozenset()  # the lines that hold titles
    is_quoted: bool = False  # every cell is in quotes
    is_vertical: bool = False  # it has structure lines, and so XML's escapes
    spacing: int = 0  # blank lines that stand between any two rows
    has_breaks: bool = True  # otherwise punctuation ends its sentences

    def describe(self) -> str:
        tags = "no tags" if self.tag is None else f"tags in column {self.tag + 1}"
        return f"columns, with words in column {self.word + 1} and {tags}"


def cells_of(line: str, separator: str, is_quoted: bool = False) -> list[str]:
    """Between tabs and spaces `"` is a word, so quotes come off only where they must be added."""
    if separator in ",;":
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [line]
        if line.count('"') == 1:  # it is a word, in a file that quotes nothing
            cells = line.split(separator)
        if line[:2] == 2 * separator and len(cells) == 3 and cells[2]:  # and so is the separator
            cells[:2] = [separator]
        return [cell.strip().replace(TAB, " ") for cell in cells]
    if separator == SPACES:
        cells = split_at_spaces(line)
    else:
        cells = [cell.strip() for cell in line.split(TAB) if cell or separator == TAB]
    return [unquoted(cell, is_quoted) for cell in cells] if '"' in line else cells


def unquoted(cell: str, is_quoted: bool) -> str:
    found = _QUOTED.fullmatch(cell)
    return found[1].replace('""', '"') if found and (is_quoted or '""' in found[1]) else cell


def is_structure(line: str) -> bool:
    return line[0] in "<-`" and bool(_STRUCTURE.fullmatch(line))


def breaks_sentence(structure: str) -> bool:
    found = _STRUCTURE.fullmatch(structure)
    return bool(found and (found[3] or found[1].lower() in _SENTENCE_ELEMENTS))


def is_tag_like(value: str) -> bool:
    """`NOUN`, `VER:pres` or `N`, but not `Noun`."""
    return value[:2].isupper() and " " not in value


def is_sentence_mark(word: str) -> bool:
    if word[:1].isalnum() or word.isascii():  # spares most texts an import
        return bool(word) and not word.strip(".!?")
    from mitags.formats.raw.patterns import SENTENCE_TERMINAL, pattern

    return bool(pattern(f"{SENTENCE_TERMINAL}+").fullmatch(word))


def read_columns(
    lines: Iterable[str], source: str, layout: Layout, first_line: int = 1
) -> Iterator[Sentence]:
    words: list[str] = []
    tags: list[str] = []
    start, name, blanks, last_key = 0, None, 0, ""

    def finished() -> Iterator[Sentence]:
        nonlocal words, tags, name
        if words:
            yield Sentence(words, None if layout.tag is None else tags, source, start, name=name)
            words, tags, name = [], [], None

    for number, text in enumerate(map(content, lines), first_line):
        cells = cells_of(text, layout.separator, layout.is_quoted) if text else []
        if not any(cells) or text in layout.header:
            blanks += not any(cells)
            continue
        if blanks > layout.spacing and not _goes_on(cells, layout, last_key):
            yield from finished()
        blanks = 0
        if text[0] in "#<-`" and (is_structure(text) or _is_comment(cells, layout, bool(words))):
            if breaks_sentence(text):
                yield from finished()
            if named := _SENTENCE_NAME.match(text):
                name = named[1] or named[2]
            continue
        if len(cells) != layout.width:
            cells = _mended(cells, layout, source, number)
        if layout.word_number is not None:
            key = cells[layout.word_number]
            if _RANGE_OR_EMPTY_NODE.fullmatch(key):
                continue
            if key in ("0", "1") and (key, last_key) != ("1", "0"):
                yield from finished()
            last_key = key
        elif layout.sentence_name is not None and cells[layout.sentence_name] not in ("", last_key):
            yield from finished()
            name = last_key = cells[layout.sentence_name]
        if not (word := cells[layout.word]):
            problem = f"column {layout.word + 1} has no word. Fill it in, or give `word_column`."
            raise malformed(source, number, problem)
        start = start if words else number
        words.append(_unescaped(word) if layout.is_vertical and "&" in word else word)
        tags.append(NO_VALUE if layout.tag is None else cells[layout.tag] or NO_VALUE)
        if not layout.has_breaks and is_sentence_mark(word):
            yield from finished()
    yield from finished()


def _goes_on(cells: list[str], layout: Layout, sentence_name: str) -> bool:
    """An empty row in a spreadsheet ends no sentence, if the next row has the same one's name."""
    column = layout.sentence_name
    return column is not None and sentence_name in filter(None, cells[column : column + 1])


def _is_comment(cells: list[str], layout: Layout, is_inside_sentence: bool) -> bool:
    """`#` and `#hashtag` are words too, where they stand in a row like any other."""
    if cells[0][:1] != "#":
        return False
    if cells[0].startswith("# "):
        return True
    if layout.word != 0:
        return layout.separator == SPACES or len(cells) != layout.width
    if layout.separator != SPACES and len(cells) > 1:
        return False
    if len(cells) == 1:
        return not is_inside_sentence and layout.width > 1
    if len(cells) != layout.width or layout.tag is None:
        return len(cells) != layout.width
    tag = cells[layout.tag]
    is_tag = tag in layout.tags or (tag.isupper() and tag.isalpha()) or tag == "#"
    return not (is_tag or is_inside_sentence)


def _mended(cells: list[str], layout: Layout, source: str, line: int) -> list[str]:
    """A row of unusual width, with empty cells for those that it lacks."""
    if any(_OPEN_QUOTE.fullmatch(cell) for cell in cells) and layout.separator != SPACES:
        raise malformed(source, line, "a cell holds a tab or a line break. Take it out.")
    if layout.separator in (TAB, TABS) and len(cells) == 1 and layout.tag is not None:
        typed = split_at_spaces(cells[0])  # one row that was typed with spaces
        if len(typed) == layout.width and _is_tag(typed[layout.tag], layout):
            return typed
    is_untagged = len(cells) == layout.word + 1
    if layout.separator == SPACES and layout.word_number is None and not is_untagged:
        extra = len(cells) - layout.width
        if extra > 0 and layout.tag == layout.word + 1 and layout.width == layout.tag + 1:
            is_sound = _is_tag(cells[-1], layout) and not _is_tag(cells[layout.tag], layout)
            cells = [*cells[: layout.word], " ".join(cells[layout.word : -1]), cells[-1]]
        else:
            is_sound = False
        if not is_sound:
            problem = (
                f"found {layout.width + extra} columns where most lines have {layout.width}. Mend "
                "the line, put tabs between the columns, or use `format='text'` for sentences."
            )
            raise malformed(source, line, problem)
    return cells + [""] * (layout.width - len(cells))


def _is_tag(value: str, layout: Layout) -> bool:
    return value in layout.tags or is_tag_like(value)


def _unescaped(word: str) -> str:
    for entity, character in _ENTITIES.items():
        word = word.replace(entity, character)
    return word
