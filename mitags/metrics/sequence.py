"""What codes say about their neighbours: measures that need no gold tags."""

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.metrics.information import BITS_PER_NAT, entropy


def sample_information(first: np.ndarray, second: np.ndarray) -> float:
    """The information in bits between two aligned arrays of non-negative integers."""

    def sample_entropy(values: np.ndarray) -> float:
        return float(entropy(np.unique(values, return_counts=True)[1] / len(values)))

    # Pairs are counted, not tabulated, since one side may be a whole vocabulary.
    pairs = first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second
    nats = sample_entropy(first) + sample_entropy(second) - sample_entropy(pairs)
    return max(0.0, nats) * BITS_PER_NAT


def neighbour_information(corpus: Corpus, codes: np.ndarray, values: np.ndarray) -> float:
    """Bits shared by a token's code and the next token's value, or the end of the sentence."""
    return sample_information(codes, corpus.neighbours(values, 1, int(values.max()) + 1))
