"""Many parser runs on one treebank, each kept as a run directory and never trained twice."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from mitags import progress
from mitags.bottleneck.bottleneck import Bottleneck
from mitags.experiments.workspace import open_workspace
from mitags.formats.files import PathLike
from mitags.formats.treebanks import build_treebank
from mitags.models import registry
from mitags.parallel.jobs import device_for, in_parallel, workers
from mitags.runs.parsing import train_parser
from mitags.runs.treebanks import Splits
from mitags.storage.results import read_outcome

Result = TypeVar("Result")


@dataclass(frozen=True)
class Trial:
    """One run. `settings` has those that it was trained with, the preset's included."""

    name: str
    settings: dict[str, Any]
    directory: Path

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return read_outcome(self.directory).metrics


@dataclass
class Trials:
    """Where and how an experiment's runs are trained."""

    splits: Splits
    folder: Path
    kind: str
    force: bool
    device: str
    processes: int

    def run(self, wanted: Sequence[tuple[str, Mapping[str, Any]]]) -> list[Trial]:
        """One trial for each name and settings. Bad settings are refused before any runs."""
        train = self.splits.train
        corpora = train, self.splits.dev, build_treebank(self.splits.scored)
        # On the CPU, since the device is no part of a run's identity, and may be another machine's.
        taggers = [registry.create("vib", {**own, "device": "cpu"}) for _, own in wanted]
        settled: list[Any] = [tagger.resolved(train) for tagger in taggers]
        keys = [hashlib.sha256(own.signature(*corpora).encode()).hexdigest() for own in settled]
        runs, self.force = open_workspace(self.folder, self.kind, self.force), False
        trials, jobs = [], {}
        for (name, given), tagger, key in zip(wanted, settled, keys, strict=True):
            directory = runs / re.sub(r"[^\w.]+", "-", f"{name[:40]}-{key[:10]}")
            trials.append(Trial(name, tagger.get_params(), directory))
            if not directory.exists():
                settings = {**given, "device": self.device, "threads": 1}
                jobs[directory] = partial(_train, settings, self.splits, directory)
        count = len({trial.directory for trial in trials})
        progress.say(
            f"{len(jobs)} of {count} runs to do, {self.processes} at a time, on {self.device}."
        )
        self.each(list(jobs.values()))
        return trials

    def each(self, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        return in_parallel(jobs, self.processes, self.device, self.folder)


@contextmanager
def open_trials(
    splits: Splits, out: PathLike | None, kind: str, force: bool, device: str, threads: int | None
) -> Iterator[Trials]:
    """Without `out`, the runs last as long as the block."""
    device = device_for(device)
    with ExitStack() as stack:
        folder = Path(out or stack.enter_context(TemporaryDirectory()))
        yield Trials(splits, folder, kind, force, device, workers(threads, device))


def _train(settings: dict[str, Any], splits: Splits, directory: Path) -> None:
    if not directory.exists():
        train_parser(Bottleneck(**settings), splits, directory, resume=True, report=False)
