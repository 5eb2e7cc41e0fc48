"""What a run's codes look like on its corpus: the content of `summary.json`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import Corpus
from mitags.corpus.counting import code_counts, neighbour_counts, pair_counts
from mitags.corpus.vocabulary import number_values
from mitags.metrics.tagging import contingency
from mitags.models.model import Tagging
from mitags.models.naming import UD_TAGS, Naming
from mitags.models.tagger import Tagger
from mitags.report.examples import Sample, example

_WORDS, _AFFIXES, _NEIGHBOURS, _EXAMPLES = 30, 6, 3, 12
_MAX_EXAMPLES_IN_ALL = 3000
_AFFIX_LENGTHS = (1, 2, 3, 4)
# An affix must be this many times commoner in a code than in all words.
_MIN_LIFT = 1.5
_WORDS_FOR_AFFIXES = 15_000
_SEARCHABLE_WORDS = 60_000


@dataclass(frozen=True)
class Clusters:
    """One row per word and code that occur together, by code and then from the commonest."""

    words: np.ndarray  # [row]
    codes: np.ndarray  # [row]
    counts: np.ndarray  # [row]
    confidence: np.ndarray  # [row]
    first_tokens: np.ndarray  # [row]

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

    def rows_of(self, words: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Returns each token's row, from its word and its code."""
        rows = sparse.csr_array((np.arange(len(self.words)), (self.words, self.codes)))
        return rows[words, codes] if len(words) else words

    def table(self, corpus: Corpus, rows: np.ndarray | slice = slice(None)) -> list[list[Any]]:
        """Returns rows of word, code, count and confidence."""
        words = [corpus.vocabulary[word] for word in self.words[rows].tolist()]
        numbers = self.codes[rows], self.counts[rows], self.confidence[rows].round(3)
        return list(map(list, zip(words, *(column.tolist() for column in numbers), strict=True)))


