"""What a run's result depends on, so that a kept result is used only while it still holds.

mitags and the libraries count by their names. A researcher's own code counts as it is loaded, with
all that it refers to, so that an edit is noticed in a notebook as well as in a file.
"""

import dis
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mitags.models.tagger import Tagger
from mitags.version import __version__

_OURS = ("mitags", "mitags_baselines")
_INSTALLED = {"site-packages", "dist-packages"}
_FILE_SETTINGS = ("transfer",)
# What Python keeps in a class or a module for itself.
_BOOKKEEPING = {
    "__builtins__",
    "__firstlineno__",
    "__loader__",
    "__slotnames__",
    "__spec__",
    "__warningregistry__",
}


class Identifier:
    """Gives runs their keys, and notes whether any of them had a researcher's own code."""

    def __init__(self) -> None:
        installed = entry_points()
        groups = sorted(group for group in installed.groups if group.startswith("mitags."))
        self._plugins: list[EntryPoint] = [
            point
            for group in groups
            for point in installed.select(group=group)
            if _package(point.module) not in _OURS
        ]
        self.met_own_code = False

    def key(self, tagger: Tagger, *circumstances: object) -> str:
        settings = tagger.get_params()
        files = [Path(settings[name]) for name in _FILE_SETTINGS if settings.get(name)]
        contents = [file.read_bytes() for file in files if file.is_file()]
        waiting: list[Any] = [__version__, circumstances, type(tagger), settings, contents]
        digest = hashlib.sha256()
        seen: dict[int, tuple[int, Any]] = {}  # holding each object keeps its id its own
        while waiting:
            value = waiting.pop()
            if type(value) in (str, bytes, int, float, bool, type(None)):
                digest.update(ascii(value).encode() + b"\0")
                waiting += self._plugins_named(value) if isinstance(value, str) else []
            elif id(value) in seen and not isinstance(value, tuple):
                waiting.append(seen[id(value)][0])
            else:
                seen[id(value)] = len(seen), value
                parts = list(self._parts(value))
                waiting += [*parts, len(parts), type(value).__name__]
        return digest.hexdigest()

    def _plugins_named(self, text: str) -> list[EntryPoint]:
        names = re.split("[+:]", text)
        return [point for point in self._plugins if point.name in names]

    def _parts(self, value: Any) -> Iterable[Any]:
        match value:
            case EntryPoint():
                return [value.value, value.load()]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
            case FunctionType():
                return self._function_parts(value)
            case type():
                own = [value.__bases__, _members(value)] if self._is_own(value.__module__) else []
                return [value.__module__, value.__qualname__, *own]
            case ModuleType():
                return [value.__name__, _members(value) if self._is_own(value.__name__) else None]
            case staticmethod() | classmethod():
                return [value.__func__]
            case property():
                return [value.fget, value.fset]
            case set() | frozenset():
                return sorted(value, key=repr)
            case _ if type(value) in (list, tuple):
                return value
            case Mapping():
                return value.items()
        return _state(value)

    def _function_parts(self, function: FunctionType) -> Iterator[Any]:
        yield from (function.__module__, function.__qualname__, function.__code__)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # a variable that has no value yet
                yield cell.cell_contents
        if self._is_own(function.__module__):
            yield from (function.__defaults__, function.__kwdefaults__)
            yield list(_globals_of(function))

    def _is_own(self, module: str | None) -> bool:
        package = _package(module)
        if package in _OURS or package in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        is_plugin = any(_package(point.module) == package for point in self._plugins)
        is_own = is_plugin or not _INSTALLED & set(Path(file).parts)
        self.met_own_code |= is_own
        return is_own


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _members(owner: type | ModuleType) -> dict[str, Any]:
    return {name: value for name, value in vars(owner).items() if name not in _BOOKKEEPING}


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        yield from _instructions(inner) if isinstance(inner, CodeType) else ()


def _globals_of(function: FunctionType) -> Iterator[Any]:
    """The global values that it reads, and the modules that it imports when it is called."""
    steps = [step for step in _instructions(function.__code__) if step.opname != "EXTENDED_ARG"]
    for at, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield function.__globals__.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            level, names = (own.argval for own in steps[at - 2 : at])
            with suppress(ImportError):
                yield __import__(step.argval, function.__globals__, None, names, level)


def _state(value: Any) -> list[Any]:
    """What pickle would keep of an object, or else its attributes."""
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        return [tuple(value.shape), value.detach().to_dense().cpu().double().numpy().tobytes()]
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:  # each class refuses in its own way
        reduced = ""
    if isinstance(reduced, str):
        return [type(value), reduced, getattr(value, "__dict__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]
