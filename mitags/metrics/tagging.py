"""Scores of induced codes against gold tags, all from one contingency table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mitags.corpus.corpus import UNLABELLED, Corpus
from mitags.devices import resolve_device
from mitags.errors import MitagsError
from mitags.metrics.information import BITS_PER_NAT, entropy, mutual_information


def contingency(rows: np.ndarray, columns: np.ndarray, device: str = "cpu") -> np.ndarray:
    """How often each pair of non-negative integers occurs, counted on `device`."""
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    if resolve_device(device) == "cpu":
        counts = np.bincount(rows.astype(np.int64) * width + columns, minlength=height * width)
    else:
        import torch

        row, column = (torch.as_tensor(side, device="cuda").long() for side in (rows, columns))
        counts = torch.bincount(row * width + column, minlength=height * width).cpu().numpy()
    return counts.reshape(height, width)


def table_scores(table: np.ndarray) -> dict[str, float]:
    """The scores of a [codes, gold tags] table of counts."""
    from scipy.optimize import linear_sum_assignment

    joint = table / table.sum()
    shared = max(0.0, float(mutual_information(joint)))
    both = float(entropy(joint.sum(0)) + entropy(joint.sum(1)))
    matched = table[linear_sum_assignment(table, maximize=True)]
    return {
        "many_to_one": float(100 * table.max(1).sum() / table.sum()),
        "one_to_one": float(100 * matched.sum() / table.sum()),
        # One code for one tag is a perfect match, although neither has any entropy.
        "v_measure": min(100.0, 200 * shared / both) if np.count_nonzero(table) > 1 else 100.0,
        "variation_of_information": max(0.0, both - 2 * shared) * BITS_PER_NAT,
    }


def evaluate(
    predicted: Iterable[Any], gold: Corpus | Iterable[Any], *, device: str = "cpu"
) -> dict[str, float]:
    """Score predicted labels against gold tags.

    Each is one sequence of strings or integers per sentence, or one flat sequence. `gold` may be a
    tagged `Corpus`, whose untagged words are left out.

    Returns:
        `many_to_one`, `one_to_one` and `v_measure` in percent; `variation_of_information` in bits.
    """
    codes, code_lengths = _flatten(predicted)
    if not isinstance(gold, Corpus):
        tags, tag_lengths = _flatten(gold)
    elif gold.gold is None:
        raise MitagsError(
            "The gold corpus has no tags. Give a tagged file, or try --gold-column or --format."
        )
    else:
        tags, tag_lengths = gold.gold.ids, gold.lengths.tolist()
    if code_lengths and tag_lengths:
        for number, (found, wanted) in enumerate(zip(code_lengths, tag_lengths, strict=False), 1):
            if found != wanted:
                raise MitagsError(
                    f"Sentence {number} has {found} predicted tags and {wanted} gold tags. "
                    "Give one of each per word."
                )
    if len(codes) != len(tags) or not len(tags):
        raise MitagsError(
            f"There are {len(codes):,} predicted tags and {len(tags):,} gold tags. "
            "Give one of each per word."
        )
    scored = tags != UNLABELLED
    return table_scores(contingency(codes[scored], tags[scored], device))


def _flatten(labels: Iterable[Any]) -> tuple[np.ndarray, list[int]]:
    """Labels numbered from zero, and the sentence lengths if they came in sentences."""
    flat: Any = labels if isinstance(labels, np.ndarray) and labels.ndim == 1 else list(labels)
    lengths = []
    if len(flat) and np.ndim(flat[0]):
        lengths = list(map(len, flat))
        flat = np.concatenate([sentence for sentence in flat if len(sentence)] or [[]])
    return np.unique(flat, return_inverse=True)[1], lengths
