"""Dictionaries and sheets of answers, as people keep them."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mitags.errors import MitagsError
from mitags.formats.foreign import is_sheet
from mitags.teaching.answers import read_answers
from mitags.teaching.declared import read_tags
from mitags.teaching.dictionary import listed_tags, read_dictionary
from mitags.teaching.questions import Question
from mitags.teaching.sheet import Sheet

ENTRIES = {"run": ["NOUN", "VERB"], ",": ["PUNCT"], "cat": ["NOUN"]}


@pytest.mark.parametrize(
    "text",
    [
        "run\tNOUN\nrun\tVERB\n,\tPUNCT\ncat\tNOUN\n",
        "run\tNOUN\tVERB\n,\tPUNCT\ncat\tNOUN\n",
        "run\tNOUN VERB\n,\tPUNCT\ncat\tNOUN\ncat\tNOUN\n",
        "run\tNOUN, VERB\n,\tPUNCT\ncat\tNOUN\n",
        'run,NOUN|VERB\n",",PUNCT\ncat,NOUN\n',
        'word,tag\nrun,"NOUN,VERB"\n",",PUNCT\ncat,NOUN\nlater,\n',
        "\ufeffWords;;\r\n\r\nGloss;POS;Word\r\ngo;NOUN/VERB;run\r\n;PUNCT;,\r\npet;NOUN;cat\r\n",
        "run NOUN VERB\n, PUNCT\ncat NOUN\n",
    ],
)
def test_dictionaries(write, text):
    assert read_dictionary(write("words", text))[0] == ENTRIES


def test_punctuation_can_be_a_tag(write):
    text = ",\t,\n.\t.\nhis\tPRP$\nher\tPRP$,PRP\nto\tN;PL\n"
    found, _ = read_dictionary(write("words", text))
    assert found[","] == [","] and found["."] == ["."] and found["her"] == ["PRP$", "PRP"]


def test_a_tag_with_a_space_is_ambiguous(write):
    with pytest.raises(MitagsError, match="line 2: 'proper noun' could be one tag or several"):
        read_dictionary(write("words", "cat\tnoun\nAda\tproper noun\n"))


def test_a_cell_that_is_a_known_tag_is_not_split(write):
    path = write("words", "word\ttag\nAda\tproper noun, N\nruns\tV|Sg\nrun\tV|Pl\n")
    found, _ = read_dictionary(path, {"proper noun", "V|Sg"})
    assert found == {"Ada": ["proper noun", "N"], "runs": ["V|Sg"], "run": ["V", "Pl"]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tags.txt", "\ufeffN\r\n\r\nproper noun\r\nV/tr\r\n"),
        ("tags.tsv", "tag\tmeaning\nN\ta noun\nproper noun\t\nV/tr\ta verb\n"),
        ("tags.csv", 'Tag,Meaning\nN,"noun, common"\nproper noun,\nV/tr,verb\n'),
        ("tags.txt", "N, proper noun, V/tr\n"),
    ],
)
def test_declared_tags(write, name, text):
    assert read_tags(write(name, text)) == ("N", "proper noun", "V/tr")


def test_lower_case_covers_capitals_but_not_the_reverse():
    entries = {"cat": ["N"], "may": ["AUX"], "May": ["NAME"], "Ada": ["NAME"], "ılık": ["A"]}
    found = [listed_tags(entries, word) for word in ("Cat", "CAT", "May", "ADA", "ada", "Ilık")]
    assert found == [["N"], ["N"], ["NAME"], ["NAME"], (), ["A"]]


def sheet_text(questions):
    return Sheet.asking(questions).text()


def answered(text, answer="TAG", **dialect):
    rows = list(csv.reader(io.StringIO(text), delimiter="\t"))
    saved = io.StringIO()
    csv.writer(saved, **dialect).writerows([rows[0], *([*row[:-1], answer] for row in rows[1:])])
    return saved.getvalue()


TRICKY = [
    '"',
    "'",
    "''",
    "#",
    "=A1",
    "-LRB-",
    "007",
    "'007",
    "1/2",
    "true",
    ",",
    ";",
    "_",
    "10 000",
]

SPACED = ["New York", "10\u00a0000", "ger\u202fun", "a\u00a0b c"]


@given(
    st.lists(st.sampled_from([*TRICKY, *SPACED, "dog", "قال", "-3", "12"]), min_size=1, max_size=4),
    st.integers(0, 3),
    st.sampled_from("\t,;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_sheet_gives_its_sentence_back(words, at, delimiter, quoting):
    at %= len(words)
    text = answered(sheet_text([Question(0, at, words, "X")]), delimiter=delimiter, quoting=quoting)
    lines = text.splitlines(keepends=True)
    tags = ["TAG" if place == at else "_" for place in range(len(words))]
    assert is_sheet(lines) and read_answers("sheet", lines).sentences == {tuple(words): tags}


@pytest.mark.parametrize(
    ("word", "is_guarded"),
    [(word, True) for word in ("007", "1/2", "3.50", "1e5", "true", "MARCH1", "=A1", "12:30", "5%")]
    + [(word, False) for word in ("1990", "0", "may", "March", "dog", "3rd", "-", ".")],
)
def test_only_what_a_spreadsheet_would_change_is_guarded(word, is_guarded):
    assert sheet_text([Question(0, 0, [word], "X")]).split("\t")[9] == "'" * is_guarded + word


@pytest.mark.parametrize("first", ["#metoo is", "#REF!", "# a"])
def test_a_row_that_starts_with_a_hash_is_no_comment(write, first):
    sheet = write("sheet", f"before\tword\tafter\tanswer\n{first}\tbig\t.\tproper noun\n")
    assert list(read_answers(sheet).tagged_words()) == [("big", "proper noun")]
