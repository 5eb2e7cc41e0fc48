"""The kernels' increments, against scoring whole partitions from the definitions."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import dirichlet_multinomial, multinomial
from sklearn.metrics import mutual_info_score

from mitags.corpus.corpus import as_corpus
from mitags.search.partition import Partition
from mitags.search.recipe import HARD_FORMS, search, spelling_prior
from mitags.search.terms import CONCENTRATION, code_pair_information, value_likelihood

WORDS = ["a", "the", "Dog", "dogs", "cats", "ran", "."]
corpora = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=9), max_size=8).map(
    lambda text: as_corpus([*text, WORDS])
)
objectives = st.sampled_from(list(HARD_FORMS))
START, OTHER = np.array([0, 1, 2, 0, 1, 2, 0]), np.array([0, 0, 1, 1, 2, 2, 2])


def partition(terms, codes):
    made = Partition(terms, np.arange(len(codes)))
    made.assign(codes)
    return made


def test_the_pair_term_is_class_bigram_information():
    pairs = np.random.default_rng(0).integers(5, size=(8, 8))
    pairs[-1, -1] = 0  # the boundary never follows itself

    def information(codes):
        members = np.eye(4, dtype=int)[[*codes, 3]]
        return pairs.sum() * mutual_info_score(None, None, contingency=members.T @ pairs @ members)

    terms = [code_pair_information(sparse.csr_array(pairs), 1.0)]
    change = partition(terms, START).score() - partition(terms, OTHER).score()
    assert change == pytest.approx(information(START) - information(OTHER))


def test_the_value_term_is_a_dirichlet_multinomial():
    counts = np.random.default_rng(0).integers(3, size=(7, 4))
    counts[:, 0] = [5, 0, 0, 0, 0, 0, 0]

    def likelihood(codes):
        rows = np.eye(3, dtype=int)[codes].T @ counts
        # scipy counts every ordering of the values; the term scores the one that occurred.
        orderings = [multinomial.logpmf(n, n.sum(), [0.25] * 4) + n.sum() * np.log(4) for n in rows]
        return (
            dirichlet_multinomial.logpmf(rows, [CONCENTRATION] * 4, rows.sum(1)) - orderings
        ).sum()

    terms = [value_likelihood(sparse.csr_array(counts), 1.0)]
    change = partition(terms, START).score() - partition(terms, OTHER).score()
    assert change == pytest.approx(likelihood(START) - likelihood(OTHER))


@given(corpora, objectives)
def test_a_sweep_scores_each_move_exactly(corpus, objective):
    terms = HARD_FORMS[objective](corpus) + spelling_prior(corpus)
    moving, codes = partition(terms, START), START.copy()
    scores = np.empty((7, 3), np.float32)
    moving.sweep(scores)
    for word, code in enumerate(moving.codes):
        if np.isfinite(scores[word]).all():
            exact = np.array(
                [
                    partition(terms, np.where(np.arange(7) == word, c, codes)).score()
                    for c in range(3)
                ]
            )
            assert scores[word] - scores[word, 0] == pytest.approx(exact - exact[0], abs=1e-3)
            assert exact[code] == pytest.approx(exact.max(), abs=1e-3)
        codes[word] = code
    assert moving.score() == pytest.approx(partition(terms, moving.codes).score())


@given(corpora, objectives)
def test_merge_gains_are_exact(corpus, objective):
    terms = HARD_FORMS[objective](corpus) + spelling_prior(corpus)
    whole = partition(terms, START)
    for a, b in combinations(range(3), 2):
        merged = partition(terms, np.where(b == START, a, START))
        assert whole.merge_gains()[a, b] == pytest.approx(merged.score() - whole.score(), abs=1e-8)


@given(corpora, objectives, st.integers(1, 7))
def test_the_search_uses_every_code(corpus, objective, k):
    assert set(search(corpus, HARD_FORMS[objective](corpus), k, 0).argmax(1)) == set(range(k))
