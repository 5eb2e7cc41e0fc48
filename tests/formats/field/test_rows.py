import pytest
from field_files import CLDF, read, shown

from mitags import MitagsError


@pytest.mark.parametrize("text", [CLDF, CLDF.replace("\t", "\\t"), "\ufeff" + CLDF])
def test_cldfs_examples_need_no_option(write, text):
    path = write("examples.csv", text)
    glossed = "Kurim/_/dog-PL tasu/_/3-lie down , mi/_/1SG su/_/sleep ."
    assert shown(path) == shown(path, tokenize=True) == [glossed, "Mi su ."]
    assert read(path)[0].notes == ("x1", "", "Dogs, I sleep.")


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("column", ["Qaa", "qaa", "2"])
def test_a_column_can_be_named(write, separator, column):
    text = 'No|Qaa|English\n1|"mi su, kuri su"|I sleep\n2||nothing\n3|tasu|He sleeps\n'
    path = write("a.csv", text.replace("|", separator))
    assert shown(path, text_column=column) == ["mi su , kuri su", "tasu"]
    assert read(path, text_column=column)[1].notes.translation == "He sleeps"


def test_a_table_with_no_header_loses_no_row(write):
    path = write("a.tsv", "1\tmi su\tI sleep\n2\tkuri su\tThe dog sleeps\n")
    assert shown(path, text_column="2") == ["mi su", "kuri su"]


@pytest.mark.parametrize("sentence", ["#MeToo is big", "<unclear speech>"])
@pytest.mark.parametrize("text", ["text\nmi su\n{}\n# a note\n", "text,note\nmi su,a\n{},\n"])
def test_a_sentence_is_not_taken_for_a_comment_or_for_markup(write, text, sentence):
    _, second = read(write("a.csv", text.format(sentence)), text_column="text")
    assert "".join(second.words) == sentence.replace(" ", "")


def test_a_title_above_the_header_is_skipped(write):
    path = write("a.csv", "Stories,,\n\nID,Text,POS\n1,mi su.,pro v\n")
    assert shown(path) == ["mi/pro su/v ."]


def test_an_unclear_table_lists_its_columns(write):
    path = write("a.tsv", "Qaa\tDeu\nmi su\tich schlafe\nkuri su\tder Hund schläft\n")
    for options in ({"format": "table"}, {"text_column": "nope"}):
        with pytest.raises(MitagsError, match=r"(?s)Qaa  mi su \| kuri su.*`text_column`"):
            read(path, **options)
    with pytest.raises(MitagsError, match="`text_column`"):
        read(path)


@pytest.mark.parametrize(
    "text",
    [
        "tx@A\tA\t00:00:00.000\t0.0\t00:00:01.000\t1.0\tmi su\n"
        "tx@A\tA\t00:00:10.000\t10.0\t00:00:11.000\t11.0\tkuri su\n"
        "tx@B\tB\t00:00:02.000\t2.0\t00:00:03.000\t3.0\tna su\n"
        "ft@A\tA\t00:00:00.000\t0.0\t00:00:01.000\t1.0\tI sleep\n",
        "tx@A\t\t0\t1000\tmi su\ntx@A\t\t10000\t11000\tkuri su\n"
        "tx@B\t\t2000\t3000\tna su\nft@A\t\t0\t1000\tI sleep\n",
        "Begin Time - msec\tEnd Time - msec\ttx@A\tft@A\ttx@B\n"
        "0\t1000\tmi su\tI sleep\t\n2000\t3000\t\t\tna su\n10000\t11000\tkuri su\t\t\n",
    ],
)
def test_what_elan_exports(write, text):
    path = write("a.txt", text)
    assert shown(path) == ["mi su", "na su", "kuri su"]
    assert [found.notes[1:] for found in read(path)] == [("A", "I sleep"), ("B", ""), ("A", "")]
    assert shown(path, tier="tx@B") == ["na su"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("word\tpos\tsentence\nmi\tpro\tmi su\nsu\tv\tmi su\n", "mi/pro su/v"),
        ("Text , he said , is all\nmi su , kuri su\nna su , mi su\n", "Text , he said , is all"),
        ("a b , c\ntext , he said\nmi su , kuri su\nna su , mi su\n", "a b , c"),
    ],
)
def test_other_files_are_not_taken_for_such_tables(write, text, first):
    assert shown(write("a.txt", text))[0] == first
