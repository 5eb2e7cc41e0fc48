"""The study of objectives: each under each optimiser, with and without spelling.

Each CORPUS is NAME=GLOB, with gold tags. Every row has the learned merge and the same restarts, and
holds out a tenth of the sentences. OUT gets a folder for each table. A stopped run goes on.
"""

import math
from collections.abc import Mapping
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
from matplotlib.axes import Axes
from scipy.stats import spearmanr
from torch import Tensor
from torch.nn.functional import softplus

import mitags
from mitags.cli.base import Command
from mitags.cli.compare import matching_files
from mitags.cli.options import Several
from mitags.report.plots import Plot, legend
from mitags.report.tables import Table

BITS = "held_out_information"


def jensen_shannon(word: Tensor, context: Tensor) -> Tensor:
    """A bound that mitags does not contain, with ln p(z|x) − ln q̄(z) as its critic."""
    codes = word.exp()
    shares = codes.mean(0).clip(min=1e-9)
    scores = context - shares.log()
    together, apart = (codes * softplus(-scores)).sum(1), (shares * softplus(scores)).sum(1)
    return math.log(2) - (together + apart).mean() / 2


SEARCHABLE = "mmi", "variational", "mmi+variational"
OBJECTIVES: dict[str, Any] = {
    **{name: name for name in (*SEARCHABLE, "infonce", "mine", "nwj")},
    **{f"{name}, trained critic": f"{name}:critic=trainable" for name in ("infonce", "mine")},
    "Jensen-Shannon": jensen_shannon,
}
STARTS = {"search": SEARCHABLE, "anneal": OBJECTIVES, "random": OBJECTIVES}


def bits_against_tags(tables: Mapping[str, Table]) -> Table:
    """Within one corpus, do the rows with more held-out bits have the better tags?"""

    def by_corpus(table: Table) -> list[np.ndarray]:
        runs = [run for run in table.runs or [] if not run["error"]]
        return [
            np.array([(run[BITS], run["many_to_one"]) for run in runs if run["corpus"] == name])
            for name in dict.fromkeys(run["corpus"] for run in runs)
        ]

    def row(title: str, groups: list[np.ndarray]) -> list[Any]:
        ranks = [float(spearmanr(own).statistic) for own in groups]
        return [title, float(np.mean(ranks)), min(ranks), max(ranks)]

    def draw(axes: Axes) -> None:
        for title, groups in points.items():
            axes.scatter(*np.vstack(groups).T, label=title, alpha=0.7)
        axes.set(xlabel="held-out bits", ylabel="many-to-one", title="Each point is a run")
        legend(axes)

    points = {title: by_corpus(table) for title, table in tables.items()}
    together = [np.vstack(own) for own in zip(*points.values(), strict=True)]
    rows = [*(row(title, groups) for title, groups in points.items()), row("all", together)]
    note = "Spearman's correlation of held-out bits with many-to-one, over each corpus's runs."
    return Table(["runs", "mean", "least", "greatest"], rows, [note], plot=Plot(draw))


@click.command(cls=Command, help=__doc__)
@click.argument("corpus", nargs=-1, required=True)
@click.option("--words", type=int, help="Read only this many of each corpus.")
@click.option("--seeds", default=3, show_default=True)
@click.option("--restarts", type=int, help="[default: as `induce` has them]")
@click.option("--batch-sizes", type=Several(int), default="80,1000,10000", show_default=True)
@click.option("--threads", type=int, help="Runs at a time.  [default: one for each core]")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
def main(
    corpus: tuple[str, ...], words: int | None, batch_sizes: list[int], out: Path, **shared: Any
) -> None:
    corpora = {}
    for name, _, pattern in (entry.partition("=") for entry in corpus):
        whole = mitags.read_corpus(*matching_files(pattern))
        corpora[name] = whole[: int(np.searchsorted(whole.offsets, words)) if words else None]
    compare = partial(mitags.compare, corpora, merge="learned", hold_out=0.1, **shared)

    tables = {}
    for spelling, (start, names) in product([True, False], STARTS.items()):
        title = start if spelling else f"{start}-no-spelling"
        settings: dict[str, Any] = {"start": start, "spelling": spelling}
        rows = {name: mitags.Inducer(objective=OBJECTIVES[name], **settings) for name in names}
        tables[title] = compare(methods=rows, out=out / title)
    tables["bits"] = bits_against_tags(tables)
    tables["bits"].write(out / "bits")
    by_adam = "mmi:start=random,variational:start=random"
    vary = {"batch_size": batch_sizes}
    tables["batches"] = compare(methods=by_adam, vary=vary, out=out / "batches")
    for title, table in tables.items():
        click.echo(f"## {title}\n\n{table.markdown()}")


if __name__ == "__main__":
    main()
