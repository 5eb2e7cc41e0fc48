"""Fewer classes from many, and one partition from several."""

from collections.abc import Sequence

import numpy as np

_MOST_VOTING_ROUNDS = 10


def ward(squares: np.ndarray, sizes: np.ndarray, k: int) -> np.ndarray:
    """Each class's group, from 0 to k − 1, by Ward's method on [class, class] squared distances.

    scipy's would give every class the same size.
    """
    sizes, groups = sizes.astype(float), np.arange(len(sizes))
    costs = squares * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    np.fill_diagonal(costs, np.inf)
    for _ in range(len(sizes) - k):
        a, b = np.unravel_index(costs.argmin(), costs.shape)
        # Lance and Williams's update.
        merged = (sizes[a] + sizes) * costs[a] + (sizes[b] + sizes) * costs[b] - sizes * costs[a, b]
        sizes[a] += sizes[b]
        costs[a] = costs[:, a] = merged / (sizes[a] + sizes)
        costs[b] = costs[:, b] = np.inf
        groups[groups == b] = a
    return np.unique(groups, return_inverse=True)[1]


def consensus(partitions: Sequence[np.ndarray], weights: np.ndarray, k: int) -> np.ndarray:
    """The partition of weighted words into k classes that best agrees with all the given ones.

    This is k-means on the words' lists of classes, started from each partition in turn.
    """
    if len(partitions) == 1:
        return partitions[0]
    ballots, ballot_of = np.unique(np.stack(partitions, 1), axis=0, return_inverse=True)
    weights = np.bincount(ballot_of, weights)
    results = [_vote(ballots.T, weights, start, k) for start in ballots.T]
    return max(results, key=lambda result: result[0])[1][ballot_of]


def _vote(
    ballots: np.ndarray, weights: np.ndarray, classes: np.ndarray, k: int
) -> tuple[float, np.ndarray]:
    for _ in range(_MOST_VOTING_ROUNDS):
        closeness = np.zeros((len(classes), k))
        for votes in ballots:
            centres = np.bincount(votes * k + classes, weights, k * k).reshape(k, k)
            centres = centres / centres.sum(0)
            closeness += centres[votes] - (centres**2).sum(0) / 2
        fit, chosen = weights @ closeness[np.arange(len(classes)), classes], closeness.argmax(1)
        if (chosen == classes).all() or len(np.unique(chosen)) < k:
            break
        classes = chosen
    return fit, classes
