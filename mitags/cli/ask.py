"""`mitags ask`"""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mitags.cli import options
from mitags.cli.base import Command, show, write

if TYPE_CHECKING:
    from mitags.formats.reading import Reader
    from mitags.teaching.sheet import Question

_SHOWN_WORDS = 15  # each way
_SKIP = "_"


@click.command(cls=Command)
@options.run_argument
@click.argument("corpus", nargs=-1, required=True, type=click.Path())
@click.option(
    "--n", type=click.IntRange(1), default=50, show_default=True, help="The number of questions."
)
@options.reading()
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The sheet to write, as TSV or CSV.  [default: ask in the terminal, or print the sheet]",
)
@click.option("--force", is_flag=True, help="Replace an existing file.")
@options.device()
def ask(
    run: Path,
    corpus: tuple[str, ...],
    n: int,
    reader: "Reader",
    out: Path | None,
    force: bool,
    device: str,
) -> None:
    """Ask for the tags of the words in CORPUS that would teach the run most.

    Fill in the sheet's last column, and give it to `mitags teach`. In a terminal, with no --out,
    the questions come one by one, and each answer is saved at once.
    """
    from dataclasses import replace

    from mitags import progress
    from mitags.escaping import for_terminal
    from mitags.models.registry import load
    from mitags.runs.teaching import questions_for
    from mitags.teaching.sheet import answer_sheets, sheet_text

    options.check_out_file(out, force)
    is_interview = out is None and sys.stdin.isatty() and sys.stdout.isatty()
    tagger = load(run, device=device)
    text = replace(reader.for_model(tagger.tokenizer_), allow_empty=False).corpus(corpus)
    earlier, new_sheet = answer_sheets() if is_interview else ({}, None)
    with progress.shown(True):
        questions, tags = questions_for(tagger, text, n, earlier.values())
    if len(questions) < n:
        click.echo(f"Only {len(questions)} words of this text are left to ask about.", err=True)
    if new_sheet:
        sheets = [*earlier, new_sheet] if _interview(questions, tags, new_sheet) else [*earlier]
        if sheets:
            show([for_terminal(f"Now run: {_teach_command(run, sheets)}")])
        return
    write([sheet_text(questions, "," if out and out.suffix.lower() == ".csv" else "\t")], out)
    if out:
        hint = f"Fill in the last column of {out}, and run: {_teach_command(run, [out])}"
        click.echo(for_terminal(hint), err=True)


def _teach_command(run: Path, sheets: Sequence[Path]) -> str:
    return shlex.join(["mitags", "teach", *map(str, (run, *sheets)), "--out", "TAGGER"])


def _interview(questions: Sequence["Question"], tags: list[str], sheet: Path) -> int:
    """Asks until the questions or the user's patience end. Gives the number of rows saved."""
    from mitags.escaping import for_terminal
    from mitags.teaching.sheet import add_answer

    if questions:
        show(
            [
                for_terminal(f"Tags so far: {' '.join(tags)}"),
                f"Type a tag, or press Enter to take the suggestion. {_SKIP} skips, Ctrl-D stops.",
                f"Each answer is saved at once in {sheet}, where you can correct it later.",
            ]
        )
    known = set(tags)
    for number, question in enumerate(questions):
        before, word, after = question.context(_SHOWN_WORDS)
        marked = click.style(for_terminal(f"[{word}]"), bold=True, fg="cyan")
        sentence = [*map(for_terminal, before), marked, *map(for_terminal, after)]
        show(["", f"{number + 1}/{len(questions)}  {' '.join(sentence)}"])
        try:
            answer = _answer(for_terminal(word), question.suggestion, known)
        except click.Abort:
            show([""])
            return number
        known.add(answer)
        add_answer(sheet, question, "" if answer == _SKIP else answer)
    return len(questions)


def _answer(word: str, suggestion: str, known: set[str]) -> str:
    from mitags.escaping import for_terminal

    while True:
        prompt = f"{word} [{for_terminal(suggestion)}]"
        answer = click.prompt(prompt, suggestion, show_default=False).strip() or suggestion
        if len(answer.split()) > 1:
            show(["Give one tag, and join its words with _."])
            continue
        twins = [tag for tag in known if tag.lower() == answer.lower()]
        if answer in known or len(twins) != 1:
            return answer
        return twins[0] if click.confirm(for_terminal(f"Is that {twins[0]}?"), True) else answer
