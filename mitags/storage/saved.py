"""The saved format: settings in JSON, and everything learned in safetensors. Never a pickle."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from mitags.errors import MitagsError
from mitags.storage.state import State, pack, unpack
from mitags.version import __version__

FORMAT = "mitags"
FORMAT_VERSION = 1
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "model.safetensors"
# Anything else in a run is the user's own, and survives --force.
RUN_FILES = frozenset(
    {DESCRIPTION_FILE, WEIGHTS_FILE, "tags.txt", "clusters.tsv", "metrics.json", "summary.json"}
    | {"paths", "parsed.conllu", "report.html"}
)


class Saved(NamedTuple):
    method: str
    method_version: int
    settings: dict[str, Any]
    word_chars: str | None  # None unless the training text was tokenised
    state: State
    fingerprint: str | None = None  # of the file, if it came from one


def fingerprint(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    text = json.dumps(value, indent=indent, ensure_ascii=False, default=lambda item: item.tolist())
    path.write_text(text + "\n", "utf-8", errors="backslashreplace")


def write_model(directory: Path, saved: Saved) -> None:
    weights = pack(saved.state)
    (directory / WEIGHTS_FILE).write_bytes(weights)
    description = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "mitags_version": __version__,
        "method": saved.method,
        "method_version": saved.method_version,
        "settings": saved.settings,
        "tokenizer": None if saved.word_chars is None else {"word_chars": saved.word_chars},
        "fingerprint": fingerprint(weights),
    }
    write_json(directory / DESCRIPTION_FILE, description)


def read_description(directory: Path) -> dict[str, Any]:
    path = directory / DESCRIPTION_FILE
    if not path.is_file():
        raise MitagsError(
            f"{directory} is not a run: it has no {DESCRIPTION_FILE}. "
            "Give the folder that a training command wrote."
        )
    try:
        description = json.loads(path.read_bytes())
        if description["format"] != FORMAT:
            raise ValueError("it describes something else")
        is_newer = description["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path, error) from None
    if is_newer:
        raise too_new(directory)
    return description


def read_model(directory: Path) -> Saved:
    description, path = read_description(directory), directory / WEIGHTS_FILE
    try:
        weights = path.read_bytes()
        if fingerprint(weights) != description["fingerprint"]:
            raise ValueError(f"{WEIGHTS_FILE} does not match the fingerprint in {DESCRIPTION_FILE}")
        method, version = str(description["method"]), int(description["method_version"])
        word_chars = description["tokenizer"] and description["tokenizer"]["word_chars"]
        settings, state = dict(description["settings"]), unpack(weights)
        return Saved(method, version, settings, word_chars, state, description["fingerprint"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(directory, error) from None


def damaged(path: Path | str, error: Exception) -> MitagsError:
    cause = f"{error} is missing" if isinstance(error, KeyError) else error
    return MitagsError(f"{path} is damaged ({cause}). Copy the run again, or train a new one.")


def too_new(directory: Path | str) -> MitagsError:
    return MitagsError(
        f"{directory} was saved in a newer format than mitags {__version__} reads. Upgrade mitags."
    )
