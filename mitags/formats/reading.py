"""From paths to sentences and corpora, whatever the format."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Self

from mitags.corpus.corpus import Corpus
from mitags.corpus.sentence import NO_VALUE, Sentence, malformed
from mitags.corpus.tokenizer import Tokenizer
from mitags.errors import MitagsError, check_choice
from mitags.formats import brackets, conll, datasets, plain, tokenizing
from mitags.formats.files import PAUSE, STDIN, PathLike, content, read_lines, source_name
from mitags.formats.sheets import read_mapping
from mitags.formats.treebanks import build_treebank

FORMATS = ("auto", "text", "conllu", "conllx", "slash", "brackets")
MOST_WORD_CHARACTERS = 10_000
_SAMPLE_LINES = 50
_TAG_MAP_COLUMNS = {
    "tag": ("fine", "fine tag", "from", "old", "source", "xpos", "pos"),
    "coarse tag": ("coarse", "to", "new", "target", "universal", "upos"),
}
_UNTOKENISED = "%s looks untokenised, with punctuation stuck to its words. Try `tokenize=True`."

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Reader:
    """How to read corpus files; `read_corpus` describes the settings."""

    format: str = "auto"
    encoding: str = "utf-8"
    gold_column: str = "upos"
    tag_map: PathLike | None = None
    allow_empty: bool = False  # training needs text, but a trained model can tag none
    pauses: bool = False  # give an empty sentence before each wait for a pipe
    tokenize: bool | None = None  # None leaves it to the model, if there is one
    word_chars: str | None = None

    def __post_init__(self) -> None:
        check_choice("format", self.format, FORMATS)
        check_choice("gold column", self.gold_column, conll.GOLD_COLUMNS)

    def for_model(self, tokenizer: Tokenizer | None) -> Self:
        """For applying a model: tokenise as its training text was, unless told otherwise."""
        word_chars = tokenizer.word_chars if tokenizer else None
        tokenize = word_chars is not None if self.tokenize is None else self.tokenize
        inherited = word_chars if self.word_chars is None and tokenize else self.word_chars
        return replace(self, tokenize=tokenize, word_chars=inherited, allow_empty=True, pauses=True)

    def sentences(self, paths: Iterable[PathLike]) -> Iterator[Sentence]:
        """The sentences of files, folders and named data sets, in order and one at a time."""
        if self.word_chars and not self.tokenize:
            raise MitagsError("`word_chars` is a setting of the tokeniser. Add `tokenize=True`.")
        sentences = map(_checked, chain.from_iterable(map(self._read_file, self.files(paths))))
        return _map_tags(sentences, self.tag_map) if self.tag_map else sentences

    def files(self, paths: Iterable[PathLike]) -> list[PathLike]:
        return plain.without_tags_files([file for path in paths for file in self._files(path)])

    def parse(self, lines: Iterable[str], source: str, format: str) -> Iterator[Sentence]:
        match format:
            case "conllu" | "conllx":
                return conll.read_conll(lines, source, self.gold_column)
            case "brackets":
                return brackets.read_brackets(lines, source)
            case "slash":
                return plain.read_slash(lines, source)
        return plain.read_text(lines, source)

    def _files(self, path: PathLike) -> Sequence[PathLike]:
        if datasets.is_dataset(path) and not Path(path).exists():
            return datasets.dataset_files(str(path))
        if path == STDIN or not Path(path).is_dir():
            return [path]
        if (Path(path) / "model.json").exists():
            raise MitagsError(f"{path} is a run, not a corpus. Check the order of the arguments.")
        files = [
            file
            for file in sorted(Path(path).rglob("*"))
            if not any(name.startswith(".") for name in file.relative_to(path).parts)
            if file.is_file()
            if not (file.parent / "model.json").exists()  # an earlier run, saved beside the text
            if any(map(content, read_lines(file, self.encoding, "`encoding`")))
        ]
        if not files:
            raise MitagsError(f"The folder {path} is empty of text. Give files with sentences.")
        return files

    def _read_file(self, path: PathLike) -> Iterator[Sentence]:
        pauses = self.pauses and not plain.is_words_file(path)
        sample, lines = sample_lines(path, self.encoding, "`encoding`", pauses)
        if not sample and not self.allow_empty:
            raise empty(path)
        if not sample:
            logger.warning("%s is empty.", source_name(path))
        format = self.format
        if format == "auto":
            format = "text" if plain.is_words_file(path) else detect_format(sample)
            if format == "text" and plain.looks_like_columns(sample):
                raise MitagsError(
                    f"{source_name(path)} looks like a table with one word a line. Convert it to "
                    "CoNLL-U or word/TAG, or read each line as a sentence with `format='text'`."
                )
        if format == "text" and not plain.is_words_file(path):
            if self.tokenize:
                return tokenizing.read_raw(lines, source_name(path), self.word_chars or "")
            if tokenizing.looks_untokenised(sample):
                logger.warning(_UNTOKENISED, source_name(path))
        sentences = self.parse(lines, source_name(path), format)
        if plain.is_words_file(path) and (tags := plain.tags_file_beside(path)):
            tag_lines = plain.read_text(read_lines(tags, self.encoding, "`encoding`"), str(tags))
            return plain.attach_tags(sentences, tag_lines, str(tags))
        return sentences


def read_corpus(
    *paths: PathLike,
    format: str = "auto",
    encoding: str = "utf-8",
    gold_column: str = "upos",
    tag_map: PathLike | None = None,
    tokenize: bool = False,
    word_chars: str = "",
) -> Corpus:
    """Read files, folders and named data sets as one corpus. `-` is standard input.

    Args:
        format: `text`, `conllu`, `conllx`, `slash` or `brackets`; `auto` goes by the content.
        encoding: How the files' bytes are decoded.
        gold_column: Where CoNLL files keep their gold tags: `upos` or `xpos`.
        tag_map: A file of `TAG COARSE_TAG` lines, applied to the gold tags.
        tokenize: Split raw text into sentences and words.
        word_chars: Characters that the tokeniser should treat as letters.
    """
    reader = Reader(
        format=format,
        encoding=encoding,
        gold_column=gold_column,
        tag_map=tag_map,
        tokenize=tokenize,
        word_chars=word_chars,
    )
    return build_treebank(reader.sentences(paths))


def sample_lines(
    path: PathLike, encoding: str, option: str, pauses: bool = False
) -> tuple[list[str], Iterator[str]]:
    """The content of a file's first lines, and all its lines. Reads once, so pipes work."""
    lines = read_lines(path, encoding, option, pauses)
    head: list[str] = []
    sample: list[str] = []
    for line in lines:
        head.append(line)
        if text := content(line):
            sample.append(text)
        if len(sample) >= _SAMPLE_LINES and not text.startswith("#") and line != PAUSE:
            break
        if line == PAUSE and _shows_its_format(sample):
            break
    return sample, chain(head, lines)


