"""`mitags ask`"""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mitags.cli import options
from mitags.cli.base import Command, show, write, write_bytes

if TYPE_CHECKING:
    from mitags.formats.reading import Reader
    from mitags.teaching.model import TaughtModel
    from mitags.teaching.sheet import Sheet


@click.command(cls=Command)
@options.run_argument
@click.argument("corpus", nargs=-1, type=click.Path())
@click.option(
    "--review",
    is_flag=True,
    help="Ask about your own tags that look like mistakes, and then about the least certain "
    "guesses in any CORPUS.",
)
@click.option(
    "--n", type=click.IntRange(1), default=50, show_default=True, help="The number of questions."
)
@options.reading()
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The sheet to write, as .xlsx, .csv or .tsv.  "
    "[default: ask in the terminal, or print the sheet]",
)
@options.force_file
@options.device()
def ask(
    run: Path,
    corpus: tuple[str, ...],
    review: bool,
    n: int,
    reader: "Reader",
    out: Path | None,
    force: bool,
    device: str,
) -> None:
    """Ask for the tags of the words that would teach a run most.

    Fill in the sheet's last column, and give it to `mitags teach`. In a terminal, with no --out,
    the questions come one by one, and each answer is saved at once.
    """
    from mitags import progress
    from mitags.cli.interview import Interview, answer_sheets
    from mitags.escaping import for_terminal
    from mitags.models.registry import load
    from mitags.runs.asking import questions_for
    from mitags.teaching.sheet import Sheet

    if not (corpus or review):
        raise click.UsageError("Give the CORPUS to ask about.")
    options.check_out_file(out, force)
    is_interview = out is None and sys.stdin.isatty() and sys.stdout.isatty()
    tagger = load(run, device=device)
    text = replace(reader.for_model(tagger.tokenizer_), allow_empty=False).corpus(corpus)
    earlier, new_sheet = answer_sheets() if is_interview else ({}, None)
    with progress.shown(True):
        questions, model = questions_for(tagger, text, n, earlier.values(), review)
    if len(questions) < n:
        click.echo(f"Only {len(questions)} words are left to ask about.", err=True)
    if new_sheet:
        sheets = list(earlier)
        if Interview(questions, model, new_sheet).run():
            sheets.append(new_sheet)
        if sheets:
            show([for_terminal(f"Now run: {_teach_command(run, sheets)}")])
        return
    write_sheet(Sheet.asking(questions), model, out)
    if out:
        hint = f"Fill in the last column of {out}, and run: {_teach_command(run, [out])}"
        click.echo(for_terminal(hint), err=True)


def write_sheet(sheet: "Sheet", model: "TaughtModel", out: Path | None) -> None:
    """Writes a workbook, CSV or TSV, by the name of `out`."""
    suffix = out.suffix.lower() if out else ""
    if suffix in (".ods", ".xls"):
        raise click.UsageError(f"mitags does not write {suffix}. End --out in .xlsx, .csv or .tsv.")
    if suffix == ".xlsx":
        from mitags.teaching.workbook import workbook

        write_bytes(workbook(sheet, model.offered_tags, bool(model.lessons.declared)), out)
    else:
        write([sheet.text("," if suffix == ".csv" else "\t")], out)


def _teach_command(run: Path, sheets: Sequence[Path]) -> str:
    return shlex.join(["mitags", "teach", *map(str, (run, *sheets)), "--out", "TAGGER"])
