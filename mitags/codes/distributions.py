"""Distributions over a token's code: what an encoder gives, and what a decoder draws from."""

from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor

_EPSILON = 1e-7


class Discrete(NamedTuple):
    """One of k codes. Samples are [..., code] vectors that sum to one."""

    log_probabilities: Tensor

    def likeliest(self) -> Tensor:
        return _one_hot(self.log_probabilities)

    def sample(self, uniform: Tensor, temperature: Tensor | None) -> Tensor:
        """A Gumbel-softmax draw from uniform noise. With no temperature it is exact: one-hot."""
        scores = self.log_probabilities - (-uniform.clip(_EPSILON, 1 - _EPSILON).log()).log()
        return _one_hot(scores) if temperature is None else (scores / temperature).softmax(-1)

    def divergence(self, other: "Discrete") -> Tensor:
        """KL(self ‖ other) = Σ p log(p / q), in nats."""
        own = self.log_probabilities
        return (own.exp() * (own - other.log_probabilities)).sum(-1)


class Gaussian(NamedTuple):
    """A vector with independent dimensions."""

    mean: Tensor
    deviation: Tensor

    def likeliest(self) -> Tensor:
        return self.mean

    def sample(self, uniform: Tensor, temperature: Tensor | None) -> Tensor:
        """A draw from uniform noise. It is differentiable as it is, and needs no temperature."""
        normal = torch.erfinv(2 * uniform.clip(_EPSILON, 1 - _EPSILON) - 1) * 2**0.5
        return self.mean + self.deviation * normal

    def divergence(self, other: "Gaussian") -> Tensor:
        """KL(self ‖ other) = ½ Σ (σ² + (μ − μ′)²) / σ′² − 1 − log(σ² / σ′²), in nats."""
        ratio, gap = self.deviation / other.deviation, (self.mean - other.mean) / other.deviation
        return ((ratio**2 + gap**2 - 1) / 2 - ratio.log()).sum(-1)


class Certain(NamedTuple):
    """A vector with no noise at all."""

    value: Tensor

    def likeliest(self) -> Tensor:
        return self.value

    def sample(self, uniform: Tensor, temperature: Tensor | None) -> Tensor:
        return self.value.expand_as(uniform)


Distribution: TypeAlias = Discrete | Gaussian | Certain


def _one_hot(scores: Tensor) -> Tensor:
    codes = torch.arange(scores.shape[-1], device=scores.device)
    return (scores.argmax(-1, keepdim=True) == codes).to(scores.dtype)
