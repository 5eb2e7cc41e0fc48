"""Whether a file's first lines are columns, and which column is which."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Literal, TypeAlias

from mitags.errors import MitagsError
from mitags.formats.columns import (
    SPACES,
    TAB,
    TABS,
    Layout,
    breaks_sentence,
    cells_of,
    is_sentence_mark,
    is_structure,
    is_tag_like,
)
from mitags.formats.conll import plus_titles
from mitags.formats.files import content
from mitags.formats.sheets import TAG_TITLES, WORD_TITLES, bare_title

logger = logging.getLogger(__name__)

# `sentences` is a table whose cells are sentences, and `maybe` could be columns or text.
Verdict: TypeAlias = Literal["columns", "maybe", "sentences", "text"]

_MOST = 0.8
_MOST_TITLE_LINES = 3
_OTHER_TITLES = ("id", "lemma", "gloss")
_SENTENCE_TITLES = ("sentence", "sentence id", "sent id", "sent", "sentence no", "sentence number")


def _share(test: Callable[[str], object], values: Collection[str]) -> float:
    return sum(bool(test(value)) for value in values) / max(1, len(values))


def _has_letters(value: str) -> bool:
    return any(map(str.isalpha, value))


def _separator(lines: list[str]) -> str:
    divided = [line for line in lines if len(line.split()) > 1]
    for separator in ";,":
        rows = [
            cells_of(line, separator) for line in lines if separator in line and TAB not in line
        ]
        tidy = sum(len(row) > 1 and " " not in row[0] for row in rows)
        if tidy > _MOST * len(lines):
            return separator
    if _share(lambda line: TAB in line, divided) >= 0.5:
        return min((TAB, TABS), key=lambda tabs: len({len(cells_of(row, tabs)) for row in lines}))
    return SPACES


def _usual_width(rows: list[list[str]]) -> int:
    """A row with a word alone is untagged, and says nothing of the others."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths, key=lambda width: (widths[width], -width), default=1)


