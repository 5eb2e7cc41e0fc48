"""`mitags induce`"""

from typing import Any

import click

from mitags.cli import options
from mitags.cli.base import Command
from mitags.induction.presets import PRESETS, STARTS


@click.command(cls=Command)
@click.argument("corpus", nargs=-1, type=click.Path())
@click.option(
    "--objective",
    default="variational",
    show_default=True,
    metavar="NAME",
    help="variational (co-training, as in Stratos's MMI tagger), mmi, or another installed one.",
)
@options.k
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help="paper is Stratos's model. The preset sets the next five options.  [default: default]",
)
@click.option("--start", type=click.Choice(STARTS), help="Where gradient training begins.")
@click.option("--epochs", type=int, help="Passes of gradient training; 0 is the search alone.")
@click.option("--batch-size", type=int, help="Tokens in a step.")
@click.option("--learning-rate", type=float, help="Adam's learning rate.")
@click.option(
    "--fold-case/--no-fold-case", default=None, help="Lower-case the words that open sentences."
)
@options.reading()
@options.training
def induce(corpus: tuple[str, ...], **settings: Any) -> None:
    """Learn tags from raw text, with no labels.

    Several files are one corpus, and - is standard input. With none, this runs on a synthetic demo.
    Gold tags, if there are any, are used only for the scores and the default --k.
    """
    from mitags.cli.training import train

    train("induce", settings["objective"], corpus, **settings)
