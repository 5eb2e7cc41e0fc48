"""Many parser runs on one treebank, each kept as a run directory and never trained twice."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mitags import progress
from mitags.bottleneck.bottleneck import Bottleneck
from mitags.devices import resolve_device
from mitags.experiments.workspace import open_workspace
from mitags.formats.treebanks import build_treebank
from mitags.parallel.jobs import in_parallel, workers
from mitags.runs.parsing import Splits, train_parser
from mitags.storage.results import read_outcome


@dataclass(frozen=True)
class Trial:
    name: str
    tagger: Bottleneck
    directory: Path

    @property
    def metrics(self) -> dict[str, Any]:
        return read_outcome(self.directory).metrics


def run_trials(
    wanted: Sequence[tuple[str, dict[str, Any]]],
    splits: Splits,
    out: Path,
    kind: str,
    *,
    device: str = "auto",
    threads: int | None = None,
    force: bool = False,
) -> list[Trial]:
    """One trial for each name and settings, in the folder of an experiment of that `kind`."""
    device = resolve_device(device)
    taggers = [Bottleneck(**settings, device=device, threads=1) for _, settings in wanted]
    corpora = splits.train, splits.dev, build_treebank(splits.scored)
    signatures = [tagger.resolved(splits.train).signature(*corpora) for tagger in taggers]
    processes, runs = workers(threads, device), open_workspace(out, kind, force)
    trials = []
    for (name, _), tagger, signature in zip(wanted, taggers, signatures, strict=True):
        key = hashlib.sha256(signature.encode()).hexdigest()[:10]
        trials.append(Trial(name, tagger, runs / re.sub(r"[^\w.]+", "-", f"{name[:40]}-{key}")))
    missing = {trial.directory: trial for trial in trials if not trial.directory.exists()}
    progress.say(f"{len(missing)} of {len(trials)} runs to do, {processes} at a time, on {device}.")
    jobs = [partial(_train, trial, splits) for trial in missing.values()]
    in_parallel(jobs, processes, device, runs)
    return trials


def _train(trial: Trial, splits: Splits) -> None:
    if trial.directory.exists():
        return
    tagger = Bottleneck(**trial.tagger.get_params())  # a copy, which is freed when it is done
    train_parser(tagger, splits, trial.directory, resume=True, report=False)
