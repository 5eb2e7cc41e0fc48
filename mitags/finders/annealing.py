"""Annealed mirror descent on soft codes: an optimiser for any objective.

The word encoder q(z|word) is a table. An epoch fits the context encoder to it by counting, sums the
objective's gradient by q over each word's tokens, and then twice adds that of the spelling's views
and moves q towards softmax(gradient / T + noise). The temperature T falls from epoch to epoch.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from mitags import progress
from mitags.core.batch import Batch, DeviceCorpus, Unit, to_device
from mitags.core.choices import CRITIC_RATE, Choice
from mitags.core.loop import adam, reproducibly
from mitags.core.objectives import Objective
from mitags.core.probing import shares_weights, trainable_weights
from mitags.core.unsupervised import CURVE
from mitags.corpus.corpus import Corpus
from mitags.features.traits import Traits
from mitags.finders.counted_views import CountedContext, SpellingViews
from mitags.finders.finder import Found
from mitags.finders.weights import Recipe, scaled
from mitags.metrics.information import BITS_PER_NAT

# Words that are spelled alike take many steps to gather, and those need no pass over the text.
_STEPS_IN_AN_EPOCH = 2
_SCALING_TOKENS = 1024  # So many of a batch show how large the context's scores are.
_REVIVAL_NATS = 30.0  # This is enough for a code to win any word.
# Restarts run side by side as long as their tables hold no more cells than this.
_CELLS_SIDE_BY_SIDE = {"cpu": 2_000_000, "cuda": 400_000_000}


@dataclass(frozen=True)
class Constants:
    """These are the same for every objective. `scripts/tune_annealing.py` fits them.

    `step`, `sharpness`, `uneven_sizes` and the last two were then set on the tuning corpora.
    """

    hottest: float = 3.05
    coldest: float = 0.79
    # At each step, q goes this share of the way to its target. All words move at once, so a longer
    # step makes them swing between codes.
    step: float = 0.55
    noise: float = 0.31  # Gumbel noise of this scale tells twin codes apart.
    damping: float = 0.057  # A word's gradient is divided by its count to this power.
    sharpness: float = 1.2  # This multiplies the context encoder's log-odds.
    max_gradient: float = 3.7  # A token's gradient is cut at this many root mean squares.
    # The gradient is taken this share of the way to the mean code, where no logarithm is steep.
    inward: float = 0.017
    # These multiply the search's weights.
    near_codes: float = 1.43
    far_codes: float = 1.3
    words: float = 1.43
    over_tokens: float = 0.85
    uneven_sizes: float = 0.7
    concentration: float = 0.89
    # Two common words that meet in a code seldom part, since each keeps the code like itself. So
    # they are held apart until the other words have given the codes a meaning.
    lone_codes: float = 0.75  # This share of the codes holds one common word each.
    lone_epochs: float = 0.3  # They do so for this share of the epochs.

    def applied_to(self, recipe: Recipe) -> Recipe:
        return replace(
            recipe,
            codes=scaled(recipe.codes, self.far_codes) | {1: self.near_codes * recipe.codes[1]},
            words=scaled(recipe.words, self.words),
            over_tokens=scaled(recipe.over_tokens, self.over_tokens),
            uneven_sizes=self.uneven_sizes * recipe.uneven_sizes,
            concentration=self.concentration * recipe.concentration,
        )


@dataclass(kw_only=True)
class AnnealingFinder:
    """Its restarts run side by side, as [word, restart, code] tables."""

    corpus: Corpus
    traits: Traits
    recipe: Recipe
    objective: Choice
    epochs: int
    batch_size: int
    seed: int
    device: str
    threads: int | None
    critic_rate: float = CRITIC_RATE
    constants: Constants = Constants()

    def __post_init__(self) -> None:
        corpus, device = self.corpus, self.device
        recipe = self.constants.applied_to(self.recipe)
        self._text = DeviceCorpus(corpus, device)
        self._context = CountedContext(corpus, recipe, device)
        self._spelling = SpellingViews(corpus, self.traits, recipe, device)
        self._counts = to_device(corpus.counts, device).float()[:, None, None]
        self._commonest = to_device(np.argsort(corpus.ranks), device)

    def find(self, classes: int, restarts: range) -> list[Found]:
        seed = self.seed + (restarts.start << 32)
        rng = np.random.default_rng(seed)
        found: list[Found] = []
        with reproducibly(seed, self.device, self.threads):
            objectives = [self.objective.build(classes, self.device) for _ in restarts]
            together = max(1, _CELLS_SIDE_BY_SIDE[self.device] // (len(self._counts) * classes))
            if shares_weights(objectives, classes, self.device):
                together = 1
            for first in range(0, len(objectives), together):
                found += self._anneal(objectives[first : first + together], classes, rng)
                bits = found[-1].curve[-1][CURVE]
                progress.say(f"Annealed restart {restarts.start + len(found)}: {bits:.3f} bits.")
        return found

    def _anneal(
        self, objectives: Sequence[Objective], k: int, rng: np.random.Generator
    ) -> list[Found]:
        """Runs one restart for each objective."""
        constants, device = self.constants, self.device
        starts = np.stack([rng.permutation(len(self._counts)) % k for _ in objectives], 1)
        table = nn.functional.one_hot(to_device(starts, device), k).float()
        critics = [weight for one in objectives for weight in trainable_weights(one, k, device)]
        optimizer = adam(critics, self.critic_rate) if critics else None
        temperatures = np.geomspace(constants.hottest, constants.coldest, self.epochs)
        lone = self._commonest[: int(constants.lone_codes * k)]
        curve = []
        for epoch, temperature in enumerate(progress.track(temperatures, "Annealing")):
            if epoch < constants.lone_epochs * self.epochs:
                table[lone] = torch.eye(len(lone), k, device=device)[:, None]
            by_context, nats = self._gradient(table, objectives, optimizer, rng)
            gumbel = torch.rand_like(table).clip_(min=1e-9).log_().neg_().log_()  # ln(−ln u)
            noise = gumbel.mul_(-constants.noise)
            for _ in range(_STEPS_IN_AN_EPOCH):
                gains = self._spelling.gradient(table).add_(by_context)
                _revive(gains)
                target = torch.add(noise, gains, alpha=1 / temperature).softmax(2)
                table.lerp_(target, constants.step)
            curve.append({CURVE: BITS_PER_NAT * nats})
            progress.epoch_done(epoch + 1, curve[-1], shown=False)
        return [Found(classes, curve) for classes in gains.argmax(2).T.int().cpu().numpy()]

    def _gradient(
        self,
        table: Tensor,
        objectives: Sequence[Objective],
        optimizer: torch.optim.Optimizer | None,
        rng: np.random.Generator,
    ) -> tuple[Tensor, float]:
        """Returns the gradient with respect to `table`, and the objective's mean.

        Critics take a step at each batch.
        """
        constants, text = self.constants, self._text
        shares = ((self._counts * table).sum(0) + 1) / (len(text.ids) + table.shape[2])
        log_ratios, gains, values = self._context.fit(table), torch.zeros_like(table), []
        unit: Unit = "sentences" if objectives[0].reads_sentences else "tokens"
        for selection in text.shuffled(self.batch_size, rng, unit):
            batch = Batch(text, selection)
            codes = table.index_select(0, batch.ids)
            ratios = log_ratios(batch.tokens, codes)
            contexts = torch.add(shares.log(), ratios, alpha=constants.sharpness).log_softmax(2)
            words = codes.lerp_(shares, constants.inward).unbind(1)
            by_restart = [
                objective(word.requires_grad_().log(), context, batch)
                for objective, word, context in zip(
                    objectives, words, contexts.unbind(1), strict=True
                )
            ]
            value = torch.stack(by_restart).mean()
            (-value).backward()
            if optimizer:
                optimizer.step()
                optimizer.zero_grad()
            slopes = torch.stack([_gradient_of(word) for word in words], 1).neg_()
            gains.index_add_(0, batch.ids, _rescaled(slopes, ratios, constants.max_gradient))
            values.append(value.detach())
        gains.mul_(self._counts.clip(min=1) ** -constants.damping)
        return gains, float(torch.stack(values).mean())


def _gradient_of(word: Tensor) -> Tensor:
    """An objective that reads only the context encoder leaves the words with no gradient."""
    return torch.zeros_like(word) if word.grad is None else word.grad


def _rescaled(slopes: Tensor, like: Tensor, limit: float) -> Tensor:
    """Gives every objective's [token, restart, code] slopes the same size against the spelling."""

    def centred(values: Tensor) -> tuple[Tensor, Tensor]:
        values = values - values.mean(2, keepdim=True)
        return values, values.square().mean((0, 2), keepdim=True).sqrt()

    (slopes, size), (_, wanted) = centred(slopes), centred(like[:_SCALING_TOKENS])
    return slopes.div_(size + 1e-30).clip_(-limit, limit).mul_(wanted)


def _revive(gains: Tensor) -> None:
    """Gives each code that no word would choose to the word that loses least by it."""
    best, chosen = gains.max(2)
    is_used = torch.zeros_like(gains[0], dtype=torch.bool).scatter_(1, chosen.T, True)
    for restart, code in (~is_used).nonzero().tolist():
        word = (gains[:, restart, code] - best[:, restart]).argmax()
        gains[word, restart, code] = best[word, restart] + _REVIVAL_NATS
        best[word, restart] = torch.inf  # No other code may take this word.
