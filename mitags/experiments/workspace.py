"""A folder for an experiment of many runs, which picks up where it stopped."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import joblib

from mitags import progress
from mitags.errors import MitagsError, check_count

Result = TypeVar("Result")

_MARKER = ".mitags-experiment"
RUNS = "runs"


def open_workspace(out: Path, kind: str, force: bool) -> Path:
    """The folder for the runs. With `force`, those of an earlier experiment of its `kind` go."""
    marker = out / _MARKER
    is_ours = marker.is_file() and marker.read_text() == kind
    if out.exists() and not is_ours and (out.is_file() or any(out.iterdir())):
        raise MitagsError(
            f"{out} exists and is not an experiment of this kind. Choose another --out."
        )
    if force:
        shutil.rmtree(out / RUNS, ignore_errors=True)
    out.mkdir(parents=True, exist_ok=True)
    marker.write_text(kind)
    (out / RUNS).mkdir(exist_ok=True)
    return out / RUNS


def workers(threads: int | None, device: str) -> int:
    """Runs take one thread each, so that results do not depend on how many run at once."""
    if threads is not None:
        check_count("--threads", threads, 1)
    return 1 if device == "cuda" else threads or joblib.cpu_count()


def in_parallel(jobs: Sequence[Callable[[], Result]], processes: int) -> list[Result]:
    pool = joblib.Parallel(max(1, min(processes, len(jobs))), return_as="generator", batch_size=1)
    return list(progress.track(pool(joblib.delayed(job)() for job in jobs), "Runs", len(jobs)))
