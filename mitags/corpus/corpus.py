"""A corpus as flat integer arrays."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias, overload

import numpy as np

from mitags.corpus.columns import MOST_VALUES_IN_MEMORY, Column, joined, release_pages
from mitags.corpus.given import given_sentences, sentence_of_row
from mitags.corpus.labels import UNLABELLED, LabelBuilder, Labels, Numbering
from mitags.corpus.sentence import Notes, Passage, Sentence
from mitags.corpus.tokenizer import Tokenizer
from mitags.corpus.trees import NO_HEAD, TreeBuilder, Trees, tree_fault
from mitags.errors import MitagsError

__all__ = ["UNLABELLED", "Corpus", "Labels", "Text", "Trees", "as_corpus", "build_corpus"]

CHUNK_TOKENS = 2**20
_GATHERED_TOKENS = 2**14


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

    ids: np.ndarray  # [token]
    offsets: np.ndarray  # [sentence + 1]
    vocabulary: list[str]
    gold: Labels | None = None
    trees: Trees | None = None  # There are none unless every sentence has a whole tree.
    tree_fault: str | None = None  # This says why there are none.
    multiwords: Sequence[Multiword] = ()  # A whole treebank has them, and its parts do not.
    tokenizer: Tokenizer | None = None  # Raw text has one.
    partial_trees: Trees | None = None  # If only some are whole, the others have `NO_HEAD`.
    glosses: Labels | None = None
    notes: Sequence[Notes] = ()  # Every sentence has one, or none has.

    @classmethod
    def from_words(
        cls,
        words: Iterable[Iterable[str]],
        tags: Iterable[Iterable[object]] | None = None,
        heads: Iterable[Iterable[int | None]] | None = None,
        relations: Iterable[Iterable[str]] | None = None,
        glosses: Iterable[Iterable[str | None]] | None = None,
    ) -> "Corpus":
        """Returns a corpus with gold tags and trees, from a list of each for every sentence.

        Args:
            words: The words of each sentence.
            tags: Their tags. None or `_` leaves a word untagged.
            heads: Each word's head, counted from 1 within its sentence, with 0 for the root.
            relations: Each word's relation to its head.
            glosses: Each word's gloss, which a taught tagger takes as a clue.
        """
        if relations is not None and heads is None:
            raise MitagsError("`relations` needs `heads`. Give both.")
        given: dict[str, Iterable[Iterable[object]] | None]
        given = {"tags": tags, "heads": heads, "relations": relations, "glosses": glosses}
        rows: list[dict[str, Sequence[object]]] = [
            {"tokens": sentence.words} for sentence in given_sentences(words)
        ]
        for key, sentences in given.items():
            if sentences is None:
                continue
            lists = list(sentences)
            are_lists = all(isinstance(x, Iterable) and not isinstance(x, str) for x in lists)
            if len(lists) != len(rows) or not are_lists:
                raise MitagsError(f"`{key}` needs a list for each of the {len(rows):,} sentences.")
            for row, values in zip(rows, lists, strict=True):
                row[key] = list(values)
        for number, row in enumerate(rows, 1):
            arcs = sentence_of_row(row).arcs if "heads" in row else None
            if arcs and (fault := tree_fault(arcs[0])):
                raise MitagsError(f"Sentence {number}, word {fault[0]}: {fault[1]}")
        return as_corpus(rows)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[str]]:
        for ids in self.split(self.ids):
            yield [self.vocabulary[word] for word in ids]

    @overload
    def __getitem__(self, sentences: int) -> list[str]: ...
    @overload
    def __getitem__(self, sentences: slice | Sequence[int] | np.ndarray) -> "Corpus": ...
    def __getitem__(
        self, sentences: int | slice | Sequence[int] | np.ndarray
    ) -> "list[str] | Corpus":
        if isinstance(sentences, int | np.integer):
            at = range(len(self))[int(sentences)]
            ids = self.ids[self.offsets[at] : self.offsets[at + 1]]
            return [self.vocabulary[word] for word in ids]
        chosen = np.arange(len(self))[sentences]
        return self._taken(chosen, *_tokens_of(self.offsets[chosen], self.lengths[chosen]))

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
        """How often each word type occurs: [word]."""
        counts = np.zeros(len(self.vocabulary), np.int64)
        for chunk in self.chunks():
            counts += np.bincount(chunk.ids, minlength=len(counts))
        return counts

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each word type's rank by frequency, from 0 for the commonest: [word]."""
        return np.argsort(np.argsort(-self.counts, kind="stable")).astype(np.int32)

    def chunks(self) -> Iterator["Corpus"]:
        """Yields views of whole sentences, about a million tokens each, that share the words."""
        return (chunk for _, chunk in self.spans())

    def spans(self, tokens: int | None = None) -> Iterator[tuple[slice, "Corpus"]]:
        """Yields each of `chunks`, after the slice that cuts its tokens from a per-token array."""
        cuts = np.searchsorted(self.offsets, range(0, len(self.ids), tokens or CHUNK_TOKENS))
        for first, last in pairwise(sorted({0, *cuts.tolist(), len(self)})):
            offsets = self.offsets[first : last + 1]
            span = slice(int(offsets[0]), int(offsets[-1]))
            if span.start // MOST_VALUES_IN_MEMORY < span.stop // MOST_VALUES_IN_MEMORY:
                release_pages()
            chunk = replace(
                self,
                ids=self.ids[span],
                offsets=offsets - offsets[0],
                gold=self.gold and self.gold.view(span),
                trees=self.trees and self.trees.view(span),
                multiwords=(),
                partial_trees=self.partial_trees and self.partial_trees.view(span),
                glosses=self.glosses and self.glosses.view(span),
                notes=self.notes[first:last],
            )
            yield span, chunk

    def per_token(self, by_word: np.ndarray) -> np.ndarray:
        """Returns `by_word[ids]` as int32, in a temporary file if the corpus is large."""
        return joined(by_word[chunk.ids] for chunk in self.chunks())

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Returns per-token values cut into one array per sentence."""
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]

    def sentences_at(self, tokens: np.ndarray | int) -> np.ndarray:
        """Returns the number of the sentence that holds each of `tokens`."""
        return self.offsets.searchsorted(tokens, "right") - 1

    def select(self, wanted: np.ndarray) -> "Corpus":
        """Returns the sentences for which `wanted` is true."""
        offsets = np.append(0, np.cumsum(self.lengths[wanted]))
        return self._taken(np.flatnonzero(wanted), np.repeat(wanted, self.lengths), offsets)

    def _taken(self, sentences: np.ndarray, tokens: np.ndarray, offsets: np.ndarray) -> "Corpus":
        words = Labels(self.ids, self.vocabulary).take(tokens)
        gold, glosses = (labels and labels.take(tokens) for labels in (self.gold, self.glosses))
        part = Corpus(
            words.ids,
            offsets,
            words.names,
            gold if gold and gold.names else None,
            tokenizer=self.tokenizer,
            glosses=glosses if glosses and glosses.names else None,
            notes=[self.notes[at] for at in sentences] if self.notes else (),
        )
        trees = self.trees or self.partial_trees
        return part.with_trees(trees and trees.take(tokens), self.tree_fault)

    def with_trees(self, trees: Trees | None, fault: str | None) -> "Corpus":
        """Returns a copy with these trees. `fault` says why some or all are missing."""
        if trees and not (trees.heads == NO_HEAD).any():
            return replace(self, trees=trees, partial_trees=None, tree_fault=None)
        has_some = trees and (trees.heads != NO_HEAD).any()
        partial_trees = trees if has_some else None
        return replace(self, trees=None, partial_trees=partial_trees, tree_fault=fault)

    def sample(self, tokens: int) -> "Corpus":
        """Returns evenly spaced sentences with about that many tokens, and the same vocabulary."""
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
        """Returns a hash that differs between corpora whose words, tags or trees differ."""
        arrays, names = [self.ids, self.offsets], [self.vocabulary]
        trees = self.trees or self.partial_trees
        for labels in (self.gold, trees and trees.relations):
            arrays += [labels.ids] if labels else []
            names += [labels.names] if labels else []
        digest = hashlib.sha256(ascii(names).encode())
        for values in arrays + ([trees.heads] if trees else []):
            digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()

    def unlabelled(self) -> "Corpus":
        """Returns the text without its gold tags and trees. Its glosses and notes stay."""
        return Corpus(
            self.ids, self.offsets, self.vocabulary, glosses=self.glosses, notes=self.notes
        )

    def neighbours(self, values: np.ndarray, distance: int, boundary: int) -> np.ndarray:
        """Returns the value `distance` tokens on from each, or `boundary` outside its sentence."""
        shifted = np.roll(values, -distance, axis=0)
        starts, ends, lengths = self.offsets[:-1], self.offsets[1:], self.lengths
        for step in range(abs(distance)):
            edge = ends - 1 - step if distance > 0 else starts + step
            shifted[edge[lengths > step]] = boundary
        return shifted


def _tokens_of(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the tokens of some sentences, and the offsets of those sentences among them."""
    offsets = np.append(0, np.cumsum(lengths))
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]), offsets


