"""Reading with arrays gives what reading sentence by sentence does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitags import MitagsError, read_corpus
from mitags.corpus.corpus import build_corpus
from mitags.formats import passages
from mitags.formats.passages import read_passage
from mitags.formats.reading import Reader

USUAL = [*"   \t\n\nab", "\r\n", "\r", "eight888", "длинное", "é", "e\u0301", "a\u00a0b", "\x01"]
UNUSUAL = [*"\u00a0\u2028\x0c\x1c\x85\ufeff\u3000"]


def same(a, b):
    return (list(a), a.vocabulary) == (list(b), b.vocabulary)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(USUAL), max_size=80), st.sampled_from(["", *UNUSUAL]), st.integers()
)
def test_any_text(pieces, odd, place):
    pieces.insert(place % (len(pieces) + 1), odd)
    text = "".join(pieces)
    lines = text.replace("\r", "\n").split("\n")
    if passage := read_passage(text, 1000):
        assert same(build_corpus([passage]), build_corpus(Reader().parse(lines, "", "text")))
    else:
        assert odd


def test_two_words_with_one_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(passages, "_first_equal", lambda hashes: np.zeros(len(hashes), np.intp))
    assert read_passage("eight888a eight888a", 99)
    assert not read_passage("eight888a eight888b", 99) and not read_passage("eight888a b", 99)


def test_a_long_file_with_an_unusual_stretch(write):
    lines = [f"the word{number % 999}s of line {number}\n" for number in range(9000)]
    lines[-5] = "two\u2003words\n"
    paths = [write("tagged", "a/X b/Y\n"), write("plain", "".join(lines))]
    quick, slow = Reader().corpus(paths), build_corpus(Reader().sentences(paths))
    assert same(quick, slow) and quick.digest() == slow.digest()
    assert [words for corpus in Reader().corpora(paths) for words in corpus] == list(slow)
    fault = read_corpus(write("late", "\n\n" + "".join(lines[:999]))).tree_fault
    assert "late, line 3: this sentence has no heads" in fault
    with pytest.raises(MitagsError, match="line 9001: a word has 10,001"):
        Reader().corpus([write("long", "".join(lines) + "x" * 10_001)])
