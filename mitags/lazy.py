"""Exports that are imported on first use, so that nobody waits for torch without needing it."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(
    package: str, **homes: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, from the submodule that holds each name."""

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return get, lambda: list(homes)
