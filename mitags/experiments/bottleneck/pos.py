"""How much gold parts of speech say, and how much of that a run's tags keep."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mitags.bottleneck.bottleneck import Bottleneck
from mitags.corpus.corpus import UNLABELLED, Corpus
from mitags.corpus.counting import pair_counts
from mitags.corpus.vocabulary import Vocabulary
from mitags.errors import MitagsError
from mitags.experiments.bottleneck.figures import beta_axis
from mitags.experiments.bottleneck.inputs import Runs, corpus_of, gold_of, named_runs
from mitags.experiments.bottleneck.probes import fit_classifier
from mitags.metrics.information import entropy, mutual_information
from mitags.models.tagger import Tagger
from mitags.report import plots
from mitags.report.tables import Table
from mitags.runs.treebanks import Treebank

_SMOOTHING = 1.0
_SHARE = "I(A;T)/H(A), %"


def treebank_statistics(treebanks: Treebank | Mapping[str, Treebank]) -> Table:
    """Li and Eisner's Table 1: each treebank's size, and the entropy of its gold tags.

    Args:
        treebanks: Tagged text, as files or as what `read_corpus` gave, or several by name.

    Returns:
        A row for each, with H(A) for a gold tag A, and H(A|word) once its word is known.
    """
    named = treebanks if isinstance(treebanks, Mapping) else {"treebank": treebanks}
    rows = []
    for name, text in named.items():
        gold = gold_of(corpus := corpus_of(text))
        tagged, shape = gold.ids != UNLABELLED, (len(corpus.vocabulary), len(gold.names))
        joint = pair_counts([(corpus.ids[tagged], gold.ids[tagged])], shape) / tagged.sum()
        given_word = max(0.0, float(entropy(joint.data) - entropy(joint.sum(1))))
        rows.append([name, len(corpus), len(corpus.ids), given_word, float(entropy(joint.sum(0)))])
    note = "In nats a token, from the counts of the gold tags A."
    return Table(["treebank", "sentences", "tokens", "H(A|word)", "H(A)"], rows, [note], digits=3)


def pos_information(runs: Runs, train: Treebank, test: Treebank) -> Table:
    """Li and Eisner's Figure 4: how much of gold POS each run's tags keep.

    That is I(A;T) = H(A) − H(A|T), with both terms fitted on one text and measured on another.

    Args:
        runs: Trained models of any method, or their folders. A dict gives each one its label.
        train: Tagged text to fit on: its files, or what `read_corpus` gave.
        test: Tagged text to measure on.

    Returns:
        A row for each run. Bottlenecks that differ in beta make curves in its plot.
    """
    train, test = corpus_of(train), corpus_of(test)
    known, tags = gold_of(train), gold_of(test)
    # The test set's tags take the training set's numbers, and those that it lacks are not scored.
    answers = np.append(Vocabulary(known.names).find(tags.names), UNLABELLED)[tags.ids]
    fitted, scored = known.ids != UNLABELLED, answers != UNLABELLED
    if not scored.any():
        raise MitagsError("`train` and `test` have no gold tag in common. Give one tag set.")
    one_hot = np.eye(len(known.names), dtype=np.float32)[known.ids[fitted]]
    prior, answers = one_hot.mean(0), answers[scored]
    total = float(-np.log(prior[answers]).mean())
    rows = []
    for name, tagger in named_runs(runs).items():
        if isinstance(tagger, Bottleneck) and not len(tagger.classes_):
            seen, unseen = map(tagger.model_.sampled().decoder_input, (train, test))
            costs = _costs_from_vectors(seen[fitted], one_hot, unseen[scored])
            kept = _bound(tagger, test)
        else:
            seen, unseen = map(tagger.model_.probabilities, (train, test))
            costs = _costs_from_codes(seen[fitted], one_hot, unseen[scored])
            kept = max(0.0, float(mutual_information(unseen.astype(float) / len(unseen))))
        gain = total - float(costs[np.arange(len(answers)), answers].mean())
        rows.append([name, total, gain, 100 * gain / (total or 1), kept, *_curve_and_beta(tagger)])
    note = (
        "In nats a token, on held-out text, with tags drawn from each run's distribution. "
        "I(X;T) is exact, but for Gaussian tags its bound."
    )
    table = Table(["run", "H(A)", "I(A;T)", _SHARE, "I(X;T)", "tags", "beta"], rows, [note])
    table.plot = _plot(list(table))
    return table


def _costs_from_vectors(seen: np.ndarray, gold: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """Returns [unseen token, gold tag] nats. `gold` is [seen token, gold tag], and one-hot."""
    classifier = fit_classifier(seen, gold.argmax(1))
    guesses = np.full((len(unseen), gold.shape[1]), 1e-6)
    guesses[:, classifier.classes_] += classifier.predict_proba(unseen)
    return -np.log(guesses)


def _costs_from_codes(seen: np.ndarray, gold: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """Does the same from [token, code] probabilities, for which the best q(a|t) is by counting."""
    counts = seen.T @ gold + _SMOOTHING * gold.mean(0)
    return unseen @ -np.log(counts / counts.sum(1, keepdims=True))


def _bound(tagger: Bottleneck, text: Corpus) -> float | None:
    model = tagger.model_.sampled()
    return model.information(model.place(text), with_decoder=False).get("prior_kl")


def _curve_and_beta(tagger: Tagger) -> tuple[str | None, str | None]:
    """Returns what a bottleneck shares with the other points of its curve, and its β."""
    settings = tagger.settings_
    if not settings.get("beta") or settings["k"] == 1 or settings["max_information"]:
        return None, None
    parts = [f"k={settings['k']}" if settings["k"] else f"dim={settings['dim']}"]
    if settings["layers"]:
        parts.append(f"layer {'+'.join(map(str, settings['layers']))}")
    if settings["gamma"]:
        parts.append(f"gamma={settings['gamma']:g}")
    return ", ".join(parts), f"{settings['beta']:g}"


def _plot(rows: list[dict[str, Any]]) -> plots.Plot:
    curves = defaultdict(list)
    for row in sorted(filter(lambda row: row["beta"], rows), key=lambda row: float(row["beta"])):
        curves[row["tags"]].append(row)
    if any(curve[0]["beta"] != curve[-1]["beta"] for curve in curves.values()):
        return plots.Plot(partial(_draw_curves, curves, rows), panels=2)
    shares = {row["run"]: row[_SHARE] for row in rows}
    return plots.Plot(lambda axes: plots.bars(axes, shares, None, "% of the entropy of gold POS"))


def _draw_curves(
    curves: dict[str, list[dict[str, Any]]],
    rows: list[dict[str, Any]],
    by_beta: Axes,
    by_kept: Axes,
) -> None:
    """Runs that are on no curve, such as induced tags, are single points."""
    for name, curve in curves.items():
        gains = [row["I(A;T)"] for row in curve]
        by_beta.plot([float(row["beta"]) for row in curve], gains, "o-")
        by_kept.plot([row["I(X;T)"] for row in curve], gains, "o-", label=name)
    for row in rows:
        if not row["beta"] and row["I(X;T)"]:
            by_kept.plot(row["I(X;T)"], row["I(A;T)"], "s", label=row["run"])
    for axes in (by_beta, by_kept):
        axes.axhline(rows[0]["H(A)"], color="grey", linestyle=":", label="H(A)")
        axes.set_ylabel("I(A;T), nats a token")
    beta_axis(by_beta, (float(row["beta"]) for row in rows if row["beta"]))
    by_kept.set_xlabel("I(X;T), nats a token")
    plots.legend(by_kept)
