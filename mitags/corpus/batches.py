"""Batches of sentences of one length, which need no padding."""

import numpy as np

from mitags.corpus.corpus import Corpus


def sentence_batches(
    corpus: Corpus,
    most_words: int,
    most_sentences: int | None = None,
    rng: np.random.Generator | None = None,
) -> list[np.ndarray]:
    """[sentence, word] token indices that cover the corpus once, shuffled if there is an `rng`."""
    batches, lengths = [], corpus.lengths
    for length in np.unique(lengths[lengths > 0]):
        starts = corpus.offsets[:-1][lengths == length]
        size = max(1, min(most_words // length, most_sentences or most_words))
        parts = np.array_split(rng.permutation(starts) if rng else starts, -(-len(starts) // size))
        batches += [part[:, None] + np.arange(length) for part in parts]
    return [batches[at] for at in rng.permutation(len(batches))] if rng else batches
