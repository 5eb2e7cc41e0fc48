"""Gradient training of the two encoders on an objective."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from mitags import progress
from mitags.codes.encoders import MOST_CHARACTERS
from mitags.codes.loop import Terms, TrainingLoop, adam, set_rate
from mitags.codes.objectives import Objective
from mitags.corpus.corpus import Corpus
from mitags.induction.networks import DISTANCES, Encoders
from mitags.metrics.information import BITS_PER_NAT

Batches: TypeAlias = Iterable[tuple[Tensor, Tensor]]  # word ids, and a row for each

_READING_BATCH = 4096
_GRADIENT_BATCH = 16_384
_WORD_BATCH = 512
_MOST_IMITATION_PASSES = 30
_FAITHFUL_SHARE = 0.999


class Trainer:
    """Encoders and a corpus, both resident on a device.

    The order of an epoch is drawn on the host and sent over once; steps only index what is there.
    """

    def __init__(
        self,
        encoders: Encoders,
        corpus: Corpus,
        *,
        batch_size: int,
        learning_rate: float,
        seed: int,
        device: str,
    ) -> None:
        self._encoders, self._device = encoders.to(device), device
        self._batch_size, self._learning_rate = batch_size, learning_rate
        self._rng = np.random.default_rng(seed)
        self._types = len(corpus.vocabulary)
        self._token_lengths = encoders.lengths.astype(np.int8)[corpus.ids]
        self._ids = self._put(corpus.ids)
        around = [corpus.neighbours(corpus.ids, distance, self._types) for distance in DISTANCES]
        self._neighbours = self._put(np.stack(around, axis=1))

    def start_from(self, codes: np.ndarray, objective: Objective) -> float:
        """Fit both encoders to a code for each word type, and return the codes' objective in bits.

        The word encoder learns to repeat them. The context encoder then gets an epoch of the
        objective with them held fixed.
        """
        encoders, targets = self._encoders, self._put(codes).long()

        def word_step(words: Tensor, longest: int) -> Terms:
            wanted = targets[words, None]
            return {"loss": -encoders.word(words, longest).gather(1, wanted).mean()}

        descent = self._descent(word_step)
        for _ in progress.track(range(_MOST_IMITATION_PASSES), "Starting the word encoder"):
            order = self._rng.permutation(self._types)
            descent.epoch(self._batches(order, encoders.lengths, _WORD_BATCH))
            if np.mean(self.word_probabilities().argmax(1) == codes) >= _FAITHFUL_SHARE:
                break

        fixed = torch.nn.functional.one_hot(targets).float().log()

        def context_step(tokens: Tensor, longest: int) -> Terms:
            context = encoders.context(self._neighbours[tokens])
            return {"loss": -objective(fixed[self._ids[tokens]], context)}

        self._descent(context_step).epoch(self._shuffled("Starting the context encoder"))
        return self.measure(objective, codes)

    def train(self, objective: Objective, epochs: int) -> Iterator[float]:
        """After each epoch, the objective's mean over its batches, in bits."""
        descent = self._ascent(objective)
        for epoch in range(1, epochs + 1):
            terms = descent.epoch(self._shuffled(f"Epoch {epoch} of {epochs}"))
            yield -terms["loss"] * BITS_PER_NAT

    def settle(self, objective: Objective, description: str) -> float:
        """An epoch of `train`, with the learning rate falling to zero."""
        descent, steps = self._ascent(objective), -(-len(self._ids) // self._batch_size)

        def slowing() -> Iterator[tuple[Tensor, int]]:
            for done, batch in enumerate(self._shuffled(description)):
                set_rate(descent.optimizer, self._learning_rate * (1 - done / steps))
                yield batch

        return -descent.epoch(slowing())["loss"] * BITS_PER_NAT

    def word_gradients(self, objective: Objective) -> Batches:
        """Batches of word ids, and the gradient of the summed objective by q(z|word) at each."""
        order = self._put(self._rng.permutation(len(self._ids)))
        for tokens in order.tensor_split(-(-len(order) // _GRADIENT_BATCH)):
            words = self._ids[tokens]
            with torch.no_grad():
                context = self._encoders.context(self._neighbours[tokens])
                word = self._encoders.word(words, MOST_CHARACTERS).exp().clip(min=1e-9)
            total = len(words) * objective(word.requires_grad_().log(), context)
            yield words, torch.autograd.grad(total, word)[0]

    @torch.no_grad()
    def measure(self, objective: Objective, words: np.ndarray) -> float:
        """The objective over the whole corpus, in bits, for each word's code or probabilities."""
        if words.ndim == 2:
            table, row_of = self._put(words).log(), torch.arange(self._types, device=self._device)
        else:
            k = self._encoders.context(self._neighbours[:1]).shape[1]
            table, row_of = torch.eye(k, device=self._device).log(), self._put(words)
        batches = ((table[row_of[ids]], context) for ids, context in self.contexts())
        return float(objective.over(batches)) * BITS_PER_NAT

    @torch.no_grad()
    def contexts(self) -> Batches:
        """All the tokens: their word ids, and ln p(z|context)."""
        chunks = (whole.split(_READING_BATCH) for whole in (self._ids, self._neighbours))
        for ids, neighbours in zip(*chunks, strict=True):
            yield ids, self._encoders.context(neighbours)

    @torch.no_grad()
    def word_probabilities(self) -> np.ndarray:
        """[word type, code]"""
        batches = self._batches(np.arange(self._types), self._encoders.lengths, _WORD_BATCH)
        return torch.cat([self._encoders.word(*batch) for batch in batches]).exp().cpu().numpy()

    def _ascent(self, objective: Objective) -> TrainingLoop:
        def step(tokens: Tensor, longest: int) -> Terms:
            word = self._encoders.word(self._ids[tokens], longest)
            return {"loss": -objective(word, self._encoders.context(self._neighbours[tokens]))}

        return self._descent(step)

    def _descent(self, step: Callable[..., Terms]) -> TrainingLoop:
        return TrainingLoop(step, adam(self._encoders.parameters(), self._learning_rate))

    def _shuffled(self, description: str) -> Iterable[tuple[Tensor, int]]:
        order = self._rng.permutation(len(self._ids))
        batches = self._batches(order, self._token_lengths, self._batch_size)
        return progress.track(batches, description)

    def _batches(
        self, order: np.ndarray, lengths: np.ndarray, size: int
    ) -> list[tuple[Tensor, int]]:
        """`order` cut into batches, each with the length of its longest word."""
        longest = np.maximum.reduceat(lengths[order], np.arange(0, len(order), size))
        return list(zip(self._put(order).split(size), longest.tolist(), strict=True))

    def _put(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self._device)
