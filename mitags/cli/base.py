"""How every command treats mistakes, warnings and its output."""

import errno
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from mitags.cli.flags import with_flags
from mitags.cli.sections import write_options
from mitags.devices import exhausted_device, first_line, is_gpu_error
from mitags.errors import MitagsError

if TYPE_CHECKING:
    from mitags.report.tables import Table

_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
_COSTLY_FLAGS = ("--batch-size", "--k", "--max-types", "--max-length")


class _Messages(logging.Handler):
    """Every library's warnings and, unless the command is to be quiet, mitags's own notes."""

    def emit(self, record: logging.LogRecord) -> None:
        context = click.get_current_context(silent=True)
        if record.levelno >= logging.WARNING:
            click.echo(f"Warning: {_printable(record.getMessage())}", err=True)
        elif record.name.startswith("mitags.") and not (context and context.params.get("quiet")):
            click.echo(_printable(record.getMessage()), err=True)


_MESSAGES = _Messages(logging.INFO)


@contextmanager
def _messages_shown() -> Iterator[None]:
    root, library = logging.getLogger(), logging.getLogger("mitags")
    level = library.level
    root.addHandler(_MESSAGES)
    library.setLevel(logging.INFO)
    try:
        yield
    finally:
        library.setLevel(level)
        root.removeHandler(_MESSAGES)


class Command(click.Command):
    """Turns a user's mistake into one message, with no traceback."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.context_settings.update(_SETTINGS)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_options(ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        ctx.with_resource(_messages_shown())
        try:
            return super().invoke(ctx)
        except MitagsError as error:
            lines = map(_printable, str(error).split("\n"))
            raise click.ClickException("\n".join(lines)) from None
        except BrokenPipeError:
            # The reader has all it wants. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            remedy = "Free some space, or write elsewhere." if full else "Check the path."
            raise click.ClickException(_printable(f"{error}. {remedy}")) from None
        except (MemoryError, RuntimeError) as error:
            if device := exhausted_device(error):
                raise click.ClickException(self._out_of_memory(device == "cuda")) from None
            if is_gpu_error(error):
                failure = f"The GPU failed: {first_line(error)}. Use --device cpu."
                raise click.ClickException(_printable(failure)) from None
            raise

    def _out_of_memory(self, on_gpu: bool) -> str:
        offered = [name for option in self.params for name in option.opts]
        flags = " or ".join(name for name in _COSTLY_FLAGS if name in offered)
        remedy = f"Lower {flags}, or use" if flags else "Use"
        if on_gpu:
            return f"The GPU is out of memory. {remedy} --device cpu."
        return f"Out of memory. {remedy} less text."


class Group(Command, click.Group):
    command_class = Command

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_options(ctx, formatter)
        self.format_commands(ctx, formatter)

    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order given, which is the order of use."""
        return list(self.commands)


def show(lines: Iterable[str]) -> None:
    """Results for a person, in the terminal's own encoding."""
    encoding = _stdout().encoding or "utf-8"
    for line in lines:
        with _reader_may_leave():
            click.echo(line.encode(encoding, "backslashreplace").decode(encoding))


@contextmanager
def _reader_may_leave() -> Iterator[None]:
    """Windows reports a closed pipe as an invalid argument."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EINVAL:
            raise BrokenPipeError from None
        raise


def show_table(table: "Table", out: Path) -> None:
    show([*table.lines(), f"The results are in {out}"])


def present(table: "Table", out: Path) -> None:
    """Writes the table of a script in `eval`, and shows it."""
    table.write(out)
    show_table(table, out)


def write(pieces: Iterable[str], out: Path | None) -> None:
    """Writes data in UTF-8, to standard output as it comes, or to a file once it is complete."""
    from mitags.escaping import for_terminal
    from mitags.storage.outputs import replaced

    if out is None:
        stream = _stdout().buffer
        for piece in pieces:
            shown = for_terminal(piece, keeps_layout=True) if stream.isatty() else piece
            with _reader_may_leave():
                stream.write(shown.encode(errors="backslashreplace"))
                stream.flush()
        return
    with replaced(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


def write_bytes(content: bytes, out: Path | None) -> None:
    """Writes a file that has its own encoding."""
    from mitags.storage.outputs import replaced

    if out:
        with replaced(out) as draft:
            draft.write_bytes(content)
    elif _stdout().isatty():
        write([content.decode(errors="replace")], None)
    else:
        with _reader_may_leave():
            _stdout().buffer.write(content)
            _stdout().buffer.flush()


def _stdout() -> TextIO:
    if sys.stdout is None or sys.stdout.closed:
        raise MitagsError("Standard output is closed. Send it to a file, or to /dev/null.")
    return sys.stdout


def _printable(message: str) -> str:
    from mitags.escaping import for_terminal

    context = click.get_current_context(silent=True)
    return for_terminal(with_flags(message, context.find_root().command) if context else message)
