"""`mitags tag`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mitags.cli import options
from mitags.cli.base import Command, write

if TYPE_CHECKING:
    from mitags.corpus.reading import Reader


@click.command(cls=Command)
@options.run_argument
@click.argument("corpus", nargs=-1, required=True)
@click.option(
    "--to",
    type=click.Choice(["tags", "conllu", "slash"]),
    default="tags",
    show_default=True,
    help="A line of codes per sentence, CoNLL-U with Code=N in MISC, or word/CODE.",
)
@options.reading(gold=False)
@options.out_file
@options.device()
def tag(
    run: Path,
    corpus: tuple[str, ...],
    to: str,
    reader: "Reader",
    out: Path | None,
    force: bool,
    device: str,
) -> None:
    """Tag text with a trained run. - is standard input."""
    from mitags.corpus.writing import WRITERS
    from mitags.experiments.tagging import tag_sentences
    from mitags.models.registry import load

    options.check_out_file(out, force)
    tagger = load(run, device=device)
    write(WRITERS[to](tag_sentences(tagger, reader.sentences(corpus))), out)
