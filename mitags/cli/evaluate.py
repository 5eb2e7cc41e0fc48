"""`mitags eval`"""

import json
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from mitags.cli import options
from mitags.cli.base import Command, show

if TYPE_CHECKING:
    from mitags.formats.reading import Reader


@click.command("eval", cls=Command)
@click.argument("predicted", type=click.Path())
@click.argument("gold", nargs=-1, required=True, type=click.Path())
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option(
    "--predicted-column",
    type=click.Choice(["upos", "xpos"]),
    help="Where CoNLL-U without Code= has its predictions.  [default: the gold column]",
)
@click.option(
    "--predicted-encoding",
    default="utf-8",
    show_default=True,
    metavar="NAME",
    help="--encoding is GOLD's.",
)
@options.reading()
@options.device(default="cpu")
def evaluate(
    predicted: str,
    gold: tuple[str, ...],
    as_json: bool,
    predicted_column: str | None,
    predicted_encoding: str,
    reader: "Reader",
    device: str,
) -> None:
    """Score a run, or any tool's output, against gold tags.

    PREDICTED is a run directory, - for standard input, or a file: lines of tags, CoNLL-U, word/TAG,
    a wcluster paths file, or lines of word, tab, class.
    """
    from mitags.corpus.corpus import build_corpus
    from mitags.devices import resolve_device
    from mitags.report.terminal import score_lines
    from mitags.runs.scoring import score

    device = resolve_device(device)
    own = replace(
        reader, gold_column=predicted_column or reader.gold_column, encoding=predicted_encoding
    )
    scores = score(predicted, build_corpus(reader.sentences(gold)), own, device)
    show([json.dumps(scores)] if as_json else score_lines(scores))
