"""Scores of induced codes against gold tags, all from one contingency table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mitags.corpus.corpus import CHUNK_TOKENS, UNLABELLED, Corpus
from mitags.devices import resolve_device
from mitags.errors import MitagsError
from mitags.metrics.information import BITS_PER_NAT, entropy, mutual_information

UNAMBIGUOUS_SHARE = 0.9  # of a word's tokens, that its commonest gold tag covers
_SMALL_NUMBERS = 2**12


def contingency(rows: np.ndarray, columns: np.ndarray, device: str = "cpu") -> np.ndarray:
    """How often each pair of integers from 0 occurs, on `device`. `UNLABELLED` columns do not."""
    height, width = int(rows.max()) + 1, int(columns.max()) + 1 - UNLABELLED
    on_cpu, counts = resolve_device(device) == "cpu", np.zeros(height * width, np.int64)
    for start in range(0, len(rows), CHUNK_TOKENS):
        row, column = (side[start : start + CHUNK_TOKENS] for side in (rows, columns))
        if on_cpu:
            np.add.at(counts, row.astype(np.int64) * width + column - UNLABELLED, 1)
        else:
            import torch

            row_there, column_there = (torch.tensor(side, device="cuda") for side in (row, column))
            cells = row_there.long() * width + column_there - UNLABELLED
            counts += torch.bincount(cells, minlength=len(counts)).cpu().numpy()
    return counts.reshape(height, width)[:, 1:]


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
            "The gold corpus has no tags. Give a tagged file, or try `gold_column` or `format`."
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
    return table_scores(contingency(codes, tags, device))


def corpus_scores(codes: np.ndarray, corpus: Corpus, device: str = "cpu") -> dict[str, float]:
    """`evaluate`'s scores, and the many-to-one accuracy on ambiguous words if there are any."""
    scores = evaluate(codes, corpus, device=device)
    assert corpus.gold is not None
    tags, codes = corpus.gold.ids, _flatten(codes)[0]
    by_word = contingency(corpus.ids, tags)
    is_ambiguous = (by_word.max(1) < UNAMBIGUOUS_SHARE * by_word.sum(1))[corpus.ids]
    if len(at := np.flatnonzero(is_ambiguous & (tags != UNLABELLED))):
        named = contingency(codes, tags, device).argmax(1)
        scores["many_to_one_ambiguous"] = 100 * float(np.mean(named[codes[at]] == tags[at]))
    return scores


def _flatten(labels: Iterable[Any]) -> tuple[np.ndarray, list[int]]:
    """Labels numbered from zero, and the sentence lengths if they came in sentences."""
    if _are_codes(labels):
        return np.asarray(labels), []
    flat: Any = labels if isinstance(labels, np.ndarray) and labels.ndim == 1 else list(labels)
    lengths = []
    if len(flat) and np.ndim(flat[0]):
        lengths = list(map(len, flat))
        flat = np.concatenate([sentence for sentence in flat if len(sentence)] or [[]])
    return np.unique(flat, return_inverse=True)[1], lengths


def _are_codes(labels: Iterable[Any]) -> bool:
    """Small numbers can index a table as they are, which spares a sort of every token."""
    if not isinstance(labels, np.ndarray) or labels.ndim != 1 or labels.dtype.kind != "i":
        return False
    return labels.min(initial=0) >= 0 and labels.max(initial=0) < _SMALL_NUMBERS
