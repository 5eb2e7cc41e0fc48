"""The recipes for Li and Eisner's results, on a treebank of two-word sentences."""

import csv
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT, conllu

import mitags
from mitags import Table


@pytest.fixture(autouse=True)
def treebanks(monkeypatch, write):
    monkeypatch.syspath_prepend(ROOT / "eval")
    # The test's encoder has fewer dimensions than PCA would keep.
    monkeypatch.setattr("mitags.bottleneck.presets.DEFAULT_DIMENSIONS", 4)
    names = [f"en_ewt-ud-{split}" for split in ("train", "dev", "test")]
    for name in [*names, "hi_pud-ud-test"]:
        text = conllu(*(f"n{number}/NOUN/2/nsubj v/VERB/0/root" for number in range(25)))
        write(f"ud/{name}.conllu", text)
    return import_module("treebanks")


def recipe(name, *arguments):
    shared = ["--folder=ud", "--out=out", "--epochs=1", "--threads=1", "--device=cpu"]
    main = import_module(name).main
    result = CliRunner().invoke(main, [*arguments, *shared], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def rows(path):
    return list(csv.DictReader(Path("out", path).read_text("utf-8").splitlines()))


def test_splits_that_are_cut_from_one_file_share_no_sentence(treebanks):
    splits, fewer = (treebanks.splits_of("hi_hdtb", Path("ud"), count) for count in (None, 3))
    parts = [list(splits.train), list(splits.dev), [one.words for one in splits.scored]]
    assert list(map(len, parts)) == [16, 4, 5]
    assert len({words[0] for part in parts for words in part}) == 25
    assert list(fewer.train) == parts[0][:3]


@pytest.mark.parametrize(
    ("las", "p", "verdict"),
    [(80, 0.01, "holds"), (80, 0.2, "undecided"), (95, 0.2, "undecided"), (95, 0.01, "fails")],
)
def test_a_claim_needs_a_significant_win_over_every_rival(treebanks, las, p, verdict):
    cells = [
        ["gaussian", 90, None, None],
        ["identity", 70, 0.001, "gaussian"],
        ["pca", las, p, "gaussian"],
        ["discrete", las, p, "pos"],
        ["matched", 70, 0.001, "pos"],
        ["pos", 90, None, None],
    ]
    table = treebanks.claims("case", {"one": Table(["row", "LAS", "p", "against"], cells)})
    assert table["gaussian wins"] == [verdict]
    assert table["discrete wins"] == [{"holds": "fails", "fails": "holds"}.get(verdict, verdict)]
    assert table["matched wins"] == ["fails"]


def test_languages_take_the_settings_that_english_chose(encoder):
    arguments = ["en_ewt", "hi_hdtb", "--trials=2", "--seeds=1", "--vectors", encoder]
    said = recipe("li_eisner_languages", *arguments).stderr
    assert "14 of 14 runs" in said and "0 of 7 runs" in said and "7 of 7 runs" in said
    chosen = [run for run in rows("tuning/results.csv") if run["chosen"] == "True"]
    for english, hindi in zip(chosen, rows("hi_pud/results.csv"), strict=True):
        assert all(english[name] == hindi[name] for name in ("row", "beta", "learning_rate"))
    assert [row["treebank"] for row in rows("table-2/table.csv")] == ["en_ewt", "hi_pud"]


def test_the_dropout_study_takes_a_preset_and_rows_and_resumes(encoder):
    arguments = ["--sentences=5", "--dropout=0", "--trials=1", "--seeds=1", "--vectors", encoder]
    arguments += ["--preset=paper", "--rows=gaussian,pca,discrete"]
    assert "3 of 3 runs" in recipe("li_eisner_dropout", *arguments).stderr
    assert "0 of 3 runs" in recipe("li_eisner_dropout", *arguments).stderr
    assert [row["sentences; dropout"] for row in rows("table.csv")] == ["5; 0"]
    assert list(rows("table.csv")[0])[1:] == ["gaussian", "pca", "discrete", "gaussian wins"]
    assert rows("sentences-5-dropout-0/results.csv")[0]["learning_rate"] == "0.001"


def test_the_figures_share_their_runs(encoder, rendered):
    rendered.add("svg")
    arguments = ["--beta=1,0.01", "--k=2", "--dim=2", "--vectors", encoder]
    assert "3 of 7 runs" in recipe("li_eisner_figures", *arguments).stderr
    drawn = sorted(path.parent.name for path in Path("out").glob("*/plot.svg"))
    assert drawn == ["annealing", "figure-2", "figure-3", "figure-4", "probes"]


def test_each_candidate_for_vectors_gets_its_own_runs(encoder):
    candidates = [f"{encoder}:0", f"{encoder}:1,3"]
    recipe("parser_vectors", *candidates, "--sentences=5")
    assert [row["vectors"] for row in rows("table.csv")] == candidates
    layers = [mitags.load(run).layers for run in Path("out").glob("candidates/*/runs/*")]
    assert sorted(layers) == [[0], [0], [1, 3], [1, 3]]
