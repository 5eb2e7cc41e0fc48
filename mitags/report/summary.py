"""What a run's codes look like on its corpus: the content of `summary.json`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import Corpus
from mitags.corpus.counting import code_counts, neighbour_counts
from mitags.features.spelling import spell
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
        table = code_counts(corpus, tagging.codes, int(tagging.codes.max()) + 1)
        row_at = sparse.csr_array((np.arange(table.nnz), table.indices, table.indptr), table.shape)
        confidence, first = np.zeros(table.nnz), np.full(table.nnz, len(corpus.ids))
        for span, chunk in corpus.spans():
            if len(chunk.ids):
                rows = row_at[chunk.ids, tagging.codes[span]]
                confidence += np.bincount(rows, tagging.confidence[span], table.nnz)
                np.minimum.at(first, rows, np.arange(span.start, span.stop))
        order = np.lexsort((-table.data, table.indices))
        counts, first = table.data[order], first[order]
        return cls(
            corpus.ids[first], table.indices[order], counts, confidence[order] / counts, first
        )

    def table(self, corpus: Corpus, rows: np.ndarray | slice = slice(None)) -> list[list[Any]]:
        """Word, code, count and confidence."""
        words = [corpus.vocabulary[word] for word in self.words[rows].tolist()]
        numbers = self.codes[rows], self.counts[rows], self.confidence[rows].round(3)
        return list(map(list, zip(words, *(column.tolist() for column in numbers), strict=True)))


def summarise(corpus: Corpus, codes: np.ndarray, clusters: Clusters, k: int) -> dict[str, Any]:
    edges = np.searchsorted(clusters.codes, np.arange(k + 1))
    ending_of, endings = spell(corpus.vocabulary, "ending2")
    left, right = _commonest_neighbours(corpus, codes, k)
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


def _commonest_neighbours(corpus: Corpus, codes: np.ndarray, k: int) -> list[list[Any]]:
    """Each code's, on the left and on the right. None stands for the sentence boundary."""
    coded = replace(corpus, ids=codes, vocabulary=list(map(str, range(k))))
    table, names = neighbour_counts(coded, 1).toarray(), [*range(k), None]
    return [[_shares(row, names, _NEIGHBOURS) for row in side[:k]] for side in (table.T, table)]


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
    table = contingency(codes, corpus.gold.ids)
    order = np.argsort(-table.sum(0), kind="stable")
    table = np.pad(table, [(0, k - len(table)), (0, 0)])[:, order]
    return {"tags": [corpus.gold.names[tag] for tag in order], "counts": table.tolist()}
