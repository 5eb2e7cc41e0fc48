"""Lines of text from a file, a compressed file or standard input."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import select
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from mitags.corpus.sentence import malformed
from mitags.errors import MitagsError
from mitags.formats.foreign import refuse_binary

PathLike: TypeAlias = str | os.PathLike[str]

STDIN = "-"
NO_BREAK_SPACES = "\u00a0\u202f\u2007"
MOST_LINE_CHARACTERS = 2**24
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
_BLOCK_BYTES = 2**16
# A writer gets this long to send enough lines to show their format.
_FIRST_PAUSE_SECONDS = 0.2
_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ZIP = b"PK\x03\x04"
_WORD = re.compile(rf"\S+(?:[{NO_BREAK_SPACES}]++\S+)*")
_LINE = re.compile(r"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]++")


def source_name(path: PathLike) -> str:
    return "standard input" if path == STDIN else str(path)


def describe(paths: Iterable[PathLike]) -> str:
    """Returns the files' names without their folders, which a shared run should not give away."""
    return ", ".join(Path(source_name(path)).name or str(path) for path in paths)


def uncompressed_name(path: PathLike) -> Path:
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path


def text_name(path: PathLike) -> str:
    """Returns `tale` for `texts/tale.eaf.gz`."""
    return uncompressed_name(path).stem


def content(line: str) -> str:
    """Returns a line without its padding, its ending or a byte-order mark."""
    return line.lstrip("\ufeff").strip()


def sample_of(lines: Iterable[str]) -> list[str]:
    """Returns the content of the lines that have any."""
    return list(filter(None, map(content, lines)))


def split_at_spaces(text: str) -> list[str]:
    """Splits as `str.split` does, except that a no-break space stays inside its word."""
    if text.isascii() or not ("\u00a0" in text or "\u202f" in text or "\u2007" in text):
        return text.split()
    return _WORD.findall(text)


def lines_of(text: str) -> list[str]:
    """Returns the lines with their endings. CR CR LF is one, as in CSV written on Windows."""
    if "\r\r\n" in text:
        return _LINE.findall(text)
    return io.StringIO(text, newline="").readlines()


def read_lines(path: PathLike, encoding: str = "utf-8", option: str | None = None) -> Iterator[str]:
    """Yields each line with its ending. `option` names what sets `encoding`, for messages."""
    return chain.from_iterable(line_blocks(path, encoding, option))


def line_blocks(
    path: PathLike, encoding: str, option: str | None, pauses: bool = False
) -> Iterator[list[str]]:
    """Yields the lines in blocks. With `pauses`, an empty one comes before each wait for more."""
    remedy = (
        f"Name its encoding with {option}, or save it as UTF-8." if option else "Save it as UTF-8."
    )
    source, number = source_name(path), 1  # This numbers the line that is being read.
    started: list[str] = []  # These are its pieces so far.
    length = 0
    try:
        for text in _decoded(path, encoding, pauses):
            if not text:
                yield []
                continue
            text, null, _ = text.partition("\0")
            lines = lines_of(text)
            if lines and length + len(lines[0]) > MOST_LINE_CHARACTERS:
                limit = f"the line is over the limit of {MOST_LINE_CHARACTERS:,} characters"
                raise malformed(source, number, f"{limit}. Break it into sentences.")
            rest = lines.pop() if lines and not text.endswith(("\n", "\r")) else ""
            if lines:
                lines[0] = "".join([*started, lines[0]])
                started, length = [], 0
                number += len(lines)
                yield lines
            started.append(rest)
            length += len(rest)
            if null:
                raise malformed(source, number, f"this is not plain text. {remedy}")
        if length:
            yield ["".join(started)]
    except UnicodeDecodeError as error:
        number += len((error.object[: error.start] + b".").splitlines()) - 1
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


def _decoded(path: PathLike, encoding: str, pauses: bool) -> Iterator[str]:
    """Yields text as it arrives, never cut inside a line's ending. "" is a pause."""
    with ExitStack() as stack:
        stream = _open(path, stack)
        if stream.peek(4).startswith(_ZIP):
            from mitags.formats.workbooks import workbook_text

            yield from filter(None, [workbook_text(stream, source_name(path))])
            return
        refuse_binary(stream.peek(_BLOCK_BYTES), source_name(path))
        io.TextIOWrapper(io.BytesIO(), encoding)  # This refuses codecs such as hex.
        decoder, held = codecs.getincrementaldecoder(encoding)(), ""
        patient_until = time.monotonic() + _FIRST_PAUSE_SECONDS
        try:
            while block := stream.read1(_BLOCK_BYTES):
                text = held + decoder.decode(block)
                held = text[len(text.rstrip("\r")) :][-2:]
                if text := text.removesuffix(held):
                    yield text
                if pauses and not _has_more(stream, max(0, patient_until - time.monotonic())):
                    yield ""
            if text := held + decoder.decode(b"", final=True):
                yield text
        except UnicodeDecodeError as error:
            if held and not error.object.startswith(b"\n"):
                yield held  # It ends a line, which the fault's line number must count.
            raise


def _has_more(stream: io.BufferedIOBase, seconds: float) -> bool:
    try:
        return bool(select.select([stream], [], [], seconds)[0])
    except ValueError:  # A stream in memory never waits.
        return True
    except OSError:  # Windows watches only sockets, so there any read may be the last for a while.
        return False


def _open(path: PathLike, stack: ExitStack) -> io.BufferedReader:
    if path == STDIN and (sys.stdin is None or sys.stdin.closed):
        raise MitagsError("Standard input is closed. Pipe some text in, or give a file.")
    raw: Any = sys.stdin.buffer if path == STDIN else stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    stream = raw if hasattr(raw, "peek") else io.BufferedReader(raw)
    start = stream.peek(_BLOCK_BYTES)
    for signature, opener in _OPENERS.items():
        if re.match(signature, start):
            stream = stack.enter_context(opener(stream))
    return stream
