from collections import Counter
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mitags.corpus.corpus import as_corpus
from mitags.corpus.counting import context_counts, neighbour_counts, pair_counts

texts = st.lists(st.lists(st.sampled_from("abcd"), max_size=5), max_size=12)


def chunks_of(tokens):
    return patch("mitags.corpus.corpus.CHUNK_TOKENS", tokens)


@given(texts, st.integers(1, 9))
def test_chunks_are_whole_sentences_in_order(text, size):
    corpus = as_corpus(text)
    with chunks_of(size):
        chunks, counts = list(corpus.chunks()), corpus.counts
    assert [sentence for chunk in chunks for sentence in chunk] == text
    assert all(len(chunk.ids) < size + 5 for chunk in chunks)
    assert dict(zip(corpus.vocabulary, counts, strict=True)) == Counter("".join(map("".join, text)))


def test_chunks_carry_their_tags_and_trees(small):
    with chunks_of(100):
        spans = list(small.spans())
    assert len(spans) > 5
    for span, chunk in spans:
        assert np.array_equal(chunk.gold.ids, small.gold.ids[span])
        assert np.array_equal(chunk.trees.heads, small.trees.heads[span])


@given(texts, st.integers(1, 3), st.integers(1, 9))
def test_context_counts_are_some_of_the_neighbour_counts(text, distance, size):
    corpus = as_corpus(text)
    is_context, pairs = corpus.ranks % 2 == 1, neighbour_counts(corpus, distance).toarray()
    for signed, whole in (distance, pairs), (-distance, pairs.T):
        with chunks_of(size):
            found = context_counts(corpus, signed, is_context).toarray()
        assert np.array_equal(found, whole[:-1, np.append(is_context, True)])


@given(texts, st.integers(1, 3), st.integers(1, 9))
def test_neighbour_counts_agree_with_padded_sentences(text, distance, size):
    corpus = as_corpus(text)
    boundary = len(corpus.vocabulary)
    expected = np.zeros((boundary + 1, boundary + 1), int)
    for ids in corpus.split(corpus.ids):
        padded = [boundary] * distance + ids.tolist() + [boundary] * distance
        np.add.at(expected, (padded[:-distance], padded[distance:]), 1)
    expected[boundary, boundary] = 0
    with chunks_of(size):
        counts = neighbour_counts(corpus, distance)
    assert np.array_equal(counts.toarray(), expected)
    assert counts.dtype == counts.indices.dtype == np.int32


def test_counts_widen_before_they_could_overflow():
    cell = np.zeros(3, np.int32)
    with patch("mitags.corpus.counting._MOST_INT32", 7):
        counts = pair_counts([(cell, cell)] * 3, (1, 1))
    assert (counts.dtype, counts[0, 0]) == (np.int64, 9)
