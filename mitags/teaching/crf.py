"""A linear-chain conditional random field that learns from partly tagged text.

CRFsuite needs every word tagged, and `structures.chains` needs torch, which tagging must not load.
"""

from typing import NamedTuple

import numpy as np

from mitags.compiling import compiled

NO_FEATURE = -1
_LOWEST_SCORE = -1e30


class Inputs(NamedTuple):
    """What is known of each token."""

    features: np.ndarray  # [token, template]: a row of the weights, or `NO_FEATURE`
    values: np.ndarray  # [token, value]: real numbers
    prior: np.ndarray  # [token, tag]: scores that are given, not learned
    allowed: np.ndarray  # [token, tag]


class Weights(NamedTuple):
    features: np.ndarray  # [feature, tag]
    values: np.ndarray  # [tag, value], so that the inner loops are the long ones
    transitions: np.ndarray  # [from, to]


class Rates(NamedTuple):
    """The first learning rates. Features with a higher one explain more of the examples."""

    features: np.ndarray  # [template]
    values: np.ndarray  # [value]
    transitions: float


@compiled(nogil=True, fastmath=True)
def _scores(inputs: Inputs, weights: Weights, start: int, on: np.ndarray) -> np.ndarray:
    """[token, tag] from `start`. `on` is [token, template], and multiplies each, for dropout."""
    features, values = inputs.features, inputs.values
    by_feature, by_value = weights.features, weights.values
    scores = inputs.prior[start : start + len(on)].copy()
    for at in range(len(on)):
        for template in range(on.shape[1]):
            feature, factor = features[start + at, template], on[at, template]
            if feature != NO_FEATURE and factor:
                for tag in range(scores.shape[1]):
                    scores[at, tag] += factor * by_feature[feature, tag]
        for tag in range(scores.shape[1]):
            total = np.float32(0)
            for place in range(values.shape[1]):
                total += values[start + at, place] * by_value[tag, place]
            scores[at, tag] += total
    return scores


@compiled(nogil=True, fastmath=True)
def _forward_backward(
    scores: np.ndarray, allowed: np.ndarray, moves: np.ndarray, pairs: np.ndarray, sign: float
) -> np.ndarray:
    """[token, tag]: p(tag | sentence), over the paths through allowed tags.

    `moves` is exp(transitions). `sign` times the expected transitions is added to `pairs`, unless
    that is empty.
    """
    length, tags = scores.shape
    emitted, alpha = np.zeros((length, tags)), np.zeros((length, tags))
    alpha[:1] = 1
    for at in range(length):
        peak, total = _LOWEST_SCORE, 0.0
        for tag in range(tags):
            if allowed[at, tag]:
                peak = max(peak, scores[at, tag])
        for tag in range(tags):
            if allowed[at, tag]:
                emitted[at, tag] = np.exp(scores[at, tag] - peak)
            total += alpha[at, tag] * emitted[at, tag]
        for tag in range(tags):
            emitted[at, tag] /= total
            alpha[at, tag] *= emitted[at, tag]
            if alpha[at, tag] and at + 1 < length:
                for after in range(tags):
                    alpha[at + 1, after] += alpha[at, tag] * moves[tag, after]
    beta, ahead = np.ones(tags), np.empty(tags)
    for at in range(length - 2, -1, -1):
        for tag in range(tags):
            ahead[tag] = emitted[at + 1, tag] * beta[tag]
            beta[tag] = 0
        for tag in range(tags):
            if alpha[at, tag]:
                for after in range(tags):
                    beta[tag] += moves[tag, after] * ahead[after]
                for after in range(len(pairs)):
                    pairs[tag, after] += sign * alpha[at, tag] * moves[tag, after] * ahead[after]
            alpha[at, tag] *= beta[tag]  # α becomes the posterior, in place
    return alpha


@compiled(nogil=True)
def probabilities(inputs: Inputs, weights: Weights, offsets: np.ndarray) -> np.ndarray:
    """[token, tag], for the sentences that start at `offsets`."""
    result = np.empty(inputs.prior.shape, np.float32)
    moves, no_pairs = np.exp(weights.transitions.astype(np.float64)), np.zeros((0, 0))
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        on = np.ones((end - start, inputs.features.shape[1]), np.float32)
        scores = _scores(inputs, weights, start, on)
        result[start:end] = _forward_backward(
            scores, inputs.allowed[start:end], moves, no_pairs, 0.0
        )
    return result


@compiled(nogil=True, fastmath=True)
def descend(
    inputs: Inputs,
    weights: Weights,
    rates: Rates,
    spans: np.ndarray,
    sizes: np.ndarray,
    dropout: float,
    random: np.random.Generator,
) -> None:
    """Stochastic gradient descent on −ln p(the tags are allowed ones), in place.

    There is a step for each [start, end] of `spans`, and `sizes` scales its rates.
    """
    features, values, tags = inputs.features, inputs.values, inputs.prior.shape[1]
    by_feature, by_value, transitions = weights
    feature_rates, value_rates, transition_rate = rates
    for step in range(len(spans)):
        start, end = spans[step]
        on = np.empty((end - start, features.shape[1]), np.float32)
        for at in range(end - start):
            for template in range(features.shape[1]):
                on[at, template] = (random.random() >= dropout) / (1 - dropout)
        scores = _scores(inputs, weights, start, on)
        moves, pairs = np.exp(transitions.astype(np.float64)), np.zeros((tags, tags))
        taught = _forward_backward(scores, inputs.allowed[start:end], moves, pairs, 1.0)
        free = _forward_backward(scores, np.ones(scores.shape, np.bool_), moves, pairs, -1.0)
        gradient = (sizes[step] * (taught - free)).astype(np.float32)
        for at in range(end - start):
            for template in range(features.shape[1]):
                feature = features[start + at, template]
                rate = feature_rates[template] * on[at, template]
                if feature != NO_FEATURE and rate:
                    for tag in range(tags):
                        by_feature[feature, tag] += rate * gradient[at, tag]
            for tag in range(tags):
                slope = gradient[at, tag]
                for place in range(len(value_rates)):
                    by_value[tag, place] += slope * value_rates[place] * values[start + at, place]
        transitions += transition_rate * sizes[step] * pairs
