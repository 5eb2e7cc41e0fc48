"""A corpus as flat integer arrays."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise, repeat
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias, overload

import numpy as np

from mitags.corpus.columns import MOST_VALUES_IN_MEMORY, Column, joined, release_pages
from mitags.corpus.sentence import NO_VALUE, Passage, Sentence
from mitags.corpus.tokenizer import Tokenizer
from mitags.corpus.vocabulary import normalise, number_values
from mitags.errors import MitagsError

UNLABELLED = -1
CHUNK_TOKENS = 2**20
_GATHERED_TOKENS = 2**14


@dataclass(frozen=True, eq=False)
class Labels:
    """One label per token: an index into `names`, or `UNLABELLED`."""

    ids: np.ndarray
    names: list[str]

    def view(self, span: slice) -> "Labels":
        return Labels(self.ids[span], self.names)

    def take(self, tokens: np.ndarray | slice) -> "Labels":
        """The labels of some tokens, without the names that none of them has."""
        ids = self.ids[tokens]
        used = np.bincount(ids + 1, minlength=len(self.names) + 1)[1:] > 0
        renumbered = np.append(np.cumsum(used) - 1, UNLABELLED).astype(np.int32)
        return Labels(renumbered[ids], [self.names[at] for at in np.flatnonzero(used)])


@dataclass(frozen=True, eq=False)
class Trees:
    """Each token's head, counted from 1 within its sentence with 0 for the root, and relation."""

    heads: np.ndarray
    relations: Labels

    def view(self, span: slice) -> "Trees":
        return Trees(self.heads[span], self.relations.view(span))