Text: TypeAlias = Corpus | Iterable[Iterable[str]] | Iterable[Mapping[str, Any]]


def build_corpus(sentences: Iterable[Sentence | Passage]) -> Corpus:
    """Numbers the words, tags and glosses as they stream past. No sentence is kept."""
    words, ids, lengths = Numbering(), Column(), Column()
    gold, glosses = LabelBuilder(), LabelBuilder()
    notes: dict[int, Notes] = {}
    # Lists take Python's integers fastest, so they gather a few pages at a time.
    new_ids: list[int] = []
    new_lengths: list[int] = []
    tokenizer = None

    def store() -> None:
        ids.extend(new_ids)
        lengths.extend(new_lengths)
        del new_ids[:], new_lengths[:]

    for sentence in sentences:
        if isinstance(sentence, Passage):
            store()
            numbers = np.fromiter(map(words.__getitem__, sentence.vocabulary), np.int32)
            ids.extend(numbers[sentence.ids])
            lengths.extend(sentence.lengths)
            continue
        if sentence.tags:
            gold.add(len(ids) + len(new_ids), sentence.tags)
        if sentence.glosses:
            glosses.add(len(ids) + len(new_ids), sentence.glosses)
        if sentence.notes:
            notes[len(lengths) + len(new_lengths)] = sentence.notes
        new_ids += map(words.__getitem__, sentence.words)
        new_lengths.append(len(sentence.words))
        tokenizer = sentence.tokenizer or tokenizer
        if len(new_ids) >= _GATHERED_TOKENS:
            store()
    store()
    tokens, count = len(ids), len(lengths)
    text = words.labels(ids.finish())
    return Corpus(
        text.ids,
        np.append(0, np.cumsum(lengths.finish(), dtype=np.int64)),
        text.names,
        gold.finish(tokens),
        tokenizer=tokenizer,
        glosses=glosses.finish(tokens),
        notes=listed_notes(notes, count),
    )


def listed_notes(notes: Mapping[int, Notes], sentences: int) -> Sequence[Notes]:
    blank = Notes()
    return [notes.get(at, blank) for at in range(sentences)] if notes else ()


def as_corpus(text: Text) -> Corpus:
    """Returns a corpus with the words, and any tags and trees, of what a program holds."""
    if isinstance(text, Corpus):
        return text
    trees, has_arcs = TreeBuilder(), False

    def watched() -> Iterator[Sentence]:
        nonlocal has_arcs
        for number, sentence in enumerate(given_sentences(text), 1):
            if sentence.arcs:
                has_arcs = True
                trees.add(*sentence.arcs, partial("Sentence {}, word {}".format, number))
            else:
                trees.skip(1, trees.fault or f"Sentence {number} has no heads. Give it some.")
            yield sentence

    corpus = build_corpus(watched())
    return corpus.with_trees(trees.finish(corpus.lengths), trees.fault) if has_arcs else corpus
