"""Scores of tags that are names, and are right only if they equal the gold ones."""

from operator import itemgetter
from typing import Any

import numpy as np

from mitags.corpus.corpus import UNLABELLED, Labels
from mitags.corpus.sentence import NO_VALUE
from mitags.corpus.vocabulary import Vocabulary
from mitags.metrics.alignment import Alignment


def percent(part: float, whole: float) -> float:
    return 100 * float(part) / float(whole) if whole else 0.0


def exact_scores(
    predicted: Labels, gold: Labels, alignment: Alignment, is_known: np.ndarray | None = None
) -> dict[str, Any]:
    """In percent, over the gold tokens that have a tag. One that no token matches is an error.

    `is_known` says of each gold token whether the tagger had seen its word. `tags` has each tag's
    scores, the commonest first, and `confusions` has every kind of mistake, likewise.
    """
    names = [*dict.fromkeys([*gold.names, *predicted.names, NO_VALUE])]
    given = Vocabulary(names).find([*predicted.names, NO_VALUE])[predicted.ids]
    matched, wanted = given[alignment.predicted], gold.ids[alignment.gold]
    is_scored, is_right = gold.ids != UNLABELLED, np.zeros(len(gold.ids), bool)
    is_right[alignment.gold] = matched == wanted

    scores: dict[str, Any] = {"accuracy": percent(is_right.sum(), is_scored.sum())}
    if is_known is not None:
        for kind, among in (("known", is_scored & is_known), ("unknown", is_scored & ~is_known)):
            scores[f"{kind}_words"] = int(among.sum())
            if among.any():
                scores[f"{kind}_accuracy"] = percent(is_right[among].sum(), among.sum())

    table = np.zeros((len(names), len(names)), np.int64)  # [predicted, gold]
    has_tag = wanted != UNLABELLED
    np.add.at(table, (matched[has_tag], wanted[has_tag]), 1)
    in_gold = np.bincount(gold.ids[is_scored], minlength=len(names))
    unmatched = np.delete(given, alignment.predicted)
    in_predicted = table.sum(1) + np.bincount(unmatched, minlength=len(names))
    if len(unmatched) or len(alignment.gold) < len(gold.ids):
        scores["accuracy_on_aligned"] = percent(table.trace(), table.sum())
        scores["tags_f1"] = percent(2 * table.trace(), in_gold.sum() + in_predicted.sum())
    scores["tags"] = _by_tag(names, table.diagonal(), in_predicted, in_gold)
    scores["confusions"] = _confusions(names, table)
    return scores


def _by_tag(
    names: list[str], right: np.ndarray, in_predicted: np.ndarray, in_gold: np.ndarray
) -> dict[str, dict[str, float]]:
    """The three arrays are [tag] counts."""
    return {
        names[tag]: {
            "precision": percent(right[tag], in_predicted[tag]),
            "recall": percent(right[tag], in_gold[tag]),
            "f1": percent(2 * right[tag], in_predicted[tag] + in_gold[tag]),
            "gold": int(in_gold[tag]),
            "predicted": int(in_predicted[tag]),
        }
        for tag in np.lexsort((-in_predicted, -in_gold))
        if in_gold[tag] or in_predicted[tag]
    }


def _confusions(names: list[str], table: np.ndarray) -> list[dict[str, Any]]:
    """`table` counts [predicted, gold]."""
    mistakes = [
        {"gold": names[right], "predicted": names[wrong], "words": int(table[wrong, right])}
        for wrong, right in np.argwhere(table)
        if wrong != right
    ]
    return sorted(mistakes, key=itemgetter("words"), reverse=True)
