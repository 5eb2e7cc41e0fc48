"""A run is believed only once it has been checked, by hashes or, in format 1, for consistency."""

import json
import os
import shutil
from itertools import count
from pathlib import Path

import pytest
from support import ROOT, python, refused, run

import mitags
from mitags.storage.directory import staged

RELEASED = ROOT / "tests" / "fixtures" / "format-1"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory, treebank):
    folder = tmp_path_factory.mktemp("fresh")
    for name, text in (("run", treebank), ("other", RELEASED / "text.txt")):
        run("baseline", "prior", text, "--k=4", "--no-report", "--out", folder / name)
    return folder / "run", folder / "other"


@pytest.fixture(params=["format 1", "current"])
def runs(request):
    """A copy of a run, and another run with the same k."""
    if request.param == "current":
        own, other = request.getfixturevalue("fresh")
    else:
        own, other = RELEASED / "prior-1", RELEASED / "brown-1"
    return shutil.copytree(own, Path("run")), other


def edit(path, change):
    value = json.loads(path.read_text())
    change(value)
    path.write_text(json.dumps(value))


@pytest.mark.parametrize("name", ["summary.json", "metrics.json", "model.json"])
@pytest.mark.parametrize("text", ["{}", "[]", "null", "", '{"codes": [1]}', "[" * 9999], ids=len)
def test_files_that_hold_something_else(runs, name, text):
    (runs[0] / name).write_text(text)
    for command in ("inspect", "report", "export"):
        assert "damaged" in refused(command, "run")


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.pop("fingerprint"),
        lambda model: model.update(fingerprint=7),
        lambda model: model.update(method=["prior"]),
        lambda model: model.update(method_version="1"),
        lambda model: model.update(tokenizer="yes"),
        lambda model: model.update(tokenizer={"word_chars": 1}),
        lambda model: model["settings"].update(k="4"),
        lambda model: model["settings"].update(k=5),
        lambda model: model["settings"].update(k=3),
    ],
)
def test_an_edited_description(runs, change):
    edit(runs[0] / "model.json", change)
    assert "damaged" in refused("tag", "run", "-", input="a dog")
    for command in ("inspect", "report", "export"):
        assert "damaged" in refused(command, "run")


def test_clusters_cut_at_the_end_of_a_line(runs, treebank):
    clusters = runs[0] / "clusters.tsv"
    clusters.write_text("".join(clusters.read_text().splitlines(keepends=True)[:-1]))
    for command in (["export", "run"], ["inspect", "run", "dog"], ["eval", clusters, treebank]):
        assert "clusters.tsv" in refused(*command)
    assert run("tag", "run", "-", input="a dog").stdout  # which does not read that file


@pytest.mark.parametrize("name", ["summary.json", "metrics.json", "clusters.tsv"])
def test_a_file_of_another_run(runs, name):
    shutil.copy(runs[1] / name, "run")
    assert name in refused("export", "run")


def test_the_layout_of_a_description_is_free(runs):
    path = runs[0] / "model.json"
    text = json.dumps(json.loads(path.read_text()), indent=8, sort_keys=True)
    path.write_text(text, newline="\r\n")
    assert run("export", "run").stdout


def test_a_damaged_run_can_be_replaced(runs):
    model = mitags.load("run")
    edit(runs[0] / "model.json", lambda description: description.pop("fingerprint"))
    model.save("run", force=True)
    assert mitags.load("run").fingerprint_ == model.fingerprint_


def test_a_format_1_run_keeps_its_fingerprint():
    description = json.loads((RELEASED / "induce-1" / "model.json").read_text())
    assert mitags.load(RELEASED / "induce-1").fingerprint_ == description["fingerprint"]


@pytest.mark.parametrize("calls", range(14))
def test_a_signal_during_the_clearing_up_blocks_nothing(calls, monkeypatch):
    model = mitags.load(shutil.copytree(RELEASED / "prior-1", "run"))
    made = count()

    def dying(remove):
        def remove_or_die(*arguments, **options):
            if next(made) >= calls:
                raise KeyboardInterrupt
            remove(*arguments, **options)

        return remove_or_die

    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", dying(os.unlink))
        patch.setattr(os, "rmdir", dying(os.rmdir))
        try:
            model.save("run", force=True)
        except KeyboardInterrupt:
            assert Path("run.partial").exists()
    model.save("run", force=True)
    assert list(Path().iterdir()) == [Path("run")] and mitags.load("run").k == 4


def test_half_a_run_without_its_lock_is_cleared_away(write):
    shutil.copytree(RELEASED / "prior-1", "run")
    write("run.partial/old/tags.txt", "1\n")
    with staged("run", force=True):
        pass
    assert list(Path().iterdir()) == [Path("run")]


KERNEL = """
from mitags.compiling import compiled
@compiled()
def double(x):
    return 2 * x
print(double(21))
"""


def test_compiled_code_runs_with_a_damaged_cache_or_none(write):
    script = write("kernel.py", KERNEL)
    assert python(script).stdout == "42\n"
    for cached in (files := list(Path().rglob("*.nb[ic]"))):
        cached.write_bytes(b"")
    assert files and python(script).stdout == "42\n"
    shutil.rmtree("__pycache__")
    blocked = str(write("__pycache__", "a file, so that no folder can be made"))
    homeless = os.environ | {"HOME": blocked, "XDG_CACHE_HOME": blocked}
    assert python(script, env=homeless).stdout == "42\n"
