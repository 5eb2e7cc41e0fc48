"""From paths to sentences and corpora, whatever the format."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from mitags.corpus.corpus import CHUNK_TOKENS, Corpus, build_corpus
from mitags.corpus.sentence import Passage, Sentence
from mitags.corpus.tokenizer import Tokenizer
from mitags.errors import MitagsError, check_choice, check_count
from mitags.formats import conll, datasets, detecting, folders, pipes, plain
from mitags.formats.choices import FIELD_FORMATS, FORMATS, ReadingChoice
from mitags.formats.field import opening
from mitags.formats.field.document import Document
from mitags.formats.files import STDIN, PathLike, read_lines, sample_of, source_name
from mitags.formats.foreign import ForeignFileError, SheetError
from mitags.formats.pipes import Burst, Stream
from mitags.formats.sources import RAW, Parser, Source, checked, parser_for
from mitags.formats.tag_maps import map_tags, read_tag_map
from mitags.formats.treebanks import build_treebank

if TYPE_CHECKING:
    from mitags.formats.raw.line_ends import LineEnds

_TOKENIZER_SETTINGS = ("word_chars", "sentence_marks", "lines", "ids")
_LEARNED_CHARACTERS = 2_000_000
_MOST_OPEN_FILES = 20
_OPTION = "`encoding`"

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Reader(ReadingChoice):
    """How to read corpus files. `read_corpus` has the settings. None leaves one to a model."""

    format: str = "auto"
    encoding: str = "utf-8"
    tag_map: PathLike | None = None
    tokenize: bool | None = None
    word_chars: str | None = None
    sentence_marks: str | None = None
    lines: bool | None = None
    ids: bool | None = None
    line_ends: "LineEnds | None" = None  # A corpus passes these to each of its files.
    keeps_empty_lines: bool = False  # With `lines`, an empty line is an empty sentence.
    keeps_tags: bool = False  # `X.tags` is read even where a model answers `X.words`.
    allow_empty: bool = False  # Training needs text, but a trained model can tag none.
    output: PathLike | None = None  # A folder must not give this file.

    def __post_init__(self) -> None:
        check_choice("format", self.format, FORMATS)
        check_choice("gold column", self.gold_column, conll.GOLD_COLUMNS)
        for name in ("word_column", "tag_column"):
            if (column := getattr(self, name)) is not None:
                check_count(name, column, 1)
                if self.format not in ("auto", "columns"):
                    raise MitagsError(f"`{name}` is for columns, not for `format={self.format!r}`.")
        if self.word_column and self.word_column == self.tag_column:
            raise MitagsError("`word_column` and `tag_column` are the same. Change one of them.")
        if self.skip_rows is not None:
            check_count("skip_rows", self.skip_rows, 0)

    def for_model(self, tokenizer: Tokenizer | None) -> Self:
        """Returns a reader that tokenises as a model's text was, unless told otherwise."""
        return replace(self, tokenizer=tokenizer, allow_empty=True)

    def for_text(self) -> Self:
        """Returns a reader for text beside a tagged corpus, which need not be in its format."""
        reader = replace(self, format="auto", word_column=None, tag_column=None, skip_rows=None)
        return replace(reader, gold_column="upos", tag_tier=None, tag_map=None)

    def for_tags(self) -> Self:
        """Returns a reader for a tagged corpus beside raw text, which it does not tokenise."""
        return replace(
            self, tokenize=False, word_chars="", sentence_marks="", lines=False, ids=False
        )

    def sentences(self, paths: Iterable[PathLike]) -> Iterator[Sentence]:
        """Yields the sentences of files, folders and named data sets, in order."""
        return chain.from_iterable(burst.sentences for burst in self._bursts(self.files(paths)))

    def batches(self, paths: Iterable[PathLike]) -> Iterator[list[Sentence]]:
        """Yields the sentences in batches. What a pipe has sent never waits for more."""
        return map(list, pipes.batches(self._bursts(self.files(paths), pauses=True)))

    def corpus(self, paths: Iterable[PathLike]) -> Corpus:
        """Returns only their words and tags, which is quicker."""
        return build_corpus(self.pieces(paths))

    def pieces(self, paths: Iterable[PathLike]) -> Iterator[Sentence | Passage]:
        """Yields `sentences`, except that plain text comes in passages."""
        bursts = self._bursts(self.files(paths), passages=True)
        return chain.from_iterable(burst.sentences for burst in bursts)

    def corpora(self, paths: Iterable[PathLike]) -> Iterator[Corpus]:
        """Yields that corpus in batches, which can be larger since they keep no sentences."""
        bursts = self._bursts(self.files(paths), pauses=True, passages=True)
        return map(build_corpus, pipes.batches(bursts, CHUNK_TOKENS))

    def files(self, paths: Iterable[PathLike], with_sheets: bool = False) -> list[PathLike]:
        """Returns the files to read. A folder gives its sheets of answers only if asked."""
        found = [file for path in paths for file in self._files(path, with_sheets)]
        return plain.without_tags_files(found)

    def document(self, file: PathLike) -> Document | None:
        """Returns a field linguist's file, read whole, or None for a file of any other format."""
        reader, (source,) = self._opened([file])
        return reader._document(source) if source.format in FIELD_FORMATS else None

    def for_parts(self, files: Sequence[PathLike]) -> Self:
        """Returns a reader that gives each of these files alone what it would get among them."""
        reader, sources = self._opened(files)
        if first := next(sources, None):
            logger.info("Reading %s files, the first as %s.", f"{len(files):,}", first.format)
        return reader

    def parse(
        self, lines: Iterable[str], source: str, format: str | None = None
    ) -> Iterator[Sentence]:
        """Returns the sentences of lines that are already open, such as `sample_lines` gives.

        They are not tokenised. Without a `format`, it is found as a file's would be.
        """
        ahead, lines = tee(lines)
        head = detecting.head_of(ahead)
        format = format or self._format(head, source)
        if format in FIELD_FORMATS:
            sentences = iter(opening.open_document(format, lines, source, self).sentences)
        else:
            sentences = parser_for(format, head, source, self).read(lines, first_line=1)
        if self.tag_map:
            return map_tags(sentences, read_tag_map(self.tag_map), self.tag_map)
        return sentences

    def _files(self, path: PathLike, with_sheets: bool) -> Sequence[PathLike]:
        if datasets.is_dataset(path) and not Path(path).exists():
            return datasets.dataset_files(str(path))
        if path == STDIN or not Path(path).is_dir():
            return [path]
        if folders.is_run(Path(path)):
            raise MitagsError(f"{path} is a run, not a corpus. Check the order of the arguments.")
        files, skipped = [], []
        for file in folders.files_in(Path(path)):
            try:
                if self._is_text(file):
                    files.append(file)
            except ForeignFileError as error:
                if with_sheets and isinstance(error, SheetError):
                    files.append(file)
                else:
                    skipped.append(error)
        if skipped and not files:
            raise skipped[0]
        if not files:
            raise MitagsError(f"The folder {path} has no text. Give files with sentences.")
        for reason in skipped:
            logger.warning("A file is skipped. %s", reason)
        return files

    def _is_text(self, file: Path) -> bool:
        """Returns whether a folder gives this file. One of another program is refused."""
        if self.output and Path(self.output).exists() and file.samefile(self.output):
            return False
        head = detecting.head_of(read_lines(file, self.encoding, _OPTION))
        is_field = opening.guess_format(head, str(file), self)
        if self.format in ("auto", *FIELD_FORMATS) and not (is_field or plain.is_words_file(file)):
            detecting.guess_format(head, str(file), is_raw=True)  # It refuses other kinds.
        return bool(sample_of(head))

    def _bursts(
        self, files: Sequence[PathLike], pauses: bool = False, passages: bool = False
    ) -> Iterator[Burst[Any]]:
        """With `pauses`, a model answers the text as it comes."""
        coarse = read_tag_map(self.tag_map) if self.tag_map else None
        reader, sources = self._opened(files, pauses)
        wants_tags = self.keeps_tags or not pauses
        names_by_format = defaultdict(list)
        for source in sources:
            if not sample_of(source.head):
                logger.warning("%s is empty.", source.name)
            if source.format in FIELD_FORMATS:
                document = reader._document(source)
                description = document.description
                bursts = iter([Burst(map(checked, document.sentences))])
            else:
                parser = reader._parser(source, wants_tags, is_named=len(files) > 1)
                description = parser.description
                bursts = source.bursts(parser, passages and not coarse)
            names_by_format[description].append(source.name)
            for sentences, may_wait in bursts:
                if coarse and self.tag_map:
                    sentences = map_tags(sentences, coarse, self.tag_map)
                yield Burst(sentences, may_wait)
        for description, names in names_by_format.items():
            listed = ", ".join(names) if len(names) <= 3 else f"{len(names):,} files"
            logger.info("Read %s as %s.", listed, description)

    @property
    def _tokenizes(self) -> bool:
        return self.tokenizer is not None if self.tokenize is None else self.tokenize

    def _opened(
        self, files: Sequence[PathLike], pauses: bool = False
    ) -> tuple[Self, Iterator[Source]]:
        """Returns this reader with what it learns from the files' start, and the files in turn."""
        sources = (self._open(file, pauses) for file in files)
        given = {name: getattr(self, name) for name in _TOKENIZER_SETTINGS}
        if not self._tokenizes:
            if name := next(filter(given.get, given), None):
                raise MitagsError(f"`{name}` is a setting of the tokeniser. Add `tokenize=True`.")
            return replace(self, tokenizer=None), sources
        from mitags.formats.raw.abbreviations import learn
        from mitags.formats.raw.line_ends import LineEnds

        settings = {name: value for name, value in given.items() if value is not None}
        if self.ids:
            settings["lines"] = True
        opened, text = _first_raw_text(sources)
        if self.tokenizer:
            tokenizer = replace(self.tokenizer, **settings)
        else:
            tokenizer = learn(Tokenizer(**settings), text)
        reader = replace(self, tokenizer=tokenizer, line_ends=self.line_ends or LineEnds.of(text))
        return reader, chain(opened, sources)

    def _open(self, path: PathLike, pauses: bool) -> Source:
        stream = Stream(path, self.encoding, _OPTION, pauses)
        head = detecting.head_of(stream.head(detecting.shows_its_format))
        if not (self.allow_empty or sample_of(head)):
            raise empty(path)
        is_words = plain.is_words_file(path)
        format = self._format(head, source_name(path), is_words)
        is_raw = format == "text" and self._tokenizes and not is_words
        return Source(path, stream, head, RAW if is_raw else format)

    def _format(self, head: list[str], name: str, is_words: bool = False) -> str:
        if self.word_column or self.tag_column:
            return "columns"
        if self.format != "auto":
            return self.format
        if is_words:
            return "text"
        if not self.ids and (format := opening.guess_format(head, name, self)):
            return format
        format = detecting.guess_format(head[self.skip_rows :], name, self._tokenizes)
        if self.skip_rows and format != "columns":
            raise MitagsError(f"`skip_rows` is for tables, and {name} does not look like one.")
        # A model's own way of reading gives way to tagged text, but the user's word does not.
        if self.tokenize and format in ("columns", *plain.JOINERS):
            what = f"word{plain.JOINERS[format]}TAG" if format in plain.JOINERS else format
            logger.warning("%s looks like %s, but `tokenize=True` reads it as raw.", name, what)
            return "text"
        return format

    def _document(self, source: Source) -> Document:
        document = opening.open_document(source.format, source.stream.lines(), source.name, self)
        if document.sentences:
            document.sentences[0].tokenizer = self.tokenizer
        else:
            logger.warning("%s has no text.", source.name)
        return document

    def _parser(self, source: Source, wants_tags: bool, is_named: bool) -> Parser:
        if source.format == RAW:
            return self._raw_parser(source, is_named)
        parser = parser_for(source.format, source.head, source.name, self, self.keeps_empty_lines)
        if plain.is_words_file(source.path):
            tags = plain.tags_file_beside(source.path) if wants_tags else None
            return self._with_tags(parser, tags) if tags else parser
        if parser.is_plain:
            detecting.warn_if_raw(sample_of(source.head), source.name)
        return parser

    def _with_tags(self, parser: Parser, tags: Path) -> Parser:
        def read(lines: Iterable[str], first_line: int) -> Iterator[Sentence]:
            tag_lines = plain.read_tags(read_lines(tags, self.encoding, _OPTION), str(tags))
            return plain.attach_tags(parser.read(lines, first_line=1), tag_lines, str(tags))

        return Parser(f"{parser.description}, with the tags beside it", read)

    def _raw_parser(self, source: Source, is_named: bool) -> Parser:
        from mitags.formats.raw.text import RawText

        tokenizer, line_ends = self.tokenizer, self.line_ends
        assert tokenizer and line_ends
        if self.format == "auto" and self.ids is not False:
            detecting.check_tabs(source.head, source.name, tokenizer.ids)
        document = Path(source.name).name if is_named else ""
        text = RawText(
            tokenizer, source.head, line_ends, document, bool(self.ids), self.keeps_empty_lines
        )
        read = partial(text.read, source=source.name)
        return Parser(text.describe(), read, len if tokenizer.lines else pipes.to_last_blank_line)