class Multiword(NamedTuple):
    """The tokens `start:end`, which the text spells as one `form`: `de` and `el` as `del`."""

    start: int
    end: int
    form: str


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Sentences of words, with gold tags where the source had them.

    Token `i` is `vocabulary[ids[i]]`, and sentence `s` is tokens `offsets[s]:offsets[s + 1]`.
    `len` counts sentences; iterating gives each one as a list of words, and so does `corpus[3]`.
    A slice, a list of numbers or a mask gives a corpus of those sentences, with their tags.
    """

    ids: np.ndarray
    offsets: np.ndarray
    vocabulary: list[str]
    gold: Labels | None = None
    trees: Trees | None = None
    tree_fault: str | None = None  # why there are no trees, for the methods that need them
    word_chars: str | None = None  # the tokeniser's, if it has one
    multiwords: Sequence[Multiword] = ()  # of a whole treebank; its parts do not keep them
    tokenizer: Tokenizer | None = None  # if it was read from raw text

    def __post_init__(self) -> None:
        """The constructor takes either of `word_chars` and `tokenizer`, and sets the other."""
        if self.word_chars is not None:
            tokenizer = replace(self.tokenizer or Tokenizer(), word_chars=self.word_chars)
            object.__setattr__(self, "tokenizer", tokenizer)
        elif self.tokenizer:
            object.__setattr__(self, "word_chars", self.tokenizer.word_chars)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[str]]:
        for ids in self.split(self.ids):
            yield [self.vocabulary[word] for word in ids]

    @overload
    def __getitem__(self, sentences: int) -> list[str]: ...
    @overload
    def __getitem__(self, sentences: slice | Sequence[int] | np.ndarray) -> "Corpus": ...
    def __getitem__(self, sentences: Any) -> "list[str] | Corpus":
        if isinstance(sentences, Integral):
            at = range(len(self))[int(sentences)]
            ids = self.ids[self.offsets[at] : self.offsets[at + 1]]
            return [self.vocabulary[word] for word in ids]
        chosen = np.arange(len(self))[sentences]
        return self._taken(*_tokens_of(self.offsets[chosen], self.lengths[chosen]))

    def __repr__(self) -> str:
        return (
            f"Corpus({len(self):,} sentences, {len(self.ids):,} words, "
            f"{len(self.vocabulary):,} types)"
        )

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def shape(self) -> tuple[int]:
        """With this, scikit-learn takes its parts as corpora, which keep their tags and trees."""
        return (len(self),)

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each word type occurs."""
        counts = np.zeros(len(self.vocabulary), np.int64)
        for chunk in self.chunks():
            counts += np.bincount(chunk.ids, minlength=len(counts))
        return counts

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each word type's rank by frequency, from 0 for the commonest."""
        return np.argsort(np.argsort(-self.counts, kind="stable")).astype(np.int32)

    def chunks(self) -> Iterator["Corpus"]:
        """Views of whole sentences, about a million tokens each, with the same vocabulary."""
        return (chunk for _, chunk in self.spans())

    def spans(self, tokens: int | None = None) -> Iterator[tuple[slice, "Corpus"]]:
        """Each of `chunks`, after the slice that cuts its tokens from a per-token array."""
        cuts = np.searchsorted(self.offsets, range(0, len(self.ids), tokens or CHUNK_TOKENS))
        for first, last in pairwise(sorted({0, *cuts.tolist(), len(self)})):
            offsets = self.offsets[first : last + 1]
            span = slice(int(offsets[0]), int(offsets[-1]))
            if span.start // MOST_VALUES_IN_MEMORY < span.stop // MOST_VALUES_IN_MEMORY:
                release_pages()
            gold, trees = self.gold and self.gold.view(span), self.trees and self.trees.view(span)
            ids, offsets = self.ids[span], offsets - offsets[0]
            yield (
                span,
                replace(self, ids=ids, offsets=offsets, gold=gold, trees=trees, multiwords=()),
            )

    def per_token(self, by_word: np.ndarray) -> np.ndarray:
        """`by_word[ids]` as int32, in a temporary file if the corpus is large."""
        return joined(by_word[chunk.ids] for chunk in self.chunks())

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Per-token values cut into one array per sentence."""
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]

    def select(self, wanted: np.ndarray) -> "Corpus":
        """The sentences for which `wanted` is true."""
        offsets = np.append(0, np.cumsum(self.lengths[wanted]))
        return self._taken(np.repeat(wanted, self.lengths), offsets)

    def _taken(self, tokens: np.ndarray, offsets: np.ndarray) -> "Corpus":
        words = Labels(self.ids, self.vocabulary).take(tokens)
        gold = self.gold and self.gold.take(tokens)
        return Corpus(
            words.ids,
            offsets,
            words.names,
            gold if gold and gold.names else None,
            self.trees and Trees(self.trees.heads[tokens], self.trees.relations.take(tokens)),
            self.tree_fault,
            tokenizer=self.tokenizer,
        )

    def sample(self, tokens: int) -> "Corpus":
        """Evenly spaced sentences with about that many tokens, and the same vocabulary."""
        if len(self.ids) <= tokens:
            return self.unlabelled()
        count = max(1, len(self) * tokens // len(self.ids))
        chosen = np.linspace(0, len(self), count, endpoint=False).astype(np.intp)
        # The next one with any words stands in for an empty sentence.
        starts = np.unique(self.offsets[chosen].clip(max=len(self.ids) - 1))
        lengths = self.offsets[np.searchsorted(self.offsets, starts, "right")] - starts
        at, offsets = _tokens_of(starts, lengths)
        return Corpus(np.asarray(self.ids[at]), offsets, self.vocabulary)

    def digest(self) -> str:
        """Differs between corpora whose words, tags or trees differ."""
        arrays, names = [self.ids, self.offsets], [self.vocabulary]
        for labels in (self.gold, self.trees and self.trees.relations):
            arrays += [labels.ids] if labels else []
            names += [labels.names] if labels else []
        digest = hashlib.sha256(ascii(names).encode())
        for values in arrays + ([self.trees.heads] if self.trees else []):
            digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()

    def unlabelled(self) -> "Corpus":
        return Corpus(self.ids, self.offsets, self.vocabulary)

    def neighbours(self, values: np.ndarray, distance: int, boundary: int) -> np.ndarray:
        """For each token, the value `distance` tokens on, or `boundary` outside its sentence."""
        shifted = np.roll(values, -distance, axis=0)
        starts, ends, lengths = self.offsets[:-1], self.offsets[1:], self.lengths
        for step in range(abs(distance)):
            edge = ends - 1 - step if distance > 0 else starts + step
            shifted[edge[lengths > step]] = boundary
        return shifted


def _tokens_of(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tokens of some sentences, and the offsets of those sentences among them."""
    offsets = np.append(0, np.cumsum(lengths))
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]), offsets


