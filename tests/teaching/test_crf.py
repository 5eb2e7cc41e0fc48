"""The CRF against every path of a short sentence."""

from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mitags.teaching import crf

TAGS = 3


def example(seed, length):
    random = np.random.default_rng(seed)
    features = random.integers(-1, 4, (length, 2)).astype(np.int32)
    values, prior, *weights = (
        random.normal(size=shape).astype(np.float32)
        for shape in [(length, 2), (length, TAGS), (4, TAGS), (TAGS, 2), (TAGS, TAGS)]
    )
    allowed = (random.random((length, TAGS)) < 0.5) | np.eye(TAGS, dtype=bool)[
        features[:, 0] % TAGS
    ]
    return crf.Inputs(features, values, prior, allowed), crf.Weights(*weights)


def paths(inputs, weights, allowed):
    """Each allowed sequence of tags, with its weight."""
    padded = np.vstack([weights.features, np.zeros(TAGS)])
    scores = inputs.prior + padded[inputs.features].sum(1) + inputs.values @ weights.values.T
    tokens = np.arange(len(scores))
    return {
        path: np.exp(
            scores[tokens, path].sum() + sum(weights.transitions[pair] for pair in pairwise(path))
        )
        for path in product(range(TAGS), repeat=len(scores))
        if allowed[tokens, path].all()
    }


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_probabilities_sum_the_allowed_paths(seed, length):
    inputs, weights = example(seed, length)
    expected = np.zeros((length, TAGS))
    for path, weight in paths(inputs, weights, inputs.allowed).items():
        expected[np.arange(length), path] += weight
    found = crf.probabilities(inputs, weights, np.array([0, 0, length]))
    assert np.allclose(found, expected / expected.sum(1, keepdims=True), atol=1e-5)


@given(st.integers(0, 10**6), st.integers(1, 3))
def test_a_step_follows_the_gradient_of_the_allowed_paths(seed, length):
    inputs, start = example(seed, length)

    def likelihood(weights):
        allowed, free = inputs.allowed, np.ones_like(inputs.allowed)
        return np.log(sum(paths(inputs, weights, allowed).values())) - np.log(
            sum(paths(inputs, weights, free).values())
        )

    end, ones = crf.Weights(*map(np.copy, start)), np.ones(2, np.float32)
    step = np.array([[0, length]]), np.ones(1), 0.0, np.random.default_rng(0)
    crf.descend(inputs, end, crf.Rates(ones, ones, 1.0), *step)
    direction = [np.random.default_rng(seed).normal(size=part.shape) for part in start]
    ahead, behind = (
        likelihood(
            crf.Weights(*(part + by * way for part, way in zip(start, direction, strict=True)))
        )
        for by in (1e-5, -1e-5)
    )
    moved = sum(((b - a) * way).sum() for a, b, way in zip(start, end, direction, strict=True))
    assert np.isclose(moved, (ahead - behind) / 2e-5, atol=1e-3)


def test_a_long_sentence_with_extreme_scores_stays_finite():
    inputs, weights = example(0, 20_000)
    found = crf.probabilities(
        inputs._replace(prior=500 * inputs.prior), weights, np.array([0, 20_000])
    )
    assert np.allclose(found.sum(1), 1) and not found[~inputs.allowed].any()
