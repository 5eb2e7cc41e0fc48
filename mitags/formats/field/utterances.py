"""The words of an utterance that its file has not split, and the labels of those words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from mitags.corpus.sentence import NO_VALUE
from mitags.corpus.tokenizer import Tokenizer
from mitags.formats.field.document import Tag, Token, label
from mitags.formats.field.morphemes import tied_runs

if TYPE_CHECKING:
    from mitags.formats.raw.words import WordSplitter

# In a transcription these join morphemes, or stand for a glottal stop or an elision.
_WORD_CHARS = "-=~'’"


@lru_cache(maxsize=2)
def _splitter(tokenizer: Tokenizer | None, segments: bool) -> "WordSplitter":
    from mitags.formats.raw.words import WordSplitter

    tokenizer = tokenizer or Tokenizer()
    return WordSplitter(replace(tokenizer, word_chars=tokenizer.word_chars + _WORD_CHARS), segments)


def words_of(utterance: str, tokenizer: Tokenizer | None) -> list[str]:
    """Only with a `tokenizer` is a script without spaces cut into words."""
    if not utterance:
        return []
    from mitags.formats.raw.words import needs_segmenting

    return _splitter(tokenizer, bool(tokenizer and needs_segmenting(utterance))).split(utterance)


def is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


def labelled_cell(cell: str, tag: str, gloss: str, tokenizer: Tokenizer | None) -> list[Token]:
    """Returns a column of interlinear text as its word, with any marks round it set apart."""
    pieces = [cell] if cell.isalpha() or " " in cell else words_of(cell, tokenizer)
    places = [at for at, piece in enumerate(pieces) if is_word(piece)]
    if not places:
        return [(cell, tag, gloss)]
    first, last = places[0], places[-1] + 1
    tokens = [(piece, NO_VALUE, NO_VALUE) for piece in pieces]
    tokens[first:last] = [("".join(pieces[first:last]), tag, gloss)]
    return tokens


def tag_of_cell(tokens: list[Token], tags: Iterator[Tag]) -> Tag:
    """Takes a tag for each token of a cell, and returns that of its word."""
    taken = list(islice(tags, len(tokens)))
    lettered = (tag for token, tag in zip(tokens, taken, strict=True) if is_word(token[0]))
    return next(lettered, taken[0])


def labels_of(line: str, words: Sequence[str]) -> list[str]:
    """Returns each word's label, from a line that has one for each, or else no label for any.

    Punctuation may have labels or not, and `dog -PL` is one label.
    """
    cells = line.split("\t") if "\t" in line.strip() else line.split()
    cells = list(filter(None, map(str.strip, cells)))
    labels = [label("".join(cells[at] for at in run)) for run in tied_runs(cells)]
    if len(labels) == len(words):
        return labels
    rest = [value for value in labels if value == NO_VALUE or is_word(value)]
    if len(rest) != sum(map(is_word, words)):
        return [NO_VALUE] * len(words)
    rest.reverse()
    return [rest.pop() if is_word(word) else NO_VALUE for word in words]
