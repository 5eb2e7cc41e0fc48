"""Endings and beginnings whose lengths are learned from the vocabulary."""

from collections.abc import Sequence

import numpy as np

LONGEST = 10
_CHARACTER_BITS = 21


def beginnings(words: Sequence[str], most_sharing: Sequence[float]) -> list[np.ndarray]:
    """For each limit, the number of each word's shortest beginning that no more words share.

    A fixed length would mean a letter in Swedish and a whole morpheme in Korean, and `-tion` would
    get no more room than `-z`. For endings, give the words backwards.
    """
    letters = np.array(words, f"U{LONGEST}").view(np.uint32).reshape(len(words), LONGEST)
    chosen = np.full((len(most_sharing), len(words)), -1)
    limits = np.array(most_sharing)[:, None]
    open_words, nodes, first_number = np.arange(len(words)), np.zeros(len(words), np.int64), 0
    for length in range(1, LONGEST + 1):  # a level of the trie at a time
        keys = nodes << _CHARACTER_BITS | letters[open_words, length - 1]
        _, nodes, sharing = np.unique(keys, return_inverse=True, return_counts=True)
        own = chosen[:, open_words]
        is_rare_enough = (sharing[nodes] <= limits) | (length == LONGEST)
        chosen[:, open_words] = own = np.where(
            (own < 0) & is_rare_enough, first_number + nodes, own
        )
        still_open = (own < 0).any(0)
        open_words, nodes = open_words[still_open], nodes[still_open]
        first_number += len(sharing)
    return [np.unique(row, return_inverse=True)[1].astype(np.int32) for row in chosen]
