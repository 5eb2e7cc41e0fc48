"""The rows of a comparison: `brown`, `nwj:temperature=2:start=random`, a model or an objective."""

import inspect
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self, TypeAlias

from mitags.core.choices import Summand, objective_name, parse_objective
from mitags.core.parts import names_file, split_name
from mitags.errors import MitagsError, check_choice
from mitags.induction.inducer import Inducer
from mitags.models import registry
from mitags.models.tagger import Tagger

Methods: TypeAlias = str | Tagger | Iterable[Any] | Mapping[str, Any]
Vary: TypeAlias = str | Mapping[str, Iterable[Any]]

DEFAULT_METHODS = (
    "mmi+variational,mmi,variational,mmi:start=random,variational:start=random,null,"
    "brown,hmm,anchor-hmm,feature-hmm,crf-ae"
)
FLOOR = "null"
_SUPERVISED = "vib"
_SET_BY_COMPARE = {"seed", "device", "threads", "verbose"}


@dataclass(frozen=True)
class Method:
    """A row, with the settings that it names. Rows that differ only by `vary` make one curve."""

    curve: str
    kind: type[Tagger]
    settings: dict[str, Any]
    varied: tuple[str, str] | None = None

    @classmethod
    def of(cls, given: Any) -> Self:
        if isinstance(given, str):
            return cls.parse(given)
        if isinstance(given, type) and issubclass(given, Tagger):
            given = given()
        if not isinstance(given, Tagger):
            given = Inducer(objective=given)
        defaults = {setting.name: setting.default for setting in fields(given)}
        settings = {
            name: value
            for name, value in given.get_params(deep=False).items()
            if name not in _SET_BY_COMPARE and value != defaults[name]
        }
        return cls(_label(given, settings), type(given), settings)

    @classmethod
    def parse(cls, text: str) -> Self:
        """An objective keeps the settings that `Inducer` does not have."""
        name, *options = split_name(text.strip())
        objectives, methods = registry.names("objective"), [*registry.baselines(), _SUPERVISED]
        if "+" not in name and not names_file(name):
            check_choice("method", name, [*objectives, *methods])
        given = [_split(option, text) for option in options]
        settings = {_key(setting): _value(setting, value) for setting, value in given}
        if reserved := sorted(_SET_BY_COMPARE & settings.keys()):
            raise MitagsError(f"compare sets {reserved[0]} for every method. Drop it from {text}.")
        if name in methods and name not in objectives:
            return cls(text.strip(), type(registry.create(name, settings)), settings)

        of_inducer = {key: value for key, value in settings.items() if _has(Inducer, key)}
        of_objective = ["=".join(option) for option in given if _key(option[0]) not in of_inducer]
        objective = ":".join([name, *of_objective])
        return cls(text.strip(), Inducer, of_inducer | {"objective": objective})

    @property
    def label(self) -> str:
        return f"{self.curve}:{'='.join(self.varied)}" if self.varied else self.curve

    @property
    def is_objective(self) -> bool:
        return issubclass(self.kind, Inducer)

    @property
    def is_floor(self) -> bool:
        objective = self.settings.get("objective")
        return self.is_objective and objective is not None and objective_name(objective) == FLOOR

    @property
    def is_supervised(self) -> bool:
        return getattr(self.kind, "method", None) == _SUPERVISED

    def build(self, **shared: Any) -> Tagger:
        """Returns an untrained model. The row's own settings override the shared ones."""
        return self.kind(**shared | self.settings)

    def with_setting(self, name: str, value: Any) -> Self | None:
        """Returns None if neither the method nor its objective has that setting."""
        if _has(self.kind, name):
            return replace(self, settings=self.settings | {name: value})
        if self.settings.get("objective") is None:
            return None
        parts = parse_objective(self.settings["objective"]).parts
        if not any(_takes(part, name) for part in parts):
            return None
        changed = [_part_with(part, {name: value} if _takes(part, name) else {}) for part in parts]
        return self.with_setting("objective", changed if len(changed) > 1 else changed[0])


