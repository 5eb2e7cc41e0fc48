import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import conllu
from udtools import Validator

from mitags import MitagsError, read_corpus
from mitags.corpus.batches import sentence_batches
from mitags.corpus.corpus import as_corpus, build_corpus
from mitags.corpus.joining import join_corpora
from mitags.corpus.sentence import Sentence
from mitags.corpus.splits import first_words, required_trees, thinned
from mitags.features.casing import fold_openings, true_capitals
from mitags.features.spelling import shape, stem

texts = st.lists(st.lists(st.sampled_from("abc"), max_size=5), max_size=6)


@given(texts, st.integers(1, 12), st.integers(1, 8))
def test_a_thinned_text_has_every_word_in_whole_sentences(text, tokens, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mitags.corpus.corpus.CHUNK_TOKENS", chunk)
        kept, rest = thinned(as_corpus(text), tokens), iter(text)
    assert kept.counts.all() and all(sentence in rest for sentence in kept)


def test_thinning_adds_only_the_sentences_of_missing_words():
    text = [["a", "b"]] * 100
    text[10] = ["a", "rare"]
    assert list(thinned(as_corpus(text), 4)) == [["a", "rare"], ["a", "b"], ["a", "b"]]


@pytest.mark.parametrize(("words", "sentences"), [(2, 1), (3, 2), (99, 3), (None, 3)])
def test_the_first_words_come_in_whole_sentences(words, sentences):
    assert len(first_words(as_corpus([["a", "b"]] * 3), words)) == sentences


@given(texts, st.sampled_from([-2, -1, 1, 2]))
def test_neighbours_stop_at_the_sentences_edge(text, distance):
    corpus = as_corpus(text)
    expected = [
        row[at + distance] if 0 <= at + distance < len(row) else 9
        for row in corpus.split(corpus.ids)
        for at in range(len(row))
    ]
    assert corpus.neighbours(corpus.ids, distance, 9).tolist() == expected


@given(texts, st.integers(1, 8))
def test_batches_cover_every_token_once(text, size):
    corpus = as_corpus(text)
    batches = sentence_batches(corpus, size, rng=np.random.default_rng(0))
    assert sorted(token for batch in batches for token in batch.flat) == list(
        range(len(corpus.ids))
    )


@given(texts)
def test_selecting_sentences_drops_unused_words(text):
    chosen = as_corpus(text).select(np.arange(len(text)) % 2 == 0)
    assert list(chosen) == text[::2]
    assert chosen.counts.all()


def test_first_words_are_folded_unless_usually_capitalised():
    corpus = as_corpus([["The", "dog", "saw", "Ada"], ["Ada", "saw", "the", "The"], [], ["Run"]])
    folded = fold_openings(corpus, true_capitals(corpus))
    assert list(folded) == [["the", "dog", "saw", "Ada"], ["Ada", "saw", "the", "The"], [], ["run"]]


def test_spelling():
    shapes = [
        "upper",
        "lower+symbol",
        "digit+digit+symbol",
        "punctuation",
        "HIRAGANA",
        "DEVANAGARI",
    ]
    assert list(map(shape, ["Dog", "co-op", "3.14", "...", "の", "हिन्दी"])) == shapes
    assert list(map(stem, ["a", "Walks", "information"])) == ["a", "wal", "inform"]


@pytest.mark.parametrize("text", [["a dog"], [["a", 3]], [["a", ""]], [[["a"]]], [1]])
def test_sentences_are_lists_of_words(text):
    with pytest.raises(MitagsError, match="list of"):
        as_corpus(text)


@pytest.mark.parametrize(
    ("sentence", "message"),
    [
        ("a b", "line 3: this sentence has no heads"),
        ("a/X/0 b/X/3 c/X/2", "line 4: the heads form a cycle"),
        ("a/X/1", "cycle"),
        ("a/X/0 b/X/7", "line 4: the head '7'"),
    ],
)
def test_broken_trees_matter_only_to_methods_that_need_them(write, sentence, message):
    corpus = read_corpus(write("a", conllu("ok/X/0/root", sentence)))
    assert len(corpus) == 2
    with pytest.raises(MitagsError, match=message):
        required_trees(corpus)


def test_the_demo_is_a_valid_treebank_with_ambiguous_words(treebank, demo):
    assert Validator(lang="ud", level=2, output=None).validate_files([str(treebank)]).passed()
    tags = demo.gold.ids[demo.ids == demo.vocabulary.index("walks")]
    assert {demo.gold.names[tag] for tag in tags} == {"NOUN", "VERB"}


@given(st.lists(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("XY_")), max_size=4)))
def test_joining_parts_equals_reading_them_together(text):
    sentences = [Sentence([w for w, _ in own], [tag for _, tag in own]) for own in text]
    parts = (build_corpus(sentences[start : start + 2]) for start in range(0, len(text), 2))
    assert join_corpora(parts).digest() == build_corpus(sentences).digest()
