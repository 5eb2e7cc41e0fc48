"""Output files that appear whole, have one writer, and never take the place of an input."""

import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from mitags.errors import MitagsError
from mitags.formats.files import STDIN, PathLike, source_name
from mitags.formats.folders import files_in, is_run
from mitags.formats.plain import is_words_file, tags_file_beside
from mitags.storage.saved import own_files

LOCK_FILE = ".mitags-lock"  # A folder has this while a command writes in it.
_DRAFT = re.compile(r"\.(.+)\.\d+\.partial")


def real_path(path: PathLike) -> Path:
    """Returns where `path` leads, after every link."""
    try:
        return Path(os.path.realpath(path, strict=True))
    except FileNotFoundError:
        return Path(os.path.realpath(path))
    except OSError as error:
        raise MitagsError(
            f"Cannot write {path}: {error.strerror}. Choose another `path`."
        ) from None


def refuse_overwriting(out: PathLike | None, inputs: Iterable[PathLike]) -> None:
    """Refuses an output that is an input by any name or link. None is standard output.

    A run, on either side, stands for each of its own files, and so does a folder of texts.
    """
    written = _identities(sys.stdout) if out is None else _identities(Path(out))
    for path in _with_folders_opened(inputs, written) if written else ():
        read = _identities(sys.stdin if path == STDIN else Path(path))
        if read and is_words_file(path) and (tags := tags_file_beside(path)):
            read |= _identities(tags)
        if read & written:
            raise MitagsError(
                f"Writing to {out or 'standard output'} would destroy the input "
                f"{source_name(path)}. Choose another `path`."
            )


def _with_folders_opened(
    inputs: Iterable[PathLike], written: set[tuple[int, int]]
) -> Iterator[PathLike]:
    """An output among a folder's texts is no input if it is empty, or holds nothing but codes.

    If the other files hold only numbers too, then numbers are the text, and it is one.
    """
    for path in inputs:
        if path == STDIN or not Path(path).is_dir() or is_run(Path(path)):
            yield path
            continue
        files = files_in(Path(path), quiet=True)
        outputs = [file for file in files if _identities(file) & written]
        others = [file for file in files if file not in outputs]
        yield from others
        if outputs and (not _holds_no_text(outputs[0]) or all(map(_holds_no_text, others))):
            yield outputs[0]


def _holds_no_text(file: Path) -> bool:
    with file.open("rb") as content:
        blocks = iter(lambda: content.read(2**16), b"")
        return not any(block.translate(None, b"0123456789 \n") for block in blocks)


def _identities(place: Path | IO[Any] | None) -> set[tuple[int, int]]:
    """Returns the device and inode of the ordinary file there, or of each file of a run."""
    if isinstance(place, Path) and is_run(place):
        return set().union(*(_identities(place / name) for name in own_files(place)))
    if place is None:
        return set()
    try:
        status = place.stat() if isinstance(place, Path) else os.fstat(place.fileno())
    except (OSError, ValueError):
        # Nothing is there yet, or it is a stream in memory.
        return set()
    return {(status.st_dev, status.st_ino)} if stat.S_ISREG(status.st_mode) else set()


@contextmanager
def replaced(path: Path, like: Path | None = None) -> Iterator[Path]:
    """Yields a file to write, which takes the place of `path` once it is complete.

    It gets the permissions of the old file or, if there was none, those of `like`.
    """
    if path.exists() and not path.is_file():
        # A device or a pipe must stay what it is.
        yield path
        return
    target = real_path(path)
    draft = target.with_name(f".{target.name}.{os.getpid()}.partial")
    model = target if target.exists() else like
    try:
        if model:
            draft.touch(0o600)
        yield draft
        flush(draft)
        if model:
            shutil.copymode(model, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def drafts_in(folder: Path) -> Iterator[Path]:
    """Yields the files that `replaced` is writing there, or was when its command was killed."""
    return folder.glob(".*.partial")


def write_together(files: Mapping[Path, bytes]) -> None:
    """Writes files that belong together. If the disk fills, all the old ones stay."""
    with ExitStack() as stack:
        for path, content in files.items():
            stack.enter_context(replaced(path)).write_bytes(content)


@contextmanager
def reserved(path: Path) -> Iterator[None]:
    """Holds the file `path` against other commands, and clears away killed ones' drafts."""
    if path.exists() and not path.is_file():
        yield
        return
    target = real_path(path)
    with locked(_lock_of(target), path):
        for draft in drafts_in(target.parent):
            if found := _DRAFT.fullmatch(draft.name):
                _remove_if_abandoned(draft, target.with_name(found[1]), target)
        yield


def _remove_if_abandoned(draft: Path, its_target: Path, held: Path) -> None:
    if its_target == held:
        draft.unlink(missing_ok=True)
    elif _lock_of(its_target).exists():
        with suppress(MitagsError, OSError), locked(_lock_of(its_target), its_target):
            draft.unlink()


def _lock_of(target: Path) -> Path:
    return target.with_name(f".{target.name}{LOCK_FILE}")


@contextmanager
def locked(lock_file: Path, guarded: Path) -> Iterator[None]:
    """Refuses to go on while another command holds `lock_file`. A killed one holds nothing."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise MitagsError(
            f"Another command is writing to {guarded}. Wait for it, or choose another `path`."
        ) from None
    except OSError as error:
        raise MitagsError(
            f"Cannot write {guarded}: {error.strerror}. Choose another `path`."
        ) from None
    try:
        yield
    finally:
        # Windows removes the file only on release.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


def flush(file: Path) -> None:
    with file.open("rb+") as handle:
        os.fsync(handle.fileno())
