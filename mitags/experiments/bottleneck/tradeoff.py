"""Figure 2 of Li and Eisner: what tags say of the tree, against what they keep of the sentence."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from mitags.errors import MitagsError
from mitags.experiments.bottleneck.trials import run_trials
from mitags.formats.treebanks import build_treebank
from mitags.report import plots
from mitags.report.tables import Table
from mitags.runs.parsing import Splits, load_parser

BETAS = (1.0, 0.3, 0.1, 0.01, 0.001)
_TRAINING_SAMPLE = 2000  # sentences
_HEADER = ["tags", "beta", "gamma", "split", "I(X;T)", "I(T;X|word)", "I(Y;T)", "LAS"]


def tradeoff(
    ks: Sequence[int],
    dims: Sequence[int],
    betas: Sequence[float],
    gammas: Sequence[float],
    shared: dict[str, Any],
    splits: Splits,
    out: Path,
    **how: Any,
) -> Table:
    """A curve for each size of tag: over `gammas` if there are several, else over `betas`."""
    over_gamma = len(gammas) > 1
    if over_gamma and len(betas) > 1:
        raise MitagsError("Both `beta` and `gamma` have several values. Vary one at a time.")
    sizes = [("k", k) for k in ks] + [("dim", dim) for dim in dims] or [("k", 64)]
    preset: list[Any] = [None]  # leaves a weight to the preset
    points = list(product(betas or (preset if over_gamma else BETAS), gammas or preset))
    wanted = [("no tags", shared | {"k": 1})] + [
        (f"{kind}={size}", shared | {kind: size, "beta": beta, "gamma": gamma, "sample_tags": True})
        for (kind, size), (beta, gamma) in product(sizes, points)
    ]
    blind, *trials = run_trials(wanted, splits, out, "tradeoff", **how)

    every = max(1, len(splits.train) // _TRAINING_SAMPLE)
    train = splits.train.select(np.arange(len(splits.train)) % every == 0)
    corpora, device = {"train": train, "test": build_treebank(splits.scored)}, blind.tagger.device
    # I(Y;T) = H(Y) − H(Y|T), and a parser that sees one tag everywhere estimates H(Y).
    no_tags = load_parser(blind.directory, device).parser_
    tree_entropy = {name: no_tags.information(c)["tree_surprisal"] for name, c in corpora.items()}
    rows = []
    for trial in trials:
        tagger = load_parser(trial.directory, device)
        for split, corpus in corpora.items():
            nats = tagger.parser_.information(corpus)
            kept = tree_entropy[split] - nats["tree_surprisal"]
            las = tagger.parser_.attachment_scores(corpus)["las"]
            weights = f"{tagger.beta:g}", f"{tagger.gamma:g}"
            rows.append([trial.name, *weights, split, nats["prior_kl"], nats["type_kl"], kept, las])
    _plot(rows, _HEADER.index("I(T;X|word)" if over_gamma else "I(X;T)"), out)
    note = "Sampled tags; variational bounds in nats a token. I(Y;T) is the gain over no tags."
    return Table(_HEADER, rows, [note])


def _plot(rows: list[list[Any]], across: int, out: Path) -> None:
    names = list(dict.fromkeys(row[0] for row in rows))
    with plots.figure(out, panels=2) as panels:
        for axes, measure in zip(panels, ("I(Y;T)", "LAS"), strict=True):
            for name, (split, line) in product(names, {"train": "-", "test": "--"}.items()):
                own = (row for row in rows if row[0] == name and row[3] == split)
                points = sorted((row[across], row[_HEADER.index(measure)]) for row in own)
                style = f"C{names.index(name) % 10}o{line}"
                axes.plot(*zip(*points, strict=True), style, label=f"{name}, {split}")
            axes.set(xlabel=f"{_HEADER[across]}, nats a token", ylabel=measure)
        plots.legend(panels[-1])
