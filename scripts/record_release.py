"""Record what a release promises: its flags, its Python names and its manual's programs.

Run it in the release's own checkout and environment, with the folder to write, such as
tests/fixtures/releases/NAME. tests/test_releases.py holds every later version to those records.
"""

import inspect
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import mitags_baselines

import mitags
from mitags.cli import main


def commands(command: click.Command = main, name: str = "mitags") -> Iterator[tuple[str, Any]]:
    """Each command's arguments in order, and each of its flags."""
    arguments = [
        [own.nargs, own.required] for own in command.params if isinstance(own, click.Argument)
    ]
    flags = {
        spelling: {
            "takes_value": not own.is_flag,
            "repeats": own.multiple,
            "required": own.required,
            "choices": list(getattr(own.type, "choices", [])),
        }
        for own in command.params
        if isinstance(own, click.Option)
        for spelling in (*own.opts, *own.secondary_opts)
    }
    yield name, {"arguments": arguments, "flags": flags}
    for own, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {own}")


def callables() -> Iterator[tuple[str, dict[str, Any]]]:
    """Each public function, class and method: the arguments that it takes by place and by name."""
    for package in (mitags, mitags_baselines):
        for name in package.__all__:
            found = {f"{package.__name__}.{name}": (value := getattr(package, name))}
            if isinstance(value, type) and issubclass(value, Exception):
                continue
            if isinstance(value, type):
                methods = inspect.getmembers(value, inspect.isfunction)
                found |= {
                    f"{package.__name__}.{name}.{own}": f for own, f in methods if own[0] != "_"
                }
            yield from ((own, _arguments(function)) for own, function in found.items())


def _arguments(function: Any) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    named = [own for own in parameters if own.kind not in (own.VAR_POSITIONAL, own.VAR_KEYWORD)]
    return {
        "in_order": [own.name for own in named if own.kind != own.KEYWORD_ONLY],
        "names": [own.name for own in named],
        "required": [own.name for own in named if own.default is own.empty],
    }


def record(folder: Path) -> None:
    folder.mkdir(parents=True)
    for name, entries in {"commands": commands(), "callables": callables()}.items():
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries)
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for page in ("python.md", "extending.md"):
        blocks = re.findall(
            r"```(?:python|toml)\n.*?```", Path("docs", page).read_text(), re.DOTALL
        )
        (folder / page).write_text("\n\n".join(blocks) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
