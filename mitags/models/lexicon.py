"""A model that tags by look-up, with no need of torch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mitags.corpus.columns import Column
from mitags.corpus.corpus import Corpus
from mitags.corpus.vocabulary import Vocabulary
from mitags.features.casing import Folding
from mitags.models.context import ContextScores
from mitags.models.guesser import Guesser, Spellings
from mitags.models.model import Model, Tagging
from mitags.storage.state import State, nest, part, sparse_from, sparse_state

# Smaller probabilities are dropped, so that a model's size does not grow with k.
_NEGLIGIBLE = 1e-5
# Work on [word, code] or [token, code] goes in blocks of this many cells.
_BLOCK_CELLS = 2**22


class Found(NamedTuple):
    """Each token's row of the table, and [token, code] probabilities where that does not hold."""

    rows: np.ndarray
    unseen: np.ndarray
    guesses: np.ndarray
    ambiguous: np.ndarray
    choices: sparse.csr_array


def softmax(scores: np.ndarray) -> np.ndarray:
    """Each row of scores as probabilities."""
    probabilities = np.empty(scores.shape, np.float32)
    for rows in _blocks(scores):
        weights = np.exp(scores[rows] - scores[rows].max(1, keepdims=True))
        np.divide(weights, weights.sum(1, keepdims=True), out=probabilities[rows])
    return probabilities


def certain(codes: np.ndarray, k: int) -> sparse.csr_array:
    """[word, code] probabilities that are all 0 or 1."""
    cells = np.ones(len(codes), np.float32), codes, np.arange(len(codes) + 1)
    return sparse.csr_array(cells, (len(codes), k))


class Lexicon(Model):
    """Each known word's distribution over codes, and a guesser for the others.

    With `capitals`, a sentence's first word is looked up in lower case unless it is among them.
    With `context`, a token's neighbours choose among its word's codes.
    """

    def __init__(
        self,
        words: list[str],
        table: sparse.csr_array,
        guesser: Guesser,
        capitals: set[str] | None,
        context: ContextScores | None = None,
    ) -> None:
        self.vocabulary, self._table = Vocabulary(words), table
        self._guesser, self._capitals, self._context = guesser, capitals, context
        self._best = Tagging.likeliest(table)

    @classmethod
    def build(
        cls,
        corpus: Corpus,
        probabilities: np.ndarray | sparse.csr_array,
        capitals: set[str] | None = None,
        context: ContextScores | None = None,
        spellings: Spellings | None = None,
    ) -> Self:
        """From [word, code] probabilities over a corpus that is already folded by `capitals`."""
        blocks = (probabilities[rows] for rows in _blocks(probabilities))
        kept = [sparse.csr_array(block * (block > _NEGLIGIBLE)) for block in blocks]
        table = sparse.csr_array(sparse.vstack(kept))
        del kept
        codes = corpus.per_token(Tagging.likeliest(table).codes)
        guesser = Guesser.learn(corpus, codes, table.shape[1], spellings)
        return cls(corpus.vocabulary, table, guesser, capitals, context)

    def guess_by_spelling_alone(self) -> None:
        """Give an unseen word the same code wherever it stands."""
        self._guesser = replace(self._guesser, neighbours={})

    def guess_by_context_alone(self) -> None:
        self._guesser = replace(self._guesser, spelling={}, values={})

    def folded(self, corpus: Corpus) -> Corpus:
        """The corpus as it is looked up."""
        if self._capitals is None:
            return corpus
        return Folding.of(corpus, self._capitals).apply(corpus)

    def word_probabilities(self, words: Sequence[str]) -> np.ndarray:
        """[word, code], with no context: an unseen word has those of its spelling."""
        rows = self.vocabulary.find(words)
        probabilities = self._table[rows].toarray()
        if len(unseen := np.flatnonzero(rows < 0)):
            probabilities[unseen] = softmax(self._spelled([words[at] for at in unseen.tolist()]))
        return probabilities / probabilities.sum(1, keepdims=True)

    def tag(self, corpus: Corpus) -> Tagging:
        find, all_codes, all_confidence = self._finder(corpus), Column(), Column(np.float32)
        for _, chunk in corpus.spans(_BLOCK_CELLS // max(16, self._table.shape[1])):
            rows, unseen, guesses, ambiguous, choices = find(chunk)
            codes, confidence = self._best.codes[rows], self._best.confidence[rows]
            codes[unseen], confidence[unseen] = Tagging.likeliest(guesses)
            codes[ambiguous], confidence[ambiguous] = Tagging.likeliest(choices)
            all_codes.extend(codes)
            all_confidence.extend(confidence)
        return Tagging(all_codes.finish(), all_confidence.finish())

    def probabilities(self, corpus: Corpus) -> np.ndarray:
        rows, unseen, guesses, ambiguous, choices = self._look_up(corpus)
        probabilities = self._table[rows].toarray()
        probabilities[unseen], probabilities[ambiguous] = guesses, choices.toarray()
        return probabilities / probabilities.sum(1, keepdims=True)

    def state(self) -> State:
        return {
            "words": self.vocabulary.words,
            **nest("table", sparse_state(self._table)),
            **nest("guesser", self._guesser.state()),
            **({} if self._capitals is None else {"capitals": sorted(self._capitals)}),
            **(nest("context", self._context.state()) if self._context else {}),
        }

    @classmethod
    def restore(cls, state: State) -> Self:
        table, guesser = sparse_from(part("table", state)), Guesser.restore(part("guesser", state))
        capitals = set(state["capitals"]) if "capitals" in state else None
        context = ContextScores(**own) if (own := part("context", state)) else None
        return cls(state["words"], table, guesser, capitals, context)

    def _look_up(self, corpus: Corpus) -> Found:
        return self._finder(corpus)(corpus)

    def _finder(self, corpus: Corpus) -> Callable[[Corpus], Found]:
        """`_look_up` for the chunks of a corpus, with the work on its vocabulary done once."""
        folding = None if self._capitals is None else Folding.of(corpus, self._capitals)
        row_of = self.vocabulary.find((folding or corpus).vocabulary)
        is_ambiguous = np.append(np.diff(self._table.indptr) > 1, False) & bool(self._context)

        def find(chunk: Corpus) -> Found:
            chunk = folding.apply(chunk) if folding else chunk
            rows = row_of[chunk.ids]
            unseen, codes = np.flatnonzero(rows < 0), self._best.codes[rows]
            guesses = self._guess(chunk, codes, unseen)
            ambiguous = np.flatnonzero(is_ambiguous[rows])
            choices = self._table[rows[ambiguous]]
            if self._context:
                codes[unseen] = guesses.argmax(1)
                self._context.weigh(choices, ambiguous, chunk, rows, codes)
            return Found(rows, unseen, guesses, ambiguous, choices)

        return find

    def _spelled(self, words: Sequence[str]) -> np.ndarray:
        return self._guesser.from_spelling(words)

    def _guess(self, corpus: Corpus, codes: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        if not len(unseen):
            return np.empty((0, self._table.shape[1]), np.float32)
        new_words, word_of = np.unique(corpus.ids[unseen], return_inverse=True)
        scores = self._spelled([corpus.vocabulary[at] for at in new_words.tolist()])
        # An unseen neighbour stands in with the code that its spelling suggests.
        codes[unseen] = scores.argmax(1)[word_of]
        return softmax(scores[word_of] + self._guesser.from_context(corpus, codes, unseen))


def _blocks(table: np.ndarray | sparse.csr_array) -> Iterator[slice]:
    height, width = table.shape
    step = max(1, _BLOCK_CELLS // width)
    return (slice(start, start + step) for start in range(0, height, step))