Text: TypeAlias = Corpus | Iterable[Iterable[str]]


def _are_normal(words: list[str]) -> bool:
    """A quick proof that `normalise` would change none of them."""
    text, bare = "\n".join(words), list(map(str.strip, words))
    return bare == words and "\ufeff" not in text and unicodedata.is_normalized("NFC", text)


class Numbering(defaultdict[str, int]):
    """Numbers strings in order of appearance, as they are spelled, with no Python call for any."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def labels(self, ids: np.ndarray) -> Labels:
        """Some of its numbers as labels, with one name for the spellings that `normalise` joins."""
        spelled = list(self)
        if self.get(NO_VALUE) == UNLABELLED:
            spelled.remove(NO_VALUE)
        if _are_normal(spelled):
            return Labels(ids, spelled)
        numbers, names = number_values(map(normalise, spelled))
        numbers = np.append(numbers, UNLABELLED)
        pieces = np.array_split(ids, 1 + len(ids) // CHUNK_TOKENS)
        return Labels(joined(numbers[piece] for piece in pieces), names)


def build_corpus(sentences: Iterable[Sentence | Passage]) -> Corpus:
    """Number the words and tags as they stream past; no sentence is kept."""
    words, tags = Numbering(), Numbering()
    tags[NO_VALUE] = UNLABELLED
    ids, gold, lengths = Column(), Column(), Column()
    # Lists take Python's integers fastest, so they gather a few pages at a time.
    new_ids: list[int] = []
    new_gold: list[int] = []
    new_lengths: list[int] = []
    tokenizer = None

    def store() -> None:
        if len(tags) > 1:
            pad_labels(gold, len(ids))
            gold.extend(new_gold)
        ids.extend(new_ids)
        lengths.extend(new_lengths)
        del new_ids[:], new_gold[:], new_lengths[:]

    for sentence in sentences:
        if isinstance(sentence, Passage):
            store()
            numbers = np.fromiter(map(words.__getitem__, sentence.vocabulary), np.int32)
            ids.extend(numbers[sentence.ids])
            lengths.extend(sentence.lengths)
            continue
        if sentence.tags is not None:
            new_gold += repeat(UNLABELLED, len(new_ids) - len(new_gold))
            new_gold += map(tags.__getitem__, sentence.tags)
        new_ids += map(words.__getitem__, sentence.words)
        new_lengths.append(len(sentence.words))
        tokenizer = sentence.tokenizer or tokenizer
        if len(new_ids) >= _GATHERED_TOKENS:
            store()
    store()
    labels = None
    if len(tags) > 1:
        pad_labels(gold, len(ids))
        labels = tags.labels(gold.finish())
    offsets = np.append(0, np.cumsum(lengths.finish(), dtype=np.int64))
    text = words.labels(ids.finish())
    return Corpus(text.ids, offsets, text.names, labels, tokenizer=tokenizer)


def pad_labels(gold: Column, tokens: int) -> None:
    gold.extend(np.full(tokens - len(gold), UNLABELLED, np.int32))


def as_corpus(text: Text) -> Corpus:
    if isinstance(text, Corpus):
        return text
    return build_corpus(map(_as_sentence, text))


def _as_sentence(words: Iterable[str]) -> Sentence:
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise MitagsError(
            "A sentence is a list of words, not a single value. Pass [['a', 'dog', 'runs'], ...], "
            "or read a file with mitags.read_corpus."
        )
    items: list[Any] = list(words)
    if items and isinstance(items[0], Mapping):  # the `conllu` library's tokens
        return Sentence([token["form"] for token in filter(is_conllu_word, items)])
    if wrong := [item for item in items if not isinstance(item, str) or not item]:
        raise MitagsError(f"{wrong[0]!r} is not a word. Give each sentence as a list of strings.")
    return Sentence(items)


def is_conllu_word(token: Mapping[str, Any]) -> bool:
    """Ranges and empty nodes have tuples for IDs."""
    return isinstance(token["id"], int)
