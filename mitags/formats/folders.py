"""The files of a folder that is given as a corpus."""

import json
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

logger = logging.getLogger(__name__)

# Windows hides a folder's own settings, and the lock on a file that is open in Office.
_HIDDEN = re.compile(r"\.|~\$|desktop\.ini$|thumbs\.db$", re.IGNORECASE)


def is_run(folder: Path) -> bool:
    """Other programs call their files `model.json` too."""
    try:
        return json.loads((folder / "model.json").read_bytes())["format"] == "mitags"
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def files_in(folder: Path, quiet: bool = False) -> list[Path]:
    """Returns the sorted files, through links, without hidden ones or what mitags saved."""
    level, files = logging.DEBUG if quiet else logging.WARNING, []
    for path, fault in _walk(folder, {os.path.realpath(folder)}):
        if fault:
            logger.log(level, "%s is skipped: %s.", path, fault)
        else:
            files.append(path)
    return files


def _walk(folder: Path, seen: set[str]) -> Iterator[tuple[Path, str | None]]:
    """Yields each file, and each thing that is skipped with the reason."""
    try:
        paths = sorted(path for path in folder.iterdir() if not _HIDDEN.match(path.name))
    except OSError as error:
        yield folder, error.strerror
        return
    for path in paths:
        if path.is_file() and re.search(r"\.eaf\.\d{3}$", path.name):
            yield path, "it is ELAN's backup of another file"
        elif path.is_file():
            yield path, None
        elif not path.is_dir():
            yield path, "it is a broken link, or no ordinary file"
        elif is_run(path) or (path / ".mitags-lock").exists():
            yield path, "it is a run"
        elif (path / ".mitags-experiment").exists():
            yield path, "it holds an experiment's runs"
        elif (real := os.path.realpath(path)) in seen:
            yield path, "it is the same folder as one that is read already"
        else:
            seen.add(real)
            yield from _walk(path, seen)
