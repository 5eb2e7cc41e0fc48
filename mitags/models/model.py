"""What training gives: a model, and a record of how it went."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mitags.corpus.columns import Column
from mitags.corpus.corpus import Corpus
from mitags.corpus.vocabulary import Vocabulary
from mitags.storage.state import State

if TYPE_CHECKING:
    from scipy import sparse

_CHUNK_TOKENS = 2**15


class Tagging(NamedTuple):
    """Holds each token's code, and the probability that the model gives it."""

    codes: np.ndarray  # [token]
    confidence: np.ndarray  # [token]

    @classmethod
    def likeliest(cls, probabilities: "np.ndarray | sparse.csr_array") -> "Tagging":
        """Takes the best of [token, code] probabilities. A sparse table must have no empty row."""
        if isinstance(probabilities, np.ndarray):
            return cls(probabilities.argmax(1).astype(np.int32), probabilities.max(1))
        # scipy's `argmax` takes a Python call for each row.
        cells, bounds = probabilities.data, probabilities.indptr
        highest = np.maximum.reduceat(cells, bounds[:-1])
        hits = np.flatnonzero(cells == np.repeat(highest, np.diff(bounds)))
        firsts = hits[np.searchsorted(hits, bounds[:-1])]
        return cls(probabilities.indices[firsts].astype(np.int32), highest)

    @classmethod
    def in_chunks(cls, probabilities: Callable[[Corpus], np.ndarray], corpus: Corpus) -> "Tagging":
        """Takes the likeliest codes, with the probabilities of only a few sentences at a time."""
        codes, confidence = Column(), Column(np.float32)
        for _, chunk in corpus.spans(_CHUNK_TOKENS):
            # The slice drops the words that the chunk does not have.
            tagging = cls.likeliest(probabilities(chunk[:]))
            codes.extend(tagging.codes)
            confidence.extend(tagging.confidence)
        return cls(codes.finish(), confidence.finish())


class Model(ABC):
    """A model holds everything that a method has learned."""

    @abstractmethod
    def probabilities(self, corpus: Corpus) -> np.ndarray:
        """Returns [token, code] probabilities."""

    @abstractmethod
    def state(self) -> State:
        """Returns what to save."""

    def tag(self, corpus: Corpus) -> Tagging:
        return Tagging.likeliest(self.probabilities(corpus))

    def answers(self, corpus: Corpus) -> np.ndarray | None:
        """Returns [token]: the tag that a person gave to that very token, or `_`, if taught."""
        return None

    def tag_in_chunks(self, corpus: Corpus) -> Tagging:
        """Does what `tag` does, but holds the probabilities of only a few sentences at a time."""
        return Tagging.in_chunks(self.probabilities, corpus)

    @property
    def guesser(self) -> Callable[[Corpus], np.ndarray] | None:
        """Gives [token, UPOS tag] probabilities, if the model betters those of its run's words."""
        return None

    @property
    def reads_glosses(self) -> bool:
        """Whether a token's gloss can change its tag."""
        return False

    def pretrained_values(self, corpus: Corpus) -> np.ndarray | None:
        """Returns [token, value]: what a taught tagger may read of any pretrained vectors."""
        return None

    def vectors(self, corpus: Corpus) -> np.ndarray:
        """Returns [token, size]: what stands for each token in an analysis or an export."""
        return self.probabilities(corpus)

    def known_words(self) -> Vocabulary:
        """Returns the words that it looks up by their spelling, if it does so."""
        return getattr(self, "vocabulary", Vocabulary([]))

    def tree(self) -> list[str] | None:
        """Returns each code's path of 0s and 1s, where the codes are the leaves of a tree."""
        return None

    def files(self, corpus: Corpus) -> dict[str, str]:
        """Returns the method's own files for a run on `corpus`, by name."""
        return {}


@dataclass
class Training:
    """Records the objective's final value, the method's other figures, and each epoch's terms."""

    objective: str
    value: float
    unit: str
    details: dict[str, Any] = field(default_factory=dict)
    curves: list[dict[str, float]] = field(default_factory=list)
