"""Attachment scores, as the UD scorer counts them."""

from typing import NamedTuple

import numpy as np

from mitags.corpus.corpus import Corpus, Labels, Trees
from mitags.corpus.splits import required_trees
from mitags.metrics.alignment import Alignment

_ROOT, _UNMATCHED = -1, -2


class Attachments(NamedTuple):
    """For each token, whether its head is right, and whether its relation is too."""

    unlabelled: np.ndarray
    labelled: np.ndarray

    @classmethod
    def of(cls, predicted: Trees, gold: Trees) -> "Attachments":
        heads = predicted.heads == gold.heads
        return cls(heads, heads & (_universal(predicted.relations) == _universal(gold.relations)))

    def scores(self) -> dict[str, float]:
        """In percent. Punctuation counts."""
        return {
            "uas": 100 * float(self.unlabelled.mean()),
            "las": 100 * float(self.labelled.mean()),
        }


def _universal(relations: Labels) -> np.ndarray:
    """`nmod:poss` counts as `nmod`."""
    return np.array([name.partition(":")[0] for name in relations.names])[relations.ids]


def aligned_scores(predicted: Corpus, gold: Corpus, alignment: Alignment) -> dict[str, float]:
    """UAS and LAS as F1 scores, since the two may differ in their words and their sentences."""
    in_gold = np.full(len(predicted.ids) + 1, _UNMATCHED)
    in_gold[alignment.predicted], in_gold[_ROOT] = alignment.gold, _ROOT
    found, wanted = _matched(predicted, alignment.predicted), _matched(gold, alignment.gold)
    right = Attachments.of(Trees(in_gold[found.heads], found.relations), wanted)
    words = (len(predicted.ids) + len(gold.ids)) / 2
    return {
        "uas": 100 * float(right.unlabelled.sum() / words),
        "las": 100 * float(right.labelled.sum() / words),
    }


def _matched(corpus: Corpus, tokens: np.ndarray) -> Trees:
    """The arcs of some tokens, with each head as its position in the whole corpus."""
    trees = required_trees(corpus)
    starts = np.repeat(corpus.offsets[:-1], corpus.lengths)
    heads = np.where(trees.heads == 0, _ROOT, starts + trees.heads - 1)
    return Trees(heads[tokens], Labels(trees.relations.ids[tokens], trees.relations.names))
