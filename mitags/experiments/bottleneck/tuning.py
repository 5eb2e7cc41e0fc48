"""A sweep's rows, and the settings that each of them tries."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from mitags.bottleneck import presets
from mitags.bottleneck.settings import applicable
from mitags.bottleneck.views import GoldTagView
from mitags.corpus.corpus import Corpus
from mitags.errors import MitagsError, check_choice, check_count
from mitags.metrics.information import entropy

Settings: TypeAlias = dict[str, Any]
Grid: TypeAlias = Mapping[str, Sequence[Any]]

ROWS: dict[str, Settings] = {
    "gaussian": {"dim": presets.DEFAULT_DIMENSIONS},
    "identity": {"representation": "identity"},
    "pca": {"representation": "pca"},
    "mlp": {"representation": "mlp"},
    "discrete": {},
    # These sampled tags say no more about a sentence than its gold tags do.
    "matched": {"sample_tags": True},
    "pos": {"representation": "pos"},
}

_RATE_FACTORS, _WEIGHT_DECAYS = (1, 0.5, 2), (None, 1e-6, 1e-5)
MOST_TRIALS = len(_RATE_FACTORS) * len(_WEIGHT_DECAYS)
# The rows, the seeds and the treebank decide these.
_FIXED = ("representation", "seed", "max_length", "device", "threads", "verbose")
_IGNORED_SIZES = {"gaussian": {"k"}, "discrete": {"dim"}, "matched": {"dim"}}


def candidates(
    rows: Mapping[str, Settings], train: Corpus, trials: int, grid: Grid | None
) -> dict[str, list[Settings]]:
    """Returns the settings that each row tries: the points of `grid`, or else `trials` points."""
    check_count("trials", trials, 1, MOST_TRIALS)
    starts = {row: _row_settings(row, given, train) for row, given in rows.items()}
    if not grid:
        return {
            row: [varied(start, trial) for trial in range(trials)] for row, start in starts.items()
        }
    for name, values in grid.items():
        if isinstance(values, str) or not np.iterable(values) or not len(values):
            raise MitagsError(f"`grid` has no list of values for {name}. Give one or more.")
        if name in _FIXED or not any(name in _usable(row, {name: None}) for row in rows):
            raise MitagsError(f"`grid` cannot vary `{name}` in any of these rows. Drop it.")
    tried = {}
    for row, start in starts.items():
        axes = _usable(row, dict(grid))
        tried[row] = [start | dict(zip(axes, at, strict=True)) for at in product(*axes.values())]
    return tried


def varied(settings: Settings, trial: int) -> Settings:
    """A Latin square: in nine trials every two values of any two settings meet once.

    The first trial has the preset's values, and a setting that was given stays as it is. A preset
    with more than three values of β gets through them all instead.
    """
    name = settings.get("preset", "default")
    check_choice("preset", name, presets.PRESETS)
    preset = presets.PRESETS[name]
    round_, rate = divmod(trial, 3)
    beta = preset.gaussian_beta if "dim" in settings else preset.discrete_beta
    place = 3 * round_ + (2 * rate + round_) % 3
    changes = {
        "learning_rate": preset.settings["learning_rate"] * _RATE_FACTORS[rate],
        "weight_decay": _WEIGHT_DECAYS[(rate + round_) % 3],
        "beta": beta * preset.beta_factors[place % len(preset.beta_factors)],
    }
    return applicable(changes | settings)


def gold_tag_entropy(corpus: Corpus) -> float:
    GoldTagView.names_in(corpus)  # This refuses a corpus that has no gold tags.
    assert corpus.gold is not None
    counts = np.bincount(corpus.gold.ids + 1)[1:]
    return float(entropy(counts / counts.sum()))


def _row_settings(row: str, given: Settings, train: Corpus) -> Settings:
    if "representation" in given:
        raise MitagsError("In a sweep, `rows` chooses the representations. Name them there.")
    limit = {"max_information": gold_tag_entropy(train)} if row == "matched" else {}
    return _defining(row) | limit | _usable(row, given)


def _defining(row: str) -> Settings:
    if row.startswith("tags:"):
        return {"representation": row}
    check_choice("row", row, [*ROWS, "tags:RUN"])
    return ROWS[row]


def _usable(row: str, settings: Settings) -> Settings:
    """Returns those that this row can use: `dim` is not for discrete tags, nor `k` for others."""
    usable = applicable(_defining(row) | settings).keys() - _IGNORED_SIZES.get(row, set())
    return {name: value for name, value in settings.items() if name in usable}
