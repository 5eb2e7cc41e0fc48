"""How far two fine classes are from being one part of speech.

Information alone would keep feminine nouns apart from masculine ones, and merge adjectives into
either. These signs were weighted to tell the two cases apart on the tuning corpora.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import Corpus
from mitags.corpus.counting import neighbour_counts
from mitags.features.traits import Traits

# Log-odds of being one part of speech, for a unit of each sign.
WEIGHTS = {
    "same neighbours on one side": 2.7,
    "same neighbours two away": -3.0,  # a discount, since these follow from the nearer ones
    "meet side by side": -0.9,
    "meet two apart": -1.05,
    "shared stems": 2.0,
    "long ending": 15.0,
    "shape": 2.7,
    "category": 1.8,
    "length": 3.0,
    "gap in frequency": -0.4,
    "rarest words": 2.15,
    "size of the smaller": -1.4,
}
BIAS = -17.0
# What still tells classes apart within a part of speech, when k has room for that.
NEIGHBOURS_WEIGHT = 2.7
VECTORS_WEIGHT = 1.5
_COMPARED_TRAITS = ("long ending", "shape", "category", "length")


def distances(
    corpus: Corpus, traits: Traits, classes: np.ndarray, vectors: np.ndarray | None = None
) -> np.ndarray:
    """[class, class] squared distances: −ln p(one part of speech), plus unlike neighbours.

    `vectors` is [word, size]: the sum of each word's centred vectors, from a pretrained encoder.
    """
    found = signs(corpus, traits, classes)
    odds = BIAS + sum(weight * found[name] for name, weight in WEIGHTS.items())
    squares = np.logaddexp(0, -odds) + NEIGHBOURS_WEIGHT * (1 - found["same neighbours"])
    if vectors is not None:
        sums = np.zeros((len(squares), vectors.shape[1]))
        np.add.at(sums, classes, vectors)
        sums /= np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9)
        squares += VECTORS_WEIGHT * (1 - sums @ sums.T)
    np.fill_diagonal(squares, 0)
    return squares


def signs(corpus: Corpus, traits: Traits, classes: np.ndarray) -> dict[str, np.ndarray]:
    """[class, class] tables, each symmetric."""
    counts = corpus.counts
    sizes = np.bincount(classes, counts)

    def by_class(trait: str, weights: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((weights, (classes, traits[trait])))

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(classes, counts * values) / sizes

    frequency, rarest = mean(np.log(counts)), np.sqrt(mean(counts == counts.min()))
    return {
        **_signs_in_context(corpus, classes, sizes),
        **{trait: _overlap(by_class(trait, np.sqrt(counts))) for trait in _COMPARED_TRAITS},
        "shared stems": _shared(by_class("stem", np.ones(len(counts)))),
        "gap in frequency": abs(frequency[:, None] - frequency),
        "rarest words": rarest[:, None] + rarest,
        "size of the smaller": np.log(np.minimum.outer(sizes, sizes) / sizes.sum()),
    }


def _signs_in_context(
    corpus: Corpus, classes: np.ndarray, sizes: np.ndarray
) -> dict[str, np.ndarray]:
    coded = replace(corpus, ids=corpus.per_token(classes), vocabulary=[""] * len(sizes))
    expected = np.outer(sizes, sizes) / sizes.sum()

    def sides(pairs: sparse.csr_array) -> np.ndarray:
        return np.stack([_overlap(pairs[:-1]), _overlap(pairs.T.tocsr()[:-1])])

    def meetings(pairs: sparse.csr_array) -> np.ndarray:
        """Classes that can replace each other seldom meet."""
        ratios = _log_ratio(pairs.toarray()[:-1, :-1], expected)
        return np.maximum(ratios, ratios.T)

    near, far = (neighbour_counts(coded, distance) for distance in (1, 2))
    return {
        "same neighbours": sides(near).mean(0),
        # Agreement makes one side differ, so the better side counts; steeply, as it nears 1.
        "same neighbours on one side": -np.log(1.02 - sides(near).max(0)),
        "same neighbours two away": sides(far).mean(0),
        "meet side by side": meetings(near),
        "meet two apart": meetings(far),
    }


def _overlap(counts: sparse.csr_array) -> np.ndarray:
    """The Bhattacharyya coefficients of the rows: 1 for equal shares, 0 for disjoint ones."""
    roots = (counts / counts.sum(1)[:, None]).sqrt().tocsr()
    return (roots @ roots.T).toarray()


def _shared(counts: sparse.csr_array) -> np.ndarray:
    """How much more often than by chance two classes have words with the same value."""
    pairs = ((counts / counts.sum(0)).tocsr() @ counts.T).toarray()
    np.fill_diagonal(pairs, 0)
    return _log_ratio(pairs, np.outer(pairs.sum(1), pairs.sum(0)) / max(1, pairs.sum()))


def _log_ratio(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.log1p(observed) - np.log1p(expected)
