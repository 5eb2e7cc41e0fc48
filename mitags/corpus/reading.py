"""From paths to sentences and corpora, whatever the format."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from mitags.corpus import brackets, conll, plain
from mitags.corpus.corpus import Corpus
from mitags.corpus.files import PathLike, content, read_lines, source_name
from mitags.corpus.sentence import NO_VALUE, Sentence, malformed
from mitags.corpus.trees import build_treebank
from mitags.errors import MitagsError, check_choice

FORMATS = ("auto", "text", "conllu", "conllx", "slash", "brackets")
_SAMPLE_LINES = 50


@dataclass(frozen=True, kw_only=True)
class Reader:
    """How to read corpus files; `read_corpus` describes the settings."""

    format: str = "auto"
    encoding: str = "utf-8"
    gold_column: str = "upos"
    tag_map: PathLike | None = None
    gold: bool = True  # whether to look for `X.tags`

    def __post_init__(self) -> None:
        check_choice("format", self.format, FORMATS)
        check_choice("gold column", self.gold_column, conll.GOLD_COLUMNS)

    def sentences(self, paths: Iterable[PathLike]) -> Iterator[Sentence]:
        """The files' sentences in order, one at a time."""
        sentences = chain.from_iterable(map(self._read_file, paths))
        return _map_tags(sentences, self.tag_map) if self.tag_map else sentences

    def parse(self, lines: Iterable[str], source: str, format: str) -> Iterator[Sentence]:
        match format:
            case "conllu" | "conllx":
                return conll.read_conll(lines, source, self.gold_column)
            case "brackets":
                return brackets.read_brackets(lines, source)
            case "slash":
                return plain.read_slash(lines, source)
        return plain.read_text(lines, source)

    def _read_file(self, path: PathLike) -> Iterator[Sentence]:
        sample, lines = sample_lines(path, self.encoding)
        format = self.format
        if format == "auto":
            format = "text" if plain.is_words_file(path) else detect_format(sample)
        sentences = self.parse(lines, source_name(path), format)
        if self.gold and plain.is_words_file(path) and (tags := plain.tags_file_beside(path)):
            tag_lines = plain.read_text(read_lines(tags, self.encoding), str(tags))
            return plain.attach_tags(sentences, tag_lines, str(tags))
        return sentences


def read_corpus(
    *paths: PathLike,
    format: str = "auto",
    encoding: str = "utf-8",
    gold_column: str = "upos",
    tag_map: PathLike | None = None,
) -> Corpus:
    """Read files, compressed or not, as one corpus. `-` is standard input.

    Args:
        format: `text`, `conllu`, `conllx`, `slash` or `brackets`; `auto` goes by the content.
        encoding: How the files' bytes are decoded.
        gold_column: Where CoNLL files keep their gold tags: `upos` or `xpos`.
        tag_map: A file of `TAG COARSE_TAG` lines, applied to the gold tags.
    """
    reader = Reader(format=format, encoding=encoding, gold_column=gold_column, tag_map=tag_map)
    return build_treebank(reader.sentences(paths))


def sample_lines(path: PathLike, encoding: str) -> tuple[list[str], Iterator[str]]:
    """The content of a file's first lines, and all its lines. Reads once, so pipes work."""
    lines = read_lines(path, encoding)
    head: list[str] = []
    sample: list[str] = []
    for line in lines:
        head.append(line)
        if text := content(line):
            sample.append(text)
        if len(sample) >= _SAMPLE_LINES and not text.startswith("#"):
            break
    if not sample:
        raise MitagsError(f"{source_name(path)} is empty. Give a file with at least one sentence.")
    return sample, chain(head, lines)


def detect_format(sample: list[str]) -> str:
    if conll.looks_like_conll(sample):
        return "conllu"
    if brackets.looks_like_brackets(sample):
        return "brackets"
    return "slash" if plain.looks_like_slash(sample) else "text"


def _map_tags(sentences: Iterable[Sentence], path: PathLike) -> Iterator[Sentence]:
    coarse = {NO_VALUE: NO_VALUE}
    for entry in plain.read_text(read_lines(path), str(path)):
        if len(entry.words) != 2:
            raise malformed(entry.source, entry.line, "write a tag and its coarse tag, no more.")
        coarse[entry.words[0]] = entry.words[1]
    for sentence in sentences:
        try:
            sentence.tags = sentence.tags and [coarse[tag] for tag in sentence.tags]
        except KeyError as missing:
            problem = f"the tag {missing} is not in {path}. Add a line for it there."
            raise malformed(sentence.source, sentence.line, problem) from None
        yield sentence
