"""What each part of `mitags induce` gives. Every row adds one part to the row above it.

Each CORPUS is NAME=GLOB, with gold tags. k is the number of those tags.
"""

from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

import click
import numpy as np

import mitags
from mitags.cli.base import Command
from mitags.cli.compare import matching_files
from mitags.features.spelling import spell
from mitags.features.traits import Traits, word_traits
from mitags.metrics.tagging import corpus_scores
from mitags.report.tables import Table
from mitags.search import likeness

ROWS = (
    "One search with fixed endings, merged by neighbours",
    "+ learned affixes",
    "+ merging by likeness",
    "+ restarts that vote",
    "+ co-training",
    "+ tags in context",
)
SCORES = "many_to_one", "v_measure", "many_to_one_ambiguous"
FIXED = {"short ending": "ending1", "ending": "ending2", "long ending": "ending3", "stem": "stem"}


def fixed_affixes(corpus: mitags.Corpus) -> Traits:
    fixed = {trait: spell(corpus.vocabulary, feature)[0] for trait, feature in FIXED.items()}
    return word_traits(corpus) | fixed | {"beginning": np.zeros_like(fixed["stem"])}


def models(corpus: mitags.Corpus, seed: int) -> Iterator[mitags.Inducer]:
    """One for each of `ROWS`."""

    def fit(**settings: Any) -> mitags.Inducer:
        return mitags.Inducer(seed=seed, threads=1, device="cpu", **settings).fit(corpus)

    with patch.object(likeness, "WEIGHTS", {}):
        with patch("mitags.induction.inducer.word_traits", fixed_affixes):
            yield fit(epochs=0)
        yield fit(epochs=0)
    yield fit(epochs=0)
    default = fit()
    yield from (fit(epochs=0, restarts=default.settings_["restarts"]), fit(level="type"), default)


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
