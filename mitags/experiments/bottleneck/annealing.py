"""The tree of tags that annealing grows, as a table and a plot."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes

from mitags import progress
from mitags.bottleneck.annealing import Step, anneal
from mitags.bottleneck.bottleneck import Bottleneck
from mitags.core.loop import reproducibly
from mitags.corpus.corpus import Corpus
from mitags.errors import MitagsError, check_number
from mitags.experiments.bottleneck.figures import beta_axis
from mitags.experiments.bottleneck.trials import splits_digest
from mitags.experiments.identity import identity_of
from mitags.experiments.workspace import Record, Trial, open_workspace
from mitags.formats.files import PathLike
from mitags.models import registry
from mitags.report import plots
from mitags.report.tables import Table
from mitags.runs.treebanks import Splits, Treebank

BETAS = (1.0, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)
EPOCHS = 2
_WORDS, _LONGEST_LABEL = 6, 50
# The leaves end at this share of the last β.
_LEAF_REACH = 0.7


class _Tag(NamedTuple):
    first_beta: float
    percent: float
    words: str


def annealing_tree(
    train: Treebank | Splits,
    dev: Treebank | None = None,
    *,
    beta: Sequence[float] = BETAS,
    epochs: int = EPOCHS,
    out: PathLike | None = None,
    force: bool = False,
    verbose: bool = False,
    **settings: Any,
) -> Table:
    """Start from one tag, lower beta step by step, and record where each tag splits in two.

    Args:
        train: A treebank: its files, or what `read_corpus` gave.
        dev: Decides the splits, and gives the words. By default it is held out of `train`.
        beta: The weights on I(X;T), which are taken from the largest down.
        epochs: Passes over the training set at each of them.
        out: A folder for the table and its plot. A tree that it holds is not grown again.
        force: Grow it again.
        verbose: Show progress on standard error.
        **settings: Those of `Bottleneck`. `k` is the most tags.

    Returns:
        A row for each tag that there ever was, with its path in the tree.
    """
    betas = np.ravel(beta).tolist() or BETAS
    for weight in betas:
        check_number("beta", weight, positive=True)
    for name in ("dim", "max_information", "representation", "encoders", "task"):
        if name in settings:
            raise MitagsError(f"Annealing splits discrete tags as `beta` falls. Drop `{name}`.")
    splits = Splits.read(train, dev, None, settings.get("max_length"))
    tagger = cast(Bottleneck, registry.create("vib", settings | {"epochs": epochs}))
    tagger = tagger.resolved(splits.train)
    identity = identity_of(tagger).extended(splits_digest(splits), betas)
    with open_workspace(out, "anneal", force) as workspace:
        job = partial(_grow, tagger, splits, betas, verbose)
        (record,) = workspace.run([Trial("tree", identity, job)])
        tags = {path: _Tag(*tag) for path, tag in record.figures["tags"].items()}
        table = _table(tags, record.figures["las"], betas)
        workspace.publish(table)
    return table


def _grow(
    tagger: Bottleneck, splits: Splits, betas: Sequence[float], verbose: bool, _: Path
) -> Record:
    tags: dict[str, _Tag] = {}
    with progress.shown(verbose), reproducibly(tagger.seed, tagger.device, tagger.threads):
        trainer = tagger.trainer(splits.train, splits.dev)
        for step in anneal(trainer, splits.dev, betas):
            las = trainer.evaluate()["dev_las"]
            progress.say(f"beta {step.beta:g}: {len(step.paths)} tags, dev LAS {las:.1f}")
            # The root is listed even if it splits at once. A tag is described as it last was.
            tags.setdefault("", _Tag(step.beta, 100.0, ""))
            for code, path in step.paths.items():
                appeared = tags[path].first_beta if path in tags else step.beta
                tags[path] = _Tag(appeared, *_describe(step, code, splits.dev))
    return Record({"tags": tags, "las": las})


def _table(tags: dict[str, _Tag], las: float, betas: Sequence[float]) -> Table:
    return Table(
        ["path", "appears at beta", "% of words", "typical words"],
        [[path or "root", f"{tag.first_beta:g}", *tag[1:]] for path, tag in sorted(tags.items())],
        [
            "A tag's two halves add 0 and 1 to its path. Each is described as it last was, so "
            f"their shares need not add up to its own. Final dev LAS: {las:.1f}."
        ],
        digits=1,
        plot=plots.Plot(partial(_draw, tags, betas), height=1.5 + 0.25 * len(_leaves(tags))),
    )


def _describe(step: Step, code: int, corpus: Corpus) -> tuple[float, str]:
    """Returns its share of the tokens, and the words that have it most above that share."""
    share = float(step.probabilities[:, code].mean())
    expected = np.bincount(corpus.ids, step.probabilities[:, code])
    typical = np.argsort(min(share, 0.5) * corpus.counts - expected, kind="stable")[:_WORDS]
    return 100 * share, " ".join(corpus.vocabulary[word] for word in typical)


def _leaves(tags: dict[str, _Tag]) -> list[str]:
    return [path for path in sorted(tags) if path + "0" not in tags]


def _draw(tags: dict[str, _Tag], betas: Sequence[float], axes: Axes) -> None:
    """Each tag is a line from the β at which it appears to the one at which it splits."""
    leaves = _leaves(tags)
    end = _LEAF_REACH * min(betas)

    def branch(path: str) -> float:
        if path in leaves:
            height, last = float(leaves.index(path)), end
        else:
            halves, last = [branch(path + side) for side in "01"], tags[path + "0"].first_beta
            height = sum(halves) / 2
            axes.plot([last, last], halves, color="C0")
        axes.plot([tags[path].first_beta, last], [height, height], color="C0")
        return height

    branch("")
    axes.set_ylim(len(leaves), -1)
    beta_axis(axes, betas)
    axes.set_xlim(right=end)
    axes.yaxis.tick_right()
    labels = [plots.shortened(tags[path].words, _LONGEST_LABEL) for path in leaves]
    axes.set_yticks(range(len(leaves)), labels, fontsize="small")
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
