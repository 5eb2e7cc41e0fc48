"""An experiment's folder, and the one runner of its trials, which picks up where it stopped."""

import errno
import json
import re
import shutil
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from safetensors import SafetensorError

from mitags import progress
from mitags.errors import MitagsError
from mitags.experiments.identity import Identity
from mitags.formats.files import PathLike
from mitags.metrics.statistics import Score
from mitags.parallel.jobs import device_for, in_parallel, restart_workers, workers
from mitags.report.tables import TABLE_FILES, Table
from mitags.storage.outputs import LOCK_FILE, drafts_in, locked, replaced
from mitags.storage.saved import as_json
from mitags.storage.state import nest, pack, part, unpack

_MARKER = ".mitags-experiment"
_RUNS, _RECORDS = "runs", ".records"
_DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass
class Record:
    """What a trial measured, or else its error."""

    figures: dict[str, Any] = field(default_factory=dict)  # These are values of JSON.
    scores: dict[str, Score] = field(default_factory=dict)
    codes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))  # [token]
    run: Path | None = None
    error: str | None = None


@dataclass(frozen=True)
class Trial:
    """A job that is done once. It is given a path, at which it may save a run."""

    name: str
    identity: Identity
    job: Callable[[Path], Record]


@dataclass
class Workspace:
    """An experiment's folder, while this process holds it."""

    folder: Path
    is_temporary: bool
    force: bool
    device: str
    processes: int
    _has_begun: bool = False

    def run(self, trials: Sequence[Trial], *, keep_going: bool = False) -> list[Record]:
        """Does the trials that have no record yet. With `keep_going`, a failure is a record too."""
        records = self.folder / _RECORDS
        if self.force and not self._has_begun:
            # Each run stays until its successor is complete, and the user's own stay for good.
            shutil.rmtree(records, ignore_errors=True)
        self._has_begun = True
        records.mkdir(exist_ok=True)

        unique = {trial.identity.key: trial for trial in trials}
        found = {key: record for key in unique if (record := _read(self.folder, key))}
        missing = [trial for key, trial in unique.items() if key not in found]
        progress.say(
            f"{len(missing)} of {len(unique)} runs to do, {self.processes} at a time, "
            f"on {self.device}."
        )
        if any(trial.identity.files for trial in missing):
            restart_workers()
        jobs = [partial(_attempt, trial, self.folder, keep_going) for trial in missing]
        done = in_parallel(jobs, self.processes, self.device, self.folder)
        found |= {trial.identity.key: record for trial, record in zip(missing, done, strict=True)}
        return [found[trial.identity.key] for trial in trials]

    def publish(self, table: Table) -> None:
        """Writes the table, and removes what only an earlier table had, such as its plot."""
        if not self.is_temporary:
            for name in TABLE_FILES - set(table.write(self.folder)):
                (self.folder / name).unlink(missing_ok=True)


@contextmanager
def open_workspace(
    out: PathLike | None,
    kind: str,
    force: bool = False,
    device: str = "cpu",
    threads: int | None = 1,
) -> Iterator[Workspace]:
    """Holds `out` against other commands. Without it, the folder lasts as long as the block."""
    device = device_for(device)
    processes = workers(threads, device)
    with ExitStack() as stack:
        folder = Path(out or stack.enter_context(TemporaryDirectory()))
        _check_kind(folder, kind)
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            stack.callback(_remove_if_unused, folder)
        stack.enter_context(locked(folder / LOCK_FILE, folder))
        if not (folder / _MARKER).exists():
            (folder / _MARKER).write_text(kind)
        for abandoned_draft in drafts_in(folder):
            abandoned_draft.unlink()
        yield Workspace(folder, not out, force, device, processes)


def _check_kind(folder: Path, kind: str) -> None:
    marker = folder / _MARKER
    if not folder.exists() or (marker.is_file() and marker.read_text() == kind):
        return
    if folder.is_file() or any(entry.name != LOCK_FILE for entry in folder.iterdir()):
        raise MitagsError(
            f"{folder} exists and is not an experiment of this kind. Choose another `out`."
        )


def _remove_if_unused(folder: Path) -> None:
    if {entry.name for entry in folder.iterdir()} <= {_MARKER}:
        shutil.rmtree(folder)


def _attempt(trial: Trial, folder: Path, keep_going: bool) -> Record:
    try:
        return _carry_out(trial, folder)
    except Exception as error:
        # Anyone's method may be running, so this may be any error.
        if not keep_going or getattr(error, "errno", None) in _DISK_IS_FULL:
            raise
        if isinstance(error, MitagsError):
            return Record(error=str(error))
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        return Record(error=f"{type(error).__name__}: {error} ({place})")


def _carry_out(trial: Trial, folder: Path) -> Record:
    key = trial.identity.key
    # A cluster repeats a job whose worker died, perhaps after it had finished.
    if record := _read(folder, key):
        return record
    run = folder / _RUNS / re.sub(r"[^\w.]+", "-", f"{trial.name[:60]}-{key[:10]}").lstrip(".-")
    with progress.shown(False):
        record = trial.job(run)
    if changed := trial.identity.changed_files():
        raise MitagsError(f"{changed[0]} was changed while this ran. Repeat the command.")

    values = {name: score.value for name, score in record.scores.items()}
    about = {"figures": record.figures, "scores": values, "run": record.run and record.run.name}
    blocks = {name: score.without_block for name, score in record.scores.items()}
    state = {"about": [as_json(about)], "codes": record.codes} | nest("blocks", blocks)
    with replaced(folder / _RECORDS / key) as draft:
        draft.write_bytes(pack(state))
    return record


def _read(folder: Path, key: str) -> Record | None:
    """Returns None if the record is missing or damaged, or its run has been removed."""
    try:
        state = unpack((folder / _RECORDS / key).read_bytes())
        about, blocks = json.loads(state["about"][0]), part("blocks", state)
    except (FileNotFoundError, SafetensorError, ValueError):
        return None
    run = about["run"] and folder / _RUNS / about["run"]
    if run and not run.exists():
        return None
    scores = {name: Score(value, blocks[name]) for name, value in about["scores"].items()}
    return Record(about["figures"], scores, state["codes"], run)
