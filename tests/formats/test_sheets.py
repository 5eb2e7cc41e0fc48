import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitags import MitagsError
from mitags.escaping import spreadsheet
from mitags.formats.choices import ReadingChoice
from mitags.formats.sheets import read_mapping, read_sheet, read_word_list
from mitags.formats.titles import TAG_TITLES, WORD_TITLES

COLUMNS = {"word": WORD_TITLES, "tag": TAG_TITLES}
ROWS = [["the", "DET"], [",", "PUNCT"], ['"', "PUNCT"], ["#", "SYM"], [";", "PUNCT"], ["=A", "X"]]
BARE = "".join(f"{word}\t{tag}\n" for word, tag in ROWS)


def read(text, **options):
    return read_sheet("sheet", COLUMNS, lines=text.splitlines(keepends=True), **options)


def cells(text, **options):
    return [row.cells for row in read(text, **options)]


def quoted(rows, gap):
    return "".join(gap.join('"' + c.replace('"', '""') + '"' for c in row) + "\n" for row in rows)


@pytest.mark.parametrize("separator", "\t;,")
@pytest.mark.parametrize(
    "top",
    [
        [],
        [["word", "tag"]],
        [["My words"], [], ["# From the field"], ["", ""], [" Form", "POS_tag "]],
        [["Wort", "Wortart"]],
        [["Meine Wörter", ""]],
        [["My dictionary"]],
    ],
)
def test_titles_headers_and_empty_rows_change_nothing(separator, top):
    rows = [*top, *ROWS[:3], [], ["", ""], *ROWS[3:]]
    assert cells(spreadsheet(rows, separator)) == ROWS
    assert cells("\ufeff" + quoted(rows, separator).replace("\n", "\r\n")) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        BARE,
        BARE.replace("\t", "   "),
        BARE.replace("\t", " ", 1),
        "# my own tags\n" + BARE.replace("\n", "\t\n"),
        "sep=;\n" + spreadsheet(ROWS, ";"),
        "```csv\n" + quoted(ROWS, " , ") + "```\n",
        spreadsheet([["", *row] for row in ROWS], ","),
        spreadsheet([["tag", "note", "word"], *([t, "a,\nb", w] for w, t in ROWS)], ","),
        "word\ttag\n" + BARE.replace("#", "word\ttag\n#"),
    ],
)
def test_tables_as_people_type_them(text):
    assert cells(text) == ROWS


def test_quotes_that_are_words_stay():
    rows = [['"', '"'], ['"yes"', "A"], ["a", "B"], ["b", "B"], ["c", "B"], ["d", "B"]]
    assert cells("".join(f"{word}\t{tag}\n" for word, tag in rows)) == rows


def entries(text, **choice):
    rows = read_word_list("list", ReadingChoice(**choice), text.splitlines(keepends=True))
    return [row.cells for row in rows]


@pytest.mark.parametrize("text", ["run,N,V\n", "run N V\n", "word;tag 1;gloss;tag 2\nrun;N;go;V\n"])
def test_further_tags(text):
    assert entries(text) == [["run", "N", "V"]]


@pytest.mark.parametrize("separator", "\t ,")
def test_no_further_tag_is_lost_in_a_ragged_list(separator):
    rows = [["ka", "Subst"], ["mu", "Verbo", "ADJ"], ["ti", "Subst"], ["po", "Verbo", "N", "Subst"]]
    assert entries("".join(separator.join(row) + "\n" for row in rows)) == rows


WORDS = [
    ("cats", "cat", "NNS", "feline"),
    ("ran", "run", "VBD", "go"),
    ("big", "big", "JJ", "large"),
]


@pytest.mark.parametrize(
    ("top", "row"),
    [
        ("", "{0}\t{1}\t{2}"),
        ("", "{0}\t{2}\t{1}"),
        ("", "{0}\t{2}\t17"),
        ("", "{0},{2},{3}"),
        ("", "{2} {0}"),
        ("", "9\t{0}\t{2}"),
        ("lx\tps\tge\n", "{0}\t{2}\t{3}"),
    ],
)
def test_lemmas_counts_and_glosses_are_no_tags(top, row):
    text = top + "".join(row.format(*word) + "\n" for word in WORDS)
    assert entries(text) == [[word, tag] for word, _, tag, _ in WORDS]


@pytest.mark.parametrize(
    ("text", "choice", "first"),
    [
        ("ka\tsubst\tdog\nmu\tverbum\tgo\n", {"tag_column": 2}, ["ka", "subst"]),
        ("ka\tNOUN\tNN\nmu\tVERB\tVB\n", {"tag_column": 3}, ["ka", "NN"]),
        ("ka\t31\nmu\t12\n", {"tag_column": 2}, ["ka", "31"]),
        ("Sana\tLuokka\nka\tN\nmu\tV\nti\tN\n", {"skip_rows": 1}, ["ka", "N"]),
    ],
)
def test_an_unclear_list_is_shown_and_an_option_settles_it(text, choice, first):
    with pytest.raises(MitagsError, match=rf"(?s)\[1\] +\[2\].*ka .*`{next(iter(choice))}"):
        entries(text)
    assert entries(text, **choice)[0] == first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,A\nb,B\n,PUNCT\n", "line 3: this row is not word and tag"),
        ("a A\nb B\nc\n", "line 3: this row is not"),
        ("a A\nb B\nc C D\n", "line 3: this row is not"),
        ("a,A\nb,B\nc,\n", "line 3: 'c' has no tag"),
        ("a A\nb B\n\na C\n", "line 4: 'a' has the tag 'C' here, and 'A' on line 1"),
    ],
)
def test_bad_rows_are_named(write, text, message):
    with pytest.raises(MitagsError, match=message):
        read_mapping(write("sheet", text), COLUMNS)


def test_a_header_can_be_required():
    with pytest.raises(MitagsError, match="titles word and tag"):
        read(BARE, needs_header=True)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"\t\n\r ,;\"#'=aA\ufeff", "word", "tag"])))
def test_any_table_is_read_or_refused(pieces):
    with contextlib.suppress(MitagsError):
        assert all(len(row) == 2 and row[0] for row in cells("".join(pieces)))
    with contextlib.suppress(MitagsError):
        assert all(all(row) for row in entries("".join(pieces)))
