"""What a run's codes look like on its corpus: the content of `summary.json`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import UNLABELLED, Corpus
from mitags.corpus.spelling import spell
from mitags.metrics.tagging import contingency
from mitags.models.model import Tagging

_WORDS, _ENDINGS, _NEIGHBOURS, _EXAMPLES = 30, 6, 3, 3
_EXAMPLE_REACH = 6  # words each way
_SHOWN_LETTERS = 60
_SEARCHABLE_WORDS = 60_000


@dataclass(frozen=True)
class Clusters:
    """One row per word and code that occur together, by code and then from the commonest."""

    words: np.ndarray
    codes: np.ndarray
    counts: np.ndarray
    confidence: np.ndarray
    first_tokens: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, tagging: Tagging) -> Self:
        pairs = tagging.codes.astype(np.int64) * len(corpus.vocabulary) + corpus.ids
        _, first, row_of, counts = np.unique(pairs, True, True, True)
        confidence = np.bincount(row_of, tagging.confidence) / counts
        order = np.lexsort((-counts, tagging.codes[first]))
        first = first[order]
        return cls(corpus.ids[first], tagging.codes[first], counts[order], confidence[order], first)

    def table(self, corpus: Corpus, rows: np.ndarray | slice = slice(None)) -> list[list[Any]]:
        """Word, code, count and confidence."""
        words = [corpus.vocabulary[word] for word in self.words[rows]]
        numbers = self.codes[rows], self.counts[rows], self.confidence[rows].round(3)
        return list(map(list, zip(words, *(column.tolist() for column in numbers), strict=True)))


def summarise(corpus: Corpus, codes: np.ndarray, clusters: Clusters, k: int) -> dict[str, Any]:
    edges = np.searchsorted(clusters.codes, np.arange(k + 1))
    ending_of, endings = spell(corpus.vocabulary, "ending2")
    left, right = (_commonest_neighbours(corpus, codes, k, side) for side in (-1, 1))
    described = []
    for code in range(k):
        rows = np.arange(edges[code], edges[code + 1])
        words = clusters.words[rows]
        described.append(
            {
                "code": code,
                "tokens": int(clusters.counts[rows].sum()),
                "types": len(rows),
                "words": [corpus.vocabulary[word] for word in words[:_WORDS]],
                "endings": _shares(np.bincount(ending_of[words]), endings, _ENDINGS),
                "left": left[code],
                "right": right[code],
                "examples": [
                    _example(corpus, at) for at in clusters.first_tokens[rows[:_EXAMPLES]]
                ],
            }
        )
    commonest = np.argsort(-clusters.counts, kind="stable")[:_SEARCHABLE_WORDS]
    return {
        "sentences": len(corpus),
        "tokens": len(corpus.ids),
        "types": len(corpus.vocabulary),
        "codes": described,
        "gold": _confusion(corpus, codes, k),
        "words": clusters.table(corpus, commonest),
    }


def _shares(counts: np.ndarray, names: Sequence[Any], most: int) -> list[tuple[Any, float]]:
    best = np.argsort(-counts, kind="stable")[:most]
    return [(names[at], round(float(counts[at] / counts.sum()), 3)) for at in best if counts[at]]


def _commonest_neighbours(
    corpus: Corpus, codes: np.ndarray, k: int, side: int
) -> list[list[tuple[int | None, float]]]:
    """None stands for the sentence boundary."""
    cells = np.ones(len(codes), np.int32), (codes, corpus.neighbours(codes, side, k))
    table, names = sparse.coo_array(cells, (k, k + 1)).toarray(), [*range(k), None]
    return [_shares(row, names, _NEIGHBOURS) for row in table]


def _example(corpus: Corpus, token: int) -> list[str]:
    """The text before a token, the token, and the text after it."""
    sentence = np.searchsorted(corpus.offsets, token, "right") - 1
    start, end = corpus.offsets[sentence : sentence + 2]
    first, last = max(start, token - _EXAMPLE_REACH), min(end, token + 1 + _EXAMPLE_REACH)
    words = [corpus.vocabulary[word][:_SHOWN_LETTERS] for word in corpus.ids[first:last]]
    before = ["…"] * int(first > start) + words[: token - first]
    after = words[token - first + 1 :] + ["…"] * int(last < end)
    return [" ".join(before), words[token - first], " ".join(after)]


def _confusion(corpus: Corpus, codes: np.ndarray, k: int) -> dict[str, Any] | None:
    if corpus.gold is None:
        return None
    tagged = corpus.gold.ids != UNLABELLED
    table = contingency(codes[tagged], corpus.gold.ids[tagged])
    order = np.argsort(-table.sum(0), kind="stable")
    table = np.pad(table, [(0, k - len(table)), (0, 0)])[:, order]
    return {"tags": [corpus.gold.names[tag] for tag in order], "counts": table.tolist()}
