"""The two kinds of input from which the CRF autoencoder scores each token's tags."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from mitags.corpus.corpus import Corpus
from mitags.corpus.vocabulary import Vocabulary
from mitags.features.spelling import FEATURES, spell
from mitags.storage.state import State
from mitags.structures.chains import Lattice
from mitags.vectors.spacing import spacing_state

if TYPE_CHECKING:
    from mitags.vectors.pretrained import PretrainedVectors

Scorer: TypeAlias = Callable[[Lattice], Tensor]


class CRFEncoder(nn.Module, ABC):
    @abstractmethod
    def open(self, corpus: Corpus) -> Scorer:
        """Gives [row, tag] scores for any lattice over the corpus."""

    def description(self) -> State:
        """What is needed to rebuild it, besides its weights."""
        return {}


class SpellingEncoder(CRFEncoder):
    """Linear in the spelling of a word and its two neighbours, as in Ammar et al. 2014."""

    OWN = ("lower", "shape", "ending1", "ending2", "ending3")
    AROUND = ("lower", "shape", "ending2")
    LEAST_COUNT = 5

    def __init__(self, features: list[str], k: int) -> None:
        super().__init__()
        self._features = Vocabulary(features)
        # A table for each position: row 0 is for unknown values, and the last for the edge.
        self.scores = nn.Parameter(torch.zeros(3 * (len(features) + 2), k))

    @classmethod
    def fitted(cls, corpus: Corpus, k: int) -> Self:
        features = []
        for name in cls.OWN:
            ids, values = spell(corpus.vocabulary, name)
            common = np.flatnonzero(np.bincount(ids, corpus.counts) >= cls.LEAST_COUNT)
            features += [f"{name} {values[value]}" for value in common]
        return cls(features, k)

    def open(self, corpus: Corpus) -> Scorer:
        size, rows = len(self._features) + 2, {}
        for name in self.OWN:
            values = (f"{name} {FEATURES[name](word)}" for word in corpus.vocabulary)
            rows[name] = (self._features.find(values) + 1).astype(np.int32)[corpus.ids]
        around = [
            corpus.neighbours(rows[name], side, size - 1) + table * size
            for table, side in ((1, -1), (2, 1))
            for name in self.AROUND
        ]
        features = np.stack([*rows.values(), *around], axis=1)
        return lambda lattice: nn.functional.embedding_bag(
            lattice.take(features, self.scores.device), self.scores, mode="sum"
        )

    def description(self) -> State:
        return {"features": self._features.words}


class VectorEncoder(CRFEncoder):
    """Frozen vectors, less the left neighbour's, through five units, as in Zhou et al. 2022."""

    BOTTLENECK, DROPOUT = 5, 0.33

    def __init__(self, source: "PretrainedVectors", k: int) -> None:
        super().__init__()
        self._source = source
        self.layers = nn.Sequential(
            nn.Dropout(self.DROPOUT),
            nn.LayerNorm(source.type_size),
            nn.Linear(source.type_size, self.BOTTLENECK),
            nn.LeakyReLU(),
            nn.Linear(self.BOTTLENECK, k),
            nn.LayerNorm(k),
        )

    def open(self, corpus: Corpus) -> Scorer:
        by_layer = self._source.tokens(corpus).reshape(
            len(corpus.ids), len(self._source.layers), -1
        )
        vectors = by_layer.mean(1, dtype=np.float32)
        vectors -= corpus.neighbours(vectors, -1, 0)
        device = next(self.parameters()).device
        return lambda lattice: self.layers(lattice.take(vectors, device))

    def description(self) -> State:
        return spacing_state(self._source.spaced)
