"""Trials that each train a parser on one treebank, and keep it as a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mitags.bottleneck.bottleneck import Bottleneck
from mitags.corpus.splits import required_trees
from mitags.errors import MitagsError
from mitags.experiments.identity import Identity, identity_of
from mitags.experiments.workspace import Record, Trial, Workspace
from mitags.formats.reading import read_corpus
from mitags.formats.treebanks import build_treebank
from mitags.metrics.attachment import Attachments
from mitags.metrics.statistics import Score
from mitags.models import registry
from mitags.models.tagger import Tagger
from mitags.runs.parsing import train_parser
from mitags.runs.treebanks import Splits


@dataclass(frozen=True)
class ParserRun:
    name: str
    settings: dict[str, Any]  # These are the ones that it was trained with, the preset's included.
    identity: Identity
    directory: Path
    metrics: dict[str, Any]
    las: Score


def train_parsers(
    workspace: Workspace, splits: Splits, wanted: Sequence[tuple[str, Mapping[str, Any]]]
) -> list[ParserRun]:
    """Returns a run for each name and settings. Bad settings are refused before any is trained."""
    taggers = [_resolved(settings, splits) for _, settings in wanted]
    treebank = splits_digest(splits)
    trials = []
    for (name, given), tagger in zip(wanted, taggers, strict=True):
        settings = {**given, "device": workspace.device, "threads": 1}
        job = partial(_train, settings, splits, not workspace.force)
        trials.append(Trial(name, identity_of(tagger).extended(treebank), job))

    runs = []
    for trial, tagger, record in zip(trials, taggers, workspace.run(trials), strict=True):
        assert record.run is not None
        measured = record.run, record.figures, record.scores["las"]
        runs.append(ParserRun(trial.name, tagger.get_params(), trial.identity, *measured))
    return runs


def _resolved(settings: Mapping[str, Any], splits: Splits) -> Tagger:
    """Resolves the settings on the CPU, since the device may be another machine's."""
    if settings.get("task", "trees") != "trees":
        raise MitagsError("This experiment compares parsers, by their LAS. Drop `task`.")
    return registry.create("vib", {**settings, "device": "cpu"}).resolved(splits.train)


def splits_digest(splits: Splits) -> list[str]:
    return [part.digest() for part in (splits.train, splits.dev, build_treebank(splits.scored))]


def _train(settings: dict[str, Any], splits: Splits, resume: bool, run: Path) -> Record:
    parser = Bottleneck(**settings)
    outcome = train_parser(parser, splits, run, force=True, resume=resume, report=False)
    gold = build_treebank(splits.scored)
    parsed = read_corpus(run / "parsed.conllu", format="conllu")
    is_right = Attachments.of(required_trees(parsed), required_trees(gold)).labelled
    las = Score.ratio(100 * is_right, np.ones(len(is_right)), gold)
    return Record(outcome.metrics, {"las": las}, run=run)
