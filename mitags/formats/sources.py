"""One open file whose format is known, and its sentences."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any, TypeAlias

from mitags.corpus.sentence import Passage, Sentence, malformed
from mitags.formats import brackets, conll, pipes, plain
from mitags.formats.choices import ReadingChoice
from mitags.formats.columns import ColumnReader
from mitags.formats.files import PathLike, source_name
from mitags.formats.json_lines import read_json_lines
from mitags.formats.passages import read_passage
from mitags.formats.pipes import Burst, Stream, WholeLines
from mitags.formats.tables import Table
from mitags.formats.titles import WORD_COLUMNS

MOST_WORD_CHARACTERS = 10_000
RAW = "raw text"  # This is the format of whatever the tokeniser splits.
_LEAST_PASSAGE_CHARACTERS = 5_000
_BLOCKS_A_PASSAGE = 16

# It takes some lines and, as `first_line`, the number of the first.
Read: TypeAlias = Callable[..., Iterator[Sentence]]


@dataclass(frozen=True)
class Parser:
    description: str  # It names the format to the user.
    read: Read
    whole_lines: WholeLines = len
    is_plain: bool = False  # A line is a sentence of untagged words.


@dataclass(frozen=True)
class Source:
    path: PathLike
    stream: Stream
    head: list[str] = field(repr=False)
    format: str

    @property
    def name(self) -> str:
        return source_name(self.path)

    def bursts(self, parser: Parser, passages: bool) -> Iterator[Burst[Any]]:
        """Yields bursts of sentences or, with `passages` and a format that has them, of those."""
        for blocks, first_line in self.stream.bursts(parser.whole_lines):
            if passages and parser.is_plain:
                yield Burst(_passages(parser.read, blocks, first_line), self.stream.may_pause)
            else:
                sentences = parser.read(chain.from_iterable(blocks), first_line=first_line)
                yield Burst(map(checked, sentences), self.stream.may_pause)


def _passages(
    read: Read, blocks: Iterable[list[str]], first_line: int
) -> Iterator[Sentence | Passage]:
    for lines in _gathered(blocks):
        text = "".join(lines)
        is_long = len(text) >= _LEAST_PASSAGE_CHARACTERS
        passage = read_passage(text, MOST_WORD_CHARACTERS) if is_long else None
        if passage is None:
            yield from map(checked, read(lines, first_line=first_line))
        elif len(passage.ids):
            opening = next(read(lines, first_line=first_line))
            passage.source, passage.line = opening.source, opening.line
            yield passage
        first_line += len(lines)


def _gathered(blocks: Iterable[list[str]]) -> Iterator[list[str]]:
    """Yields the first block alone, for an early answer, and then several at a time."""
    blocks = iter(blocks)
    yield from islice(blocks, 1)
    while lines := list(chain.from_iterable(islice(blocks, _BLOCKS_A_PASSAGE))):
        yield lines


def parser_for(
    format: str, head: list[str], source: str, choice: ReadingChoice, keeps_empty: bool = False
) -> Parser:
    """Returns the parser of a format that streams, other than raw text."""
    if format in plain.JOINERS:
        joiner = plain.JOINERS[format]
        return Parser(f"word{joiner}TAG", partial(plain.read_joined, source=source, joiner=joiner))
    if format == "jsonl":
        tag_key = choice.tag_tier or ("xpos" if choice.gold_column == "xpos" else "")
        rows = partial(read_json_lines, source=source, tag_key=tag_key, keeps_empty=keeps_empty)
        return Parser("JSON Lines", rows)
    if format == "brackets":
        read = partial(brackets.read_brackets, source=source)
        return Parser("bracketed trees", read, pipes.to_last_whole_tree)
    if format == "text":
        read = partial(plain.read_text, source=source)
        return Parser("text with one sentence a line", read, is_plain=True)
    if format == "columns":
        columns = ColumnReader(Table(head, source, WORD_COLUMNS, choice.skip_rows), choice)
        return Parser(columns.describe(), columns.read, pipes.to_last_blank_line)
    return _conll_parser(format, head, source, choice.gold_column)


def _conll_parser(format: str, head: list[str], source: str, gold_column: str) -> Parser:
    titles = conll.plus_titles(head)
    if "FORM" in titles and titles != conll.TITLES:
        read = partial(conll.read_plus, source=source, titles=titles, gold_column=gold_column)
        return Parser("CoNLL-U Plus", read, pipes.to_last_blank_line)
    read = partial(conll.read_conll, source=source, gold=conll.GOLD_COLUMNS[gold_column])
    return Parser("CoNLL-U" if format == "conllu" else "CoNLL-X", read, pipes.to_last_blank_line)


def checked(sentence: Sentence) -> Sentence:
    """Returns the sentence, unless a word of it is too long."""
    if len("".join(sentence.words)) <= MOST_WORD_CHARACTERS:  # This spares measuring each word.
        return sentence
    if (longest := max(map(len, sentence.words))) > MOST_WORD_CHARACTERS:
        problem = (
            f"a word has {longest:,} characters, and the limit is {MOST_WORD_CHARACTERS:,}. "
            "Remove it, or put spaces between the words."
        )
        raise malformed(sentence.source, sentence.line, problem)
    return sentence
