"""What a trial's result depends on, so that a kept result is used only while it still holds.

A researcher's own code counts twice: as Python has loaded it, through cloudpickle, and as it stands
in its files. Installed libraries count by their names.
"""

import hashlib
import io
import re
import secrets
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from mitags.core.parts import from_file, names_file, split_name
from mitags.models import registry
from mitags.models.tagger import Tagger
from mitags.storage.saved import DESCRIPTION_FILE, file_hash

_OUR_PACKAGES = ("mitags", "mitags_baselines")
_INSTALLED = {"site-packages", "dist-packages"}
_MACHINE_SETTINGS = ("device", "threads", "verbose")
# cloudpickle gives each class that it copies a random name like this.
_TRACKING_ID = re.compile("[0-9a-f]{32}")


@dataclass(frozen=True)
class Identity:
    key: str
    files: Mapping[Path, str] = field(default_factory=dict)  # The researcher's, with their hashes.

    def extended(self, *circumstances: object) -> "Identity":
        """Returns the identity of work that rests on this, and on some plain values."""
        text = ascii([self.key, circumstances])
        return Identity(hashlib.sha256(text.encode()).hexdigest(), self.files)

    def changed_files(self) -> list[Path]:
        hashes = self.files.items()
        return [file for file, old in hashes if not file.is_file() or file_hash(file) != old]


@cache
def code_identity() -> Identity:
    """Returns the identity of work that rests on mitags alone."""
    return Identity("").extended(_our_hashes())


def identity_of(tagger: Tagger) -> Identity:
    """Returns an identity that changes with the tagger's settings, and with any code behind it."""
    settings = tagger.get_params()
    for name in _MACHINE_SETTINGS:
        del settings[name]
    names = list(_part_names(settings))
    in_files = list(filter(names_file, names))
    plugins = _plugins()
    parts = [*map(from_file, in_files), *(point.load() for point in plugins if point.name in names)]
    pickled = io.BytesIO()
    with ExitStack() as undo:
        pickler = _Pickler(pickled, plugins, undo)
        pickler.add_files(Path(name.rpartition(":")[0]).absolute() for name in in_files)
        try:
            pickler.dump([type(tagger), settings, parts])
        except Exception:
            # Each object refuses in its own way. What cannot be identified is run again.
            pickled.write(secrets.token_bytes())
    files = {file: file_hash(file) for file in pickler.files | set(_named_files(settings))}
    facts = code_identity().key, sorted(files.values()), _encoder_state(settings.get("vectors"))
    return Identity(hashlib.sha256(pickled.getvalue()).hexdigest(), files).extended(facts)


class _Pickler(cloudpickle.Pickler):
    """Copies a researcher's modules whole, and gives the same bytes in every process."""

    def __init__(self, file: io.BytesIO, plugins: list[EntryPoint], undo: ExitStack) -> None:
        super().__init__(file)
        self.files: set[Path] = set()
        self._sources = cache(partial(_sources, set(map(_package_of, plugins))))
        self._undo = undo

    def persistent_id(self, value: object) -> object:
        """Hides which equal strings are one object, and the order of a set of them."""
        if type(value) is str:
            return sys.intern(value)
        if isinstance(value, set | frozenset) and all(type(item) is str for item in value):
            return sorted(value)
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            # Any of its names may be a module that it imports when it is called.
            for name in value.co_names:
                self.add_files(self._sources(name))
            return self.dispatch_table[CodeType](value.replace(co_filename="", co_firstlineno=1))
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            return str, (value.detach().to_dense().cpu().double().numpy(),)
        if isinstance(value, ModuleType):
            self._copy_if_researchers(value.__name__)
        elif isinstance(value, type | FunctionType):
            self._copy_if_researchers(value.__module__)

        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple):
            maker, arguments, *rest = reduced
            return maker, tuple(item for item in arguments if not _is_tracking_id(item)), *rest
        return reduced

    def _copy_if_researchers(self, name: str) -> None:
        is_copied = name == "__main__" or name in cloudpickle.list_registry_pickle_by_value()
        if name in sys.modules and not is_copied and self._sources(name):
            cloudpickle.register_pickle_by_value(sys.modules[name])
            self._undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            self.add_files(self._sources(name))

    def add_files(self, files: Iterable[Path]) -> None:
        """Adds a researcher's files, and all of theirs that those may import."""
        for file in set(files) - self.files:
            self.files.add(file)
            imports = re.findall(rb"\b(?:import|from) +([\w., ]+)", file.read_bytes())
            for name in re.findall(r"[\w.]+", b" ".join(imports).decode()):
                self.add_files(self._sources(name))


def _is_tracking_id(value: object) -> bool:
    return isinstance(value, str) and bool(_TRACKING_ID.fullmatch(value))


def _sources(plugin_packages: set[str], module: str) -> list[Path]:
    """Returns the files of a module's package, if that is a plug-in or is not installed."""
    package = module.partition(".")[0]
    if package in (*_OUR_PACKAGES, "__main__") or package in sys.stdlib_module_names:
        return []
    with suppress(ImportError, ValueError):
        if spec := find_spec(package):
            is_plugin = package in plugin_packages
            places = map(Path, spec.submodule_search_locations or [spec.origin or ""])
            wanted = [place for place in places if is_plugin or not _INSTALLED & set(place.parts)]
            return [file for place in wanted for file in _python_files(place)]
    return []


def _python_files(place: Path) -> list[Path]:
    files = place.rglob("*.py") if place.is_dir() and place.name else [place]
    return [file.absolute() for file in files if file.suffix == ".py" and file.is_file()]


def _plugins() -> list[EntryPoint]:
    groups = (registry.installed(kind) for kind in ("method", "objective", "encoder"))
    return [point for group in groups for point in group if _package_of(point) not in _OUR_PACKAGES]


def _package_of(point: EntryPoint) -> str:
    return point.module.partition(".")[0]


def _part_names(value: object) -> Iterator[str]:
    """Yields all that may name a part, such as `js` and `my.py:mine` in `js:rate=2+my.py:mine`."""
    if isinstance(value, str):
        yield from (split_name(summand.strip())[0] for summand in value.split("+"))
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _part_names(item)


def _named_files(settings: Mapping[str, object]) -> Iterator[Path]:
    """Yields the files of a transfer model and a head, and the description of `tags:RUN`."""
    for name in "transfer", "head":
        if settings.get(name) not in (None, "none"):
            yield Path(str(settings[name])).absolute()
    if (representation := str(settings.get("representation"))).startswith("tags:"):
        yield Path(representation.removeprefix("tags:"), DESCRIPTION_FILE).absolute()


def _encoder_state(vectors: object) -> list[tuple[str, int, int]]:
    """Returns the sizes and times of a local encoder's files, which are too large to hash."""
    files = sorted(Path(vectors).glob("*")) if isinstance(vectors, str) else []
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _our_hashes() -> list[str]:
    """Returns those of mitags's own code and weights, which a checkout edits under one version."""
    specs = filter(None, map(find_spec, _OUR_PACKAGES))
    folders = [Path(folder) for spec in specs for folder in spec.submodule_search_locations or ()]
    files = (file for folder in folders for file in folder.rglob("*"))
    return sorted(file_hash(file) for file in files if file.suffix in (".py", ".safetensors"))
