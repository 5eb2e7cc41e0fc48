"""A model of one code per word type. It tags by look-up, with no need of torch."""

from typing import Self

import numpy as np
from scipy import sparse

from mitags.corpus.casing import fold_openings
from mitags.corpus.corpus import Corpus, Vocabulary
from mitags.models.guesser import Guesser, sparse_from, sparse_state
from mitags.models.model import Model, State, Tagging, nest, part

# Smaller probabilities are dropped, so that a model's size does not grow with k.
_NEGLIGIBLE = 1e-5


def softmax(scores: np.ndarray) -> np.ndarray:
    """Each row of scores as probabilities."""
    weights = np.exp(scores - scores.max(1, keepdims=True, initial=-np.inf))
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


class Lexicon(Model):
    """Each known word's distribution over codes, and a guesser for the others.

    With `capitals`, a sentence's first word is looked up in lower case unless it is among them.
    """

    def __init__(
        self,
        words: list[str],
        table: sparse.csr_array,
        guesser: Guesser,
        capitals: set[str] | None,
    ) -> None:
        self.vocabulary, self._table = Vocabulary(words), table
        self._guesser, self._capitals = guesser, capitals
        self._best = _likeliest(table)

    @classmethod
    def build(
        cls,
        corpus: Corpus,
        probabilities: np.ndarray | sparse.csr_array,
        capitals: set[str] | None = None,
    ) -> Self:
        """From [word, code] probabilities over a corpus that is already folded by `capitals`."""
        table = sparse.csr_array(probabilities * (probabilities > _NEGLIGIBLE))
        guesser = Guesser.learn(corpus, _likeliest(table).codes[corpus.ids], table.shape[1])
        return cls(corpus.vocabulary, table, guesser, capitals)

    def tag(self, corpus: Corpus) -> Tagging:
        rows, unseen, guesses = self._look_up(corpus)
        codes, confidence = self._best.codes[rows], self._best.confidence[rows]
        codes[unseen], confidence[unseen] = Tagging.likeliest(guesses)
        return Tagging(codes, confidence)

    def probabilities(self, corpus: Corpus) -> np.ndarray:
        rows, unseen, guesses = self._look_up(corpus)
        probabilities = self._table[rows].toarray()
        probabilities[unseen] = guesses
        return probabilities / probabilities.sum(1, keepdims=True)

    def state(self) -> State:
        return {
            "words": self.vocabulary.words,
            **nest("table", sparse_state(self._table)),
            **nest("guesser", self._guesser.state()),
            **({} if self._capitals is None else {"capitals": sorted(self._capitals)}),
        }

    @classmethod
    def restore(cls, state: State) -> Self:
        table, guesser = sparse_from(part("table", state)), Guesser.restore(part("guesser", state))
        capitals = set(state["capitals"]) if "capitals" in state else None
        return cls(state["words"], table, guesser, capitals)

    def _look_up(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each token's row of the table; the unseen tokens; and their [token, code] guesses."""
        if self._capitals is not None:
            corpus = fold_openings(corpus, self._capitals)
        rows = self.vocabulary.find(corpus.vocabulary)[corpus.ids]
        unseen = np.flatnonzero(rows < 0)
        new_words, word_of = np.unique(corpus.ids[unseen], return_inverse=True)
        scores = self._guesser.from_spelling([corpus.vocabulary[word] for word in new_words])
        # An unseen neighbour stands in with the code that its spelling suggests.
        codes = self._best.codes[rows]
        codes[unseen] = scores.argmax(1)[word_of]
        context = self._guesser.from_context(corpus, codes, unseen)
        return rows, unseen, softmax(scores[word_of] + context)


def _likeliest(table: sparse.csr_array) -> Tagging:
    rows = np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))
    best = np.lexsort((-table.data, rows))[table.indptr[:-1]]
    return Tagging(table.indices[best].astype(np.int32), table.data[best])
