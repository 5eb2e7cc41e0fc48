import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, conllu, needs_data
from udtools import Validator

from mitags import MitagsError
from mitags.corpus.corpus import build_corpus
from mitags.corpus.sentence import Sentence
from mitags.formats.reading import Reader
from mitags.formats.writing import edit_conllu, slash_line, with_codes

CASES = sorted((DATA / "conllu-cases").glob("*/*.conllu"))


def written(sentences, format="conllu"):
    if format == "slash":
        return "".join(slash_line(s, ["7"] * len(s.words)) for s in sentences)
    return "".join(edit_conllu((s, with_codes(s, [7] * len(s.words))) for s in sentences))


def without_codes(text):
    return re.sub(r"\|Code=7", "", text).replace("\tCode=7", "\t_")


def test_only_misc_changes(write):
    text = (
        "\ufeff\r\n#free  comment\r\n1-2\tdel\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\r\n"
        "1\tde\u0301\t_\tADP\t_\t_\t2\tcase\t_\tGloss=a  b|A=1|A=2 \r\n"
        "2\tel\t_\tDET\t_\t_\t0\troot\t_\t_\r\n2.1\tx\t_\t_\t_\t_\t_\t_\t2:dep\t_\r\n\r\n\r\n"
    )
    expected = text.replace("A=2 ", "A=2|Code=7 ").replace("root\t_\t_", "root\t_\tCode=7")
    assert written(Reader().sentences([write("a", text)])) == expected


def test_tagging_again_replaces_the_code(write):
    path = write("a", conllu("a").replace("_\n", "Code=3|B=1\n"))
    assert written(Reader().sentences([path])).endswith("\tB=1|Code=7\n\n")


def test_files_without_their_last_blank_line_stay_apart(write):
    paths = [
        write("a", conllu("a").rstrip()),
        write("b", conllu("b")[:-1]),
        write("c", conllu("c")),
    ]
    assert without_codes(written(Reader().sentences(paths))) == conllu("a", "b", "c")


def test_only_the_first_file_keeps_its_byte_order_mark(write):
    paths = [write(name, "\ufeff" + conllu(name)) for name in "ab"]
    assert without_codes(written(Reader().sentences(paths))) == "\ufeff" + conllu("a", "b")


def test_plain_text_becomes_valid_conllu(write):
    path = write("out.conllu", written([Sentence(["cafe\u0301", "#", "_"]), Sentence(["b"])]))
    assert Validator(lang="ud", level=1, output=None).validate_files([str(path)]).passed()


words = st.text(st.characters(exclude_categories=["Z", "C"]), min_size=1, max_size=4)


@given(st.lists(st.lists(words, min_size=1, max_size=4), min_size=1, max_size=4))
@pytest.mark.parametrize("format", ["conllu", "slash"])
def test_round_trip(format, texts):
    lines = written(map(Sentence, texts), format).splitlines(keepends=True)
    again = build_corpus(Reader().parse(lines, "text", format))
    assert list(again) == list(build_corpus(map(Sentence, texts)))


@needs_data
@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_validators_cases_come_back_intact_or_are_refused(path):
    original = path.read_bytes().decode()
    try:
        sentences = list(Reader().for_model(None).sentences([path]))
    except MitagsError as error:
        assert path.parent.name == "invalid" and ", line " in str(error)
        return
    assert without_codes(written(sentences)) == original
    forms = re.findall(r"^\d+\t([^\t]*)", original, re.MULTILINE)
    assert [word for sentence in sentences for word in sentence.words] == forms
