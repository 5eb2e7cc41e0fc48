"""The parts that encoders are made of. An encoder ends in log-probabilities over codes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mitags.corpus.corpus import Vocabulary

# Longer words are read by their two ends.
MOST_CHARACTERS = 40


class CodeHead(nn.Linear):
    """[..., size] vectors to [..., code] log-probabilities."""

    def forward(self, vectors: Tensor) -> Tensor:
        return super().forward(vectors).log_softmax(-1)


class GaussianHead(nn.Linear):
    """[..., size] vectors to the means and deviations of [..., dimension] Gaussian codes."""

    # Starting with little noise lets the first gradients through.
    FIRST_SPREAD = -2.0

    def __init__(self, size: int, dimensions: int) -> None:
        super().__init__(size, 2 * dimensions)

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        mean, spread = super().forward(vectors).chunk(2, -1)
        return mean, nn.functional.softplus(spread + self.FIRST_SPREAD) + 1e-4


class SentenceDropout(nn.Module):
    """Drops the same dimensions of every word in a [sentence, word, size] batch.

    On a CPU, drawing a mask for each word would cost a tenth of the training time.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, vectors: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return vectors
        return vectors * nn.functional.dropout(torch.ones_like(vectors[:, :1]), self.rate)


class FeatureEncoder(nn.Module):
    """[item, feature] indices to [item, code] log-probabilities: each feature adds its scores."""

    def __init__(self, features: int, k: int, spread: float) -> None:
        super().__init__()
        self.scores = nn.Parameter(spread * torch.randn(features, k))

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.embedding(features, self.scores).sum(1).log_softmax(-1)


def side_by_side(columns: list[np.ndarray]) -> Tensor:
    """[item, column] features, renumbered so that no two columns share an index."""
    starts = np.cumsum([0, *(column.max() + 1 for column in columns[:-1])])
    return torch.from_numpy(np.stack(columns, axis=1) + starts)


class Words(NamedTuple):
    """Some word types, the longest first.

    The LSTM is scheduled from `lengths`, which stay on the host so that it never waits for a GPU.
    """

    ids: Tensor
    lengths: Tensor


def spell_out(words: Sequence[str], alphabet: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """[word, position] characters, counted from 1 with 0 for unknown ones; and the lengths."""
    half = MOST_CHARACTERS // 2
    cut = [word if len(word) <= 2 * half else word[:half] + word[-half:] for word in words]
    lengths = np.array(list(map(len, cut)), np.int64)
    characters = np.zeros((len(cut), lengths.max(initial=1)), np.int64)
    characters[np.arange(characters.shape[1]) < lengths[:, None]] = alphabet.find("".join(cut)) + 1
    return characters, lengths


def alphabet_of(words: Sequence[str]) -> Vocabulary:
    return Vocabulary(sorted(set("".join(words))))


class CharacterReader(nn.Module):
    """The two end states of a BiLSTM over each word's characters: [word, 2 · size]."""

    def __init__(self, alphabet_size: int, size: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(alphabet_size + 1, size)
        self.lstm = nn.LSTM(size, size, bidirectional=True)

    def forward(self, characters: Tensor, lengths: Tensor) -> Tensor:
        """`characters` is [word, position], the longest word first."""
        packed = nn.utils.rnn.pack_padded_sequence(characters, lengths, batch_first=True)
        _, (ends, _) = self.lstm(packed._replace(data=self.characters(packed.data)))
        return torch.cat([ends[0], ends[1]], dim=1)
