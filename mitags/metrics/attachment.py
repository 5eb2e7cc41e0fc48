"""Attachment scores, as the UD scorer counts them."""

from typing import NamedTuple

import numpy as np

from mitags.corpus.corpus import Labels, Trees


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
