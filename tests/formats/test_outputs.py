"""What `mitags tag` writes: it reads back, and it keeps what the input had."""

import errno
import io
import json
import select
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import conllu, refused, run

import mitags
from mitags.cli import base
from mitags.corpus.sentence import Sentence
from mitags.corpus.vocabulary import normalise
from mitags.formats import files, plain
from mitags.formats.reading import Reader
from mitags.runs.tagging import tagged_text

AWKWARD = [*"\"'#=+-@,;/_|%\\<>. \t\n\u00a0\x1b", "%20", "<s>", "EOS", "word", "tag", "a", "É", "1"]
texts = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4).map("".join)
tags = texts.filter(lambda tag: tag.strip() == tag != "_")
sentences = st.lists(
    st.lists(st.tuples(texts, tags), min_size=1, max_size=3), min_size=1, max_size=3
)


def written(pairs, format):
    """The output of a tagger that gives just these tags."""
    names = np.array([tag for sentence in pairs for _, tag in sentence], object)
    tagger = SimpleNamespace(
        tag=lambda _: (np.zeros(len(names), int), np.full(len(names), 0.5)),
        respelled=lambda corpus: corpus,
        model_=SimpleNamespace(answers=lambda _: None, reads_glosses=False),
        naming=lambda _: None,
    )
    naming = SimpleNamespace(apply=lambda *_: names, is_universal=False)
    batch = [Sentence([word for word, _ in sentence]) for sentence in pairs]
    return "".join(tagged_text(tagger, [batch], format, naming))


def as_documented(word, format):
    """Spacing that the format cannot hold becomes `_`."""
    breaks_a_row = "\t" in word or "\n" in word or not word.strip()
    if format == "slash" or (breaks_a_row and format != "jsonl"):
        word = "_".join(files.split_at_spaces(word)) or "_"
    return normalise(word)


@settings(max_examples=100, phases=[Phase.generate])
@given(sentences)
@pytest.mark.parametrize("format", ["slash", "columns", "tsv", "csv", "conllu", "jsonl"])
def test_any_words_and_tags_read_back(format, pairs):
    Path("out").write_text(written(pairs, format), "utf-8", newline="")
    name = "columns" if format in ("tsv", "csv") else format
    column = "xpos" if format == "conllu" else "upos"
    corpus = mitags.read_corpus("out", format=name, gold_column=column)
    assert list(corpus) == [[as_documented(word, format) for word, _ in row] for row in pairs]
    assert corpus.gold.spelled().tolist() == [tag for row in pairs for _, tag in row]


@given(sentences)
def test_any_lines_of_tags_read_back(pairs):
    lines = plain.read_tags(io.StringIO(written(pairs, "tags")), "out")
    assert [line.words for line in lines] == [[tag for _, tag in row] for row in pairs]


