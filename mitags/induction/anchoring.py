"""Co-training that starts from the search's codes, and stays within reach of them.

Left free, either objective drives q(z|word) to one code a word, and nothing moves after that. So
training maximises the objective less a multiple of KL(q ‖ anchor), where the anchor mixes the
search's code with those of words spelled alike. An ambiguous word then keeps several codes, among
which the context encoder can choose.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from mitags.codes.encoders import FeatureEncoder, side_by_side
from mitags.codes.loop import Terms, TrainingLoop, adam, set_rate
from mitags.corpus.corpus import Corpus
from mitags.features.traits import Traits
from mitags.induction.gradient import Batches
from mitags.induction.networks import DISTANCES, Encoders
from mitags.models.context import ContextScores
from mitags.models.lexicon import certain

SEARCH_SHARE = 0.1  # of the anchor
# The weight on a word's KL: this much, and so much more for each of its tokens.
STIFFNESS, STIFFNESS_A_TOKEN = 4.0, 0.3
# A further code must account for this share of a word's tokens, and this many more.
SECOND_USE_SHARE, SECOND_USE_TOKENS = 0.18, 3
CONTEXT_WORDS = 500
OWN_TRAITS = ("shape", "short ending", "ending", "long ending", "stem", "lower case")
NEIGHBOUR_TRAITS = ("shape", "ending")

_SPELLING_PASSES, _SPELLING_RATE, _SPELLING_DROPOUT = 3, 0.05, 0.3
_LEAST_SPELLING_BATCH, _MOST_SPELLING_STEPS = 512, 40  # in a pass
_MIXTURE_ROUNDS, _MIXTURE_SMOOTHING = 4, 0.2
_LEAST_PROBABILITY = 2e-3  # that is worth weighing against the context


class AnchoredEncoders(Encoders):
    """q(z|word) is a table, moved by `step_words`; p(z|context) is linear.

    The table has rows only for the words of `sample`, which is the text to train on.
    """

    anchor: Tensor
    table: Tensor
    row_of: Tensor
    counts: Tensor
    neighbour_features: Tensor
    distance_offsets: Tensor

    def __init__(
        self, sample: Corpus, traits: Traits, codes: np.ndarray, k: int, device: str
    ) -> None:
        super().__init__()
        self.lengths = np.ones(len(codes), np.int64)
        self._words, self._codes, self._k = np.flatnonzero(sample.counts), codes, k
        counts, own = (
            torch.tensor(by[self._words], device=device) for by in (sample.counts, codes)
        )
        found = nn.functional.one_hot(own.long(), k).float()
        spelling = [np.unique(traits[t][self._words], return_inverse=True)[1] for t in OWN_TRAITS]
        alike = _codes_by_spelling(side_by_side(spelling).to(device), own.long(), k)
        self.register_buffer("anchor", torch.lerp(alike, found, SEARCH_SHARE).log())
        self.register_buffer("table", found.log())
        self.register_buffer("row_of", torch.from_numpy(np.cumsum(sample.counts > 0) - 1).clip(0))
        self.register_buffer("counts", counts[:, None].float())

        columns = [codes, sample.ranks.clip(max=CONTEXT_WORDS)]
        columns += [traits[trait] for trait in NEIGHBOUR_TRAITS]
        around = side_by_side([np.append(column, np.max(column) + 1) for column in columns])
        size = int(around.max()) + 2  # the last value is never trained, and stands for unseen words
        self.register_buffer("neighbour_features", around)
        self.register_buffer("distance_offsets", size * torch.arange(len(DISTANCES))[:, None])
        self.context_encoder = FeatureEncoder(size * len(DISTANCES), k, spread=0.0)

    def word(self, words: Tensor, longest: int) -> Tensor:
        return self.table[self.row_of[words]]

    def context(self, neighbours: Tensor) -> Tensor:
        features = self.neighbour_features[neighbours] + self.distance_offsets
        return self.context_encoder(features.flatten(1))

    def step_words(self, gradients: Batches) -> None:
        """The best table if the objective were linear in it: a step of mirror descent.

        `gradients` are batches of word ids, each with the objective's gradient by q(z|word).
        """
        pull = self._by_word(gradients) / (STIFFNESS + STIFFNESS_A_TOKEN * self.counts)
        self.table.copy_((self.anchor + pull).log_softmax(1))

    def admit_second_uses(self, contexts: Callable[[], Batches], shares: Tensor) -> None:
        """Give a word any code that suits many of its tokens, however ill it suits the others.

        The objective asks one code to suit them all. This is EM on each word's mixture of codes.
        `contexts` gives batches of word ids with ln p(z|context).
        """
        mixture = torch.lerp(self.table.exp(), shares, _MIXTURE_SMOOTHING)
        for _ in range(_MIXTURE_ROUNDS):
            odds = (mixture / shares).log()
            tokens = self._by_word(
                (words, (odds[self.row_of[words]] + context).softmax(1))
                for words, context in contexts()
            )
            mixture = tokens / self.counts
        is_common = tokens > SECOND_USE_SHARE * self.counts + SECOND_USE_TOKENS
        self.table.copy_(self.table.maximum((mixture * is_common).log()).log_softmax(1))

    def shares(self) -> Tensor:
        """p(z)"""
        return ((self.counts * self.table.exp()).sum(0) / self.counts.sum()).clip(min=1e-9)

    def best_codes(self) -> np.ndarray:
        codes = self._codes.copy()
        codes[self._words] = self.table.argmax(1).cpu().numpy()
        return codes

    def word_table(self) -> sparse.csr_array:
        """[word, code] probabilities. A word that was not trained on keeps the search's code."""
        table = self.table.exp().cpu().numpy()
        table[table < np.minimum(_LEAST_PROBABILITY, table.max(1, keepdims=True))] = 0
        others = np.setdiff1d(np.arange(len(self._codes)), self._words)
        found = certain(self._codes[others], self._k)
        rows = sparse.vstack([sparse.csr_array(table / table.sum(1, keepdims=True)), found], "csr")
        return rows[np.argsort(np.append(self._words, others))]

    def context_scores(self, shares: Tensor) -> ContextScores:
        scores = self.context_encoder.scores.detach().cpu().numpy()
        scores = scores.reshape(len(DISTANCES), -1, self._k)
        features = self.neighbour_features.cpu().numpy().astype(np.int32)
        features = np.pad(features, [(0, 1), (0, 0)], constant_values=scores.shape[1] - 1)
        return ContextScores(np.array(DISTANCES), features, scores, -shares.log().cpu().numpy())

    def _by_word(self, batches: Batches) -> Tensor:
        total = torch.zeros_like(self.table)
        for words, rows in batches:
            total.index_add_(0, self.row_of[words], rows)
        return total


def _codes_by_spelling(features: Tensor, codes: Tensor, k: int) -> Tensor:
    """[word, code] probabilities, from a fit too brief to learn the words by heart."""
    encoder = FeatureEncoder(int(features.max()) + 1, k, spread=0.0).to(features.device)

    def step(words: Tensor) -> Terms:
        guess = encoder(features[words], _SPELLING_DROPOUT)
        return {"loss": -guess.gather(1, codes[words, None]).mean()}

    size = max(_LEAST_SPELLING_BATCH, len(codes) // _MOST_SPELLING_STEPS)
    loop = TrainingLoop(step, adam(encoder.parameters(), _SPELLING_RATE))
    for done in range(_SPELLING_PASSES):
        set_rate(loop.optimizer, _SPELLING_RATE * (1 - done / _SPELLING_PASSES))
        loop.epoch(zip(torch.randperm(len(codes)).to(codes.device).split(size)))
    with torch.no_grad():
        return encoder(features).exp()
