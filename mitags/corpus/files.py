"""Lines of text from a file, a compressed file or standard input."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from mitags.corpus.sentence import malformed
from mitags.errors import MitagsError

PathLike: TypeAlias = str | os.PathLike[str]

STDIN = "-"
MOST_LINE_CHARACTERS = 2**27
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def source_name(path: PathLike) -> str:
    return "standard input" if path == STDIN else str(path)


def describe(paths: Iterable[PathLike]) -> str:
    """The files' names without their folders, which a shared run should not give away."""
    return ", ".join(Path(source_name(path)).name or str(path) for path in paths)


def uncompressed_name(path: PathLike) -> Path:
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path


def content(line: str) -> str:
    """A line without its padding, its ending or a byte-order mark."""
    return line.lstrip("\ufeff").strip()


def read_lines(path: PathLike, encoding: str = "utf-8", option: str | None = None) -> Iterator[str]:
    """Each line as it is in the file, with its own ending. `option` is what sets `encoding`."""
    remedy = (
        f"Name its encoding with {option}, or save it as UTF-8." if option else "Save it as UTF-8."
    )
    source, number = source_name(path), 0
    try:
        with ExitStack() as stack:
            read_line = partial(_open(path, encoding, stack).readline, MOST_LINE_CHARACTERS + 1)
            for number, line in enumerate(iter(read_line, ""), 1):
                if len(line) > MOST_LINE_CHARACTERS:
                    limit = f"the line is over the limit of {MOST_LINE_CHARACTERS:,} characters"
                    raise malformed(source, number, f"{limit}. Break it into sentences.")
                if "\0" in line:
                    raise malformed(source, number, f"this is not plain text. {remedy}")
                yield line
    except UnicodeDecodeError as error:
        # The decoder works a block ahead of the lines that have been handed out.
        number += len((error.object[: error.start] + b".").splitlines())
        problem = f"the bytes are not valid {encoding}. {remedy}"
        raise malformed(source, number, problem) from None
    except (UnicodeError, LookupError) as error:
        raise MitagsError(f"Cannot decode {source}: {error}. {remedy}") from None
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        if isinstance(error, OSError) and error.strerror:
            raise MitagsError(f"Cannot read {source}: {error.strerror}. Check the path.") from None
        raise MitagsError(
            f"{source} is cut off or damaged ({error}). Copy or download it again."
        ) from None


def _open(path: PathLike, encoding: str, stack: ExitStack) -> io.TextIOWrapper:
    raw: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    stream = raw if hasattr(raw, "peek") else io.BufferedReader(raw)
    start = stream.peek(8)
    for signature, opener in _OPENERS.items():
        if start.startswith(signature):
            stream = opener(stream)
    return stack.enter_context(io.TextIOWrapper(stream, encoding, newline=""))
