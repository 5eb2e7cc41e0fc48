"""Intervals and permutation tests for comparing methods."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

SIGNIFICANCE = 0.05
_RESAMPLES = 9999


def interval(values: Sequence[float]) -> float | None:
    """Half the width of the mean's 95% t-interval; one value has none."""
    if len(values) < 2:
        return None
    return float(stats.t.ppf(1 - SIGNIFICANCE / 2, len(values) - 1) * stats.sem(values))


def permutation_p(first: Sequence[float], second: Sequence[float], paired: bool) -> float:
    """Two-sided, for a difference in means. Exact if the arrangements are few enough to list."""
    if min(len(first), len(second)) < 2:
        return 1.0
    result = stats.permutation_test(
        (first, second),
        lambda one, other, axis: np.abs(one.mean(axis) - other.mean(axis)),
        permutation_type="samples" if paired else "independent",
        alternative="greater",
        n_resamples=_RESAMPLES,
        batch=500,
        random_state=np.random.default_rng(0),
    )
    return float(result.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, corrected for being several."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)].tolist()