class Table:
    """A file's first lines, cut into cells at the separator that suits them best."""

    def __init__(self, head: Iterable[str]) -> None:
        lines = list(map(content, head))
        self._structure = [line for line in lines if line and is_structure(line)]
        rows = [line for line in lines if line and line[0] != "#" and not is_structure(line)]
        self._is_quoted = _share(lambda line: line[0] == '"', rows) > _MOST
        self.separator = _separator(rows)
        self._lines: list[str] = []  # those of the rows
        self._gaps: list[int] = []  # the blank lines before each of them
        blanks = 0
        for line in lines:
            if not line.strip(self.separator[0]):
                blanks += 1
            elif is_structure(line):
                blanks += len(lines) * breaks_sentence(line)
            elif line[0] != "#":
                self._lines.append(line)
                self._gaps.append(blanks)
                blanks = 0
        self.titles = list(map(bare_title, plus_titles(lines)))
        self.rows = [cells_of(line, self.separator, self._is_quoted) for line in self._lines]
        self._header = self._take_header()
        self.width = max(_usual_width(self.rows), len(self.titles))

    def _take_header(self) -> frozenset[str]:
        """Take off a row of titles, and what is above it."""
        taken = 0
        for at, row in enumerate(self.rows[: _MOST_TITLE_LINES + 1]):
            titles = list(map(bare_title, row))
            has_others = set(titles) & {*TAG_TITLES, *_OTHER_TITLES, *_SENTENCE_TITLES}
            if set(titles) & set(WORD_TITLES) and has_others and self._could_be_header(titles):
                self.titles, taken = titles, at + 1
                break
        header = frozenset(self._lines[:taken])
        del self._lines[:taken], self._gaps[:taken], self.rows[:taken]
        return header

    def _could_be_header(self, titles: list[str]) -> bool:
        """`the word tag` may as well be a sentence."""
        known = {*WORD_TITLES, *TAG_TITLES, *_OTHER_TITLES, *_SENTENCE_TITLES}
        return self.separator != SPACES or set(titles) <= known

    def values(self, column: int) -> list[str]:
        return [row[column] for row in self.rows if row[column:] and row[column] not in ("", "_")]

    def _holds_tags(self, column: int) -> bool:
        values = self.values(column)
        spelled = list(filter(_has_letters, values))
        return 3 * len(spelled) > len(values) and _share(is_tag_like, spelled) >= _MOST

    def _holds_numbers(self, column: int) -> bool:
        return _share(lambda value: value[0].isdigit(), self.values(column)) > 0.9

    def _holds_sentences(self, column: int) -> bool:
        return _share(lambda value: " " in value, self.values(column)) > 0.5

    def _holds_lemmas(self, column: int, word: int) -> bool:
        pairs = [(r[word].lower(), r[column].lower()) for r in self.rows if r[max(word, column) :]]
        return 2 * sum(form[:2] == lemma[:2] for form, lemma in pairs) > len(pairs)

    def _holds_spans(self, column: int) -> bool:
        """Chunks and names are marked as `B-NP`, `I-NP` and `O`."""
        return _share(lambda v: v == "O" or v[:2] in ("B-", "I-"), self.values(column)) > _MOST

    def _numbers_words(self, column: int) -> bool:
        numbers = [int(v) for v in self.values(column) if v.isdecimal() and len(v) < 9]
        steps = list(pairwise(numbers))
        rising = sum(now == then + 1 for then, now in steps)
        is_orderly = all(now in (then + 1, 0, 1) for then, now in steps)
        are_whole = 2 * len(numbers) > len(self.values(column))
        return self._holds_numbers(column) and are_whole and is_orderly and 2 * rising >= len(steps)

    def _names_sentences(self, column: int) -> bool:
        values = self.values(column)
        changes = sum(then != now for then, now in pairwise(values))
        return changes == len(set(values)) - 1 and 0 < 2 * changes < len(values)

    def _titled(self, titles: Iterable[str]) -> int | None:
        return next((self.titles.index(title) for title in titles if title in self.titles), None)

    @cached_property
    def _word(self) -> int | None:
        """The first column that holds no numbers, tags or names of sentences and documents."""
        if (titled := self._titled(WORD_TITLES)) is not None:
            return titled
        for column in range(self.width):
            values = self.values(column)
            repeats = sum(then == now for then, now in pairwise(values))
            is_label = self.width > 2 and len(values) > 3 and 2 * repeats >= len(values)
            if values and not (is_label or self._holds_numbers(column) or self._holds_tags(column)):
                return column
        return None

    def _tag_columns(self, word: int) -> list[int]:
        """Those that look like tags, the likeliest first."""
        others = [c for c in range(self.width) if c != word and self._holds_tags(c)]
        tags = [c for c in others if c > word or not self._names_sentences(c) or self.width == 2]
        return sorted(tags, key=lambda column: (self._holds_spans(column), column < word))

    @cached_property
    def _spacing(self) -> int:
        between = self._gaps[1:]
        return min(between) if between and 0 < min(between) < min(2, max(between)) else 0

    @cached_property
    def _ends(self) -> list[int]:
        """The rows after which a sentence ends."""
        return [at for at, gap in enumerate(self._gaps[1:]) if gap > self._spacing]

    def verdict(self) -> Verdict:
        word, is_tabbed = self._word, self.separator in (TAB, TABS)
        divided = [row for row in self.rows if len(row) > 1]
        if self.titles:
            return "columns"
        if word is None:
            return "columns" if self._structure and self.rows else "text"
        has_tags = bool(self._tag_columns(word)) and not self._holds_sentences(word)
        if is_tabbed and not has_tags and any(map(self._holds_sentences, range(self.width))):
            return "sentences" if len(divided) > max(1, len(self.rows) / 2) else "text"
        is_numbered = any(map(self._numbers_words, range(word))) and len(self.rows) > 1
        usual = sum(len(row) == self.width for row in divided)
        if usual < _MOST * len(divided) and not (has_tags and (is_tabbed or is_numbered)):
            return "columns" if is_tabbed and is_numbered else "text"
        if has_tags and (is_tabbed or usual > 1):
            return "columns"
        if self._has_lone_punctuation(word) or (self._structure and self._is_bare_words()):
            return "columns"
        if len(divided) < max(2, _MOST * len(self.rows)):
            return "text"
        if is_tabbed:
            after = range(word + 1, self.width)
            shows = any(self._holds_numbers(c) or self._holds_lemmas(c, word) for c in after)
            return "columns" if self.width == 2 or shows or is_numbered or self._ends else "maybe"
        is_list = self.width == 2 and len(self.rows) > 4
        return "maybe" if is_list and (self._holds_numbers(1) or self._is_grouped()) else "text"

    def _is_bare_words(self) -> bool:
        is_markup = _share(lambda line: "</" in line, self._lines) > 0.2
        return not is_markup and (self.separator != SPACES or self.width == 1)

    def _has_lone_punctuation(self, word: int) -> bool:
        """A full stop opens no line of text. A list of words has each mark only once."""
        marks = Counter(filter(is_sentence_mark, self.values(word)))
        closing = [row[word] for at in self._ends if (row := self.rows[at])[word:]]
        return max(marks.values(), default=0) > 1 or _share(is_sentence_mark, closing) >= 0.5

    def _is_grouped(self) -> bool:
        """Blank lines part groups of rows, whose second cells repeat more than their first."""
        words, tags = set(self.values(0)), set(filter(_has_letters, self.values(1)))
        return 0 < 2 * len(self._ends) < len(self.rows) and 0 < 3 * len(tags) <= 2 * len(words)

    def layout(
        self, source: str, gold_column: str, word_column: int | None, tag_column: int | None
    ) -> Layout:
        """`word_column` and `tag_column` count from 1, and settle what is given."""
        widest = max([self.width, *map(len, self.rows)])
        for name, given in (("word_column", word_column), ("tag_column", tag_column)):
            if given and given > widest and self.rows:
                raise MitagsError(f"`{name}` is {given}, but {source} has only {widest} columns.")
        word = word_column - 1 if word_column else self._word or 0
        if tag_column == word + 1 and not word_column:
            word = int(word == 0)
        tag = tag_column - 1 if tag_column else self._tag(word, gold_column, source)
        naming = self._titled(_SENTENCE_TITLES)
        numbering = next((c for c in range(word) if c != naming and self._numbers_words(c)), None)
        if naming is None and not self._ends:
            naming = next((c for c in range(word) if c != tag and self._names_sentences(c)), None)
        has_breaks = bool(self._ends or self._structure) or (numbering, naming) != (None, None)
        if not has_breaks and any(map(is_sentence_mark, self.values(word)[:-2])):
            logger.warning("%s has no blank lines, so its punctuation ends its sentences.", source)
        else:
            has_breaks = True
        usual = [row for row in self.rows if len(row) == self.width]
        return Layout(
            separator=self.separator,
            width=max(self.width, word + 1, (tag or 0) + 1),
            word=word,
            tag=tag,
            word_number=numbering,
            sentence_name=naming if numbering is None else None,
            tags=frozenset(() if tag is None else (row[tag] for row in usual if row[tag:])),
            header=self._header | self._own_header(tag, source),
            is_quoted=self._is_quoted,
            is_vertical=any(line[0] == "<" for line in self._structure),
            spacing=self._spacing,
            has_breaks=has_breaks,
        )

    def _tag(self, word: int, gold_column: str, source: str) -> int | None:
        if (titled := self._titled([gold_column, "upos", "pos", *TAG_TITLES])) is not None:
            return titled
        tags = self._tag_columns(word)
        if tags and not self._holds_spans(tags[0]):
            has_finer = gold_column == "xpos" and tags[1:] and not self._holds_spans(tags[1])
            return tags[1] if has_finer else tags[0]
        others = [
            column
            for column in range(word + 1, self.width)
            if self.values(column) and column not in tags and not self._holds_lemmas(column, word)
        ]
        named = [column for column in others if not self._holds_numbers(column)]
        codes = [c for c in others[:1] if all(map(str.isdecimal, self.values(c)))]
        if len(named) > 1:
            logger.warning(
                "Several columns of %s could hold its tags. Column %d is taken; "
                "name another with `tag_column`.",
                source,
                named[0] + 1,
            )
        return next(iter(named or tags or codes), None)

    def _own_header(self, tag: int | None, source: str) -> set[str]:
        """A title, or a header in the user's own words: small letters where no tag has any."""
        if tag is None or self.titles or len(self.rows) < 4:
            return set()
        first = self.rows[0][tag] if self.rows[0][tag:] else ""
        is_title = " " in self.rows[0][0] and not first.isupper()
        below = [row[tag] for row in self.rows[1:] if row[tag:]]
        if not is_title and (first == first.upper() or any(t != t.upper() for t in below)):
            return set()
        logger.warning("The first row of %s is taken for a title, and left out.", source)
        return {self._lines[0]}