def parse_methods(given: Methods | None, vary: Vary | None = None) -> list[Method]:
    """`vary` multiplies the methods that have its setting; the others stay as they are."""
    methods = _rows(DEFAULT_METHODS if given is None else given)
    if not methods:
        raise MitagsError("`methods` is empty. Name at least one, such as mmi or brown.")
    methods = _with_floor(methods)
    if vary is None:
        return methods
    name, key, values = _varied(vary)
    rows = []
    for method in methods:
        points = {shown: method.with_setting(key, value) for shown, value in values.items()}
        curve = [replace(point, varied=(name, shown)) for shown, point in points.items() if point]
        rows += curve or [method]
    if key in _SET_BY_COMPARE or not any(row.varied for row in rows):
        raise MitagsError(f"`vary`: none of these methods has a setting {name} that can vary.")
    return rows


def _with_floor(rows: list[Method]) -> list[Method]:
    """Gives a table of objectives a row for `null`, with the settings that all of them name."""
    objectives = [row for row in rows if row.is_objective and not row.is_floor]
    if not objectives:
        return rows
    shared = {
        name: value
        for name, value in objectives[0].settings.items()
        if _has(Inducer, name) and all(row.settings.get(name) == value for row in objectives)
    }
    bare = Method.parse(FLOOR)
    floor = replace(bare, settings=shared | bare.settings)
    if any(row.is_floor or row.curve == FLOOR for row in rows):
        return [replace(floor, curve=row.curve) if _is_same(row, bare) else row for row in rows]
    return [*rows, floor]


def _rows(given: Methods) -> list[Method]:
    """A name that is repeated is one row. Two objects that would share a label are numbered."""
    if isinstance(given, Mapping):
        return [replace(Method.of(row), curve=str(label)) for label, row in given.items()]
    if isinstance(given, str):
        given = given.split(",")
    rows: dict[str, Method] = {}
    for method in map(Method.of, given if isinstance(given, Iterable) else [given]):
        label, number = method.curve, 1
        while label in rows and not _is_same(rows[label], method):
            number += 1
            label = f"{method.curve} ({number})"
        rows[label] = replace(method, curve=label)
    return list(rows.values())


def _is_same(one: Method, other: Method) -> bool:
    return (one.kind, one.settings) == (other.kind, other.settings)


def _varied(vary: Vary) -> tuple[str, str, dict[str, Any]]:
    """Returns the setting as it is shown and as it is set, and its values by their labels."""
    if isinstance(vary, str):
        name, texts = _split(vary, "`vary`")
        return name, _key(name), {text: _value(name, text) for text in texts.split(",")}
    if len(vary) == 1:
        ((name, values),) = vary.items()
        if isinstance(values, Iterable) and not isinstance(values, str):
            return name, name, {_shown(value): value for value in values}
    raise MitagsError("`vary` takes one setting and its values, such as {'k': [12, 45]}.")


def _has(kind: type[Tagger], name: str) -> bool:
    return name in (setting.name for setting in fields(kind))


def _takes(part: Summand, name: str) -> bool:
    return name in inspect.signature(part.maker).parameters


def _part_with(part: Summand, settings: dict[str, Any]) -> Any:
    """Returns one objective of a sum, as `Inducer` takes it."""
    settings = {**part.settings, **settings}
    if part.source is None:
        return str(replace(part, settings=settings))
    return partial(part.source, **settings) if settings else part.source


def _label(tagger: Tagger, settings: Mapping[str, Any]) -> str:
    """Returns the name that the command line would give it."""
    name = getattr(tagger, "method", type(tagger).__name__)
    if "objective" in settings:
        name = objective_name(settings["objective"])
    options = [
        f"{key.replace('_', '-')}={_shown(value)}"
        for key, value in settings.items()
        if key != "objective"
    ]
    return ":".join([name, *options])


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "+".join(map(_shown, value))
    if isinstance(value, partial):
        return _shown(value.func)
    return getattr(value, "__name__", type(value).__name__) if callable(value) else str(value)


def _split(option: str, where: str) -> tuple[str, str]:
    name, equals, value = option.partition("=")
    if not (name and equals and value):
        raise MitagsError(f"{where}: {option!r} is not NAME=VALUE. Write, for example, k=12.")
    return name, value


def _key(option: str) -> str:
    """Returns the name in Python of an option of the command line."""
    return "layers" if option == "layer" else option.replace("-", "_")


def _value(option: str, text: str) -> Any:
    if _key(option) == "layers":
        return list(map(_from_json, text.split("+")))
    # The objective `null` is not JSON's, which would stand for the default one.
    return text if option == "objective" else _from_json(text)


def _from_json(text: str) -> Any:
    """Returns a number or a truth value, or else the text."""
    try:
        return json.loads(text.lower())
    except ValueError:
        return text
