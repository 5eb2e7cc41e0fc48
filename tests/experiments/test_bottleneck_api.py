"""`sweep` and the analyses as functions, and whether each measures what it names."""

import csv
from math import log
from pathlib import Path

import numpy as np
import pytest
from support import conllu, refused, run

import mitags
from mitags import Bottleneck, MitagsError
from mitags.experiments.bottleneck.annealing import annealing_tree
from mitags.experiments.bottleneck.pos import pos_information, treebank_statistics
from mitags.experiments.bottleneck.probes import probe, tsne
from mitags.experiments.bottleneck.sweep import sweep
from mitags.experiments.bottleneck.tradeoff import tradeoff
from mitags.experiments.bottleneck.tuning import MOST_TRIALS, candidates, varied
from mitags.runs.treebanks import Splits

QUICK = {"vectors": "builtin", "epochs": 1, "device": "cpu", "threads": 1}


@pytest.fixture(scope="module")
def short(small):
    """Sentences of two lengths, and so an epoch of two steps."""
    return small[np.isin(small.lengths, (4, 5))]


def test_a_corpus_and_its_file_give_the_same_splits(small, treebank):
    given, read = (Splits.read(text, None, None, 8) for text in (small, treebank))
    assert (given.train.digest(), given.dev.digest()) == (read.train.digest(), read.dev.digest())
    assert [one.words for one in given.scored] == list(read.dev) and not given.has_test
    assert len(given.train) + len(given.dev) == np.count_nonzero(small.lengths <= 8)


def test_a_sweep_tunes_on_one_seed_and_averages_the_winner_over_all(short):
    grid = {"learning_rate": [1e-6, 0.01], "dim": [4]}
    table = sweep(short, short, rows=["gaussian", "pos"], grid=grid, seeds=2, seed=5, **QUICK)
    for row in ("gaussian", "pos"):
        first, second, repeat = (one for one in table.runs if one["row"] == row)
        winner = max(first, second, key=lambda one: one["dev LAS"])
        assert winner["chosen"] and first["chosen"] != second["chosen"]
        assert (repeat["seed"], repeat["learning_rate"]) == (6, winner["learning_rate"])
        assert table[row, "LAS"] == pytest.approx((winner["LAS"] + repeat["LAS"]) / 2)
    assert table["dim"] == [4, None] and "the dev set" in table.notes[0]
    assert not list(Path().iterdir())


def test_each_row_takes_the_part_of_a_grid_that_it_has(tiny):
    rows = {"gaussian": {}, "discrete": {}, "pca": {"dropout": 0.5}}
    tried = candidates(rows, tiny, 1, {"beta": [1, 2], "k": [3, 4, 5]})
    assert [len(settings) for settings in tried.values()] == [2, 6, 1]
    assert tried["pca"] == [{"representation": "pca", "dropout": 0.5}]


def test_the_paper_preset_tunes_beta_over_the_papers_values():
    betas = {varied({"preset": "paper"}, trial)["beta"] for trial in range(MOST_TRIALS)}
    assert sorted(betas) == pytest.approx(np.logspace(-6, 1, 8))
    assert varied({"beta": 7}, 1)["beta"] == 7


def test_a_grid_on_the_command_line(write, encoder, rendered):
    rendered.add("pdf")
    text = write("a.conllu", conllu("a/X/2/dep b/Y/0/root") * 3)
    options = ["--rows=identity", "--epochs=1", "--threads=1", "--vectors", encoder, "--out=out"]
    run("sweep", text, "--grid=layer=0,1+2", "--grid=weight-decay=1e-3", *options)
    rows = list(csv.DictReader(Path("out/results.csv").read_text().splitlines()))
    assert [row["layers"] for row in rows] == ["[0]", "[1, 2]"]
    assert Path("out/plot.pdf").read_bytes().startswith(b"%PDF")
    for grid, message in [
        ("colour=red", "an option of vib"),
        ("epochs=many", "not a valid integer"),
        ("beta=1,2", "cannot vary --beta"),
        ("seed=1,2", "cannot vary --seed"),
        ("out=a,b", "--out is not an option"),
    ]:
        assert message in refused("sweep", text, "--grid", grid, *options)
    assert "only one" in refused("sweep", text, "--grid=dropout=0", "--trials=2", *options)


