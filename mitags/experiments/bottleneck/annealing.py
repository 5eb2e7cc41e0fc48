"""The tree of tags that annealing grows, as a table and a plot."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mitags import progress
from mitags.bottleneck.annealing import Stage, anneal
from mitags.bottleneck.bottleneck import Bottleneck
from mitags.codes.loop import reproducibly
from mitags.corpus.corpus import Corpus
from mitags.errors import check_number
from mitags.report import plots
from mitags.report.tables import Table
from mitags.runs.parsing import Splits

BETAS = (1.0, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)
_WORDS = 6


def annealing_tree(tagger: Bottleneck, splits: Splits, betas: Sequence[float], out: Path) -> Table:
    """`tagger.epochs` is the training at each β."""
    for beta in betas:
        check_number("beta", beta, positive=True)
    tagger, dev = tagger.resolved(splits.train), splits.dev
    nodes: dict[str, list[object]] = {}
    with reproducibly(tagger.seed, tagger.device, tagger.threads):
        trainer = tagger.trainer(splits.train, dev)
        for stage in anneal(trainer, dev, betas):
            las = trainer.dev_scores()["dev_las"]
            progress.say(f"beta {stage.beta:g}: {len(stage.paths)} tags, dev LAS {las:.1f}")
            for code, path in stage.paths.items():  # a tag is described as it last was
                born = nodes[path][0] if path in nodes else f"{stage.beta:g}"
                nodes[path] = [born, *_describe(stage, code, dev)]
    leaves = {path: str(nodes[path][2]) for path in sorted(stage.paths.values())}
    with plots.figure(out, panels=2, height=1 + 0.25 * len(leaves)) as (axes, spare):
        spare.remove()  # leaves room for the words
        plots.tree(axes, leaves)
    rows = [[path or "root", *nodes[path]] for path in sorted(nodes)]
    note = f"A tag's two halves add 0 and 1 to its path. Final dev LAS: {las:.1f}."
    return Table(["path", "appears at beta", "% of words", "typical words"], rows, [note], digits=1)


def _describe(stage: Stage, code: int, corpus: Corpus) -> tuple[float, str]:
    """Its share of the tokens, and the words that have it most above that share."""
    share = float(stage.probabilities[:, code].mean())
    expected = np.bincount(corpus.ids, stage.probabilities[:, code])
    typical = np.argsort(min(share, 0.5) * corpus.counts - expected, kind="stable")[:_WORDS]
    return 100 * share, " ".join(corpus.vocabulary[word] for word in typical)
