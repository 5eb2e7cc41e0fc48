import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mitags import read_corpus
from mitags.formats.tokenizing import read_raw


def tokenised(text, word_chars=""):
    lines = [f"{line}\n" for line in text.split("\n")]
    return [" ".join(s.words) for s in read_raw(lines, "text", word_chars)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's 3.5 km,\nor so... Go!\n\nA title", ["It's 3.5 km , or so ...", "Go !", "A title"]),
        ("हिन्दी है। नया वाक्य।", ["हिन्दी है ।", "नया वाक्य ।"]),
        ("كَتَبَ الولد؟ نعم.", ["كَتَبَ الولد ؟", "نعم ."]),
        ("ọ̀rọ̀ kan. ọmọ.", ["ọ̀rọ̀ kan .", "ọmọ ."]),
        ("no punctuation\nat all", ["no punctuation", "at all"]),
        ("*** ! Hi.", ["*** ! Hi ."]),
    ],
)
def test_sentences_and_words(text, expected):
    assert tokenised(text) == [unicodedata.normalize("NFC", line) for line in expected]


def test_word_chars():
    assert tokenised("'a k'a ka' ni=ta.") == ["' a k'a ka ' ni = ta ."]
    assert tokenised("'a k'a ka' ni=ta.", "'=") == ["'a k'a ka' ni=ta ."]


@given(
    st.text(
        st.characters(exclude_categories=["Cs"], exclude_characters="\ufeff")
        | st.sampled_from(". A\n")
    )
)
def test_nothing_is_lost(text):
    kept = "".join("".join(tokenised(text, "=")).split())
    assert unicodedata.normalize("NFD", kept) == unicodedata.normalize("NFD", "".join(text.split()))


def test_untokenised_text_draws_a_hint(write, caplog):
    read_corpus(write("a", "Dogs bark , and Mr. Ivo waits .\n"))
    assert not caplog.text
    read_corpus(write("b", "Dogs bark, and cats sleep.\n"))
    assert "`tokenize=True`" in caplog.text
