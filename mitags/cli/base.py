"""How every command treats mistakes, warnings and its output."""

import errno
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mitags.cli.flags import with_flags
from mitags.devices import exhausted_device, first_line, is_gpu_error
from mitags.errors import MitagsError

if TYPE_CHECKING:
    from mitags.corpus.sentence import Sentence
    from mitags.report.tables import Table

_SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
_COSTLY_FLAGS = ("--batch-size", "--k", "--max-types", "--max-length")


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"Warning: {_printable(record.getMessage())}", err=True)


_WARNINGS = _Warnings(logging.WARNING)


class Command(click.Command):
    """Turns a user's mistake into one message, with no traceback."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.context_settings.update(_SETTINGS)

    def invoke(self, ctx: click.Context) -> Any:
        logger = logging.getLogger()
        logger.addHandler(_WARNINGS)
        try:
            return super().invoke(ctx)
        except MitagsError as error:
            raise click.ClickException(_printable(str(error))) from None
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
        finally:
            logger.removeHandler(_WARNINGS)

    def _out_of_memory(self, on_gpu: bool) -> str:
        own = [name for option in self.params for name in option.opts]
        flags = " or ".join(name for name in _COSTLY_FLAGS if name in own)
        remedy = f"Lower {flags}, or use" if flags else "Use"
        if on_gpu:
            return f"The GPU is out of memory. {remedy} --device cpu."
        return f"Out of memory. {remedy} less text."


class Group(Command, click.Group):
    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order given, which is the order of use."""
        return list(self.commands)


def show(lines: Iterable[str]) -> None:
    """Results for a person, in the terminal's own encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        click.echo(line.encode(encoding, "backslashreplace").decode(encoding))


def present(table: "Table", out: Path) -> None:
    table.write(out)
    show([*table.lines(), f"The results are in {out}"])


def write(pieces: Iterable[str], out: Path | None) -> None:
    """Data in UTF-8, to standard output as it comes, or to a file once it is complete."""
    from mitags.storage.outputs import replaced

    if out is None:
        sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
        sys.stdout.buffer.flush()
        return
    with replaced(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


def answered(sentences: Iterable["Sentence"]) -> Iterator["Sentence"]:
    """The same sentences, with standard output flushed before each wait for more."""
    for sentence in sentences:
        yield sentence
        if not sentence.words:
            sys.stdout.buffer.flush()


def _printable(message: str) -> str:
    from mitags.escaping import for_terminal

    context = click.get_current_context(silent=True)
    return for_terminal(with_flags(message, context.find_root().command) if context else message)
