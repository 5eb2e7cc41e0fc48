"""Lower bounds on the information between a word Y and its context X (Stratos 2019).

Each takes the log-probabilities [token, code] of the word encoder q(z|y) and of the context
encoder p(z|x), and is maximised, in nats.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

from mitags.metrics.information import entropy, mutual_information


@dataclass(frozen=True)
class Objective:
    """A function of averages over tokens.

    `means(word, context)` gives the averages for a batch, and `bound(*means)` the value. With the
    two apart, the value over a whole corpus is exact however the corpus is cut into batches.
    """

    means: Callable[[Tensor, Tensor], tuple[Tensor, ...]]
    bound: Callable[..., Tensor]

    def __call__(self, word: Tensor, context: Tensor) -> Tensor:
        return self.bound(*self.means(word, context))

    def over(self, batches: Iterable[tuple[Tensor, Tensor]]) -> Tensor:
        """The value for all the batches together."""
        totals: list[Tensor] = []
        tokens = 0
        for word, context in batches:
            sums = [len(word) * mean.double() for mean in self.means(word, context)]
            totals = list(map(torch.add, totals, sums)) if totals else sums
            tokens += len(word)
        return self.bound(*(total / tokens for total in totals))


def cross_entropy(word: Tensor, context: Tensor) -> Tensor:
    """H⁺(Z|X) = −(1/N) Σᵢ Σ_z q(z|yᵢ) log p(z|xᵢ)"""
    return -(word.exp() * _finite(context)).sum(1).mean()


def _finite(log_probabilities: Tensor) -> Tensor:
    """Keeps 0 · log 0 at zero."""
    return log_probabilities.clip(min=torch.finfo(log_probabilities.dtype).min)


# I(Z′; Z) of the joint (1/N) Σᵢ p(z′|xᵢ) q(z|yᵢ): Brown's objective, with soft codes.
MMI = Objective(
    means=lambda word, context: (context.exp().T @ word.exp() / len(word),),
    bound=mutual_information,
)

# H(Z) − H⁺(Z|X): information-theoretic co-training.
VARIATIONAL = Objective(
    means=lambda word, context: (word.exp().mean(0), cross_entropy(word, context)),
    bound=lambda marginal, conditional: entropy(marginal) - conditional,
)


def _agreement(word: Tensor, context: Tensor) -> Tensor:
    """[token] f(x, y) = log Σ_z q(z|y) p(z|x), the critic of the two contrastive bounds."""
    return _finite(word + context).logsumexp(1)


def _contrast(word: Tensor, context: Tensor) -> tuple[Tensor]:
    batch = word.exp().mean(0).clip(min=1e-30).log()
    return ((_agreement(word, context) - _agreement(batch, context)).mean(),)


# InfoNCE: mean f(xᵢ, yᵢ) − log meanⱼ exp f(xᵢ, yⱼ). The negatives are the batch's own words, so
# its value over a corpus is a mean over batches.
INFONCE = Objective(means=_contrast, bound=lambda mean: mean)

# Donsker-Varadhan, as in MINE: mean f(xᵢ, yᵢ) − log meanᵢⱼ exp f(xᵢ, yⱼ).
MINE = Objective(
    means=lambda word, context: (
        _agreement(word, context).mean(),
        word.exp().mean(0),
        context.exp().mean(0),
    ),
    bound=lambda joint, word, context: joint - (word @ context).log(),
)
