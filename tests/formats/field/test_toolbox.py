import unicodedata

import pytest
from field_files import TOOLBOX, read, shown
from hypothesis import given
from hypothesis import strategies as st

from mitags import MitagsError
from mitags.formats.choices import ReadingChoice
from mitags.formats.field.toolbox import Toolbox

SENTENCES = ["kurim/n/dog-PL tasu/v/3-sleep , mi/pron/1SG su/_/sleep .", "kuri nasu"]


@pytest.mark.parametrize(
    "text", [TOOLBOX, TOOLBOX.partition("\n")[2], "\ufeff" + TOOLBOX.replace("\n", "\r\n")]
)
def test_a_record_is_a_sentence(write, text):
    path = write("a.txt", text)
    assert shown(path) == SENTENCES
    assert read(path)[0].notes == ("tale.1", "Ana", "The dogs sleep, and I do.")
    assert [sentence.document for sentence in read(path)] == ["dogs", None]


def test_other_markers_are_listed_and_can_be_named(write):
    path = write("a.txt", TOOLBOX.replace("\\tx", "\\qaa").replace("\\ps", "\\wa"))
    with pytest.raises(MitagsError, match=r"qaa +kurim tasu"):
        read(path)
    assert shown(path, tier="\\qaa", tag_tier="wa") == SENTENCES


def test_a_dictionarys_examples_can_be_read(write):
    path = write(
        "a.txt", "\\lx su\n\\xv mi su\n\\xe I sleep\n\n\\lx mi\n\\xv mi tasu\n\\xv mi na\n"
    )
    assert shown(path, tier="xv") == ["mi su", "mi tasu", "mi na"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a b c", "a b c", "N V N"], "a/N b/V c/N"),
        (["a   b   c", "a   b   c", "N       V"], "a/N b c/V"),
        (["a , b", "a b", "N V"], "a/N , b/V"),
        (["ab   c", "a -b c", "N    V"], "ab/N c/V"),
        (["ab    c", "a b   c", "N V   V"], "ab c/V"),
        (["ab        c", "a  -  b   c", "N  -  sfx V"], "ab/N c/V"),
        (["ab      c", "a  b    c", "N  sfx  V"], "ab/N c/V"),
        (["a   b", "a   b", "pronV"], "a/pron b/V"),
        (["ab        c", "a    b     c", "N    sfx   V"], "ab/N c/V"),
    ],
    ids="unaligned gap marks by-word compound hyphen bare-affix fused shifted".split(),  # noqa: SIM905
)
def test_labels_find_their_words(write, lines, expected):
    usual = "\\ref 0\n\\tx x    y       z\n\\mb x    y -s   -t   z\n\\ps pron V -sfx -sfx N\n"
    usual += "\\tx ys\n\\mb y -s -t\n\\ps V -sfx -sfx\n"
    text = usual + "\\ref 1\n\\tx {}\n\\mb {}\n\\ps {}\n".format(*lines)
    assert shown(write("a.txt", text))[1] == expected


def test_lines_that_do_not_line_up_give_no_tags_and_a_warning(write, caplog):
    path = write("a.txt", "\\ref 1\n\\tx abcdefgh ijklmnop qrstuvwx\n\\ps noun-or-verb adjective\n")
    assert shown(path) == ["abcdefgh ijklmnop qrstuvwx"]
    assert "do not line up" in caplog.text


_FORMS = st.lists(st.sampled_from(["ka", "ɲ", "ɔ̀", "ж", "i"]), min_size=1, max_size=4).map("".join)


@given(
    st.lists(st.lists(_FORMS, min_size=1, max_size=3), min_size=1, max_size=6),
    st.sampled_from(
        [
            lambda text: len(text.encode()),
            len,
            lambda text: sum(not unicodedata.combining(letter) for letter in text),
        ]
    ),
)
def test_columns_are_found_however_they_were_counted(words, width):
    def padded(*cells):
        return [cell + " " * (max(map(width, cells)) + 1 - width(cell)) for cell in cells]

    columns = []
    for number, morphemes in enumerate(words):
        forms, glosses = zip(*(padded(form, f"g{number}") for form in morphemes), strict=True)
        columns.append(padded("".join(morphemes), "".join(forms)[:-1], "".join(glosses)[:-1]))
    text = "\\tx {}\n\\mb {}\n\\ge {}\n".format(*map("".join, zip(*columns, strict=True)))
    (sentence,) = Toolbox(text, "a", ReadingChoice()).sentences
    assert sentence.glosses == ["-".join([f"g{at}"] * len(word)) for at, word in enumerate(words)]


def test_lines_that_are_wrapped_under_one_text(write):
    text = "\\ref 1\n\\tx kurim su\n\\mb kuri -m\n\\ps n -sfx\n\n\\mb su\n\\ps v\n"
    assert shown(write("a.txt", text)) == ["kurim/n su/v"]


def test_a_folders_dictionary_is_no_text(write):
    write("project/a.txt", TOOLBOX)
    write("project/b.txt", "\\lx su\n\\ps v\n")
    assert shown("project") == shown("project", tier="tx") == SENTENCES
