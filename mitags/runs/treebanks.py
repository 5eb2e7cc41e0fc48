"""A treebank's training, dev and test sets, from files or from corpora."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Self, TypeAlias, cast

import numpy as np

from mitags.corpus.corpus import Corpus, Text, Trees, as_corpus
from mitags.corpus.sentence import NO_VALUE, Sentence
from mitags.corpus.splits import held_out, some_trees, within_length
from mitags.corpus.spool import Spool
from mitags.corpus.trees import NO_HEAD
from mitags.errors import MitagsError
from mitags.formats import demo
from mitags.formats.conll import DEPREL, HEAD, UPOS
from mitags.formats.files import PathLike, describe
from mitags.formats.reading import Reader
from mitags.formats.treebanks import build_treebank
from mitags.formats.writing import Edit, edit_conllu

Treebank: TypeAlias = Text | PathLike | Sequence[PathLike]
Columns: TypeAlias = dict[int, np.ndarray]  # These are [token] values, by their column in CoNLL-U.
_Sentences: TypeAlias = list[Sentence] | Spool[Sentence]


@dataclass(frozen=True)
class Splits:
    """A treebank's parts. `scored` is the test set, else the dev set, with its original lines."""

    train: Corpus
    dev: Corpus
    scored: list[Sentence]
    scored_name: str
    has_test: bool = True

    @classmethod
    def read(
        cls,
        train: "Treebank | Self",
        dev: Treebank | None,
        test: Treebank | None,
        max_length: int | None,
        reader: Reader | None = None,
        needs_trees: bool = True,
    ) -> Self:
        """Without `dev`, some of `train` is held out. Splits that are already read pass through."""
        if isinstance(train, Splits):
            return train
        if not train:
            raise MitagsError("`dev` and `test` need a training set. Name its files first.")
        train, dev, test = (_corpus_or_paths(part or []) for part in (train, dev, test))
        for part in (train, dev, test):
            if needs_trees and isinstance(part, Corpus):
                some_trees(part)
        name = _name(test or dev) if test or dev else f"sentences held out of {_name(train)}"
        held, scored = list(sentences_of(dev, reader)), list(sentences_of(test, reader))
        training = Spool(sentences_of(train, reader))  # A pipe can be read only once.
        if not held:
            is_usable = within_length(build_treebank(training), None, needs_trees)
            training = Spool(compress(training, is_usable))
            is_held = held_out(len(training))
            held = list(compress(training, is_held))
            training = Spool(compress(training, ~is_held))
        return cls._cut(training, held, scored, name, max_length, needs_trees)

    @classmethod
    def demo(cls, max_length: int | None) -> Self:
        train, dev, test = (list(demo.demo_sentences(split)) for split in demo.SPLITS)
        return cls._cut(train, dev, test, f"the test set of {demo.NAME}", max_length)

    @classmethod
    def _cut(
        cls,
        train: _Sentences,
        dev: list[Sentence],
        test: list[Sentence],
        name: str,
        max_length: int | None,
        needs_trees: bool = True,
    ) -> Self:
        def short(sentences: _Sentences) -> Iterator[Sentence]:
            is_kept = within_length(build_treebank(sentences), max_length, needs_trees)
            return compress(sentences, is_kept)

        corpora = build_treebank(short(train)), build_treebank(short(dev))
        return cls(*corpora, list(short(test or dev)), name, bool(test))


def sentences_of(given: Treebank, reader: Reader | None = None) -> Iterator[Sentence]:
    """A corpus gives its words, tags and trees as CoNLL-U. It has no lemmas or features."""
    text = _corpus_or_paths(given)
    if not isinstance(text, Corpus):
        return (reader or Reader()).sentences(text)
    trees = text.trees or text.partial_trees
    columns = {UPOS: text.gold.spelled()} if text.gold else {}
    columns |= tree_columns(trees) if trees else {}
    edits = column_edits(map(Sentence, text), text, columns)
    pieces = edit_conllu((sentence, edit) for sentence, edit in edits if sentence.words)
    lines = (line for piece in pieces for line in io.StringIO(piece))
    return Reader().parse(lines, _name(text), "conllu")


def tree_columns(trees: Trees) -> Columns:
    heads = np.where(trees.heads == NO_HEAD, NO_VALUE, trees.heads.astype(str))
    return {HEAD: heads, DEPREL: trees.relations.spelled()}


def column_edits(
    sentences: Iterable[Sentence], corpus: Corpus, columns: Columns
) -> Iterator[tuple[Sentence, Edit]]:
    """Yields each of the corpus's sentences with its part of the columns."""
    for sentence, (start, end) in zip(sentences, pairwise(corpus.offsets), strict=True):
        yield sentence, {column: values[start:end].tolist() for column, values in columns.items()}


def _corpus_or_paths(text: Treebank) -> Corpus | list[PathLike]:
    if isinstance(text, str | os.PathLike):
        return [text]
    if isinstance(text, Sequence):
        paths = [path for path in text if isinstance(path, str | os.PathLike)]
        if len(paths) == len(text):
            return paths
    corpus = as_corpus(cast(Text, text))
    if corpus is not text and not (corpus.gold or corpus.trees or corpus.partial_trees):
        raise MitagsError(
            "This needs text with its gold tags or trees. Give the names of its files, or what "
            "mitags.read_corpus or mitags.Corpus.from_words gave."
        )
    return corpus


def _name(text: Corpus | list[PathLike]) -> str:
    return f"{len(text):,} given sentences" if isinstance(text, Corpus) else describe(text)
