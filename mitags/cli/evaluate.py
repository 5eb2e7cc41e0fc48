"""`mitags eval`"""

import json
from functools import partial
from typing import TYPE_CHECKING

import click

from mitags.cli import options
from mitags.cli.base import Command, show

if TYPE_CHECKING:
    from mitags.formats.reading import Reader


def _column(context: click.Context, option: click.Parameter, value: str | None) -> str | int | None:
    if value and value.isdecimal() and not int(value):
        raise click.BadParameter("Columns are counted from 1.")
    return int(value) if value and value.isdecimal() else value


@click.command("eval", cls=Command)
@click.argument("predicted", type=click.Path())
@click.argument("gold", nargs=-1, required=True, type=click.Path())
@click.option(
    "--labels", metavar="FILE|auto", help="Name a run's codes first, and score the names exactly."
)
@click.option(
    "--text",
    multiple=True,
    type=click.Path(),
    metavar="CORPUS",
    help="The raw text of GOLD, for the run to tokenise and tag.  [default: GOLD's own words]",
)
@click.option(
    "--known",
    multiple=True,
    type=click.Path(),
    metavar="CORPUS",
    help="Text whose words count as known.  [default: what a run was taught, or else its text]",
)
@options.run_parts
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option(
    "--predicted-column",
    metavar="N|NAME",
    callback=_column,
    help="The predictions' column or key, such as 3 or xpos.  [default: detected]",
)
@click.option(
    "--predicted-encoding",
    default="utf-8",
    show_default=True,
    metavar="NAME",
    help="The encoding of PREDICTED. --encoding is for GOLD.",
)
@options.reading()
@options.device(default="cpu")
def evaluate(
    predicted: str,
    gold: tuple[str, ...],
    labels: str | None,
    text: tuple[str, ...],
    known: tuple[str, ...],
    as_json: bool,
    predicted_column: str | int | None,
    predicted_encoding: str,
    reader: "Reader",
    device: str,
) -> None:
    """Score a run, or any tool's output, against a gold corpus.

    PREDICTED is a run directory, - for standard input, or a file: lines of tags, CoNLL-U, word/TAG,
    JSON Lines, a wcluster paths file, or lines of word, tab, class. Tags that are names get exact
    accuracy, codes get many-to-one accuracy, and trees get UAS and LAS.
    """
    from mitags.corpus.corpus import build_corpus
    from mitags.devices import resolve_device
    from mitags.formats.tag_maps import read_tag_map
    from mitags.formats.treebanks import build_treebank
    from mitags.report.scores import evaluation_lines
    from mitags.runs.prediction_files import read_predictions
    from mitags.runs.scoring import from_path, score, text_reader

    device = resolve_device(device)
    raw = text_reader(predicted, reader) if text or known else reader
    answers = build_treebank(reader.for_tags().sentences(gold))
    read_file = partial(
        read_predictions,
        encoding=predicted_encoding,
        column=predicted_column,
        gold_column=reader.gold_column,
    )
    words = build_treebank(raw.sentences(text)) if text else None
    found = from_path(predicted, answers, labels, words, device, read_file)
    seen = build_corpus(raw.sentences(known)).vocabulary if known else None
    tag_map = read_tag_map(reader.tag_map) if reader.tag_map else None
    scores = score(found, answers, seen, device, tag_map)
    show([json.dumps(scores)] if as_json else evaluation_lines(scores))
