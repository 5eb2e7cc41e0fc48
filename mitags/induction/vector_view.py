"""Pretrained vectors as a third view of a token, beside its word and its neighbours.

A contextual vector has seen its word, so a free encoder could agree with the word's code by
memorising it. This one cannot: each code is a Gaussian over the leading principal components, and
all codes share one covariance.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.corpus.vocabulary import Vocabulary
from mitags.models.lexicon import Lexicon, softmax
from mitags.models.model import Model, Tagging
from mitags.storage.state import State, nest, part
from mitags.vectors.spacing import spacing_state, was_spaced

if TYPE_CHECKING:
    from mitags.vectors.pretrained import PretrainedVectors

COMPONENTS = 128
ROUNDS = 10
RIDGE = 0.05  # as a share of each component's variance
TEXT_WEIGHT = 3.0  # nats, for the code that the text alone is sure of

_FITTING_TOKENS = 20_000
_CHUNK_TOKENS = 2**15


@dataclass(frozen=True)
class Affine:
    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return vectors.astype(np.float32, copy=False) @ self.weights + self.bias

    def then(self, other: "Affine") -> "Affine":
        return Affine(self.weights @ other.weights, other(self.bias))


@dataclass(frozen=True)
class Components:
    """[token, component] `values` of a corpus's standardised vectors, and the map to them."""

    projection: Affine
    values: np.ndarray

    @classmethod
    def of(cls, source: "PretrainedVectors", corpus: Corpus) -> Self:
        sample = source.tokens(corpus.sample(_FITTING_TOKENS)).astype(np.float32)
        mean, spread = sample.mean(0), sample.std(0) + 1e-4
        sample = (sample - mean) / spread
        axes = np.linalg.eigh(sample.T @ sample)[1][:, -COMPONENTS:] / spread[:, None]
        projection = Affine(axes, -mean @ axes)
        chunks = [projection(source.tokens(chunk)) for _, chunk in corpus.spans(_CHUNK_TOKENS)]
        return cls(projection, np.concatenate(chunks))

    def co_train(self, text: np.ndarray) -> Affine:
        """From components to log-odds of codes, by EM. `text` is [token, code] probabilities."""
        values, posterior = self.values, text
        squares = (values.T @ values).astype(float) / len(values)
        ridge = np.diag(RIDGE * squares.diagonal() + 1e-6)
        for _ in range(ROUNDS):
            shares = posterior.mean(0, dtype=float) + 1e-9
            means = values.T @ posterior / (len(values) * shares)
            weights = np.linalg.solve(squares - (means * shares) @ means.T + ridge, means)
            bias = np.log(shares) - (means * weights).sum(0) / 2
            scores = Affine(weights.astype(np.float32), bias.astype(np.float32))
            posterior = both_views(scores(values), text)
        return scores


def both_views(vector_scores: np.ndarray, text: np.ndarray) -> np.ndarray:
    return softmax(vector_scores + TEXT_WEIGHT * text)


def summed_by_word(corpus: Corpus, rows: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(corpus.vocabulary), rows.shape[1]), np.float32)
    np.add.at(sums, corpus.ids, rows)
    return sums


@dataclass
class VectorModel(Model):
    """Tags each token by its vector and by what the text alone says of it."""

    text: Lexicon
    scores: Affine
    open_source: Callable[[], "PretrainedVectors"]  # not until it is needed
    spaced: bool = True

    def probabilities(self, corpus: Corpus) -> np.ndarray:
        nothing = np.empty((0, len(self.scores.bias)), np.float32)
        return np.concatenate([nothing, *self._chunks(corpus)])

    def tag(self, corpus: Corpus) -> Tagging:
        if not len(corpus.ids):
            return super().tag(corpus)
        taggings = map(Tagging.likeliest, self._chunks(corpus))
        return Tagging(*map(np.concatenate, zip(*taggings, strict=True)))

    def known_words(self) -> Vocabulary:
        return self.text.vocabulary

    def state(self) -> State:
        return self.text.state() | nest("vectors", vars(self.scores)) | spacing_state(self.spaced)

    @classmethod
    def restore(cls, state: State, open_source: Callable[[], "PretrainedVectors"]) -> Self:
        scores = Affine(**part("vectors", state))
        return cls(Lexicon.restore(state), scores, open_source, was_spaced(state))

    def _chunks(self, corpus: Corpus) -> Iterator[np.ndarray]:
        for _, chunk in corpus.spans(_CHUNK_TOKENS):
            yield both_views(
                self.scores(self._source.tokens(chunk)), self.text.probabilities(chunk)
            )

    @cached_property
    def _source(self) -> "PretrainedVectors":
        return self.open_source().with_spacing(self.spaced)
