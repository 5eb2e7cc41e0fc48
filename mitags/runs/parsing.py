"""The job behind `mitags vib`, and parsing files with its result."""

import time
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, starmap
from pathlib import Path

from mitags.bottleneck.bottleneck import Bottleneck
from mitags.corpus.corpus import Corpus, Trees
from mitags.corpus.sentence import Sentence
from mitags.corpus.splits import required_trees
from mitags.errors import MitagsError
from mitags.formats.treebanks import build_treebank, check_forms
from mitags.formats.writing import Edit, edit_conllu
from mitags.metrics.attachment import Attachments
from mitags.models.registry import load
from mitags.runs.tagging import over_batches
from mitags.runs.training import measure, write_run
from mitags.runs.treebanks import Splits, tree_columns
from mitags.storage.directory import CHECKPOINT_FILE, partial_path, staged
from mitags.storage.results import Outcome

_ENOUGH_TO_JUDGE = 20  # words; `_` is a real word too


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


def parse_sentences(tagger: Bottleneck, batches: Iterable[list[Sentence]]) -> Iterator[str]:
    """CoNLL-U in which only HEAD and DEPREL are new."""
    parsed = over_batches(partial(_trees, tagger), batches)
    return edit_conllu(chain.from_iterable(starmap(_edits, parsed)))


def _trees(tagger: Bottleneck, corpus: Corpus) -> Trees:
    if tagger.kind != "pos" and len(corpus.ids) >= _ENOUGH_TO_JUDGE:
        check_forms(corpus)
    return tagger.parser_.parse(corpus)


def _edits(
    sentences: list[Sentence], corpus: Corpus, trees: Trees
) -> Iterator[tuple[Sentence, Edit]]:
    columns = tree_columns(corpus, trees)
    for at, sentence in enumerate(sentences):
        yield sentence, {column: values[at] for column, values in columns.items()}
