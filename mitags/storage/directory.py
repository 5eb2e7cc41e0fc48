"""Run directories that appear whole or not at all."""

import operator
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path

from mitags.errors import MitagsError
from mitags.formats.files import PathLike
from mitags.storage.outputs import LOCK_FILE, drafts_in, flush, locked, real_path
from mitags.storage.saved import RUN_FILES, identify, own_files

CHECKPOINT_FILE = "checkpoint.safetensors"
_NEW, _OLD = "new", "old"


def partial_path(path: PathLike) -> Path:
    target = real_path(path)
    return target.with_name(target.name + ".partial")


def check_target(
    path: PathLike, force: bool, holds_lessons_of: Callable[[Path], bool] | None = None
) -> None:
    """Refuses to put a run where it would destroy something."""
    target = Path(path)
    if real_path(target) == Path.cwd() or os.path.ismount(target):
        raise MitagsError(
            f"{path} is the working folder or a mount point, which a run cannot take the place of. "
            "Choose a `path` inside it."
        )
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    try:
        is_taught = identify(target).get("method") == "teach"
    except MitagsError:
        raise MitagsError(
            f"{path} exists and is not a run, so even `force=True` leaves it alone. "
            "Choose another `path`."
        ) from None
    if is_taught and not (holds_lessons_of and holds_lessons_of(target)):
        raise MitagsError(
            f"{path} was taught things that the new run would lack, so even `force=True` leaves it "
            f"alone. Choose another `path`, add to it with `mitags teach {path} ...`, or delete it."
        )
    if not force:
        raise MitagsError(
            f"{path} already exists. Choose another `path`, or replace it with `force=True`."
        )


@contextmanager
def staged(
    path: PathLike,
    force: bool = False,
    resume: bool = False,
    holds_lessons_of: Callable[[Path], bool] | None = None,
) -> Iterator[Path]:
    """Yields an empty folder to fill, which becomes `path` if the block ends without an error.

    It lies in `path.partial`, which outlives an error only if it holds a checkpoint.
    A taught run is replaced only if `holds_lessons_of` it is true.
    """
    target, partial = real_path(path), partial_path(path)
    check_target(path, force, holds_lessons_of)
    checkpoint = partial / CHECKPOINT_FILE
    with _claimed(partial):
        if (partial / _OLD).exists() and not target.exists():
            # An earlier command was killed between its two renames.
            (partial / _OLD).rename(target)
            check_target(path, force, holds_lessons_of)
        if checkpoint.exists() and not resume:
            if not force:
                raise MitagsError(
                    f"{partial} holds an unfinished run. "
                    "Continue it with `resume=True`, or start again with `force=True`."
                )
            checkpoint.unlink()
        _empty(partial)
        if target.exists():
            # The run that is being replaced may be private.
            partial.chmod(0o700)
        (partial / _NEW).mkdir()
        try:
            yield partial / _NEW
            check_target(path, force, holds_lessons_of)
            _publish(partial / _NEW, target, partial / _OLD)
            checkpoint.unlink(missing_ok=True)
        finally:
            if target.exists() or not (partial / _OLD).exists():
                _empty(partial)


def _empty(partial: Path) -> None:
    """The old run is renamed first, so that half of one is never put back after a kill."""
    shutil.rmtree(partial / _NEW, ignore_errors=True)
    for checkpoint_draft in drafts_in(partial):
        checkpoint_draft.unlink()
    if (partial / _OLD).exists():
        (partial / _OLD).rename(partial / _NEW)
        shutil.rmtree(partial / _NEW, ignore_errors=True)


@contextmanager
def _claimed(partial: Path) -> Iterator[None]:
    """Holds `partial` against other processes, and removes it afterwards unless it is needed."""
    try:
        partial.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MitagsError(
            f"Cannot create {partial}: {error.strerror}. Choose another `path`."
        ) from None
    if not _is_ours(partial):
        raise MitagsError(f"{partial} is in the way. Move it, or choose another `path`.")
    try:
        with locked(partial / LOCK_FILE, partial):
            yield
    finally:
        # It stays if it holds a checkpoint, or another command's work.
        with suppress(OSError):
            partial.rmdir()


def _is_ours(partial: Path) -> bool:
    """Returns whether a command is at work there, or has left nothing but parts of runs."""
    names = {entry.name for entry in partial.iterdir()}
    if names & {LOCK_FILE, CHECKPOINT_FILE}:
        return True
    return all(
        name in (_NEW, _OLD)
        and (partial / name).is_dir()
        and {file.name for file in (partial / name).iterdir()} <= RUN_FILES
        for name in names
    )


def _keep_permissions(new: Path, target: Path) -> None:
    """Gives each new file its predecessor's mode, or else only what all the old files allow."""
    old_files = [target / name for name in own_files(target) if (target / name).is_file()]
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in old_files}
    for file in new.iterdir():
        strictest = reduce(operator.and_, modes.values(), stat.S_IMODE(file.stat().st_mode))
        file.chmod(modes.get(file.name, strictest))


def _publish(new: Path, target: Path, old: Path) -> None:
    for file in new.iterdir():
        flush(file)
    try:
        if target.exists():
            _keep_permissions(new, target)
            shutil.copytree(
                target,
                new,
                symlinks=True,
                ignore=lambda folder, _: own_files(target) if Path(folder) == target else (),
                dirs_exist_ok=True,
            )
            target.rename(old)
        new.rename(target)
    except BaseException:
        if old.exists() and not target.exists():
            old.rename(target)
        raise
