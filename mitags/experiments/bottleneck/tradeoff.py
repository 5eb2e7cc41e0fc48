"""Figure 2 of Li and Eisner: what tags say of the tree, against what they keep of the sentence."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mitags import progress
from mitags.bottleneck.limit import information_of
from mitags.corpus.corpus import Corpus
from mitags.errors import MitagsError
from mitags.experiments.bottleneck.trials import ParserRun, train_parsers
from mitags.experiments.workspace import Record, Trial, open_workspace
from mitags.formats.files import PathLike
from mitags.formats.treebanks import build_treebank
from mitags.models.tagger import DEFAULT_K
from mitags.report import plots
from mitags.report.tables import Table
from mitags.runs.parsing import load_parser
from mitags.runs.treebanks import Splits, Treebank

BETAS = (1.0, 0.3, 0.1, 0.01, 0.001)
_TRAINING_SENTENCES = 2000
_KEPT, _BOUND, _FROM_CONTEXT = "I(X;T)", "I(X;T) bound", "I(T;X|word)"
_MEASURES = ("I(Y;T)", "LAS")
_NOTE = (
    "Sampled tags; nats a token. I(X;T) is exact for discrete tags. The rest are variational "
    "bounds, and I(Y;T) is the gain over a parser with no tags."
)


def tradeoff(
    train: Treebank | Splits,
    dev: Treebank | None = None,
    test: Treebank | None = None,
    *,
    k: int | Sequence[int] | None = None,
    dim: int | Sequence[int] | None = None,
    beta: float | Sequence[float] | None = None,
    gamma: float | Sequence[float] | None = None,
    out: PathLike | None = None,
    force: bool = False,
    device: str = "auto",
    threads: int | None = None,
    verbose: bool = False,
    **settings: Any,
) -> Table:
    """Curves of I(Y;T) and LAS against I(X;T), with one run for each point.

    Args:
        train: A treebank: its files, or what `read_corpus` gave.
        dev: Chooses the epochs. By default it is held out of `train`.
        test: What is measured beside the training set. By default the dev set.
        k: Numbers of discrete tags, each with a curve. By default 64, unless `dim` is given.
        dim: Sizes of Gaussian tags, each with a curve.
        beta: The weights on I(X;T) along a curve. By default five, from 1 to 0.001.
        gamma: With several values, the curves follow this weight in place of `beta`.
        out: A folder for the table, its plot and every run. What it holds is not redone.
        force: Redo the runs that `out` holds.
        device: `cpu`, `cuda`, or `auto` for a GPU where there is one.
        threads: Runs at a time, each on one thread. By default, one for each core.
        verbose: Show progress on standard error.
        **settings: Those of `Bottleneck`.

    Returns:
        A row for each run and split.
    """
    ks, dims, betas, gammas = map(_listed, (k, dim, beta, gamma))
    over_gamma = len(gammas) > 1
    if over_gamma and len(betas) > 1:
        raise MitagsError("Both `beta` and `gamma` have several values. Vary one at a time.")
    if not ks and not dims:
        ks = [DEFAULT_K]
    if not betas and not over_gamma:
        betas = list(BETAS)
    sizes = [("k", size) for size in ks] + [("dim", size) for size in dims]
    wanted = [("no tags", settings | {"k": 1})]
    # A weight that is None is left to the preset.
    for (kind, size), at_beta, at_gamma in product(sizes, betas or [None], gammas or [None]):
        point = {kind: size, "beta": at_beta, "gamma": at_gamma}
        wanted.append((f"{kind}={size}", {"sample_tags": True} | settings | point))
    exact_and_bound = [_KEPT, _BOUND] if ks else [_BOUND]
    across = [_FROM_CONTEXT] if over_gamma else exact_and_bound

    splits = Splits.read(train, dev, test, settings.get("max_length"))
    corpora = {
        "train": splits.train[:: max(1, len(splits.train) // _TRAINING_SENTENCES)],
        "test" if splits.has_test else "dev": build_treebank(splits.scored),
    }
    with (
        progress.shown(verbose),
        open_workspace(out, "tradeoff", force, device, threads) as workspace,
    ):
        runs = train_parsers(workspace, splits, wanted)
        measure = partial(_measure, corpora, workspace.device)
        trials = [
            Trial(run.name, run.identity.extended(*corpora), partial(measure, run.directory))
            for run in runs
        ]
        table = _table(runs, workspace.run(trials))
        draw = partial(_draw, list(table), across)
        table.plot = plots.Plot(draw, len(_MEASURES), 3.5, len(across))
        workspace.publish(table)
    return table


def _measure(corpora: dict[str, Corpus], device: str, run: Path, _: Path) -> Record:
    parser = load_parser(run, device).model_
    texts = {split: parser.place(corpus) for split, corpus in corpora.items()}
    figures = {
        split: parser.information(text) | parser.scores(text) for split, text in texts.items()
    }
    return Record(figures)


def _table(runs: list[ParserRun], records: list[Record]) -> Table:
    """The first run is the parser with no tags."""
    rows, no_tags = [], records[0].figures
    for run, record in zip(runs[1:], records[1:], strict=True):
        weights = [f"{run.settings[name]:g}" for name in ("beta", "gamma")]
        for split, figures in record.figures.items():
            # I(Y;T) = H(Y) − H(Y|T), and a parser that sees one tag everywhere estimates H(Y).
            predicted = no_tags[split]["tree_surprisal"] - figures["tree_surprisal"]
            nats = information_of(figures), figures["prior_kl"], figures["type_kl"], predicted
            rows.append([run.name, *weights, split, *nats, figures["las"]])
    header = ["tags", "beta", "gamma", "split", _KEPT, _BOUND, _FROM_CONTEXT, *_MEASURES]
    return Table(header, rows, [_NOTE])


def _draw(rows: list[dict[str, Any]], across: list[str], *panels: Axes) -> None:
    names, splits = (list(dict.fromkeys(row[key] for row in rows)) for key in ("tags", "split"))
    for axes, (x, y) in zip(panels, product(across, _MEASURES), strict=True):
        for name, split in product(names, splits):
            if x == _KEPT and name.startswith("dim"):
                continue
            curve = (row for row in rows if (row["tags"], row["split"]) == (name, split))
            points = sorted((row[x], row[y]) for row in curve)
            style = f"C{names.index(name) % 10}{'o-' if split == 'train' else 'x--'}"
            axes.plot(*zip(*points, strict=True), style, label=f"{name}, {split}")
        axes.set(xlabel=f"{x}, nats a token", ylabel=y)
        if x != _KEPT and any(name.startswith("dim") for name in names):
            # A Gaussian's bound runs to hundreds of nats, which would flatten the other curves.
            axes.set_xscale("symlog", linthresh=1)
            axes.xaxis.set_major_formatter("{x:g}")
    plots.legend(panels[-1])


def _listed(given: float | Sequence[float] | None) -> list[Any]:
    return [] if given is None else np.ravel(given).tolist()
