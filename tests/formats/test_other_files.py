"""Trees of other treebanks, other programs' files, and folders."""

import gzip
import io
import tarfile
import zipfile
from pathlib import Path

import pytest

from mitags import MitagsError, read_corpus

XML = '<text>\n<seg id="1">the <hi>dog</hi> runs</seg>\n<seg id="2">a cat sleeps</seg>\n</text>\n'


def zipped(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "text")
    return data.getvalue()


def tarred():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.txt"))
    return gzip.compress(data.getvalue(), mtime=0)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("\\lx dog\n\\ps n\n", "a Toolbox dictionary"),
        ("\\+DatabaseType Text\n\\ver 5.0\n\\+mkrset\n", "Toolbox's settings"),
        ("ID,Language_ID,Headword,Part_Of_Speech\na,qaa,su,Verb\n", "a CLDF dictionary"),
        (XML, "XML"),
        ("<TEI>\n<w>the</w>\n<w>dog</w>\n<w>.</w>\n", "XML"),
        ('<doc id="1">\nThe dog runs.\nA cat sleeps on it.\n</doc>\n', "XML"),
        ('<lift version="0.13">\n</lift>', "a LIFT lexicon"),
        ("<!doctype html>\n<p>Hi</p>", "HTML"),
        ('{"text": "the dog"}\n{"text": "a cat"}\n', "JSON"),
        ('[\n  [\n    "the",\n    "dog"\n  ]\n]\n', "JSON"),
        ("[('the', 'DET'), ('dog', 'NOUN')]\n", "Python"),
        ("\\id TAL\n\\c 1\n\\v 1 The dog runs.\n", "USFM"),
        ("1\n00:00:01,000 --> 00:00:02,000\nThe dog\n", "subtitles"),
        ("{\\rtf1\\ansi The dog}", "RTF"),
        (zipped("[Content_Types].xml", "word/document.xml"), "a word processor's file"),
        (zipped("[Content_Types].xml", "xl/workbook.xml"), "a damaged workbook"),
        (zipped("a.txt"), "a zip archive"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "word processor"),
        (b"%PDF-1.7\n", "a PDF"),
        (tarred(), "a tar archive"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
@pytest.mark.parametrize("tokenize", [False, True])
def test_other_programs_files_are_named(write, content, kind, tokenize):
    with pytest.raises(MitagsError, match=kind):
        read_corpus(write("a.txt", content), tokenize=tokenize)


def test_the_format_can_be_insisted_on(write):
    assert len(read_corpus(write("a", XML), format="text")) == 4


@pytest.mark.parametrize(
    ("tree", "words"),
    [
        ("( (IP-MAT (CODE {a}) (NP *con*) (V sleeps) (CP (C 0) (NP *T*-1)) (. .)))", "sleeps ."),
        ("( (CODE <P_1>))\n( (IP-MAT (NUM 0) (VB *) (N dogs)) (ID A,1.1))", "0 dogs"),
        ("( (METADATA (AUTHOR Ada)) (IP-IMP (NP-SBJ *pro*) (V go)) (ID A,2))", "go"),
        ("(S (CD 0) (SYM *) (NN 0) (JJ *big*) (-NONE- 0) (ID idiom) (CD 2\u00a01/2))", None),
    ],
)
def test_traces_and_notes_are_no_words(write, tree, words):
    expected = words.split() if words else ["0", "*", "0", "*big*", "idiom", "2\u00a01/2"]
    assert list(read_corpus(write("a", tree))) == [expected]


@pytest.mark.parametrize("node", ["(VP runs (RB home))", "(VP (RB home) runs)", "(VP (runs))"])
def test_a_word_outside_a_pair_is_refused(write, node):
    with pytest.raises(MitagsError, match="line 2: 'runs' is not part"):
        read_corpus(write("a", f"(S (NN dog)\n{node})"))


def test_a_folder_reads_or_names_everything(write, caplog):
    write("elsewhere/b.txt", "linked")
    write("texts/a.txt", "plain")
    write("texts/other/c.txt", "beside")
    write("texts/other/model.json", '{"format": "keras"}')
    write("texts/run/model.json", '{"format": "mitags"}')
    write("texts/run/tags.txt", "1 2")
    for name, target in {"link": "../elsewhere", "loop": ".", "broken": "nowhere"}.items():
        Path("texts", name).symlink_to(target)
    assert list(read_corpus("texts")) == [["plain"], ["linked"], ["beside"]]
    assert all(f"texts/{name} " in caplog.text for name in ("loop", "broken", "run"))
    assert "other/model.json looks like JSON" in caplog.text
    assert list(read_corpus("texts/other")) == [["beside"]]
    write("markup/a.xml", XML)
    with pytest.raises(MitagsError, match="XML"):
        read_corpus("markup")


@pytest.mark.parametrize(
    "start",
    [b"\0\0\0\x18ftypmp42", b"\0\0\1\xba", b"RIFF\0\0\0\0AVI ", b"fLaC\0", b"\xff\xfb\x90\0"],
)
def test_a_recording_among_the_texts_is_skipped_and_named(write, caplog, start):
    write("texts/a.txt", "plain")
    write("texts/recording", start)
    assert list(read_corpus("texts")) == [["plain"]]
    assert "recording is a picture or a recording" in caplog.text


def test_the_files_that_windows_hides_are_no_texts(write):
    write("texts/a.txt", "plain")
    write("texts/desktop.ini", "[.ShellClassInfo]\r\n")
    write("texts/~$open.xlsx", b"\3Ada \3\0A\0d\0a\0")
    assert list(read_corpus("texts")) == [["plain"]]


def test_a_sheet_among_the_texts_is_skipped_and_named(write, caplog):
    write("texts/a.txt", "plain")
    write("texts/q.csv", "before,word,after,suggestion,answer\nthe,dog,.,NOUN,\n")
    assert read_corpus("texts").gold is None
    assert "q.csv is a sheet of questions" in caplog.text


def test_read_corpus_takes_paths_or_lists_of_them(write):
    paths = [write("a.txt", "one"), write("b.txt", "two")]
    assert list(read_corpus(paths)) == [["one"], ["two"]]
    assert len(read_corpus(Path().glob("*.txt"))) == 2
    for wrong in (io.StringIO("a b"), [["a", "b"]], None, 0, b"a.txt", "a\0"):
        with pytest.raises(MitagsError, match="read_corpus"):
            read_corpus(wrong)
