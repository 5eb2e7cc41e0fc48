"""`mitags sweep`"""

from collections.abc import Sequence
from typing import Any

import click

from mitags.cli import options
from mitags.cli.base import Command
from mitags.cli.vib import parser_settings, run_experiment, treebank, vib

rows_option = click.option(
    "--rows",
    type=options.Several(str),
    default="gaussian,identity,pca,mlp,discrete,matched,pos",
    show_default=True,
    help="The representations to compare. tags:RUN adds the codes of a run.",
)


def _grid(
    context: click.Context, parameter: click.Parameter, axes: Sequence[str]
) -> dict[str, list[Any]]:
    """Each value is read as `mitags vib` reads its option."""
    known = {flag[2:]: option for option in vib.params for flag in option.opts if flag[:2] == "--"}
    grid: dict[str, list[Any]] = {}
    for axis in axes:
        name, _, values = axis.partition("=")
        option = known.get("layer" if name == "layers" else name.replace("_", "-"))
        if not option or not option.name or not values or option.name in grid:
            raise click.BadParameter(
                f"{axis!r} must be an option of vib, given once, with values: beta=0.1,0.01."
            )
        items = values.split(",")
        items = [item.replace("+", ",") for item in items] if option.name == "layers" else items
        grid[option.name] = [option.type.convert(item, option, context) for item in items]
    return grid


@click.command(cls=Command)
@treebank
@rows_option
@click.option("--trials", type=int, help="How many settings each row tries.  [default: 3]")
@click.option(
    "--grid",
    multiple=True,
    callback=_grid,
    metavar="NAME=V1,V2",
    help="Try these values of an option of vib, in place of --trials. May be repeated.",
)
@click.option(
    "--seeds", type=int, default=1, show_default=True, help="Runs of each row's best settings."
)
@parser_settings
@options.experiment
def sweep(**settings: Any) -> None:
    """Compare the representations that a parser could read.

    This makes Li and Eisner's Table 2. Each row tunes beta, the learning rate and weight decay on
    the dev set, with an equal budget. Repeating the command with its --out does only the runs that
    are missing.
    """
    from mitags.experiments.bottleneck.sweep import sweep

    run_experiment(sweep, "sweep", **settings)
