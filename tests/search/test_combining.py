from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from mitags.corpus.corpus import as_corpus
from mitags.features.affixes import LONGEST, beginnings
from mitags.features.traits import word_traits
from mitags.search.combining import consensus, ward
from mitags.search.likeness import distances, signs


@given(st.integers(0, 99), st.integers(1, 8))
def test_ward_is_scipys_on_repeated_points(seed, k):
    rng = np.random.default_rng(seed)
    points, sizes = rng.normal(size=(8, 3)), rng.integers(1, 6, size=8)
    theirs = fcluster(linkage(points.repeat(sizes, 0), "ward"), k, "maxclust")
    ours = ward(cdist(points, points, "sqeuclidean"), sizes, k)
    assert adjusted_rand_score(ours.repeat(sizes), theirs) == 1


def test_the_vote_mends_errors_that_the_partitions_do_not_share():
    rng, truth = np.random.default_rng(0), np.arange(100) % 4
    partitions = []
    for own in range(5):
        wrong = np.arange(100) // 20 == own
        partitions.append(rng.permutation(4)[(truth + wrong * rng.integers(1, 4, size=100)) % 4])
    assert adjusted_rand_score(consensus(partitions, np.ones(100), 4), truth) == 1


@given(
    st.lists(st.text("abç한", min_size=1, max_size=12), min_size=1, max_size=30), st.integers(0, 9)
)
def test_a_beginning_is_the_shortest_that_few_words_share(words, limit):
    padded = [word.ljust(LONGEST)[:LONGEST] for word in words]

    def beginning(word):
        cuts = (word[:length] for length in range(1, LONGEST))
        return next((c for c in cuts if sum(w.startswith(c) for w in padded) <= limit), word)

    expected, found = list(map(beginning, padded)), beginnings(words, [limit, 2 * limit])[0]
    for a, b in product(range(len(words)), repeat=2):
        assert (found[a] == found[b]) == (expected[a] == expected[b])


def test_genders_are_closer_than_nouns_are_to_their_articles_or_to_verbs():
    classes = {
        "el": ["el"],
        "la": ["la"],
        "masculine": ["libro", "gato", "perro", "mundo"],
        "feminine": ["mesa", "gata", "perra", "casa"],
        "verb": ["corre", "duerme", "viene", "sale"],
    }
    pairs = [*product(["el"], classes["masculine"]), *product(["la"], classes["feminine"])]
    corpus = as_corpus([[*pair, verb] for pair in pairs for verb in classes["verb"]])
    class_of = {word: number for number, own in enumerate(classes.values()) for word in own}
    codes, traits = np.array([class_of[w] for w in corpus.vocabulary]), word_traits(corpus)

    found = signs(corpus, traits, codes)
    assert found["same neighbours"][2, 3] == pytest.approx(0.5)  # the same verbs, other articles
    assert found["meet side by side"][0, 2] == pytest.approx(np.log(17 / (1 + 16 * 16 / 96)))
    assert all(np.allclose(table, table.T) for table in found.values())
    assert ward(distances(corpus, traits, codes), np.ones(5), 3).tolist() == [0, 0, 1, 1, 2]
