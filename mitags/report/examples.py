"""The part of its text that a run keeps for the report, and the best examples in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mitags.corpus.corpus import Corpus

_SPREAD_TOKENS, _MAX_TOKENS = 50_000, 120_000
_LONGEST_SENTENCE = 400
_WORDS_EACH_WAY = 6
_SHOWN_LETTERS = 60
_MIN_SENTENCE_WORDS = 5


@dataclass(frozen=True)
class Sample:
    """Some sentences of a corpus, in their order, and where their tokens are in it."""

    text: Corpus
    tokens: np.ndarray  # [token]

    @classmethod
    def of(cls, corpus: Corpus, wanted: np.ndarray) -> Self:
        """Takes all of a small corpus, or else an even spread and then the `wanted` tokens."""
        count = max(1, min(len(corpus), len(corpus) * _SPREAD_TOKENS // len(corpus.ids)))
        candidates = np.concatenate(
            [
                np.linspace(0, len(corpus), count, endpoint=False).astype(np.intp),
                corpus.sentences_at(wanted),
                np.arange(min(len(corpus), _MAX_TOKENS)),
            ]
        )
        sentences, turns = np.unique(candidates, return_index=True)
        starts = corpus.offsets[sentences]
        lengths = (corpus.offsets[sentences + 1] - starts).clip(max=_LONGEST_SENTENCE)
        order = np.argsort(turns)
        kept = np.sort(order[np.cumsum(lengths[order]) <= _MAX_TOKENS])
        offsets = np.append(0, np.cumsum(lengths[kept]))
        tokens = np.repeat(starts[kept] - offsets[:-1], lengths[kept]) + np.arange(offsets[-1])
        return cls(Corpus(np.asarray(corpus.ids[tokens]), offsets, corpus.vocabulary), tokens)

    def by_typicality(self, codes: np.ndarray, follows: np.ndarray) -> np.ndarray:
        """Orders the tokens so that those whose neighbours best suit their codes come last.

        `follows` counts [code, next code] in the whole corpus; the last of each is the boundary.
        """
        text, code, edge = self.text, codes[self.tokens], len(follows) - 1
        before, after = (text.neighbours(code, distance, edge) for distance in (-1, 1))
        fit = follows[before, code].astype(float) * follows[code, after]
        has_context = np.repeat(text.lengths >= _MIN_SENTENCE_WORDS, text.lengths)
        return np.lexsort((fit, has_context))


def example(corpus: Corpus, token: int) -> list[str]:
    """Returns the text before a token, the token, and the text after it."""
    sentence = corpus.sentences_at(token)
    start, end = corpus.offsets[sentence : sentence + 2]
    first, last = max(start, token - _WORDS_EACH_WAY), min(end, token + 1 + _WORDS_EACH_WAY)
    words = [corpus.vocabulary[word][:_SHOWN_LETTERS] for word in corpus.ids[first:last]]
    before, after = words[: token - first], words[token - first + 1 :]
    if first > start:
        before.insert(0, "…")
    if last < end:
        after.append("…")
    return [" ".join(before), words[token - first], " ".join(after)]
