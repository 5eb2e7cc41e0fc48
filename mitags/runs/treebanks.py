"""A treebank's training, dev and test sets, from files or from corpora."""

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self, TypeAlias

import numpy as np

from mitags.corpus.corpus import Corpus, Labels, Trees
from mitags.corpus.sentence import NO_VALUE, Sentence
from mitags.corpus.splits import held_out, required_trees, within_length
from mitags.corpus.spool import Spool
from mitags.errors import MitagsError
from mitags.formats import demo
from mitags.formats.conll import DEPREL, HEAD, UPOS
from mitags.formats.files import PathLike, describe
from mitags.formats.reading import Reader
from mitags.formats.treebanks import build_treebank
from mitags.formats.writing import edit_conllu

Treebank: TypeAlias = Corpus | PathLike | Sequence[PathLike]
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
    ) -> Self:
        """Without `dev`, some of `train` is held out. Splits that are already read pass through."""
        if isinstance(train, Splits):
            return train
        if not train:
            raise MitagsError("`dev` and `test` need a training set. Name its files first.")
        for part in (train, dev, test):
            if isinstance(part, Corpus):
                required_trees(part)
        own = test or dev
        name = _name(own) if own else f"sentences held out of {_name(train)}"
        held, scored = (list(sentences_of(part, reader)) if part else [] for part in (dev, test))
        training = Spool(sentences_of(train, reader))  # a pipe can be read only once
        if not held:
            is_held = held_out(len(training))
            held = list(compress(training, is_held))
            training = Spool(compress(training, ~is_held))
        return cls._cut(training, held, scored, name, max_length)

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
    ) -> Self:
        def short(sentences: _Sentences) -> Iterator[Sentence]:
            return compress(sentences, within_length(build_treebank(sentences), max_length))

        corpora = build_treebank(short(train)), build_treebank(short(dev))
        return cls(*corpora, list(short(test or dev)), name, bool(test))


def sentences_of(text: Treebank, reader: Reader | None = None) -> Iterator[Sentence]:
    """A corpus gives its words, tags and trees as CoNLL-U. It has no lemmas or features."""
    if not isinstance(text, Corpus):
        return (reader or Reader()).sentences(_paths(text))
    columns = {UPOS: label_column(text, text.gold)} if text.gold else {}
    columns |= tree_columns(text, text.trees) if text.trees else {}
    edits = (
        (Sentence(words), {column: values[at] for column, values in columns.items()})
        for at, words in enumerate(text)
        if words
    )
    lines = (line for piece in edit_conllu(edits) for line in io.StringIO(piece))
    return Reader().parse(lines, _name(text), "conllu")


def tree_columns(corpus: Corpus, trees: Trees) -> dict[int, list[list[str]]]:
    """HEAD and DEPREL, for each sentence."""
    heads = [own.tolist() for own in corpus.split(trees.heads.astype(str))]
    return {HEAD: heads, DEPREL: label_column(corpus, trees.relations)}


def label_column(corpus: Corpus, labels: Labels) -> list[list[str]]:
    names = np.array([*labels.names, NO_VALUE], object)
    return [own.tolist() for own in corpus.split(names[labels.ids])]


def _paths(text: PathLike | Sequence[PathLike]) -> Sequence[PathLike]:
    paths = [text] if isinstance(text, str | os.PathLike) else text
    if not isinstance(paths, Sequence) or not all(isinstance(p, str | os.PathLike) for p in paths):
        raise MitagsError(
            "This needs text with its gold tags or trees. Give the names of its files, or what "
            "mitags.read_corpus gave."
        )
    return paths


def _name(text: Treebank) -> str:
    return f"{len(text):,} given sentences" if isinstance(text, Corpus) else describe(_paths(text))
