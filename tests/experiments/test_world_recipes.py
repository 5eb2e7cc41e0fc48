"""The recipes behind the figures on many languages, on two toy ones."""

import csv
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT

from mitags.upos.model import SHIPPED

ONE_RUN = "--methods=mmi+variational:restarts=1", "--seeds=1", "--threads=1"


@pytest.fixture
def recipe(treebank, write, monkeypatch):
    for code in "aa", "bb":
        write(f"world/{code}.conllu", treebank.read_text())
    write("world/index.tsv", "code\tfamily\tfold\naa\tA\t1\nbb\tB\t2\n")
    Path("models").mkdir()
    for fold in 1, 2:
        shutil.copy(SHIPPED, f"models/without-{fold}.safetensors")
    monkeypatch.syspath_prepend(ROOT / "eval")

    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(f"{ROOT}/eval/{script}.py", run_name="__main__")
        assert stop.value.code == 0

    return run


def column(folder, key, value):
    rows = csv.DictReader(Path(folder, "table.csv").read_text().splitlines())
    return {row[key]: float(row[value]) for row in rows}


def test_teaching_goes_on_from_the_runs_on_each_language(recipe):
    recipe("world", "world", "models", *ONE_RUN, "--out=out")
    guessed = column("out/languages", "language", "guessed UPOS")
    assert guessed["aa"] == guessed["bb"] > 55
    runs = "world", "out/taggers"
    recipe("tune_teaching", *runs, "--steps=2", "--out=tuned")
    recipe("teaching", "world", *runs, "tuned", "--draws=1", "--threads=1", "--out=taught")
    taught = column("taught", "From", "teach")
    assert taught["200 tagged words"] > taught["Nothing: the guesses"]


def test_the_study_of_objectives(recipe, rendered, monkeypatch):
    monkeypatch.setattr("mitags.experiments.compare.downstream._DRAWS", 1)
    monkeypatch.setattr("mitags.core.counted._CRITIC_STEPS", 5)
    rendered.add("png")
    texts = "a=world/aa.conllu", "--world", "world", "models", "--every=2", "--words=150"
    recipe("objectives", *texts, "--epochs=2", "--seeds=1", "--threads=1", "--out=out")
    scores = column("out", "method", "downstream tags")
    gains = column("out/gains", "objective", "downstream tags")
    assert gains["null, annealed"] == pytest.approx(scores["null, annealed"])
    assert gains["nwj, annealed"] == pytest.approx(
        scores["nwj, annealed"] - gains["null, annealed"]
    )
    assert Path("out/usefulness/plot.png").exists()


def test_more_text_gives_better_guesses(recipe, rendered):
    rendered.add("png")
    recipe("world", "world", "models", *ONE_RUN, "--words=100,1800", "--out=out")
    guessed = column("out/sizes", "words", "guessed UPOS")
    assert guessed["1800"] > guessed["100"] and Path("out/sizes/plot.png").exists()
