"""The encoders of `--preset paper`."""

import torch
from torch import Tensor, nn

from mitags.codes.encoders import CharacterReader, CodeHead, alphabet_of, spell_out
from mitags.corpus.corpus import Corpus
from mitags.induction.networks import DISTANCES, Encoders


class PaperEncoders(Encoders):
    """Stratos's: word vectors that both sides share, and a character BiLSTM on the word's side."""

    SIZE = 200

    characters: Tensor

    def __init__(self, corpus: Corpus, k: int) -> None:
        super().__init__()
        types, alphabet = len(corpus.vocabulary), alphabet_of(corpus.vocabulary)
        characters = spell_out(corpus.vocabulary, alphabet)
        self.lengths = (characters >= 0).sum(1)
        self.register_buffer("characters", torch.from_numpy(characters))
        self.vectors = nn.Embedding(types + 1, self.SIZE, padding_idx=types)
        self.reader = CharacterReader(len(alphabet), self.SIZE // 2)
        self.word_head = CodeHead(2 * self.SIZE, k)
        self.context_head = CodeHead(self.SIZE * len(DISTANCES), k)

    def word(self, words: Tensor, longest: int) -> Tensor:
        spelling = self.reader(self.characters[:, :longest], words)
        return self.word_head(torch.cat([self.vectors(words), spelling], dim=1))

    def context(self, neighbours: Tensor) -> Tensor:
        return self.context_head(self.vectors(neighbours).flatten(1))
