"""Li and Eisner's Table 2: one parser over several representations, each tuned on the dev set."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from mitags.bottleneck import presets
from mitags.bottleneck.settings import applicable
from mitags.bottleneck.views import GoldTagView
from mitags.corpus.corpus import Corpus
from mitags.corpus.splits import required_trees
from mitags.errors import check_choice, check_count
from mitags.experiments.bottleneck.trials import Trial, run_trials
from mitags.formats.reading import read_corpus
from mitags.formats.treebanks import build_treebank
from mitags.metrics.attachment import Attachments
from mitags.metrics.information import entropy
from mitags.metrics.statistics import holm, permutation_p
from mitags.report.tables import Table
from mitags.runs.parsing import Splits

ROWS: dict[str, dict[str, Any]] = {
    "gaussian": {"dim": presets.DEFAULT_DIMENSIONS},
    "identity": {"representation": "identity"},
    "pca": {"representation": "pca"},
    "mlp": {"representation": "mlp"},
    "discrete": {},
    # Discrete tags, sampled, that say no more about a sentence than its gold tags do.
    "matched": {"sample_tags": True},
    "pos": {"representation": "pos"},
}
# Each kind of row is tested against the first of these that is in the table.
_REFERENCES = {"vectors": ["gaussian"], "tags": ["pos", "discrete"]}

_RATE_FACTORS, _WEIGHT_DECAYS, _BETA_FACTORS = (1, 0.5, 2), (None, 1e-6, 1e-5), (1, 0.1, 10)
MOST_TRIALS = len(_RATE_FACTORS) * len(_WEIGHT_DECAYS)


def sweep(
    rows: Sequence[str], trials: int, shared: dict[str, Any], splits: Splits, out: Path, **how: Any
) -> Table:
    """Every row gets the same number of `trials`; the first is its default settings."""
    check_count("trials", trials, 1, MOST_TRIALS)
    wanted = [
        (row, _varied(_row_settings(row, shared, splits.train), trial))
        for row, trial in product(dict.fromkeys(rows), range(trials))
    ]
    done = run_trials(wanted, splits, out, "sweep", **how)
    best = {row: max((t for t in done if t.name == row), key=_dev_merit) for row in rows}
    return _table(best, splits, trials)


def gold_tag_entropy(corpus: Corpus) -> float:
    GoldTagView.names_in(corpus)
    assert corpus.gold is not None
    counts = np.bincount(corpus.gold.ids + 1)[1:]
    return float(entropy(counts / counts.sum()))


def _row_settings(row: str, shared: dict[str, Any], train: Corpus) -> dict[str, Any]:
    if row.startswith("tags:"):
        return applicable(shared | {"representation": row})
    check_choice("row", row, [*ROWS, "tags:RUN"])
    limit = {"max_information": gold_tag_entropy(train)} if row == "matched" else {}
    return applicable(shared | ROWS[row] | limit)


def _varied(settings: dict[str, Any], trial: int) -> dict[str, Any]:
    """A Latin square: in nine trials every two values of any two settings meet once."""
    preset = presets.PRESETS[settings.get("preset", "default")]
    rate, round_ = trial % 3, trial // 3
    beta = preset.gaussian_beta if "dim" in settings else preset.discrete_beta
    changes = {
        "learning_rate": preset.settings["learning_rate"] * _RATE_FACTORS[rate],
        "weight_decay": _WEIGHT_DECAYS[(rate + round_) % 3],
        "beta": beta * _BETA_FACTORS[(2 * rate + round_) % 3],
    }
    return applicable(settings | changes)


def _dev_merit(trial: Trial) -> tuple[bool, float]:
    dev, limit = trial.metrics["objective"], trial.tagger.max_information
    return not limit or dev["prior_kl"] <= limit, dev["dev_las"]


def _table(best: dict[str, Trial], splits: Splits, trials: int) -> Table:
    gold = build_treebank(splits.scored)
    correct = {row: _correct_by_sentence(trial, gold) for row, trial in best.items()}
    against = {}
    for row, trial in best.items():
        references = _REFERENCES["tags" if trial.metrics["k"] else "vectors"]
        if (reference := next((name for name in references if name in best), row)) != row:
            against[row] = reference
    tests = [permutation_p(correct[row], correct[other], True) for row, other in against.items()]
    p_values = dict(zip(against, holm(tests), strict=True))
    rows = []
    for row, trial in best.items():
        metrics, tagger = trial.metrics, trial.tagger
        nats = ("prior_kl", "tag_entropy", "conditional_tag_entropy")
        tuned = (
            metrics["objective"].get("beta", tagger.beta),
            tagger.learning_rate,
            tagger.weight_decay,
        )
        rows.append(
            [row, metrics["objective"]["dev_las"], metrics["uas"], metrics["las"]]
            + [metrics["information"].get(key) for key in nats]
            + [value and f"{value:.2g}" for value in tuned]
            + [f"{p_values[row]:.4f} against {against[row]}" if row in against else None]
        )
    header = [
        "row",
        "dev LAS",
        "UAS",
        "LAS",
        "I(X;T)",
        "H(T)",
        "H(T|X)",
        "beta",
        "rate",
        "decay",
        "p",
    ]
    notes = [
        f"Scored on {splits.scored_name}; information in nats a token. "
        + (
            f"The best on dev of {trials} trials a row."
            if trials > 1
            else "Default settings, untuned."
        ),
        "p is a permutation test of LAS, paired by sentence, with Holm's correction.",
    ]
    if "matched" in best:
        limit = best["matched"].tagger.max_information
        notes.append(
            f"matched: sampled tags, with I(X;T) held under gold POS's entropy, {limit:.2f}."
        )
    return Table(header, rows, notes)


def _correct_by_sentence(trial: Trial, gold: Corpus) -> list[float]:
    parsed = required_trees(read_corpus(trial.directory / "parsed.conllu", format="conllu"))
    right = Attachments.of(parsed, required_trees(gold)).labelled
    return [float(sentence.sum()) for sentence in gold.split(right)]
