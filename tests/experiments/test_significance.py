"""The table's marks, on simulated taggers whose true accuracies are known."""

import csv
import io
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from mitags.corpus.corpus import Labels, as_corpus
from mitags.experiments.compare.fairness import Scoring
from mitags.experiments.compare.measuring import gold_scores
from mitags.experiments.compare.methods import Method
from mitags.experiments.compare.results import Result, Results
from mitags.experiments.compare.table import ComparisonTable
from mitags.experiments.workspace import Record

WORDS, TAGS = 5000, 4
GOLD = np.random.default_rng(0).integers(TAGS, size=WORDS)
CORPUS = replace(as_corpus([["a"] * 20] * (WORDS // 20)), gold=Labels(GOLD, list("ABCD")))
ROW = Method.parse("brown")


def tagged(random, accuracy):
    """Some sentences are harder than others, and each run finds others hard."""
    chance = accuracy / 100 + np.repeat(random.normal(0, 0.05, len(CORPUS)), 20)
    wrong = (GOLD + random.integers(1, TAGS, WORDS)) % TAGS
    return gold_scores(np.where(random.random(WORDS) < chance, GOLD, wrong), CORPUS)


def table_of(by_corpus):
    """`by_corpus` is [corpus][row][seed] scores."""
    results = [
        Result(f"c{corpus}", "ab"[row], seed, Record(scores=scores), ROW)
        for corpus, rows in enumerate(by_corpus)
        for row, seeds in enumerate(rows)
        for seed, scores in enumerate(seeds)
    ]
    return ComparisonTable(Results(results), Scoring()).table()


def marked(table):
    return any(getattr(cell, "mark", "") for row in table.rows for cell in row)


@pytest.fixture(scope="module")
def runs():
    """Runs of a method whose seeds spread by one point around 70, and of one around 73."""
    random = np.random.default_rng(1)
    return {mean: [tagged(random, random.normal(mean, 1)) for _ in range(150)] for mean in (70, 73)}


def test_equal_deterministic_methods_are_seldom_marked():
    random = np.random.default_rng(2)
    methods = [[tagged(random, 70)] * 5 for _ in range(300)]
    tables = (table_of([pair]) for pair in pairwise([*methods, methods[0]]))
    # The rate is 5%, which 300 tables measure to within about 2.5 points.
    assert np.mean(list(map(marked, tables))) <= 0.075


@pytest.mark.parametrize("seeds", [3, 5])
def test_equal_random_methods_are_seldom_marked(runs, seeds):
    random = np.random.default_rng(3)
    draws = (random.choice(runs[70], (2, seeds), replace=False) for _ in range(300))
    assert np.mean([marked(table_of([rows])) for rows in draws]) <= 0.05


def test_a_gap_of_three_points_is_mostly_found(runs):
    random = np.random.default_rng(4)
    draws = ([random.choice(runs[mean], 5, replace=False) for mean in runs] for _ in range(200))
    assert np.mean([table_of([rows])["a", "many-to-one"].mark == "†" for rows in draws]) >= 0.8


def test_two_tokens_are_no_difference():
    codes = GOLD.copy()
    codes[::3] = 0
    other = codes.copy()
    other[np.flatnonzero(codes != GOLD)[[0, 500]]] = GOLD[np.flatnonzero(codes != GOLD)[[0, 500]]]
    table = table_of([[[gold_scores(row, CORPUS)] * 10 for row in (codes, other)]])
    assert not marked(table) and min(table.pairs["p"]) > 0.1


def test_a_large_gap_on_two_corpora_is_marked_for_those_alone():
    random = np.random.default_rng(5)
    table = table_of([[[tagged(random, mean)] * 3 for mean in (76, 45)] for _ in range(2)])
    assert all(table["b", column].mark for column in ("c0", "c1", "many-to-one", "V-measure"))
    assert "2 corpora are too few" in repr(table)

    pair, *others = csv.DictReader(io.StringIO(table.pairs.csv()))
    assert (pair["score"], pair["corpus"], len(others)) == ("many_to_one", "all", 8)
    assert float(pair["difference"]) == pytest.approx(31, abs=float(pair["interval"]))
    assert 0 <= float(pair["p"]) <= float(pair["p_corrected"]) < 0.001
    assert table.corpora["many-to-one"] == [*table["c0"], *table["c1"]]
    assert np.mean(table.corpora["V-measure"][::2]) == pytest.approx(table["a", "V-measure"])


def test_many_corpora_must_agree_and_one_seed_is_then_enough():
    random = np.random.default_rng(6)

    def table(gaps):
        return table_of([[[tagged(random, 70 + gap)], [tagged(random, 70)]] for gap in gaps])

    assert marked(table([5] * 6)) and not marked(table([15, -10] * 3))
    few = table([20] * 2)
    assert not marked(few) and "too few seeds" in repr(few) and set(few.pairs["p"]) == {None}
