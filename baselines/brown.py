"""Brown clustering (Brown et al. 1992)."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from mitags import progress
from mitags.corpus.corpus import Corpus
from mitags.metrics.sequence import sample_information
from mitags.models.lexicon import Lexicon
from mitags.models.model import Model, State, Training
from mitags.models.tagger import Tagger
from mitags.search.terms import count_pairs

from .merging import agglomerate


class Hierarchy(Lexicon):
    """A lexicon whose codes are the leaves of a binary tree, from left to right."""

    paths: list[str]

    def tree(self) -> list[str]:
        return self.paths

    def files(self, corpus: Corpus) -> dict[str, str]:
        """wcluster's `paths`: bit string, word and count."""
        codes, counts = np.empty(len(corpus.vocabulary), np.int32), corpus.counts
        codes[corpus.ids] = self.tag(corpus).codes
        lines = (
            f"{self.paths[codes[word]]}\t{corpus.vocabulary[word]}\t{counts[word]}\n"
            for word in np.lexsort((-counts, codes))
        )
        return {"paths": "".join(lines)}

    def state(self) -> State:
        return super().state() | {"paths": self.paths}

    @classmethod
    def restore(cls, state: State) -> Self:
        model = super().restore(state)
        model.paths = state["paths"]
        return model


@dataclass(kw_only=True, eq=False)
class Brown(Tagger):
    """Agglomerative clustering of words as spelled, by the information between adjacent classes.

    As in wcluster, bigrams run across the ends of sentences. Nothing is random.
    """

    method: ClassVar[str] = "brown"

    def _needs_torch(self) -> bool:
        return False

    def _train(self, corpus: Corpus) -> tuple[Model, Training]:
        types, ranks = len(corpus.vocabulary), corpus.ranks
        stream = ranks[corpus.ids]
        bigrams = count_pairs(stream[:-1], stream[1:], (types, types))
        progress.say(f"Merging {types:,} word types into {self._k} clusters.")
        codes, paths = cut_tree(agglomerate(bigrams, np.bincount(stream), self._k), self._k)
        cells = np.ones(types, np.float32), (np.arange(types), codes[ranks])
        model = Hierarchy.build(corpus, sparse.csr_array(cells, (types, self._k)))
        model.paths = paths
        bits = sample_information(codes[stream[:-1]], codes[stream[1:]])
        return model, Training("class-bigram information", bits, "bits")

    def _restore(self, state: State) -> Model:
        return Hierarchy.restore(state)


def cut_tree(merges: np.ndarray, k: int) -> tuple[np.ndarray, list[str]]:
    """Each word's cluster when k are left, and each cluster's path."""
    types = len(merges) + 1
    leaves = {2 * types - 2: ""}
    for merge in reversed(range(types - k, types - 1)):
        path = leaves.pop(types + merge)
        leaves |= {node: path + bit for node, bit in zip(merges[merge].tolist(), "01", strict=True)}
    ordered = sorted(leaves, key=leaves.__getitem__)
    codes = np.empty(2 * types - 1, np.int32)
    codes[ordered] = np.arange(k)
    for merge in reversed(range(types - k)):
        codes[merges[merge]] = codes[types + merge]
    return codes[:types], [leaves[node] or "0" for node in ordered]
