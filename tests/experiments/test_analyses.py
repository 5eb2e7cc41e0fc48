import csv
import runpy
import sys
from itertools import combinations
from pathlib import Path

import pytest
from support import ROOT, refused, run

from mitags.experiments.bottleneck.tuning import MOST_TRIALS, varied

QUICK = ["--vectors=builtin", "--max-length=6", "--threads=1", "--out=out"]


def table():
    return list(csv.DictReader(Path("out/table.csv").read_text().splitlines()))


@pytest.fixture
def has_plot(rendered):
    rendered.add("png")
    return lambda: Path("out/plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_gives_each_row_the_same_budget(few, induced):
    command = [
        "sweep",
        few,
        "--rows",
        f"matched,pos,tags:{induced}",
        "--trials=2",
        "--epochs=1",
        *QUICK,
    ]
    assert "6 of 6 runs" in run(*command).stderr
    assert "0 of 6 runs" in run(*command).stderr
    matched, pos, _ = table()
    assert matched["against"] == "pos" and 0 <= float(matched["p"]) <= 1 and not pos["p"]
    assert float(matched["I(X;T)"]) < float(pos["H(T)"])


def test_a_sweep_notices_a_changed_source_run_and_guards_its_folder(few):
    for method in ("prior", "brown"):
        run("baseline", method, few, "--out=source", "--force")
        assert (
            "1 of 1 runs"
            in run("sweep", few, "--rows=tags:source", "--trials=1", "--epochs=1", *QUICK).stderr
        )
    assert "of this kind" in refused("compare", "--methods=prior", "--out=out", "--force")


def test_trials_meet_every_pair_of_values_once():
    trials = [varied({}, trial) for trial in range(MOST_TRIALS)]
    for one, other in combinations(("beta", "learning_rate", "weight_decay"), 2):
        assert len({(trial[one], trial[other]) for trial in trials}) == MOST_TRIALS


def test_tradeoff(treebank, has_plot):
    run(
        "analyze",
        "tradeoff",
        treebank,
        "--dim=4",
        "--beta=2,0.001",
        "--epochs=3",
        "--batch-size=60",
        *QUICK,
    )
    tight, loose = (row for row in table() if row["split"] == "train")
    assert float(tight["I(X;T)"]) < float(loose["I(X;T)"])
    assert float(tight["I(Y;T)"]) < float(loose["I(Y;T)"])
    assert has_plot()


def test_pos_information_runs_from_nothing_to_everything(treebank, few, induced, has_plot):
    run("induce", few, "--k=1", "--restarts=1", "--no-report", "--out=one")
    run("vib", few, "--representation=pos", "--epochs=1", "--no-report", "--out=gold")
    run("vib", few, "--vectors=builtin", "--dim=8", "--epochs=1", "--no-report", "--out=gaussian")
    run(
        "analyze",
        "pos",
        "one",
        induced,
        "gold",
        "gaussian",
        "--train",
        treebank,
        "--test",
        treebank,
        "--out=out",
    )
    one, some, gold, gaussian = (float(row["I(A;T)/H(A), %"]) for row in table())
    assert abs(one) < 0.01 and 50 < some < gold and 99 < gold <= 100 and 0 < gaussian < 100
    assert has_plot()


def test_probes_beat_the_commonest_value(treebank, has_plot):
    run("induce", treebank, "--k=40", "--restarts=1", "--no-report", "--out=run")
    run("analyze", "probe", "run", "--train", treebank, "--test", treebank, "--out=out")
    floor, probed = table()
    assert list(floor) == ["run", "tense", "number", "transitivity", "stem"]
    assert all(float(probed[task]) > float(floor[task]) for task in ("number", "stem"))
    assert has_plot()


def test_tsne(parser_run, write, has_plot):
    run(
        "analyze",
        "tsne",
        parser_run,
        "--test",
        write("a", "the/$D dog/$\\N walks/V ./P\n" * 9),
        "--out=out",
    )
    assert len(table()) == 36 and has_plot()


def test_annealing_splits_tags_only_when_beta_is_low(treebank, has_plot):
    run(
        "analyze",
        "anneal",
        treebank,
        "--k=4",
        "--beta=50,0.02,0.01",
        "--epochs=3",
        "--batch-size=40",
        *QUICK,
    )
    born = {row["path"]: row["appears at beta"] for row in table()}
    assert born.pop("root") == "50"
    assert {"0", "1"} <= set(born) and "50" not in born.values()
    assert has_plot()


def test_an_annealed_tree_is_kept(few, monkeypatch):
    command = ["analyze", "anneal", few, "--k=2", "--epochs=1", *QUICK]
    first = run(*command, "--beta=1").stdout
    run(*command, "--beta=2")
    monkeypatch.setattr("mitags.experiments.bottleneck.annealing.anneal", None)
    assert run(*command, "--beta=1").stdout == first


@pytest.mark.parametrize(
    ("script", "arguments", "expected"),
    [
        ("universal_treebank", [".", "--methods=brown", "--seeds=1", "--out=out"], "tuning"),
        ("penn_treebank", ["sv-universal-dev.conll", "--methods=brown", "--seeds=1"], "brown"),
        (
            "conll_autoencoder",
            ["a=sv-*=map", "b=it-*", "--methods=brown", "--seeds=1"],
            "majority tag  100.0",
        ),
        (
            "li_eisner",
            ["zh_gsd", "--folder=.", "--out=out", "--rows=pos", "--trials=1", "--epochs=1"],
            "LAS",
        ),
        ("ablation", ["a=sv-*", "--seeds=1"], "restarts that vote"),
        ("many_to_one", ["sv-universal-dev.conll", "it-universal-dev.conll"], "100.00%"),
    ],
)
def test_the_recipes_run(script, arguments, expected, few, small, write, monkeypatch, capsys):
    splits = (f"zh_gsd-ud-{split}.conllu" for split in ("train", "dev", "test"))
    for name in ("sv-universal-dev.conll", "it-universal-dev.conll", *splits):
        write(name, few.read_text())
    write("map", "".join(f"{tag} ANY\n" for tag in small.gold.names))
    alone = ["--threads=1"] * (script != "many_to_one")
    monkeypatch.syspath_prepend(ROOT / "eval")
    monkeypatch.setattr(sys, "argv", [script, *arguments, *alone])
    with pytest.raises(SystemExit) as stop:
        runpy.run_path(ROOT / "eval" / f"{script}.py", run_name="__main__")
    assert stop.value.code == 0
    assert expected in capsys.readouterr().out
