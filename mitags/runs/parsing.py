"""The job behind `mitags vib`, and parsing files with its result."""

import time
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import numpy as np

from mitags.bottleneck.bottleneck import Bottleneck
from mitags.bottleneck.decoders import Parser, TagDecoder
from mitags.bottleneck.model import BottleneckModel
from mitags.corpus.corpus import Corpus
from mitags.corpus.sentence import Sentence
from mitags.errors import MitagsError
from mitags.formats.conll import UPOS, XPOS
from mitags.formats.treebanks import build_treebank, check_forms
from mitags.formats.writing import edit_conllu
from mitags.models.naming import UD_TAGS
from mitags.models.registry import load
from mitags.runs.tagging import over_batches
from mitags.runs.training import measure, write_run
from mitags.runs.treebanks import Columns, Splits, column_edits, tree_columns
from mitags.storage.directory import CHECKPOINT_FILE, partial_path, staged
from mitags.storage.results import Outcome

_ENOUGH_TO_JUDGE = 20  # Fewer words may all be `_`, which is a real word too.


def train_parser(
    tagger: Bottleneck,
    splits: Splits,
    out: Path,
    force: bool = False,
    resume: bool = False,
    report: bool = True,
    extra_text: Corpus | None = None,
) -> Outcome:
    corpus = build_treebank(splits.scored)
    tagger.check_text(corpus)
    with staged(out, force, resume) as work:
        started, checkpoint = time.perf_counter(), partial_path(out) / CHECKPOINT_FILE
        tagger.fit(splits.train, dev=splits.dev, extra_text=extra_text, checkpoint=checkpoint)
        model = tagger.model_
        tagging = model.tag(corpus) if tagger.settings_["k"] else None
        if _has_columns(tagger):
            parsed = edit_conllu(column_edits(splits.scored, corpus, _columns(tagger, corpus)))
            (work / "parsed.conllu").write_text("".join(parsed), "utf-8", newline="")
        metrics = {"corpus": splits.scored_name, **_figures(model, corpus)}
        if model.network.prior:
            metrics["tags"] = "sampled" if model.sample_tags else "likeliest"
            if not model.sample_tags:
                metrics["sampled"] = _figures(model.sampled(), corpus)
        metrics |= measure(tagger, corpus, tagging, time.perf_counter() - started)
        return write_run(work, tagger, corpus, tagging, metrics, report)


def _figures(model: BottleneckModel, corpus: Corpus) -> dict[str, Any]:
    """Returns the scores and the information of the same tags."""
    text = model.place(corpus)
    return model.scores(text) | {"information": model.information(text)}


def load_parser(run: Path, device: str) -> Bottleneck:
    tagger = load(run, device=device)
    if not isinstance(tagger, Bottleneck):
        raise MitagsError(
            f"{run} has tags but no parser. Give a run of `mitags vib`, "
            f"or train one with `mitags vib --representation tags:{run}`."
        )
    if not _has_columns(tagger):
        raise MitagsError(f"{run} has a decoder of your own. Call its `decode` in Python.")
    return tagger


def parse_sentences(tagger: Bottleneck, batches: Iterable[list[Sentence]]) -> Iterator[str]:
    """Yields CoNLL-U in which only the decoded columns are new."""
    parsed = over_batches(partial(_columns, tagger), batches)
    return edit_conllu(chain.from_iterable(starmap(column_edits, parsed)))


def _has_columns(tagger: Bottleneck) -> bool:
    return isinstance(tagger.model_.network.decoder, Parser | TagDecoder)


def _columns(tagger: Bottleneck, corpus: Corpus) -> Columns:
    """Returns HEAD and DEPREL, or else decoded tags: as UPOS if they are UD's, and else as XPOS."""
    if tagger.kind != "pos" and len(corpus.ids) >= _ENOUGH_TO_JUDGE:
        check_forms(corpus)
    if tagger.parses_:
        return tree_columns(tagger.model_.parse(corpus))
    column = UPOS if set(tagger.model_.description["tags"]) <= set(UD_TAGS) else XPOS
    return {column: np.concatenate(tagger.decode(corpus))}
