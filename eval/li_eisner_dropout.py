"""Where Li and Eisner's claims hold: Table 2 on English, as dropout and the amount of data vary.

If the bottleneck helps by regularising, it should win with little dropout and little data.
Repeat the command to go on from where it stopped.
"""

from itertools import product
from pathlib import Path
from typing import Any

import click
import treebanks

import mitags
from mitags.cli import options
from mitags.cli.base import Command, present


@click.command(cls=Command, help=__doc__)
@click.option("--sentences", type=options.Several(int), default="250,1000,4000", show_default=True)
@click.option("--dropout", type=options.Several(float), default="0,0.3", show_default=True)
@treebanks.sweep_options
@treebanks.recipe_options
def main(
    sentences: list[int], dropout: list[float], folder: Path | None, out: Path, **settings: Any
) -> None:
    splits = {count: treebanks.splits_of(treebanks.ENGLISH, folder, count) for count in sentences}
    sweeps = {
        f"{len(splits[count].train):,}; {rate:g}": mitags.sweep(
            splits[count],
            dropout=rate,
            out=out / f"sentences-{count}-dropout-{rate:g}",
            verbose=True,
            **options.given(**settings),
        )
        for count, rate in product(sentences, dropout)
    }
    present(treebanks.claims("sentences; dropout", sweeps), out)


if __name__ == "__main__":
    main()
