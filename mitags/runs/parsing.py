"""The job behind `mitags vib`, and parsing files with its result."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from mitags.bottleneck.bottleneck import Bottleneck
from mitags.corpus.corpus import Corpus, Trees
from mitags.corpus.sentence import Sentence
from mitags.corpus.splits import held_out, required_trees, within_length
from mitags.errors import MitagsError
from mitags.formats import demo
from mitags.formats.conll import DEPREL, HEAD
from mitags.formats.files import PathLike, describe
from mitags.formats.reading import Reader
from mitags.formats.treebanks import build_treebank, check_forms
from mitags.formats.writing import Edit, edit_conllu
from mitags.metrics.attachment import Attachments
from mitags.models.registry import load
from mitags.runs.tagging import chunks
from mitags.runs.training import measure, write_run
from mitags.storage.directory import CHECKPOINT_FILE, partial_path, staged
from mitags.storage.results import Outcome

_ENOUGH_TO_JUDGE = 20  # words; `_` is a real word too


@dataclass(frozen=True)
class Splits:
    """A treebank's parts. `scored` is the test set, else the dev set, with its original lines."""

    train: Corpus
    dev: Corpus
    scored: list[Sentence]
    scored_name: str

    @classmethod
    def read(
        cls,
        reader: Reader,
        train: Sequence[PathLike],
        dev: Sequence[PathLike],
        test: Sequence[PathLike],
        max_length: int | None,
    ) -> Self:
        """With no files at all, the demo."""
        if not train and (dev or test):
            raise MitagsError("`dev` and `test` need a training set. Name its files first.")
        if not train:
            parts = [list(demo.demo_sentences(split)) for split in demo.SPLITS]
            name = f"the test set of {demo.NAME}"
        else:
            parts = [list(reader.sentences(paths)) for paths in (train, dev, test)]
            name = (
                describe(test or dev) if test or dev else f"sentences held out of {describe(train)}"
            )
        if not parts[1]:
            held = held_out(len(parts[0]))
            parts[:2] = list(compress(parts[0], ~held)), list(compress(parts[0], held))
        parts[2] = parts[2] or parts[1]
        kept = [within_length(corpus, max_length) for corpus in map(build_treebank, parts)]
        cut = [list(compress(*pair)) for pair in zip(parts, kept, strict=True)]
        return cls(build_treebank(cut[0]), build_treebank(cut[1]), cut[2], name)


def train_parser(
    tagger: Bottleneck,
    splits: Splits,
    out: Path,
    force: bool = False,
    resume: bool = False,
    report: bool = True,
) -> Outcome:
    corpus = build_treebank(splits.scored)
    tagger.check_text(corpus)
    with staged(out, force, resume) as work:
        started = time.perf_counter()
        tagger.fit(splits.train, splits.dev, checkpoint=partial_path(out) / CHECKPOINT_FILE)
        model = tagger.parser_
        tagging = model.tag(corpus) if tagger.settings_["k"] else None
        trees = model.parse(corpus)
        parsed = edit_conllu(_edits(splits.scored, corpus, trees))
        (work / "parsed.conllu").write_text("".join(parsed), "utf-8", newline="")
        metrics = {
            "corpus": splits.scored_name,
            **Attachments.of(trees, required_trees(corpus)).scores(),
            "information": model.information(corpus),
            **measure(tagger, corpus, tagging, time.perf_counter() - started),
        }
        return write_run(work, tagger, corpus, tagging, metrics, report)


def load_parser(run: Path, device: str) -> Bottleneck:
    tagger = load(run, device=device)
    if not isinstance(tagger, Bottleneck):
        raise MitagsError(
            f"{run} has tags but no parser. Give a run of `mitags vib`, "
            f"or train one with `mitags vib --representation tags:{run}`."
        )
    return tagger


def parse_sentences(tagger: Bottleneck, sentences: Iterable[Sentence]) -> Iterator[str]:
    """CoNLL-U in which only HEAD and DEPREL are new."""

    def edits() -> Iterator[tuple[Sentence, Edit]]:
        for chunk, corpus in chunks(sentences):
            if tagger.kind != "pos" and len(corpus.ids) >= _ENOUGH_TO_JUDGE:
                check_forms(corpus)
            yield from _edits(chunk, corpus, tagger.parser_.parse(corpus))

    return edit_conllu(edits())


def _edits(
    sentences: list[Sentence], corpus: Corpus, trees: Trees
) -> Iterator[tuple[Sentence, Edit]]:
    heads = corpus.split(trees.heads.astype(str))
    relations = corpus.split(np.array(trees.relations.names)[trees.relations.ids])
    for sentence, own_heads, own_relations in zip(sentences, heads, relations, strict=True):
        yield sentence, {HEAD: own_heads.tolist(), DEPREL: own_relations.tolist()}
