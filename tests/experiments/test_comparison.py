import csv
import errno
import json
import re
import shutil
from pathlib import Path

import pytest
from mitags_baselines import Brown
from support import refused, run

import mitags
from mitags.experiments.workspace import open_workspace
from mitags.parallel.jobs import in_parallel

ALONE = ["--threads=1", "--device=cpu", "--out=out"]


def results():
    return list(csv.DictReader(Path("out/results.csv").read_text().splitlines()))


def test_a_comparison_matches_single_runs_and_resumes(few):
    command = ["compare", few, "--methods=mmi:restarts=1,brown", *ALONE]
    table = run(*command, "--seeds=2").stdout
    assert re.search(r"brown +\d+\.\d ± 0\.0", table) and "majority tag" in table
    assert {"table.md", "table.tex", "plot.png"} <= {path.name for path in Path("out").iterdir()}
    run("induce", few, "--objective=mmi", "--restarts=1", "--seed=1", "--out=single")
    (row,) = (row for row in results() if (row["method"], row["seed"]) == ("mmi:restarts=1", "1"))
    assert (
        float(row["v_measure"]) == json.loads(Path("single/metrics.json").read_text())["v_measure"]
    )
    command.append("--no-report")
    assert "3 of 9 runs to do" in run(*command, "--seeds=3").stderr
    assert "6 of 6 runs to do" in run(*command, "--seeds=2", "--force").stderr
    assert "6 of 6 runs to do" in run(*command, "--seeds=2", "--k=3").stderr


def test_workers_follow_a_change_of_folder(monkeypatch):
    for name in "first", "second":
        (folder := Path(name).resolve()).mkdir()
        monkeypatch.chdir(folder)
        assert in_parallel([Path.cwd] * 2, 2, "cpu", Path()) == [folder] * 2


def test_workers_give_the_same_scores(few):
    scores = []
    for threads in (1, 2):
        run(
            "compare",
            few,
            "--methods=prior",
            *ALONE,
            "--threads",
            threads,
            "--force",
            "--no-report",
        )
        scores.append([row["v_measure"] for row in results()])
    assert scores[0] == scores[1]


def test_one_failure_does_not_lose_the_others(few, monkeypatch):
    command = ["compare", few, "--methods=brown,prior", "--seeds=1", *ALONE]
    with monkeypatch.context() as patch:
        patch.setattr(Brown, "_train", lambda *_: 1 / 0)
        assert "Some runs failed" in refused(*command)
    failed, fine = results()
    assert "ZeroDivisionError" in failed["error"] and float(fine["many_to_one"]) > 0
    assert "1 of 2 runs to do" in run(*command).stderr


def test_without_gold_and_with_a_curve(small, write, rendered):
    rendered.add("svg")
    text = write("text", "\n".join(map(" ".join, small)))
    table = run("compare", text, "--methods=brown", "--vary=k=1,8", "--seeds=2", *ALONE).stdout
    assert "held-out bits" in table and "objective" not in table
    one, eight = (float(row["held_out_information"]) for row in results()[:2])
    assert abs(one) < 0.01 and eight > 0.5
    assert re.search(r"brown:k=8 .* 100\.0", table)  # its seeds agree


def test_each_run_is_kept_as_an_ordinary_one(few):
    run("compare", few, "--methods=brown,hmm:merge=information", "--seeds=1", *ALONE)
    for row in results():
        kept = Path("out", row["run"])
        assert f"{float(row['many_to_one']):.2f}%" in run("eval", kept, few).stdout
        assert "NOUN" in run("tag", kept, few, "--labels=auto", "--to=slash").stdout
        run("report", kept)


def test_force_keeps_what_is_the_users(few, write):
    command = ["compare", few, "--methods=brown", "--seeds=1", *ALONE]
    run(*command)
    run("baseline", "brown", few, "--out=out/runs/mine")
    kept = Path("out", results()[0]["run"])
    labels = write(kept / "labels.tsv", "mine")
    private = Path("out/table.csv"), kept / "clusters.tsv"
    for file in private:
        file.chmod(0o600)
    assert "1 of 1 runs" in run(*command, "--force", "--no-report").stderr
    assert labels.read_text() == "mine" and mitags.load("out/runs/mine").method == "brown"
    assert {file.stat().st_mode & 0o777 for file in private} == {0o600}
    assert not Path("out/plot.png").exists()


@pytest.mark.parametrize(
    ("kind", "command"),
    [
        ("compare", ["compare", "--methods=brown"]),
        ("sweep", ["sweep", "--rows=pos"]),
        ("tradeoff", ["analyze", "tradeoff", "--vectors=builtin"]),
        ("anneal", ["analyze", "anneal", "--vectors=builtin"]),
        ("treebanks", ["analyze", "treebanks"]),
    ],
)
def test_two_experiments_cannot_share_a_folder(kind, command, treebank):
    with open_workspace("out", kind):
        assert "Another command is writing to out" in refused(*command, treebank, "--out=out")


@pytest.mark.parametrize("full_at", ["plot.pdf", "model.safetensors"])
def test_a_full_disk_leaves_the_earlier_results_whole(few, monkeypatch, full_at):
    def files():
        return {path: path.read_bytes() for path in Path("out").iterdir() if path.is_file()}

    def write_bytes(path, data, write=Path.write_bytes):
        if full_at in path.name:
            write(path, data[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    command = ["compare", few, "--methods=brown", "--seeds=1", *ALONE]
    run(*command)
    before, kept = files(), Path("out", results()[0]["run"])
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    assert "Free some space" in refused(*command, "--force")
    assert files() == before and mitags.load(kept).method == "brown"


def test_a_removed_run_or_a_damaged_record_is_done_again(few):
    command = ["compare", few, "--methods=brown", "--seeds=1", "--no-report", *ALONE]
    run(*command)
    shutil.rmtree("out/runs")
    assert "1 of 1 runs" in run(*command).stderr
    next(Path("out/.records").iterdir()).write_bytes(b"damaged")
    assert "1 of 1 runs" in run(*command).stderr and "0 of 1 runs" in run(*command).stderr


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
        (["--methods=brown", "--downstream=chunks"], "Choose from: tags, trees"),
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