def test_a_tradeoff_names_its_split_and_has_both_values_of_information(short):
    table = tradeoff(short, k=4, beta=0.01, out="out", **QUICK)
    assert table["split"] == ["train", "dev"]
    (directory,) = Path("out/runs").glob("k-4-*")
    model = mitags.load(directory).model_
    nats = model.information(model.place(Splits.read(short, None, None, None).dev))
    assert table["I(X;T)"][1] == pytest.approx(nats["mutual_information"], abs=1e-6)
    assert table["I(X;T)"][1] < table["I(X;T) bound"][1] == pytest.approx(nats["prior_kl"])
    assert [axes.get_xlabel().split(",")[0] for axes in table.plot.figure().axes[::2]] == [
        "I(X;T)",
        "I(X;T) bound",
    ]
    assert tradeoff(short, short, short, k=2, beta=1, **QUICK)["split"] == ["train", "test"]


def test_a_tradeoff_draws_a_gaussians_bound_on_a_log_scale(short):
    panels = tradeoff(short, k=2, dim=2, beta=1, **QUICK).plot.figure().axes
    assert [axes.get_xscale() for axes in panels] == ["linear", "linear", "symlog", "symlog"]
    assert len({(line.get_color(), line.get_marker()) for line in panels[-1].lines}) == 4


def test_table_1_by_hand(write):
    text = write("a.conllu", conllu("a/X a/Y", "b/X b/X"))
    (row,) = treebank_statistics({"mine": text})
    assert (row["treebank"], row["sentences"], row["tokens"]) == ("mine", 2, 4)
    assert row["H(A|word)"] == pytest.approx(log(2) / 2)
    assert row["H(A)"] == pytest.approx(log(4) - 0.75 * log(3))
    shown = run("analyze", "treebanks", "both=*.conllu", text, "--out=out").stdout
    assert shown.count("0.347") == 2 and "both" in shown


def test_a_probe_reads_the_tag_and_not_its_probabilities(treebank, small, short):
    model = Bottleneck(k=2, **QUICK).fit(short, short)
    assert len(np.unique(np.concatenate(model.predict_proba(small))[:, 0])) > 100
    table = probe({"two": model}, treebank, treebank)
    commonest = np.sort(small.counts)[::-1]
    # Two tags can name two stems, and no stem here has more tokens than the two commonest words.
    assert table["two", "stem"] <= 100 * 2 * commonest[:2].sum() / len(small.ids)
    assert table["two", "stem"] >= table["commonest value", "stem"]
    assert probe(model, small, small).header == ["run", "transitivity"]


def test_runs_that_differ_in_beta_make_curves_for_each_layer(short, encoder):
    settings = QUICK | {"vectors": encoder, "k": 4}
    runs = [
        Bottleneck(beta=beta, layers=[layer], **settings).fit(short, short)
        for layer, beta in [(0, 1), (0, 0.01), (1, 0.01)]
    ]
    table = pos_information(runs, short, short)
    assert table["tags"] == ["k=4, layer 0", "k=4, layer 0", "k=4, layer 1"]
    by_beta, by_information = table.plot.figure().axes
    assert list(by_beta.lines[0].get_xdata()) == [0.01, 1] and by_beta.get_xscale() == "log"
    assert list(by_information.lines[0].get_xdata()) == table["I(X;T)"][1::-1]
    assert list(by_information.lines[0].get_ydata()) == table["I(A;T)"][1::-1]
    assert len(tsne(runs[0], short[:3])) == len(short[:3].ids)


def test_the_annealed_tree_forks_at_the_beta_of_each_split(short, monkeypatch):
    gains = iter([0.0, 1.0])
    monkeypatch.setattr("mitags.bottleneck.annealing._gain", lambda pair: next(gains))
    table = annealing_tree(short, short, beta=[0.1, 1], k=2, **QUICK)
    assert table["appears at beta"] == ["1", "0.1", "0.1"]
    (axes,) = table.plot.figure().axes
    forks = [line.get_xdata()[0] for line in axes.lines if len(set(line.get_ydata())) > 1]
    assert forks == [0.1] and axes.get_xlabel() == "β" and axes.xaxis_inverted()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda text: sweep(text, rows=["pos"], colour=1), "`colour` is not an option"),
        (lambda text: sweep(text, rows=[]), "`rows` is empty"),
        (lambda text: sweep(text, rows=["pos"], grid={"epochs": 3}), "no list of values"),
        (lambda text: sweep(text.unlabelled()), "no heads"),
        (lambda text: sweep(list(text)), "gold tags or trees"),
        (lambda text: annealing_tree(text, dim=3), "Drop `dim`"),
        (lambda text: tsne([], text), "no run"),
    ],
)
def test_mistakes_are_named(tiny, call, message):
    with pytest.raises(MitagsError, match=message):
        call(tiny)
