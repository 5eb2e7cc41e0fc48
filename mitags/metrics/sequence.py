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


def held_out_information(
    train: Corpus, train_codes: np.ndarray, test: Corpus, test_codes: np.ndarray, k: int
) -> float:
    """Bits that a code saves in predicting the next, by bigrams counted on other sentences."""
    counts = np.zeros((k, k + 1))
    np.add.at(counts, (train_codes, train.neighbours(train_codes, 1, k)), 1)
    unigram = (counts.sum(0) + 1) / (counts.sum() + k + 1)
    bigram = (counts + unigram) / (counts.sum(1, keepdims=True) + 1)
    return float(np.log2(bigram / unigram)[test_codes, test.neighbours(test_codes, 1, k)].mean())
