"""A pair of encoders, q(z|word) and p(z|context), and the one that a random start trains."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from mitags.codes.encoders import FeatureEncoder, side_by_side
from mitags.corpus.corpus import Corpus
from mitags.features.spelling import spell

DISTANCES = (-2, -1, 1, 2)


class Encoders(nn.Module, ABC):
    """Both give [token, code] log-probabilities. Word id V, one past the last, is the boundary."""

    lengths: np.ndarray  # of each word type, as the word encoder reads it

    @abstractmethod
    def word(self, words: Tensor, longest: int) -> Tensor:
        """No word has more than `longest` characters."""

    @abstractmethod
    def context(self, neighbours: Tensor) -> Tensor:
        """`neighbours` is [token, distance] word ids."""


class LightEncoders(Encoders):
    """Linear in a word's identity and spelling, and in those of its neighbours."""

    CONTEXT_WORDS = 2000
    SPELLING = ("shape", "ending1", "ending2", "ending3", "stem")
    SPREAD = 0.1

    word_features: Tensor
    neighbour_features: Tensor
    distance_offsets: Tensor

    def __init__(self, corpus: Corpus, k: int) -> None:
        super().__init__()
        types = len(corpus.vocabulary)
        self.lengths = np.ones(types, np.int64)
        spelling = {feature: spell(corpus.vocabulary, feature)[0] for feature in self.SPELLING}
        own = side_by_side([np.arange(types), *spelling.values()])
        # A rare neighbour is known by its ending alone.
        common = corpus.ranks < self.CONTEXT_WORDS
        identity = np.where(common, corpus.ranks, self.CONTEXT_WORDS + spelling["ending2"])
        columns = [identity, spelling["shape"], spelling["ending1"]]
        around = side_by_side([np.append(column, column.max() + 1) for column in columns])
        size = int(around.max()) + 1

        self.register_buffer("word_features", own)
        self.register_buffer("neighbour_features", around)
        self.register_buffer("distance_offsets", size * torch.arange(len(DISTANCES))[:, None])
        self.word_encoder = FeatureEncoder(int(own.max()) + 1, k, self.SPREAD)
        self.context_encoder = FeatureEncoder(size * len(DISTANCES), k, self.SPREAD)

    def word(self, words: Tensor, longest: int) -> Tensor:
        return self.word_encoder(self.word_features[words])

    def context(self, neighbours: Tensor) -> Tensor:
        features = self.neighbour_features[neighbours] + self.distance_offsets
        return self.context_encoder(features.flatten(1))
