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
    values: np.ndarray  # [value, tag]
    transitions: np.ndarray  # [from, to]


class Rates(NamedTuple):
    """The first learning rates. Features with a higher one explain more of the examples."""

    features: np.ndarray  # [template]
    values: np.ndarray  # [value]
    transitions: float


@compiled(nogil=True, fastmath=True)
def _token_scores(inputs: Inputs, weights: Weights, token: int, on: np.ndarray) -> np.ndarray:
    """[tag]. `on` multiplies each template, for dropout."""
    scores = inputs.prior[token].copy()
    for template, feature in enumerate(inputs.features[token]):
        if feature != NO_FEATURE and on[template]:
            for tag in range(len(scores)):
                scores[tag] += on[template] * weights.features[feature, tag]
    for at, value in enumerate(inputs.values[token]):
        for tag in range(len(scores)):
            scores[tag] += value * weights.values[at, tag]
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
    on, no_pairs = np.ones(inputs.features.shape[1], np.float32), np.zeros((0, 0))
    moves = np.exp(weights.transitions.astype(np.float64))
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        scores = result[start:end]
        for token in range(start, end):
            scores[token - start] = _token_scores(inputs, weights, token, on)
        scores[:] = _forward_backward(scores, inputs.allowed[start:end], moves, no_pairs, 0.0)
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
    templates, tags = inputs.features.shape[1], inputs.prior.shape[1]
    transitions = weights.transitions
    for step in range(len(spans)):
        start, end = spans[step]
        on = np.empty((end - start, templates), np.float32)
        scores = np.empty((end - start, tags), np.float32)
        for at in range(end - start):
            for template in range(templates):
                on[at, template] = (random.random() >= dropout) / (1 - dropout)
            scores[at] = _token_scores(inputs, weights, start + at, on[at])
        moves, pairs = np.exp(transitions.astype(np.float64)), np.zeros((tags, tags))
        taught = _forward_backward(scores, inputs.allowed[start:end], moves, pairs, 1.0)
        free = _forward_backward(scores, np.ones(scores.shape, np.bool_), moves, pairs, -1.0)
        gradient = (sizes[step] * (taught - free)).astype(np.float32)
        for at in range(end - start):
            for template, feature in enumerate(inputs.features[start + at]):
                rate = rates.features[template] * on[at, template]
                if feature != NO_FEATURE and rate:
                    for tag in range(tags):
                        weights.features[feature, tag] += rate * gradient[at, tag]
            for place, value in enumerate(inputs.values[start + at]):
                for tag in range(tags):
                    weights.values[place, tag] += rates.values[place] * value * gradient[at, tag]
        transitions += rates.transitions * sizes[step] * pairs
