import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitags import MitagsError
from mitags.escaping import spreadsheet
from mitags.formats.sheets import TAG_TITLES, WORD_TITLES, read_mapping, read_sheet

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


def test_a_guessed_title_is_named(caplog):
    read("Wort;Wortart\n" + spreadsheet(ROWS, ";"))
    assert "line 1 is taken for a title" in caplog.text


@pytest.mark.parametrize("text", ["run,N,V\n", "run N V\n", "word;tag 1;gloss;tag 2\nrun;N;go;V\n"])
def test_further_values(text):
    assert [row[1:] for row in read(text, allow_more=True)] == [(["run", "N"], ["V"])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,A\nb,B\n,,PUNCT\n", "line 3: this row is not word and tag"),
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
@given(st.lists(st.sampled_from([*"\t\n\r ,;\"#'=aA\ufeff", "word", "tag"])), st.booleans())
def test_any_table_is_read_or_refused(pieces, allow_more):
    with contextlib.suppress(MitagsError):
        assert all(
            len(row) == 2 and row[0] for row in cells("".join(pieces), allow_more=allow_more)
        )
