"""One corpus from parts that were read apart."""

from collections.abc import Iterable

import numpy as np

from mitags.corpus.columns import Column
from mitags.corpus.corpus import UNLABELLED, Corpus, Labels, Numbering, pad_labels


def join_corpora(parts: Iterable[Corpus]) -> Corpus:
    """What `build_corpus` gives for all their sentences together. No part is kept."""
    words, tags = Numbering(), Numbering()
    ids, gold, lengths = Column(), Column(), Column()
    tokenizer = None
    for part in parts:
        if part.gold:
            pad_labels(gold, len(ids))
            gold.extend(_renumbered(part.gold, tags))
        ids.extend(_renumbered(Labels(part.ids, part.vocabulary), words))
        lengths.extend(part.lengths)
        tokenizer = part.tokenizer or tokenizer
    labels = None
    if tags:
        pad_labels(gold, len(ids))
        labels = Labels(gold.finish(), list(tags))
    offsets = np.append(0, np.cumsum(lengths.finish(), dtype=np.int64))
    return Corpus(ids.finish(), offsets, list(words), labels, tokenizer=tokenizer)


def _renumbered(labels: Labels, numbering: Numbering) -> np.ndarray:
    return np.array([*map(numbering.__getitem__, labels.names), UNLABELLED], np.int32)[labels.ids]
