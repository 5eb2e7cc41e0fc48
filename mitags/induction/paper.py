"""The encoders of `--preset paper`."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from mitags.codes.encoders import MOST_CHARACTERS, CharacterReader, CodeHead, alphabet_of, spell_out
from mitags.induction.networks import Encoders


class PaperEncoders(Encoders):
    """Stratos's: word vectors that both sides share, and a character BiLSTM on the word's side."""

    SIZE = 200

    characters: Tensor

    def __init__(self, words: Sequence[str], counts: np.ndarray, k: int, window: int) -> None:
        super().__init__(words, counts, k, window)
        types, alphabet = len(words), alphabet_of(words)
        characters = spell_out(words, alphabet)
        self.lengths = (characters >= 0).sum(1)
        self.register_buffer("characters", torch.from_numpy(characters))
        self.vectors = nn.Embedding(types + 1, self.SIZE, padding_idx=types)
        self.vectors.weight.grad = torch.zeros_like(self.vectors.weight)
        self.reader = CharacterReader(len(alphabet), self.SIZE // 2)
        self.word_head = CodeHead(2 * self.SIZE, k)
        self.context_head = CodeHead(self.SIZE * 2 * window, k)

    def word(self, words: Tensor) -> Tensor:
        return self.words_up_to(words, MOST_CHARACTERS)

    def words_up_to(self, words: Tensor, longest: int) -> Tensor:
        spelling = self.reader(self.characters[:, :longest], words)
        return self.word_head(torch.cat([self._look_up(words), spelling], dim=1))

    def context(self, neighbours: Tensor) -> Tensor:
        return self.context_head(self._look_up(neighbours).flatten(1))

    def _look_up(self, words: Tensor) -> Tensor:
        # Fresh memory for a gradient of the whole table would take half of a CPU's step. A sparse
        # one is added to the table's standing gradient, so Adam still moves every row.
        weight, boundary = self.vectors.weight, self.vectors.padding_idx
        return nn.functional.embedding(words, weight, boundary, sparse=not words.is_cuda)