def summarise(
    corpus: Corpus, codes: np.ndarray, clusters: Clusters, tagger: Tagger
) -> dict[str, Any]:
    """`words` lists the commonest rows of `clusters`, and `text` has sentences as such rows.

    A word that is not among them is −1 there.
    """
    k = len(tagger.classes_)
    commonest = np.argsort(-clusters.counts, kind="stable")[:_SEARCHABLE_WORDS]
    table = clusters.table(corpus, commonest)
    beginnings = _typical_affixes(table, k, lambda word, length: word[:length])
    endings = _typical_affixes(table, k, lambda word, length: word[-length:])
    coded = replace(corpus, ids=codes, vocabulary=list(map(str, range(k))))
    follows = neighbour_counts(coded, 1).toarray()  # [code, next code], and k is the boundary.

    sample = Sample.of(corpus, clusters.first_tokens[commonest])
    sample_rows = clusters.rows_of(sample.text.ids, codes[sample.tokens])
    typical, order = clusters.first_tokens.copy(), sample.by_typicality(codes, follows)
    typical[sample_rows[order]] = sample.tokens[order]  # The last one for each row stays.
    in_table = np.full(len(typical), -1)
    in_table[commonest] = np.arange(len(commonest))
    examples = min(_EXAMPLES, max(3, _MAX_EXAMPLES_IN_ALL // k))

    edges = np.searchsorted(clusters.codes, np.arange(k + 1))
    described = []
    for code, naming in enumerate(_names(tagger)):
        rows = slice(edges[code], edges[code + 1])
        words = clusters.words[rows]
        described.append(
            {
                "code": code,
                **naming,
                "tokens": int(clusters.counts[rows].sum()),
                "types": len(words),
                "words": [corpus.vocabulary[word] for word in words[:_WORDS]],
                "beginnings": beginnings[code],
                "endings": endings[code],
                "left": _commonest_neighbours(follows[:, code]),
                "right": _commonest_neighbours(follows[code]),
                "examples": [example(corpus, token) for token in typical[rows][:examples]],
            }
        )
    return {
        "sentences": len(corpus),
        "tokens": len(corpus.ids),
        "types": len(corpus.vocabulary),
        "codes": described,
        "gold": _confusion(corpus, codes, k),
        "words": table,
        "text": [rows.tolist() for rows in sample.text.split(in_table[sample_rows])],
    }


def kept_text(summary: dict[str, Any]) -> list[list[str]]:
    """Returns the sentences that a summary holds in full. The first release kept none."""
    whole = (rows for rows in summary.get("text", []) if rows and min(rows) >= 0)
    return [[summary["words"][row][0] for row in rows] for rows in whole]


def _names(tagger: Tagger) -> list[dict[str, Any]]:
    """Returns each code's taught name, or else the transfer model's guess, if any."""
    if isinstance(naming := tagger.naming(None), Naming):
        return [{"name": name} for name in naming.codes.values()]
    if (guesses := tagger.guesses_) is None:
        return [{} for _ in tagger.classes_]
    return [
        {"guess": {"name": UD_TAGS[row.argmax()], "probability": round(float(row.max()), 3)}}
        for row in guesses.by_code
    ]


def _typical_affixes(
    table: list[list[Any]], k: int, cut: Callable[[str, int], str]
) -> list[list[tuple[str, float]]]:
    """Returns the affixes that most set each code's words apart, with their shares of them."""
    entries = {(word.lower(), code) for word, code, *_ in table[:_WORDS_FOR_AFFIXES]}
    chosen: list[list[tuple[str, float]]] = [[] for _ in range(k)]
    for *_, affix, code, share in sorted(_lifted_affixes(entries, k, cut)):
        # Beside -ing, neither -g nor -ting is news.
        is_news = (cut(affix, len(old)) != cut(old, len(affix)) for old, _ in chosen[code])
        if len(chosen[code]) < _AFFIXES and all(is_news):
            chosen[code].append((affix, round(share, 3)))
    return [sorted(affixes, key=lambda entry: -entry[1]) for affixes in chosen]


def _lifted_affixes(
    entries: set[tuple[str, int]], k: int, cut: Callable[[str, int], str]
) -> Iterator[tuple[float, int, str, int, float]]:
    """Yields two keys to sort by, an affix, a code that it is common in, and its share there."""
    words, codes = [word for word, _ in entries], np.array([code for _, code in entries])
    lengths, sizes = np.fromiter(map(len, words), int), np.bincount(codes)
    for length in _AFFIX_LENGTHS:
        ids, affixes = number_values(cut(word, length) for word in words)
        is_longer = lengths > length
        table = pair_counts([(ids[is_longer], codes[is_longer])], (len(affixes), k)).tocoo()
        shares = table.data / sizes[table.col]
        lifts = shares / (table.sum(1)[table.row] / len(words))
        for at in np.flatnonzero((table.data > 1) & (lifts > _MIN_LIFT)).tolist():
            share, affix = float(shares[at]), affixes[table.row[at]]
            yield -share * math.log(lifts[at]), -length, affix, int(table.col[at]), share


def _commonest_neighbours(counts: np.ndarray) -> list[tuple[int | None, float]]:
    """Returns codes with their shares. The last of `counts` is the boundary, which is None."""
    codes = [*range(len(counts) - 1), None]
    best = np.argsort(-counts, kind="stable")[:_NEIGHBOURS]
    return [(codes[at], round(float(counts[at] / counts.sum()), 3)) for at in best if counts[at]]


def _confusion(corpus: Corpus, codes: np.ndarray, k: int) -> dict[str, Any] | None:
    if corpus.gold is None:
        return None
    table = contingency(codes, corpus.gold.ids)
    order = np.argsort(-table.sum(0), kind="stable")
    table = np.pad(table, [(0, k - len(table)), (0, 0)])[:, order]
    return {"tags": [corpus.gold.names[tag] for tag in order], "counts": table.tolist()}
