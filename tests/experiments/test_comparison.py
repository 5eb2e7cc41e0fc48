import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from mitags_baselines import Brown
from support import refused, run

from mitags.experiments.compare.fairness import Scoring
from mitags.experiments.compare.methods import Method
from mitags.experiments.compare.results import Result, ResultsTable
from mitags.parallel.jobs import in_parallel

ALONE = ["--threads=1", "--device=cpu", "--out=out"]


def results():
    return list(csv.DictReader(Path("out/results.csv").read_text().splitlines()))


def test_a_comparison_matches_single_runs_and_resumes(treebank):
    command = ["compare", treebank, "--methods=mmi:epochs=0,brown", *ALONE]
    table = run(*command, "--seeds=2").stdout
    assert re.search(r"brown +\d+\.\d ± 0\.0", table) and "majority tag" in table
    assert {"table.md", "table.tex", "plot.png"} <= {path.name for path in Path("out").iterdir()}
    run("induce", treebank, "--objective=mmi", "--epochs=0", "--seed=1", "--out=single")
    (row,) = (row for row in results() if (row["method"], row["seed"]) == ("mmi:epochs=0", "1"))
    assert (
        float(row["v_measure"]) == json.loads(Path("single/metrics.json").read_text())["v_measure"]
    )
    assert "2 of 6 runs to do" in run(*command, "--seeds=3").stderr
    assert "4 of 4 runs to do" in run(*command, "--seeds=2", "--force").stderr
    assert "4 of 4 runs to do" in run(*command, "--seeds=2", "--k=3").stderr


def test_workers_follow_a_change_of_folder(monkeypatch):
    for name in "first", "second":
        (folder := Path(name).resolve()).mkdir()
        monkeypatch.chdir(folder)
        assert in_parallel([Path.cwd] * 2, 2, "cpu", Path()) == [folder] * 2


def test_workers_give_the_same_scores(treebank):
    scores = []
    for threads in (1, 2):
        run(
            "compare",
            treebank,
            "--methods=prior",
            *ALONE,
            "--threads",
            threads,
            "--force",
            "--no-report",
        )
        scores.append([row["v_measure"] for row in results()])
    assert scores[0] == scores[1]


def test_one_failure_does_not_lose_the_others(treebank, monkeypatch):
    command = ["compare", treebank, "--methods=brown,prior", "--seeds=1", *ALONE]
    with monkeypatch.context() as patch:
        patch.setattr(Brown, "_train", lambda *_: 1 / 0)
        assert "Some runs failed" in refused(*command)
    failed, fine = results()
    assert "ZeroDivisionError" in failed["error"] and float(fine["many_to_one"]) > 0
    assert "1 of 2 runs to do" in run(*command).stderr


def test_without_gold_and_with_a_curve(small, write):
    text = write("text", "\n".join(map(" ".join, small)))
    table = run("compare", text, "--methods=brown", "--vary=k=1,8", "--seeds=2", *ALONE).stdout
    assert "held-out bits" in table and "objective" not in table
    one, eight = (float(row["held_out_information"]) for row in results()[:2])
    assert abs(one) < 0.01 and eight > 0.5
    assert re.search(r"brown:k=8 .* 100\.0", table)  # its seeds agree


def test_differences_are_paired_over_corpora(tiny):
    corpora = {f"c{number}": tiny for number in range(8)}
    offsets = {"brown": [1] * 8, "hmm": [0] * 8, "prior": [5, -4] * 4}
    scores = ("many_to_one", "one_to_one", "v_measure", "seconds")
    runs = [
        Result(
            name, Method.parse(method), 0, {}, dict.fromkeys(scores, 10 * at + own[at]) | {"k": 1}
        )
        for method, own in offsets.items()
        for at, name in enumerate(corpora)
    ]
    table = ResultsTable(runs, corpora, Scoring(), {"half": ["c0", "c1"]}).table()
    floor = 100 * np.bincount(tiny.gold.ids).max() / len(tiny.ids)
    assert list(map(str, table["many-to-one"][:3])) == ["36.0", "35.0†", "35.5"]
    assert table["majority tag", "many-to-one"] == pytest.approx(floor)
    assert table["half"][:3] == [6, 5, 5.5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--methods=kmeans"], "variational, anchor-hmm, brown"),
        (["--methods=brown:start=random"], "--start is not an option of brown"),
        (["--methods=mmi:epochs"], "NAME=VALUE"),
        (["--methods=mmi:epochs=many"], "--epochs"),
        (["--methods=brown", "--vary=batch-size=2,4"], "none of these methods"),
        (["--corpus=a=nothing*"], "Cannot read nothing*"),
        (["--methods=mmi:fold-case=no"], "true or false"),
        (["--methods=crf-ae:layer=2"], "--layer needs --vectors"),
        (["--seeds=0"], "--seeds"),
        (["--methods=mmi:heat=2"], "no setting 'heat'"),
        (["--methods=mmi+kmeans"], "Unknown objective 'kmeans'"),
        (["--methods=brown", "--hold-out=1.5"], "--hold-out"),
        (["--methods=brown", "--restarts=0"], "--restarts"),
        (["--methods=vib:dim=8"], "vectors, not tags"),
    ],
)
def test_bad_input(options, message):
    assert message in refused("compare", *options, *ALONE)
    assert not Path("out").exists()


def test_a_folder_of_other_things_is_left_alone(write):
    write("out/runs/mine", "x")
    assert "not an experiment" in refused("compare", "--methods=prior", *ALONE, "--force")
