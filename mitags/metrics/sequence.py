"""What codes say about their neighbours: measures that need no gold tags."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import CHUNK_TOKENS, Corpus
from mitags.corpus.counting import pair_counts
from mitags.corpus.vocabulary import Vocabulary
from mitags.metrics.information import BITS_PER_NAT, entropy

_SHUFFLES = 9  # with fewer, the chance neighbours of a new word would decide its code


def count_information(counts: sparse.csr_array) -> float:
    """The information in bits between the rows and the columns of a table of counts."""
    total = max(1, counts.sum())
    rows, columns = (entropy(counts.sum(axis) / total) for axis in (1, 0))
    blocks = np.array_split(counts.data, 1 + counts.nnz // CHUNK_TOKENS)
    cells = sum(entropy(block / total) for block in blocks)
    return max(0.0, float(rows + columns - cells)) * BITS_PER_NAT


def neighbour_information(corpus: Corpus, codes: np.ndarray, values: np.ndarray) -> float:
    """Bits shared by a token's code and the next token's value, or the end of the sentence."""
    end = int(values.max()) + 1
    pairs = (
        (codes[span], chunk.neighbours(values[span], 1, end)) for span, chunk in corpus.spans()
    )
    return count_information(pair_counts(pairs, (int(codes.max()) + 1, end + 1)))


def held_out_information(
    train: Corpus, train_codes: np.ndarray, test: Corpus, test_codes: np.ndarray, k: int
) -> float:
    """Bits that a code saves in predicting the next, by bigrams counted on other sentences."""
    counts = np.zeros((k, k + 1))
    np.add.at(counts, (train_codes, train.neighbours(train_codes, 1, k)), 1)
    unigram = (counts.sum(0) + 1) / (counts.sum() + k + 1)
    bigram = (counts + unigram) / (counts.sum(1, keepdims=True) + 1)
    return float(np.log2(bigram / unigram)[test_codes, test.neighbours(test_codes, 1, k)].mean())


def held_out_bits(
    tag: Callable[[Corpus], np.ndarray], train: Corpus, test: Corpus, k: int
) -> float:
    """`held_out_information` for a tagger, with one code for each word.

    Codes that were chosen by their context predict one another even in shuffled text. So a word
    has its commonest code in `train` or, if it is new, its commonest among random neighbours.
    """

    def commonest(corpus: Corpus, orders: Iterable[np.ndarray]) -> np.ndarray:
        pairs = ((ids, tag(replace(corpus.unlabelled(), ids=ids))) for ids in orders)
        return pair_counts(pairs, (len(corpus.vocabulary), k)).argmax(1)

    rng, seen = np.random.default_rng(0), commonest(train, [train.ids])
    guessed = commonest(test, (rng.permutation(test.ids) for _ in range(_SHUFFLES)))
    rows = Vocabulary(train.vocabulary).find(test.vocabulary)
    unseen = np.where(rows >= 0, seen[rows], guessed)
    return held_out_information(train, seen[train.ids], test, unseen[test.ids], k)
