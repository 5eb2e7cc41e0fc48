"""The kernels' increments, against scoring whole partitions from the definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import xlogy
from scipy.stats import dirichlet_multinomial, multinomial
from sklearn.metrics import mutual_info_score

from mitags.corpus.corpus import as_corpus
from mitags.features.traits import word_traits
from mitags.search.cells import EXACT_COUNTS
from mitags.search.partition import Partition
from mitags.search.recipe import HARD_FORMS, spelling_prior
from mitags.search.search import Search
from mitags.search.terms import CONCENTRATION, Table, Term, code_pair_information, value_likelihood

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


@given(corpora, objectives, st.integers(0, 6), st.permutations(START))
def test_a_sweep_makes_the_best_move(corpus, objective, word, codes):
    terms = HARD_FORMS[objective](corpus) + spelling_prior(corpus, word_traits(corpus))
    moving = Partition(terms, np.array([word]))
    moving.assign(np.array(codes))
    moving.sweep()
    exact = [partition(terms, np.where(np.arange(7) == word, c, codes)).score() for c in range(3)]
    assert exact[moving.codes[word]] == pytest.approx(max(exact), abs=1e-3)
    assert moving.score() == pytest.approx(exact[moving.codes[word]])


def test_counts_beyond_the_exact_table_are_interpolated():
    counts = np.random.default_rng(0).integers(10 * EXACT_COUNTS, size=(7, 2))
    term = Term([Table(sparse.csr_array(counts), lambda n: xlogy(n, n))])
    cells = np.eye(3, dtype=int)[START].T @ counts
    assert partition([term], START).score() == pytest.approx(xlogy(cells, cells).sum(), rel=1e-8)


def codes_of(corpus, objective, k, restarts, threads=None):
    search = Search(corpus, word_traits(corpus), HARD_FORMS[objective](corpus), threads)
    search.anneal(k, restarts, seed=0)
    return search.codes(k)


@given(corpora, objectives, st.integers(1, 7), st.integers(1, 3))
def test_the_search_uses_every_code(corpus, objective, k, restarts):
    assert set(codes_of(corpus, objective, k, restarts=restarts)) == set(range(k))


@pytest.mark.parametrize("objective", HARD_FORMS)
def test_the_threads_change_nothing(objective):
    words = np.random.default_rng(0).zipf(1.2, (1000, 12)) % 5000
    corpus = as_corpus(words.astype(str).tolist())
    one, two = (codes_of(corpus, objective, 30, restarts=2, threads=count) for count in (1, 2))
    assert (one == two).all()
