"""Gradient training of the two encoders on an objective."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mitags import progress
from mitags.codes.encoders import Words
from mitags.codes.loop import Terms, adam, run_epoch
from mitags.codes.objectives import Objective
from mitags.corpus.corpus import Corpus
from mitags.induction.networks import DISTANCES, Encoders
from mitags.metrics.information import BITS_PER_NAT

_READING_BATCH = 4096
_IMITATION_BATCH = 512
_MOST_IMITATION_PASSES = 30
_FAITHFUL_SHARE = 0.999


class Tokens(NamedTuple):
    words: Words
    neighbours: Tensor  # [token, distance]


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
        optimizer = adam(encoders.parameters(), self._learning_rate)

        def word_step(words: Words) -> Terms:
            return {"loss": -encoders.word(words).gather(1, targets[words.ids, None]).mean()}

        for _ in progress.track(range(_MOST_IMITATION_PASSES), "Starting the word encoder"):
            order = self._rng.permutation(self._types)
            run_epoch(word_step, self._type_batches(order, _IMITATION_BATCH), optimizer)
            if np.mean(self.word_probabilities().argmax(1) == codes) >= _FAITHFUL_SHARE:
                break

        fixed = torch.nn.functional.one_hot(targets).float().log()

        def context_step(batch: Tokens) -> Terms:
            return {"loss": -objective(fixed[batch.words.ids], encoders.context(batch.neighbours))}

        optimizer = adam(encoders.parameters(), self._learning_rate)
        run_epoch(context_step, self._shuffled("Starting the context encoder"), optimizer)
        return self.measure(objective, fixed)

    def train(self, objective: Objective, epochs: int) -> Iterator[float]:
        """After each epoch, the objective's mean over its batches, in bits."""
        encoders = self._encoders
        optimizer = adam(encoders.parameters(), self._learning_rate)

        def step(batch: Tokens) -> Terms:
            word, context = encoders.word(batch.words), encoders.context(batch.neighbours)
            return {"loss": -objective(word, context)}

        for epoch in range(1, epochs + 1):
            terms = run_epoch(step, self._shuffled(f"Epoch {epoch} of {epochs}"), optimizer)
            yield -terms["loss"] * BITS_PER_NAT

    @torch.no_grad()
    def measure(self, objective: Objective, fixed: Tensor | None = None) -> float:
        """The objective over the whole corpus, in bits. `fixed` stands in for the word encoder."""
        table = self._log_table() if fixed is None else fixed
        chunks = (whole.split(_READING_BATCH) for whole in (self._ids, self._neighbours))
        batches = (
            (table[ids], self._encoders.context(neighbours))
            for ids, neighbours in zip(*chunks, strict=True)
        )
        return float(objective.over(batches)) * BITS_PER_NAT

    def word_probabilities(self) -> np.ndarray:
        """[word type, code]"""
        return self._log_table().exp().cpu().numpy()

    @torch.no_grad()
    def _log_table(self) -> Tensor:
        order = np.argsort(-self._encoders.lengths, kind="stable")
        rows = map(self._encoders.word, self._type_batches(order, _READING_BATCH))
        return torch.cat(list(rows))[self._put(np.argsort(order))]

    def _type_batches(self, order: np.ndarray, size: int) -> Iterator[Words]:
        return map(Words._make, self._batches(order, self._encoders.lengths, size))

    def _shuffled(self, description: str) -> Iterator[Tokens]:
        order = self._rng.permutation(len(self._ids))
        batches = self._batches(order, self._token_lengths, self._batch_size)
        steps = -(-len(order) // self._batch_size)
        for tokens, lengths in progress.track(batches, description, steps):
            yield Tokens(Words(self._ids[tokens], lengths), self._neighbours[tokens])

    def _batches(
        self, order: np.ndarray, lengths: np.ndarray, size: int
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """`order` cut into batches with the longest words first, and their lengths on the host."""
        order = order[np.lexsort((-lengths[order], np.arange(len(order)) // size))]
        on_host = torch.from_numpy(lengths[order]).long()
        return zip(self._put(order).split(size), on_host.split(size), strict=True)

    def _put(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self._device)
