"""Progress on standard error, silent unless a caller asks for it."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_shown: ContextVar[bool] = ContextVar("progress_shown", default=False)


@contextmanager
def shown(wanted: bool) -> Iterator[None]:
    token = _shown.set(wanted)
    try:
        yield
    finally:
        _shown.reset(token)


def say(message: str) -> None:
    if _shown.get():
        print(message, file=sys.stderr, flush=True)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """`items`, with a bar while they are consumed. Logs and pipes get no bar."""
    if not (_shown.get() and sys.stderr.isatty()):
        return items
    from rich.console import Console
    from rich.progress import track as bar

    return bar(items, description, total, console=Console(stderr=True), transient=True)
