"""The lines of a raw file into sentences, each of which keeps its text as it was written."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from mitags.corpus.sentence import Sentence, malformed
from mitags.corpus.tokenizer import Tokenizer
from mitags.formats.columns import unquoted
from mitags.formats.files import content
from mitags.formats.raw.sentences import SentenceSplitter
from mitags.formats.raw.words import WordSplitter, needs_segmenting

# A paragraph is cut after this many lines, at the next sentence's end, so that memory stays flat.
_MOST_LINES = 200
_JUDGED_CHARACTERS = 20_000

# The files of one corpus share these, with their compiled patterns and remembered words.
_sentence_splitter = lru_cache(maxsize=1)(SentenceSplitter)
_word_splitter = lru_cache(maxsize=2)(WordSplitter)


class Piece(NamedTuple):
    """A sentence with the spacing round it, or spacing alone."""

    text: str
    line: int
    name: str | None = None


class RawText:
    """Reads one file, whose `head` shows whether its writer has put spaces between words.

    Args:
        document: What CoNLL-U is to call the file; "" for no name.
        needs_ids: Refuse a line without one, where the tokeniser reads ids.
    """

    def __init__(
        self, tokenizer: Tokenizer, head: Iterable[str], document: str = "", needs_ids: bool = True
    ) -> None:
        self._tokenizer, self._needs_ids = tokenizer, needs_ids
        self._document: str | None = document
        self._sentences = _sentence_splitter(tokenizer)
        self._is_unspaced = needs_segmenting("".join(head)[:_JUDGED_CHARACTERS])

    def describe(self) -> str:
        how = ", with one sentence a line" * self._tokenizer.lines
        how += " after its id" * (self._tokenizer.lines and self._tokenizer.ids)
        is_segmented = self._is_unspaced and self._tokenizer.version > 1
        return f"raw text{how}" + ", segmented by ICU's dictionaries" * bool(is_segmented)

    def read(self, lines: Iterable[str], source: str, first_line: int = 1) -> Iterator[Sentence]:
        """Spacing between sentences goes to the earlier one, where there is one."""
        previous: Sentence | None = None
        spacing: list[str] = []
        for text, line, name in self._pieces(lines, source, first_line):
            if not (words := self._words(text)):
                spacing.append(text)
                continue
            if previous:
                previous.text += "".join(spacing)
                yield previous
            else:
                text = "".join(spacing) + text
            spacing.clear()
            previous = Sentence(words, None, source, line, self._tokenizer, text, name)
            previous.document, self._document = self._document, None
        if previous:
            previous.text += "".join(spacing)
            yield previous

    def _words(self, text: str) -> list[str]:
        segments = self._is_unspaced
        if segments is None:
            segments = needs_segmenting(text[:_JUDGED_CHARACTERS])
        return _word_splitter(self._tokenizer, bool(segments)).split(text)

    def _pieces(self, lines: Iterable[str], source: str, first_line: int) -> Iterator[Piece]:
        paragraph: list[str] = []
        for number, line in enumerate(map(_normalised, lines), first_line):
            line = line.removeprefix("\ufeff") if number == 1 else line
            if self._tokenizer.lines:
                yield self._whole_line(line, source, number)
                continue
            if len(paragraph) >= _MOST_LINES and self._may_cut(paragraph, line):
                yield from self._split(paragraph, number - len(paragraph))
                paragraph = []
            paragraph.append(line)
            if not content(line):
                yield from self._split(paragraph, number + 1 - len(paragraph))
                paragraph = []
        if paragraph:
            yield from self._split(paragraph, number + 1 - len(paragraph))

    def _whole_line(self, line: str, source: str, number: int) -> Piece:
        if not self._tokenizer.ids or not content(line):
            return Piece(line, number)
        name, tab, text = line.partition("\t")
        if (
            tab and name.startswith('"') and name.endswith('"')
        ):  # a spreadsheet has quoted its cells
            name, text = name[1:-1], unquoted(text.strip(), True) + "\n"
        if tab:
            return Piece(text, number, " ".join(name.split()) or None)
        if self._needs_ids:
            problem = "no tab follows an id here. Put one in, or leave out `ids=True`."
            raise malformed(source, number, problem)
        return Piece(line, number)

    def _may_cut(self, paragraph: list[str], following: str) -> bool:
        last = paragraph[-1]
        ends = accumulate(map(len, self._sentences.split(last + following)))
        cut = len(last) + len(following) - len(following.lstrip())
        return len(paragraph) >= 5 * _MOST_LINES or cut in ends

    def _split(self, paragraph: list[str], line: int) -> Iterator[Piece]:
        """Line breaks are only wrapping, unless there is no punctuation to go by."""
        text = "".join(paragraph)
        for piece in self._sentences.split(text) if self._sentences.has_end(text) else paragraph:
            yield Piece(piece, line)
            line += piece.count("\n")


def _normalised(line: str) -> str:
    if "\r" in line:
        line = line.rstrip("\r\n") + "\n"
    return unicodedata.normalize("NFC", line)