def _first_raw_text(sources: Iterator[Source]) -> tuple[list[Source], str]:
    """Returns as much as a tokeniser learns from, and the sources that were opened for it."""
    opened, lines = [], []
    room, still_open = _LEARNED_CHARACTERS, 0
    for source in sources:
        opened.append(source)
        if source.format == RAW:
            for line in source.stream.head():
                lines.append(line[:room].rstrip("\r\n"))
                room -= len(line)
                if room <= 0:
                    break
        else:
            still_open += 1
        # A pipe's writer may be waiting for its answer.
        if room <= 0 or still_open >= _MOST_OPEN_FILES or source.stream.may_pause:
            break
    return opened, "\n".join(lines)


def read_corpus(
    *paths: PathLike | Sequence[PathLike],
    format: str = "auto",
    encoding: str = "utf-8",
    gold_column: str = "upos",
    word_column: int | None = None,
    tag_column: int | None = None,
    skip_rows: int | None = None,
    tier: str | None = None,
    tag_tier: str | None = None,
    gloss_tier: str | None = None,
    text_column: str | int | None = None,
    tag_map: PathLike | None = None,
    tokenize: bool = False,
    word_chars: str = "",
    sentence_marks: str = "",
    lines: bool = False,
    ids: bool = False,
) -> Corpus:
    """Read files, folders and named data sets as one corpus. `-` is standard input.

    Args:
        paths: Files, folders, or names such as `ud:English-EWT@2.3:train`.
        format: `text`, `conllu`, `conllx`, `columns`, `slash` (word/TAG), `underscore` (word_TAG),
            `brackets`, `jsonl`, `elan`, `flex`, `toolbox` or `table`; `auto` goes by the content.
        encoding: How the files' bytes are decoded.
        gold_column: Where CoNLL files keep their gold tags: `upos` or `xpos`.
        word_column: Read columns, with the words in this one, counted from 1.
        tag_column: Read columns, with the gold tags in this one.
        skip_rows: How many lines of a table stand above its data, as a title or a header does.
        tier: The ELAN tier with the text, with `*` for the speaker, or its Toolbox marker.
        tag_tier: The tier, marker or column with the gold tags.
        gloss_tier: The tier, marker or column with the glosses.
        text_column: The title or number of a table's column that has a sentence in each row.
        tag_map: A file of `TAG COARSE_TAG` lines, applied to the gold tags.
        tokenize: Split raw text into sentences and words.
        word_chars: Characters that the tokeniser should treat as letters.
        sentence_marks: Further marks that end a sentence of raw text.
        lines: Take each line of raw text as one sentence.
        ids: Take what stands before each line's first tab as its id. This implies `lines`.
    """
    reader = Reader(
        format=format,
        encoding=encoding,
        gold_column=gold_column,
        word_column=word_column,
        tag_column=tag_column,
        skip_rows=skip_rows,
        tier=tier,
        tag_tier=tag_tier,
        gloss_tier=gloss_tier,
        text_column=None if text_column is None else str(text_column),
        tag_map=tag_map,
        tokenize=tokenize,
        word_chars=word_chars,
        sentence_marks=sentence_marks,
        lines=lines,
        ids=ids or None,
    )
    groups = (given if isinstance(given, list | tuple | Iterator) else [given] for given in paths)
    if any(hasattr(given, "read") for given in paths):
        raise MitagsError("read_corpus opens files itself. Give the path, not the open file.")
    return build_treebank(reader.pieces(map(_as_path, chain.from_iterable(groups))))


def _as_path(path: object) -> PathLike:
    if isinstance(path, os.PathLike) or (isinstance(path, str) and "\0" not in path):
        return path
    raise MitagsError(
        f"read_corpus takes paths, not a {type(path).__name__}. Sentences that are lists of words "
        "need no reading: give them to `fit` or `predict` as they are."
    )


def sample_lines(path: PathLike, encoding: str, option: str) -> tuple[list[str], Iterator[str]]:
    """Returns the content of a file's first lines, and all its lines. It reads them once."""
    stream = Stream(path, encoding, option)
    return sample_of(detecting.head_of(stream.head())), stream.lines()


def empty(path: PathLike) -> MitagsError:
    return MitagsError(f"{source_name(path)} is empty. Give a file with at least one sentence.")
