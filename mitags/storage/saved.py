"""The saved format: settings in JSON, and everything learned in safetensors. Never a pickle.

Since version 2, the description holds a hash of every other file, and a checksum of itself.
Version 1 hashes the weights alone.
"""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from mitags.corpus.tokenizer import TOKENIZER_VERSION, Tokenizer
from mitags.errors import MitagsError
from mitags.formats.files import PathLike
from mitags.storage.shapes import OrNull, check_shape
from mitags.storage.state import State, pack, unpack
from mitags.version import __version__

FORMAT = "mitags"
FORMAT_VERSION = 2
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "model.safetensors"
# The report has no hash, since mitags writes it again on request and never reads it.
REPORT_FILE = "report.html"
# Anything else in a run, unless its description lists it, is the user's own and survives --force.
RUN_FILES = frozenset(
    {DESCRIPTION_FILE, WEIGHTS_FILE, "tags.txt", "clusters.tsv", "metrics.json", "summary.json"}
    | {"paths", "parsed.conllu", REPORT_FILE}
)
_DESCRIPTION_SHAPE = {
    "method": str,
    "method_version": int,
    "settings": {"k": OrNull(int), "seed": int},
    "tokenizer": OrNull({"word_chars": str}),
    "fingerprint": str,
}


class Saved(NamedTuple):
    """A model as it is stored. It has a `tokenizer` if its text was raw, and a `fingerprint` if it
    came from a file."""

    method: str
    method_version: int
    settings: dict[str, Any]
    tokenizer: Tokenizer | None
    state: State
    fingerprint: str | None = None


def fingerprint(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    path.write_text(as_json(value, indent) + "\n", "utf-8", "backslashreplace", newline="\n")


def as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False, default=lambda item: item.tolist())


def write_model(directory: Path, saved: Saved) -> None:
    """Adds the model to a new run. This comes last, since it hashes the files that are there."""
    hashes = {file.name: file_hash(file) for file in sorted(directory.iterdir())}
    weights = pack(saved.state)
    (directory / WEIGHTS_FILE).write_bytes(weights)
    description = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "mitags_version": __version__,
        "method": saved.method,
        "method_version": saved.method_version,
        "settings": json.loads(as_json(saved.settings)),
        "tokenizer": tokenizer_state(saved.tokenizer),
        "fingerprint": fingerprint(weights),
        "files": hashes,
    }
    write_json(directory / DESCRIPTION_FILE, description | {"checksum": _checksum(description)})


def tokenizer_state(tokenizer: Tokenizer | None) -> dict[str, Any] | None:
    """Returns its settings as values of JSON, with each set as a sorted list."""
    if tokenizer is None:
        return None
    return json.loads(json.dumps(asdict(tokenizer), default=sorted))


def file_hash(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _checksum(description: dict[str, Any]) -> str:
    """Returns a hash of the values, so that spacing and line ends make no difference."""
    values = {key: value for key, value in description.items() if key != "checksum"}
    return fingerprint(json.dumps(values, sort_keys=True).encode())


def identify(directory: Path) -> dict[str, Any]:
    """Returns the description of a run in a known format, with nothing else checked."""
    path = directory / DESCRIPTION_FILE
    if not path.is_file():
        raise MitagsError(
            f"{directory} is not a run: it has no {DESCRIPTION_FILE}. "
            "Give the folder that a training command wrote."
        )
    try:
        description = json.loads(path.read_bytes())
        check_shape(description, {"format": str, "format_version": int}, "it")
        if description["format"] != FORMAT:
            raise ValueError("it describes something else")
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from None
    if description["format_version"] > FORMAT_VERSION:
        raise too_new(directory)
    return description


def own_files(directory: Path) -> frozenset[str]:
    """Returns the names of the files in a run that mitags wrote, even if it is damaged."""
    try:
        return RUN_FILES.union(identify(directory).get("files", ()))
    except (MitagsError, TypeError):
        return RUN_FILES


def read_description(directory: Path) -> dict[str, Any]:
    description = identify(directory)
    try:
        check_shape(description, _DESCRIPTION_SHAPE, "it")
        if has_hashes(description) and description["checksum"] != _checksum(description):
            raise ValueError("it was changed after it was saved")
    except (ValueError, KeyError) as error:
        raise damaged(directory / DESCRIPTION_FILE, error) from None
    return description


def has_hashes(description: dict[str, Any]) -> bool:
    return description["format_version"] != 1 or "files" in description


def checked(directory: Path, name: str) -> Path:
    """Returns a run's file, after checking that it is as it was saved, if the format can tell."""
    description, path = read_description(directory), directory / name
    hashes = description.get("files")
    if hashes is None and path.is_file():
        return path
    if name not in (hashes or ()):
        raise MitagsError(
            f"{path} is missing: this folder holds a model alone. "
            "Use a run that a training command wrote."
        )
    if not path.is_file():
        raise damaged(directory, KeyError(name))
    if file_hash(path) != description["files"][name]:
        raise damaged(directory, ValueError(f"{name} is not the file that was saved with it"))
    return path


def read_tokenizer(directory: Path) -> Tokenizer | None:
    if (stored := read_description(directory)["tokenizer"]) is None:
        return None
    if stored.get("version", 1) not in range(1, TOKENIZER_VERSION + 1):
        raise too_new(directory)
    try:
        learned = {name: frozenset(stored.get(name, ())) for name in ("abbreviations", "starters")}
        return Tokenizer(**{"version": 1} | stored | learned)
    except TypeError as error:
        raise damaged(directory / DESCRIPTION_FILE, error) from None


def read_model(directory: Path) -> Saved:
    description, tokenizer = read_description(directory), read_tokenizer(directory)
    try:
        weights = (directory / WEIGHTS_FILE).read_bytes()
        if fingerprint(weights) != description["fingerprint"]:
            raise ValueError(f"{WEIGHTS_FILE} does not match the fingerprint in {DESCRIPTION_FILE}")
        state = unpack(weights)
    except (OSError, ValueError) as error:
        raise damaged(directory, error) from None
    method, version = description["method"], description["method_version"]
    settings = description["settings"]
    return Saved(method, version, settings, tokenizer, state, description["fingerprint"])


def damaged(path: PathLike, error: Exception) -> MitagsError:
    cause = f"{error} is missing" if isinstance(error, KeyError) else error
    return MitagsError(f"{path} is damaged ({cause}). Copy the run again, or train a new one.")


def too_new(directory: PathLike) -> MitagsError:
    return MitagsError(
        f"{directory} was saved in a newer format than mitags {__version__} reads. Upgrade mitags."
    )
