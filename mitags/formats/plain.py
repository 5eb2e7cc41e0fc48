"""Formats with one sentence a line: plain words, word/TAG, and `X.words` beside `X.tags`."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from mitags.corpus.sentence import Sentence, malformed
from mitags.formats.files import PAUSE, PathLike, content, numbered, uncompressed_name


def read_text(lines: Iterable[str], source: str) -> Iterator[Sentence]:
    for number, line in numbered(lines):
        if (words := content(line).split()) or line == PAUSE:
            yield Sentence(words, None, source, number)


def looks_like_slash(sample: list[str]) -> bool:
    tokens = " ".join(sample).split()
    return sum("/" in token[1:-1] for token in tokens) > 0.6 * len(tokens)


def read_slash(lines: Iterable[str], source: str) -> Iterator[Sentence]:
    """Tokens are cut at their last slash, so `1/2/CD` is the word `1/2`."""
    for sentence in read_text(lines, source):
        words, tags = [], []
        for token in sentence.words:
            word, _, tag = token.rpartition("/")
            if not (word and tag):
                problem = (
                    f"{token!r} is not word/TAG. Mend it, or use `format='text'` for raw text."
                )
                raise malformed(source, sentence.line, problem)
            words.append(word)
            tags.append(tag)
        yield Sentence(words, tags, source, sentence.line)


def looks_like_columns(sample: list[str]) -> bool:
    widths = {line.count("\t") for line in sample}
    is_regular = len(sample) > 2 and len(widths) == 1 and widths != {0}
    return is_regular and 2 * sum(" " in line for line in sample) < len(sample)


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
    """`X.tags` for `X.words`, whichever of them is compressed; an uncompressed one comes first."""
    words = uncompressed_name(words_file)
    beside = filter(_is_tags_file, sorted(words.parent.iterdir()))
    return next((path for path in beside if uncompressed_name(path).stem == words.stem), None)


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
