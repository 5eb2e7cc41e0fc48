"""Whether two methods differ, given the luck of their seeds, of the sentences and of the corpora.

A score's variance over sentences comes from the jackknife: the sentences are dealt into blocks, and
the score is computed again without each block in turn.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import stdtr, stdtrit  # Every worker would spend a second on scipy.stats.

from mitags.corpus.corpus import Corpus

SIGNIFICANCE = 0.05
# Fewer corpora than this say too little of how a difference varies between corpora.
MIN_CORPORA = 5
_MAX_BLOCKS = 50


class Score(NamedTuple):
    """One run's score on a corpus."""

    value: float
    without_block: np.ndarray  # [block]

    @classmethod
    def ratio(cls, totals: np.ndarray, counts: np.ndarray, corpus: Corpus) -> Self:
        """Returns the sum of `totals` over the sum of `counts`. Both are [token]."""
        is_counted = counts > 0
        blocks = blocks_of(corpus, is_counted)
        top, bottom = (np.bincount(blocks, side[is_counted]) for side in (totals, counts))
        rest = (top.sum() - top) / (bottom.sum() - bottom) if len(top) > 1 else np.zeros(0)
        return cls(float(top.sum() / bottom.sum()), rest)


def blocks_of(corpus: Corpus, is_counted: np.ndarray) -> np.ndarray:
    """Returns the block of each token that counts. A sentence lies in one block."""
    sentences = np.repeat(np.arange(len(corpus)), corpus.lengths)[is_counted]
    return np.unique(sentences, return_inverse=True)[1] % _MAX_BLOCKS


class Difference(NamedTuple):
    """A difference of means, half the width of its 95% interval, and its two-sided p."""

    value: float
    interval: float
    p: float


class _Variance(NamedTuple):
    value: float
    degrees_of_freedom: float

    def half_interval(self) -> float:
        """Returns half the width of the 95% t-interval of a mean that has this variance."""
        quantile = -stdtrit(self.degrees_of_freedom, SIGNIFICANCE / 2)
        return float(quantile * self.value**0.5)


def difference(first: Sequence[Sequence[Score]], second: Sequence[Sequence[Score]]) -> Difference:
    """Tests two methods' scores, each given as [corpus][seed], by Welch's t-test.

    The variance adds that of each method's seeds to that of the sentences, on which the two are
    paired. With `MIN_CORPORA` or more, the corpora count as a sample too.
    """
    gaps = [_mean(one) - _mean(other) for one, other in zip(first, second, strict=True)]
    parts = [part for pair in zip(first, second, strict=True) for part in _variances(*pair)]
    summed = _summed(parts)
    variance = _Variance(summed.value / len(gaps) ** 2, summed.degrees_of_freedom)
    if len(gaps) >= MIN_CORPORA:
        # The gaps' own spread holds the luck of seeds and sentences, but may miss it by chance.
        variance = _Variance(max(variance.value, _of_mean(gaps).value), len(gaps) - 1)

    gap = float(np.mean(gaps))
    if not variance.value:
        return Difference(gap, 0.0, 0.0 if gap and parts else 1.0)
    p = 2 * stdtr(variance.degrees_of_freedom, -abs(gap) / variance.value**0.5)
    return Difference(gap, variance.half_interval(), float(p))


def _mean(scores: Sequence[Score]) -> float:
    return float(np.mean([score.value for score in scores]))


def _variances(first: Sequence[Score], second: Sequence[Score]) -> list[_Variance]:
    """Returns the parts of the variance of a gap on one corpus."""
    sides = first, second
    parts = [_of_mean([score.value for score in side]) for side in sides if len(side) > 1]
    one, other = (np.mean([score.without_block for score in side], axis=0) for side in sides)
    if freedom := max(0, len(one) - 1):
        parts.append(_Variance(freedom * float(np.var(one - other)), freedom))
    return parts


def _of_mean(values: Sequence[float]) -> _Variance:
    return _Variance(float(np.var(values, ddof=1)) / len(values), len(values) - 1)


def _summed(parts: Sequence[_Variance]) -> _Variance:
    """Returns the sum, with Satterthwaite's degrees of freedom."""
    total = sum(part.value for part in parts)
    spread = sum(part.value**2 / part.degrees_of_freedom for part in parts)
    return _Variance(total, total**2 / spread if spread else 1)


def interval(values: Sequence[float]) -> float | None:
    """Returns half the width of the mean's 95% t-interval. One value has none."""
    if len(values) < 2:
        return None
    return _of_mean(values).half_interval()


def holm(p_values: Sequence[float]) -> list[float]:
    """Returns the p-values, corrected for being several."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)].tolist()
