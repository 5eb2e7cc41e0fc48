"""Lining up two tokenisations of one text, by the rules of the CoNLL 2018 shared task.

Two words match if they cover the same characters. The words inside a multiword token, such as
`de` and `el` in `del`, have no characters of their own, and match by their forms.
"""

import unicodedata
from collections import deque
from collections.abc import Callable, Iterator
from itertools import product
from os.path import commonprefix
from typing import NamedTuple, Self

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.corpus.vocabulary import Vocabulary
from mitags.errors import MitagsError
from mitags.formats.writing import without_spaces

SAME_TEXT = "Score against the text that was tagged, with its files in the same order."


class Alignment(NamedTuple):
    """The tokens that match, as two arrays of positions in order."""

    predicted: np.ndarray
    gold: np.ndarray

    @classmethod
    def identity(cls, tokens: int) -> Self:
        positions = np.arange(tokens, dtype=np.int32)
        return cls(positions, positions)


class _Word(NamedTuple):
    """A token and its characters, `start:end`. The words of a multiword token share theirs."""

    position: int
    start: int
    end: int
    is_part: bool
    form: str


class _Spelled(NamedTuple):
    """A corpus as one string with no spaces."""

    corpus: Corpus
    text: str
    starts: np.ndarray
    ends: np.ndarray
    is_part: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, as_written: bool) -> Self:
        forms = np.array(list(map(_characters, corpus.vocabulary)), object)[corpus.ids]
        first_parts, is_part = np.arange(len(forms)), np.zeros(len(forms), bool)
        for start, end, form in corpus.multiwords if as_written else ():
            forms[start:end], first_parts[start:end], is_part[start:end] = "", start, True
            forms[start] = _characters(form)
        lengths = np.fromiter(map(len, forms), np.int64, len(forms))
        ends = np.cumsum(lengths)
        return cls(corpus, "".join(forms), (ends - lengths)[first_parts], ends, is_part)

    def words(self) -> deque[_Word]:
        """Those that have any characters."""
        forms = np.array([word.lower() for word in self.corpus.vocabulary], object)[self.corpus.ids]
        columns = np.arange(len(forms)), self.starts, self.ends, self.is_part, forms
        return deque(map(_Word, *(column[self.starts < self.ends].tolist() for column in columns)))

    def token_at(self, character: int) -> int:
        return int(np.searchsorted(self.ends, character, "right"))


def align(predicted: Corpus, gold: Corpus, place: Callable[[int], str]) -> Alignment:
    """Texts that differ are refused. `place` says where a predicted sentence, from 0, stands."""
    if _have_same_words(predicted, gold):
        return Alignment.identity(len(gold.ids))
    pairs = list(product(_spellings(predicted), _spellings(gold)))
    for one, other in pairs:
        if one.text == other.text:
            positions = [(a.position, b.position) for a, b in _matches(one.words(), other.words())]
            return Alignment(*np.array(positions, np.intp).reshape(-1, 2).T)
    raise _difference(*max(pairs, key=lambda pair: _agreed(*pair)), place)


def spell_one_text(predicted: Corpus, gold: Corpus) -> bool:
    """Whether `align` takes the two."""
    pairs = product(_spellings(predicted), _spellings(gold))
    return _have_same_words(predicted, gold) or any(one.text == other.text for one, other in pairs)


def _spellings(corpus: Corpus) -> list[_Spelled]:
    """Text that was made by joining a treebank's words has its multiword tokens spelled out."""
    ways = (True, False) if corpus.multiwords else (False,)
    return [_Spelled.of(corpus, as_written) for as_written in ways]


def _characters(word: str) -> str:
    """Decomposed, so that it does not matter which token a combining mark went with."""
    return unicodedata.normalize("NFD", "".join(word.replace("\ufeff", "").split()))


def _have_same_words(one: Corpus, other: Corpus) -> bool:
    if one.ids is other.ids:
        return True
    if len(one.ids) != len(other.ids):
        return False
    words, others = (list(map(without_spaces, corpus.vocabulary)) for corpus in (one, other))
    rows = Vocabulary(others)
    return np.array_equal(rows.find(words)[one.ids], rows.find(others)[other.ids])


def _matches(predicted: deque[_Word], gold: deque[_Word]) -> Iterator[tuple[_Word, _Word]]:
    """Uses both queues up, from the front."""
    while predicted and gold:
        if predicted[0].is_part or gold[0].is_part:
            yield from _common_forms(*_take_multiword_stretch(predicted, gold))
        elif (predicted[0].start, predicted[0].end) == (gold[0].start, gold[0].end):
            yield predicted.popleft(), gold.popleft()
        else:
            _earlier(predicted, gold).popleft()


def _earlier(predicted: deque[_Word], gold: deque[_Word]) -> deque[_Word]:
    return min(filter(None, (gold, predicted)), key=lambda queue: queue[0].start)


def _take_multiword_stretch(
    predicted: deque[_Word], gold: deque[_Word]
) -> tuple[list[_Word], list[_Word]]:
    """The words under the multiword token that comes next, and under any that overlap it."""
    token, across = (gold[0], predicted) if gold[0].is_part else (predicted[0], gold)
    if not across[0].is_part and across[0].start < token.start:
        across.popleft()
    end = token.end

    def is_under(word: _Word) -> bool:
        return word.start < end if word.is_part else word.end <= end

    from_predicted: list[_Word] = []
    from_gold: list[_Word] = []
    while any(is_under(queue[0]) for queue in (predicted, gold) if queue):
        queue = _earlier(predicted, gold)
        word = queue.popleft()
        (from_gold if queue is gold else from_predicted).append(word)
        end = max(end, word.end) if word.is_part else end
    return from_predicted, from_gold


def _common_forms(predicted: list[_Word], gold: list[_Word]) -> Iterator[tuple[_Word, _Word]]:
    """A longest common subsequence."""
    # Each cell is the longest common subsequence of what follows two places.
    longest = np.zeros((len(predicted) + 1, len(gold) + 1), int)
    for p, g in reversed(list(product(range(len(predicted)), range(len(gold))))):
        both = longest[p + 1, g + 1] + (predicted[p].form == gold[g].form)
        longest[p, g] = max(both, longest[p + 1, g], longest[p, g + 1])
    p = g = 0
    while longest[p, g]:
        if predicted[p].form == gold[g].form:
            yield predicted[p], gold[g]
            p, g = p + 1, g + 1
        elif longest[p, g + 1] == longest[p, g]:
            g += 1
        else:
            p += 1


def _agreed(one: _Spelled, other: _Spelled) -> int:
    return len(commonprefix([one.text, other.text]))  # noqa: RUF071


def _difference(predicted: _Spelled, gold: _Spelled, place: Callable[[int], str]) -> MitagsError:
    def word(side: _Spelled) -> str:
        token = side.token_at(_agreed(predicted, gold))
        is_over = token == len(side.ends)
        return "no more text" if is_over else repr(side.corpus.vocabulary[side.corpus.ids[token]])

    token = min(predicted.token_at(_agreed(predicted, gold)), len(predicted.ends) - 1)
    sentence = int(predicted.corpus.sentences_at(token))
    return MitagsError(
        f"{place(sentence)}: found {word(predicted)} where the gold corpus has {word(gold)}, "
        f"so the two do not line up. {SAME_TEXT}"
    )
