"""Batches of sentences of one length, which need no padding, or of like lengths."""

import numpy as np

from mitags.corpus.corpus import Corpus


def sentence_batches(
    corpus: Corpus,
    most_words: int,
    most_sentences: int | None = None,
    rng: np.random.Generator | None = None,
) -> list[np.ndarray]:
    """Returns [sentence, word] token indices that cover the corpus once. `rng` shuffles them."""
    batches, lengths = [], corpus.lengths
    for length in np.unique(lengths[lengths > 0]):
        starts = corpus.offsets[:-1][lengths == length]
        size = max(1, min(most_words // length, most_sentences or most_words))
        parts = np.array_split(rng.permutation(starts) if rng else starts, -(-len(starts) // size))
        batches += [part[:, None] + np.arange(length) for part in parts]
    return [batches[at] for at in rng.permutation(len(batches))] if rng else batches


def sentence_groups(
    corpus: Corpus, tokens: int, rng: np.random.Generator | None = None
) -> list[np.ndarray]:
    """Numbers of sentences of like length, about `tokens` a group. An `rng` shuffles them."""
    lengths = corpus.lengths
    order = np.argsort(lengths * (rng.uniform(1, 1.5, len(lengths)) if rng else 1))
    order = order[lengths[order] > 0]
    if not len(order):
        return []
    count = -(-len(corpus.ids) // tokens)
    group_of = (np.cumsum(lengths[order]) - 1) * count // len(corpus.ids)
    groups = np.split(order, np.flatnonzero(np.diff(group_of)) + 1)
    return [groups[at] for at in rng.permutation(len(groups))] if rng else groups
