"""Methods as `compare` names them: `brown`, `mmi`, `variational:start=random:epochs=3`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from mitags.errors import MitagsError, check_choice
from mitags.models import registry
from mitags.models.tagger import Tagger

DEFAULT_METHODS = (
    "mmi,variational,mmi:start=random,variational:start=random,prior,"
    "brown,hmm,anchor-hmm,feature-hmm,crf-ae"
)
_SET_BY_COMPARE = {"seed", "device", "threads", "verbose"}


@dataclass(frozen=True)
class Method:
    """A row of a comparison. Rows that differ only by `--vary` are points on one curve."""

    curve: str
    name: str
    settings: dict[str, Any]
    varied: tuple[str, str] | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        name, *options = text.strip().split(":")
        objectives = registry.names("objective")
        check_choice("method", name, [*objectives, *registry.baselines()])
        settings = dict(_setting(*_split(option, text)) for option in options)
        if reserved := sorted(_SET_BY_COMPARE & set(settings)):
            raise MitagsError(f"compare sets {reserved[0]} for every method. Drop it from {text}.")
        if name in objectives:
            return cls(text.strip(), "induce", settings | {"objective": name})
        return cls(text.strip(), name, settings)

    @property
    def label(self) -> str:
        return f"{self.curve}:{'='.join(self.varied)}" if self.varied else self.curve

    def build(self, **shared: Any) -> Tagger:
        return registry.create(self.name, shared | self.settings)


def parse_methods(text: str, vary: str | None) -> list[Method]:
    """`vary` multiplies the methods that have its setting; the others stay as they are."""
    methods = list({method.label: method for method in map(Method.parse, text.split(","))}.values())
    if vary is None:
        return methods
    name, values = _split(vary, "`vary`")
    key = _setting(name, "")[0]
    takers = [key in method.build().get_params().keys() - _SET_BY_COMPARE for method in methods]
    if not any(takers):
        raise MitagsError(f"`vary`: none of these methods has a setting {name} that can vary.")
    return [
        point
        for method, takes in zip(methods, takers, strict=True)
        for point in (_points(method, name, values.split(",")) if takes else [method])
    ]


def _points(method: Method, name: str, values: Sequence[str]) -> list[Method]:
    return [
        replace(
            method, settings=method.settings | dict([_setting(name, value)]), varied=(name, value)
        )
        for value in dict.fromkeys(values)
    ]


def _split(option: str, where: str) -> tuple[str, str]:
    name, equals, value = option.partition("=")
    if not (name and equals and value):
        raise MitagsError(f"{where}: {option!r} is not NAME=VALUE. Write, for example, k=12.")
    return name, value


def _setting(name: str, value: str) -> tuple[str, Any]:
    try:
        parsed = json.loads(value.lower())
    except ValueError:
        parsed = value
    if name in ("layer", "layers"):
        return "layers", [parsed]
    return name.replace("-", "_"), parsed
