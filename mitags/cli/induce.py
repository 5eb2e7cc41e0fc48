"""`mitags induce`"""

from typing import Any

import click

from mitags.cli import options
from mitags.cli.base import Command
from mitags.induction.presets import PRESETS
from mitags.induction.stages import AUTO, LEVELS, MERGES, STARTS


def _count_or_auto(ctx: click.Context, option: click.Parameter, value: str | None) -> Any:
    return value if value in (None, AUTO) else click.INT(value, option, ctx)


@click.command(cls=Command)
@click.argument("corpus", nargs=-1, type=click.Path())
@click.option(
    "--objective",
    metavar="NAME",
    help="mmi, variational, infonce, mine, nwj or another installed one; with settings, as "
    "nwj:temperature=2; or a sum.  [default: mmi+variational]",
)
@click.option(
    "--k",
    callback=_count_or_auto,
    metavar="N|auto",
    help="The number of codes.  [default: the number of gold tags, else 64]",
)
@click.option(
    "--level",
    type=click.Choice(LEVELS),
    help="type gives a word one code wherever it stands.  [default: token]",
)
@click.option("--vectors", metavar="NAME", help="A Hugging Face encoder, to learn from as well.")
@options.layers
@click.option(
    "--extra-text",
    multiple=True,
    type=click.Path(),
    metavar="FILE",
    help="More text to learn from, which is neither tagged nor scored. May be repeated.",
)
@click.option("--min-count", type=int, help="Leave rarer words to their spelling.  [default: 1]")
@click.option("--max-types", type=int, help="Likewise all but this many of the commonest words.")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help="paper is Stratos's model. It sets the next eight.  [default: default, or best]",
)
@click.option(
    "--start",
    type=click.Choice(STARTS),
    help="What finds the classes: the compiled search, annealing, or Adam from random weights.",
)
@click.option(
    "--merge",
    type=click.Choice(MERGES),
    help="How many fine classes become k. learned rests on other languages' gold tags.",
)
@click.option("--restarts", type=int, help="Runs of the start, which vote on the codes.")
@click.option(
    "--encoders", metavar="NAME", help="The pair that Adam trains: linear, paper or yours."
)
@click.option("--epochs", type=int, help="Passes of training; 0 is one search alone.")
@click.option("--batch-size", type=int, help="Tokens in a step.")
@click.option("--learning-rate", type=float, help="Adam's learning rate.")
@click.option(
    "--fold-case/--no-fold-case", default=None, help="Lower-case the words that open sentences."
)
@click.option("--spelling/--no-spelling", default=None, help="Read how words are written.")
@click.option("--window", type=int, help="Neighbours on each side in a context.  [default: 2]")
@click.option(
    "--hold-out",
    type=float,
    metavar="SHARE",
    help="Keep this share of the sentences out of training, and measure the objective on them.",
)
@click.option(
    "--transfer", type=click.Path(), metavar="FILE", help="A transfer model that you have fitted."
)
@options.reading()
@options.training
def induce(corpus: tuple[str, ...], **settings: Any) -> None:
    """Learn tags from raw text, with no labels.

    Several files are one corpus, and - is standard input. With none, this runs on a synthetic demo.
    Gold tags, if there are any, are used only for the scores and the default --k.
    """
    from mitags.cli.training import train
    from mitags.induction.settings import default_objective

    train("induce", settings["objective"] or default_objective(settings), corpus, **settings)
