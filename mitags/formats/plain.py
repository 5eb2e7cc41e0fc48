"""Formats with one sentence a line: plain words, word/TAG, and `X.words` beside `X.tags`."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from mitags.corpus.sentence import NO_VALUE, Sentence, malformed
from mitags.escaping import unescaped_tags
from mitags.formats.files import COMPRESSED_SUFFIXES, PathLike, split_at_spaces, uncompressed_name

JOINERS = {"slash": "/", "underscore": "_"}


def read_text(lines: Iterable[str], source: str, first_line: int = 1) -> Iterator[Sentence]:
    for number, line in enumerate(lines, first_line):
        words = line.split() if line.isascii() else split_at_spaces(line.lstrip("\ufeff"))
        if words:
            yield Sentence(words, None, source, number)


def read_tags(lines: Iterable[str], source: str) -> Iterator[Sentence]:
    """Yields each line of tags as a sentence whose words they are."""
    for line in read_text(lines, source):
        line.words = unescaped_tags(line.words)
        yield line


def read_joined(
    lines: Iterable[str], source: str, joiner: str, first_line: int = 1
) -> Iterator[Sentence]:
    """Reads word/TAG or word_TAG. The last joiner counts, so `1/2/CD` is the word `1/2`."""
    for sentence in read_text(lines, source, first_line):
        tokens, words, tags = sentence.words, [], []
        if not all(map(str.isprintable, tokens)):
            tokens = [part for token in tokens for part in _parted(token, joiner)]
        for token in tokens:
            word, tag = cut(token, joiner)
            if not (word and tag):
                problem = (
                    f"{token!r} is not word{joiner}TAG. Mend it, or use `format='text'` "
                    "for untagged text."
                )
                raise malformed(source, sentence.line, problem)
            words.append(word)
            tags.append(tag)
        yield Sentence(words, unescaped_tags(tags), source, sentence.line)


def cut(token: str, joiner: str) -> tuple[str, str]:
    """Returns the word and the tag. One of them is empty if the token is no such pair."""
    word, _, tag = token.rpartition(joiner)
    return (token[:-2], NO_VALUE) if not tag and token.endswith(joiner + NO_VALUE) else (word, tag)


def _parted(token: str, joiner: str) -> list[str]:
    """A word processor may have put a no-break space between two whole tokens."""
    pairs = [cut(part, joiner) for part in token.split()]
    are_whole = all(word and tag and not tag.isdecimal() for word, tag in pairs)
    return token.split() if are_whole else [token]


def without_tags_files(paths: list[PathLike]) -> list[PathLike]:
    """A pattern or a folder also matches `X.tags`, which is no text of its own."""

    def stem(path: PathLike) -> Path:
        return uncompressed_name(path).with_suffix("")

    paired = {stem(path) for path in paths if is_words_file(path)}
    return [path for path in paths if not (_is_tags_file(path) and stem(path) in paired)]


def _is_tags_file(path: PathLike) -> bool:
    return uncompressed_name(path).suffix.lower() == ".tags"


def is_words_file(path: PathLike) -> bool:
    return uncompressed_name(path).suffix.lower() == ".words"


def tags_file_beside(words_file: PathLike) -> Path | None:
    """Returns `X.tags` for `X.words`, whichever is compressed. An uncompressed one comes first."""
    stem = uncompressed_name(words_file).with_suffix("")
    packings = ("", *COMPRESSED_SUFFIXES, *map(str.upper, COMPRESSED_SUFFIXES))
    names = (f"{stem}.{tags}{packing}" for packing in packings for tags in ("tags", "TAGS", "Tags"))
    return next(filter(Path.is_file, map(Path, names)), None)


def attach_tags(
    sentences: Iterable[Sentence], tag_lines: Iterable[Sentence], tags_source: str
) -> Iterator[Sentence]:
    remedy = "Give one tag per word, and one line per sentence."
    for sentence, tags in zip_longest(sentences, tag_lines):
        if sentence is None:
            problem = f"these tags have no sentence left to line up with. {remedy}"
            raise malformed(tags.source, tags.line, problem)
        if tags is None:
            problem = f"{tags_source} ends before this sentence has its tags. {remedy}"
            raise malformed(sentence.source, sentence.line, problem)
        if len(tags.words) != len(sentence.words):
            problem = (
                f"{len(tags.words)} tags do not line up with the {len(sentence.words)} words "
                f"of {sentence.place}. {remedy}"
            )
            raise malformed(tags.source, tags.line, problem)
        sentence.tags = tags.words
        yield sentence
