"""`teach` and `ask` on the command line."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, python, refused, run

RELEASED = sorted((ROOT / "tests/fixtures/format-1").glob("*-1"))
SOME_TAGS = "The/D dog/N runs/V ./P\nA/D cat/N sees/_ the/D bird/N ./P\n"


def test_a_taught_run_is_a_run_whose_tags_are_names(induced, treebank):
    said = run("teach", induced, treebank, "--out=tagger").stdout
    assert "Estimated accuracy: 9" in said or "Estimated accuracy: 100" in said
    assert run("tag", "tagger", "-", input="The dog .").stdout == "DET NOUN PUNCT\n"
    assert "\tNOUN\t" in run("tag", "tagger", "-", "--to=conllu", input="The dog .").stdout
    assert Path("tagger/tags.txt").read_text() == run("tag", "tagger", treebank).stdout
    page = Path("tagger/report.html").read_text()
    assert "Estimated accuracy" in page and "Precision" in page and "data-name-of=" not in page
    code = (
        "import sys, mitags; mitags.load('tagger').predict([['a']]); print('torch' in sys.modules)"
    )
    assert python("-c", code).stdout == "False\n"


@pytest.mark.parametrize("released", RELEASED, ids=lambda path: path.name)
def test_every_released_run_can_be_taught(released, write):
    said = run("teach", released, write("tags", SOME_TAGS), "--out=tagger", "--no-report").stdout
    assert "from 9 tagged words" in said
    assert run("tag", "tagger", "-", input="The dog runs .").stdout == "D N V P\n"


def test_a_gaussian_run_can_be_taught(treebank, write):
    run("vib", treebank, "--vectors=builtin", "--dim=4", "--epochs=1", "--out=run")
    run("teach", "run", write("tags", SOME_TAGS), "--out=tagger")
    assert run("tag", "tagger", "-", input="The dog runs .").stdout == "D N V P\n"


def test_a_tokenised_run_reads_its_tagged_sentences_as_they_are(write):
    raw = write("raw.txt", "The dog runs. A cat sees the bird.")
    run("baseline", "brown", raw, "--tokenize", "--k=3", "--out=run")
    run("teach", "run", write("tags", SOME_TAGS), "--text", raw, "--out=tagger")
    assert run("tag", "tagger", "-", input="The dog runs.").stdout == "D N V P\n"


def test_mistakes(induced, write):
    shutil.copytree(induced, "run")
    tags = write("tags", SOME_TAGS)
    assert "nothing to teach" in refused("teach", "run", "--out=x")
    assert "--text" in refused("teach", "run", write("raw", "the dog\n"), "--out=x")
    assert "destroy the input" in refused("teach", "run", tags, "--out=run", "--force")
    assert not Path("x").exists()
    slip = run("teach", "run", tags, write("more", "the/d dog/N\n"), "--out=x")
    assert "D (3) and d (1) differ only in case" in slip.stderr