def _shows_its_format(sample: list[str]) -> bool:
    is_comments = all(line.startswith("#") for line in sample)
    return not is_comments and not brackets.may_become_brackets(sample)


def empty(path: PathLike) -> MitagsError:
    return MitagsError(f"{source_name(path)} is empty. Give a file with at least one sentence.")


def detect_format(sample: list[str]) -> str:
    if conll.looks_like_conll(sample):
        return "conllu"
    if brackets.looks_like_brackets(sample):
        return "brackets"
    return "slash" if plain.looks_like_slash(sample) else "text"


def _checked(sentence: Sentence) -> Sentence:
    if len("".join(sentence.words)) <= MOST_WORD_CHARACTERS:  # quicker than measuring each word
        return sentence
    if (longest := max(map(len, sentence.words))) > MOST_WORD_CHARACTERS:
        problem = (
            f"a word has {longest:,} characters, and the limit is {MOST_WORD_CHARACTERS:,}. "
            "Remove it, or put spaces between the words."
        )
        raise malformed(sentence.source, sentence.line, problem)
    return sentence


def read_tag_map(path: PathLike) -> dict[str, str]:
    """Each tag's coarse tag."""
    return {NO_VALUE: NO_VALUE} | read_mapping(path, _TAG_MAP_COLUMNS)


def _map_tags(sentences: Iterable[Sentence], path: PathLike) -> Iterator[Sentence]:
    coarse = read_tag_map(path)
    for sentence in sentences:
        try:
            sentence.tags = sentence.tags and [coarse[tag] for tag in sentence.tags]
        except KeyError as missing:
            problem = f"the tag {missing} is not in {path}. Add a line for it there."
            raise malformed(sentence.source, sentence.line, problem) from None
        yield sentence
