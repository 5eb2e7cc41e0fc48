"""`mitags sweep`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mitags import progress
from mitags.cli import options
from mitags.cli.base import Command, present
from mitags.cli.vib import parser_settings, read_splits, treebank

if TYPE_CHECKING:
    from mitags.formats.reading import Reader


@click.command(cls=Command)
@treebank
@click.option(
    "--rows",
    type=options.Several(str),
    default="gaussian,identity,pca,mlp,discrete,matched,pos",
    show_default=True,
    help="What the parser sees. tags:RUN is one more.",
)
@click.option("--trials", type=int, default=3, show_default=True, help="Settings tried a row.")
@parser_settings
@options.experiment
def sweep(
    reader: "Reader",
    rows: list[str],
    trials: int,
    out: Path | None,
    device: str,
    threads: int | None,
    force: bool,
    quiet: bool,
    **settings: Any,
) -> None:
    """Compare representations within one parser: Li and Eisner's Table 2.

    Each row tunes beta, the learning rate and weight decay on the dev set, with an equal budget.
    Repeating the command with its --out does only the runs that are missing.
    """
    from mitags.cli.training import fresh_path
    from mitags.experiments.bottleneck.sweep import sweep

    out = out or fresh_path(settings["train"], "sweep")
    splits = read_splits(reader, quiet, settings)
    if settings["vectors"] == "builtin" and "pca" in rows and len(rows) > 1:
        rows.remove("pca")
        click.echo("Leaving out pca, which needs frozen vectors.", err=True)
    with progress.shown(not quiet):
        how = {"device": device, "threads": threads, "force": force}
        present(sweep(rows, trials, options.given(**settings), splits, out, **how), out)
