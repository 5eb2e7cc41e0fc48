"""Compiled functions, cached on disk wherever that is possible."""

import os
import pickle
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit(cache=True, **options)`, which also works with no cache or a damaged one."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            cached = njit(cache=True, **options)(function)
            if stats := getattr(cached, "stats", None):  # NUMBA_DISABLE_JIT leaves it as it was
                _remove_cut_off_files(Path(stats.cache_path))
        except (RuntimeError, OSError):  # there is no folder that numba may write to
            return njit(**options)(function)
        return cached

    return decorate


@cache
def _remove_cut_off_files(folder: Path) -> None:
    """A crash or a full disk leaves them, and numba would fail on them ever after."""
    for path in folder.glob("*.nb[ic]"):
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            is_whole = file.read() == pickle.STOP
        if not is_whole:
            path.unlink(missing_ok=True)
