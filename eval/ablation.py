"""What each part of `mitags induce` gives. Every row adds one part to the row above it.

Each CORPUS is NAME=GLOB, with gold tags. k is the number of those tags.
"""

from typing import Any

import click
import numpy as np

import mitags
from mitags.cli.base import Command
from mitags.cli.compare import matching_files
from mitags.metrics.tagging import corpus_scores
from mitags.report.tables import Table

ROWS: dict[str, dict[str, Any]] = {
    "One search for k classes": {"spelling": False, "merge": "none", "restarts": 1, "epochs": 0},
    "+ spelling": {"merge": "none", "restarts": 1, "epochs": 0},
    "+ fine classes, merged by information": {"merge": "information", "restarts": 1, "epochs": 0},
    "+ the learned merge in its place": {"restarts": 1, "epochs": 0},
    "+ restarts that vote": {"restarts": 8, "epochs": 0},
    "+ co-training and tags in context": {"restarts": 8},
}
SCORES = "many_to_one", "v_measure", "many_to_one_ambiguous"


def models(corpus: mitags.Corpus, seed: int) -> list[mitags.Inducer]:
    return [mitags.Inducer(seed=seed, **settings).fit(corpus) for settings in ROWS.values()]


def scores(model: mitags.Inducer, corpus: mitags.Corpus) -> list[float]:
    found = corpus_scores(np.concatenate(model.predict(corpus)), corpus)
    return [found.get(name, np.nan) for name in SCORES]


@click.command(cls=Command, help=__doc__)
@click.argument("corpora", nargs=-1, required=True)
@click.option("--seeds", default=3, show_default=True)
def main(corpora: tuple[str, ...], seeds: int) -> None:
    names, means = [], []
    for name, _, pattern in (entry.partition("=") for entry in corpora):
        corpus = mitags.read_corpus(*matching_files(pattern))
        if corpus.gold is None:
            raise click.UsageError(f"{name} has no gold tags to score against.")
        runs = [[scores(model, corpus) for model in models(corpus, seed)] for seed in range(seeds)]
        names.append(name)
        means.append(np.mean(runs, axis=0))
    by_row = zip(ROWS, np.stack(means, axis=1), strict=True)  # each [corpus, score]
    rows = [[row, *own[:, 0].tolist(), *own.mean(0).tolist()] for row, own in by_row]
    header = ["", *names, "many-to-one", "V-measure", "ambiguous words"]
    click.echo(Table(header, rows, [f"Means over {seeds} seeds."]).markdown())


if __name__ == "__main__":
    main()
