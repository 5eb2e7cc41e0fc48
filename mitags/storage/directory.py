"""Run directories that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mitags.errors import MitagsError
from mitags.formats.files import PathLike
from mitags.storage.outputs import flush
from mitags.storage.outputs import replaced as replaced
from mitags.storage.saved import RUN_FILES, read_description

CHECKPOINT_FILE = "checkpoint.safetensors"
_LOCK_FILE = ".mitags-lock"
_NEW, _OLD = "new", "old"


def partial_path(path: PathLike) -> Path:
    target = Path(path).resolve()
    return target.with_name(target.name + ".partial")


def check_target(path: PathLike, force: bool) -> None:
    """Refuse to put a run where it would destroy something."""
    target = Path(path)
    if target.resolve() == Path.cwd() or os.path.ismount(target):
        raise MitagsError(
            f"{path} is the working folder or a mount point, which a run cannot take the place of. "
            "Choose an `path` inside it."
        )
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    try:
        read_description(target)
    except MitagsError:
        raise MitagsError(
            f"{path} exists and is not a run, so even `force=True` leaves it alone. "
            "Choose another `path`."
        ) from None
    if not force:
        raise MitagsError(
            f"{path} already exists. Choose another `path`, or replace it with `force=True`."
        )


@contextmanager
def staged(path: PathLike, force: bool = False, resume: bool = False) -> Iterator[Path]:
    """An empty folder to fill, which becomes `path` if the block ends without an error.

    It lies in `path.partial`, which outlives an error only if it holds a checkpoint.
    """
    target, partial = Path(path).resolve(), partial_path(path)
    check_target(path, force)
    checkpoint = partial / CHECKPOINT_FILE
    with _claimed(partial):
        if (partial / _OLD).exists() and not target.exists():  # killed between the two renames
            (partial / _OLD).rename(target)
            check_target(path, force)
        if checkpoint.exists() and not resume:
            if not force:
                raise MitagsError(
                    f"{partial} holds an unfinished run. "
                    "Continue it with `resume=True`, or start again with `force=True`."
                )
            checkpoint.unlink()
        for leftover in (_NEW, _OLD):
            shutil.rmtree(partial / leftover, ignore_errors=True)
        (partial / _NEW).mkdir()
        try:
            yield partial / _NEW
            check_target(path, force)
            _publish(partial / _NEW, target, partial / _OLD)
            checkpoint.unlink(missing_ok=True)
        finally:
            shutil.rmtree(partial / _NEW, ignore_errors=True)


@contextmanager
def _claimed(partial: Path) -> Iterator[None]:
    """Hold `partial` against other processes, and remove it afterwards unless it is needed."""
    try:
        partial.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MitagsError(
            f"Cannot create {partial}: {error.strerror}. Choose another `path`."
        ) from None
    names = {entry.name for entry in partial.iterdir()}
    if names and not names & {_LOCK_FILE, CHECKPOINT_FILE}:
        raise MitagsError(f"{partial} is in the way. Move it, or choose another `path`.")
    lock = FileLock(partial / _LOCK_FILE)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise MitagsError(
            f"Another command is writing to {partial}. Wait for it, or choose another `path`."
        ) from None
    try:
        yield
    finally:
        lock.release()
        if not (partial / CHECKPOINT_FILE).exists():
            shutil.rmtree(partial, ignore_errors=True)


def _publish(new: Path, target: Path, old: Path) -> None:
    for file in new.iterdir():
        flush(file)
    try:
        if target.exists():
            shutil.copytree(
                target,
                new,
                symlinks=True,
                ignore=lambda folder, _: RUN_FILES if Path(folder) == target else (),
                dirs_exist_ok=True,
            )
            target.rename(old)
        new.rename(target)
    except BaseException:
        if old.exists() and not target.exists():
            old.rename(target)
        raise
