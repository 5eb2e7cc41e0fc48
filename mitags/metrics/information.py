"""Entropy and mutual information in nats, for numpy arrays and torch tensors alike.

Objectives differentiate these on any device; scores call them without importing torch.
"""

import math
from typing import Any, TypeVar

import numpy as np

Array = TypeVar("Array", bound=Any)

BITS_PER_NAT = 1 / math.log(2)
# Keeps 0 log 0 at zero, and its gradient finite.
_TINY = 1e-30


def entropy(probabilities: Array) -> Array:
    """H = −Σ p log p, over every cell."""
    floored = probabilities.clip(min=_TINY)
    logs = np.log(floored) if isinstance(floored, np.ndarray) else floored.log()
    return -(probabilities * logs).sum()


def mutual_information(joint: Array) -> Array:
    """I(row; column) = H(row) + H(column) − H(row, column), of a table that sums to one."""
    return entropy(joint.sum(1)) + entropy(joint.sum(0)) - entropy(joint)