@pytest.fixture(scope="module")
def taught(induced, tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    gold = folder / "gold.tsv"
    gold.write_text("We\tP/pers\npaid\tfinite verb\n.\tZ\n\nThey\tP/pers\nran\tfinite verb\n.\tZ\n")
    run("teach", induced, gold, "--out", folder / "run")
    return folder / "run", gold


@pytest.mark.parametrize("format", ["tags", "slash", "columns", "conllu", "jsonl"])
def test_eval_reads_back_tags_with_a_space_or_a_slash(taught, format):
    tagger, gold = taught
    output = run("tag", tagger, gold, "--to", format).stdout
    assert json.loads(run("eval", "-", gold, "--json", input=output).stdout)["accuracy"] == 100


def test_replaced_tags_are_counted_and_can_be_kept(taught, write):
    rows = "1\tWe\t_\t_\t{}\t_\t_\t_\t_\t{}\n2\tpaid\t_\t_\t{}\t_\t_\t_\t_\t{}\n\n"
    path = write("partly.conllu", rows.format("MINE", "_", "_", "_"))
    replaced = run("tag", taught[0], path, "--to=conllu")
    assert replaced.stdout == rows.format("P/pers", "TagBy=guess", "finite%20verb", "TagBy=guess")
    assert "1 of the input's tags were replaced by others in XPOS. --keep-tags" in replaced.stderr
    kept = run("tag", taught[0], path, "--to=conllu", "--keep-tags")
    assert kept.stdout == rows.format("MINE", "_", "finite%20verb", "TagBy=guess")
    assert "Warning" not in kept.stderr


def test_tags_are_kept_in_every_format(taught, induced, write):
    words, _ = write("a.words", "We paid .\n"), write("a.tags", "MINE _ _\n")
    assert run("tag", taught[0], words, "--keep-tags").stdout == "MINE finite%20verb Z\n"
    columns = run("tag", taught[0], words, "--keep-tags", "--to=columns").stdout
    assert columns.startswith("We\tMINE\t1.000\npaid\tfinite verb\t")
    assert "\tMINE\t" in run("tag", induced, words, "--keep-tags", "--to=conllu").stdout
    assert "would mix codes" in refused("tag", induced, words, "--keep-tags")


def test_a_treebanks_own_code_is_kept(induced, write):
    path = write("a", conllu("the/DET dog/NOUN").replace("_\n", "Code=spa|Gloss=x\n", 1))
    first, second = run("tag", induced, path).stdout.split()
    output = run("tag", induced, path, "--to=conllu").stdout
    assert f"\tCode=spa|Gloss=x|MitagsCode={first}\n" in output and f"\tCode={second}\n" in output
    assert run("tag", induced, "-", "--to=conllu", input=output).stdout == output
    assert run("eval", "-", path, input=output).stdout == run("eval", induced, path).stdout
    (again,) = mitags.to_conllu(model := mitags.load(induced), mitags.to_conllu(model, path))
    assert again[0]["misc"] == {"Code": "spa", "Gloss": "x", "MitagsCode": first}


@pytest.mark.parametrize(
    "text",
    [
        "# global.columns = ID FORM UPOS MWE NE\n1\tgive\tVERB\t1:VPC\tO\n2\tup\tADP\t1\tO\n",
        "# global.columns = MWE UPOS FORM NE\n1:VPC\tVERB\tgive\tO\n1\tADP\tup\tO\n",
    ],
)
def test_conllu_plus_keeps_its_further_columns(induced, write, text):
    output = run("tag", induced, write("a", text), "--to=conllu").stdout
    assert output.splitlines()[0].endswith(" DEPS MISC MWE NE")
    (sentence,) = mitags.to_conllu(mitags.load(induced), write("b", output))
    found = [[token[key] for key in ("form", "upos", "mwe", "ne")] for token in sentence]
    assert found == [["give", "VERB", "1:VPC", "O"], ["up", "ADP", "1", "O"]]
    assert "other columns" in refused("tag", induced, "a", write("c", "up\n"), "--to=conllu")


@pytest.mark.parametrize(
    ("name", "start"), [("a.tsv", "'=SUM(A1)\t"), ("a.csv", "\ufeff'=SUM(A1),")]
)
def test_a_formula_stays_text_in_a_spreadsheet(induced, name, start):
    run("tag", induced, "-", "--to=columns", "--out", name, input='=SUM(A1) " is text\n')
    assert Path(name).read_text("utf-8").startswith(start)
    assert list(mitags.read_corpus(name)) == [["=SUM(A1)", '"', "is", "text"]]


def test_an_escape_character_reaches_a_pipe_but_no_terminal(monkeypatch):
    for is_terminal, expected in ((True, b"a\\x1b[2J\t1\r\n"), (False, b"a\x1b[2J\t1\r\n")):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(stream := io.BytesIO()))
        stream.isatty = lambda answer=is_terminal: answer
        base.write(["a\x1b[2J\t1\r\n"], None)
        assert stream.getvalue() == expected


def test_a_pipe_that_windows_has_closed_counts_as_broken(monkeypatch):
    def write(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(stream := io.BytesIO()))
    stream.write = write
    with pytest.raises(BrokenPipeError):
        base.write(["a"], None)


def test_a_pipe_that_cannot_be_watched_is_answered_before_its_end(monkeypatch):
    class Pipe(io.RawIOBase):
        lines = iter([b"a b c\n"])

        def readable(self):
            return True

        def readinto(self, buffer):
            line = next(self.lines, None) or pytest.fail("This read would wait for ever.")
            buffer[: len(line)] = line
            return len(line)

    def only_sockets(*_):
        raise OSError(10038, "An operation was attempted on something that is not a socket")

    monkeypatch.setattr(select, "select", only_sockets)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Pipe())))
    assert [sentence.words for sentence in next(Reader().batches(["-"]))] == [["a", "b", "c"]]
