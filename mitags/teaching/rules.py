"""What holds whatever the weights say: a person's tags, the dictionary, and punctuation."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import UNLABELLED, Corpus
from mitags.corpus.sentence import NO_VALUE
from mitags.corpus.vocabulary import Vocabulary
from mitags.teaching.dictionary import headword, listed_tags
from mitags.teaching.lessons import Lessons, Words
from mitags.teaching.punctuation import is_punctuation
from mitags.teaching.tag_set import TagSet

_EDGE = -2


class Phrases:
    """Some tokens of a corpus, each known by its word and the two beside it."""

    def __init__(self, corpus: Corpus, tokens: np.ndarray) -> None:
        self._vocabulary = Vocabulary(corpus.vocabulary)
        self._keys, self.numbers = np.unique(self._keys_of(corpus)[tokens], return_inverse=True)

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, corpus: Corpus) -> np.ndarray:
        """Returns [token]: the number of each token's phrase, or −1."""
        keys = self._keys_of(corpus)
        places = np.searchsorted(self._keys, keys)
        return np.where(np.append(self._keys, -1)[places] == keys, places, -1)

    def _keys_of(self, corpus: Corpus) -> np.ndarray:
        words = self._vocabulary.find(corpus.vocabulary)[corpus.ids]
        base = len(self._vocabulary) + 2
        before, after = (corpus.neighbours(words, distance, _EDGE) for distance in (-1, 1))
        return ((before - _EDGE) * base + words - _EDGE) * base + after - _EDGE


@dataclass(frozen=True)
class Rules:
    """The tags that each token may have. Each rule here overrules those above it."""

    tag_set: TagSet
    tags_of_word: Callable[[str], Sequence[str]]  # It gives no tags for a word that is free.
    phrases: Phrases
    phrase_tags: sparse.csr_array  # [phrase, tag]
    sentences: dict[Words, list[str]]  # These hold a tag that their phrase's rule would lose.

    @classmethod
    def of(cls, lessons: Lessons, tag_set: TagSet) -> Self:
        """A taught word has its latest tag wherever it has the same two neighbours."""
        taught = lessons.corpus
        tokens, tags = tagged_tokens(taught, tag_set.tags)
        phrases = Phrases(taught, tokens)
        latest = np.zeros(len(phrases), np.intp)
        np.maximum.at(latest, phrases.numbers, np.arange(len(tokens)))
        phrase_tags = _table(np.arange(len(phrases)), tags[latest], len(phrases), len(tag_set))
        overruled = tokens[tags != tags[latest][phrases.numbers]]
        numbers = np.unique(taught.sentences_at(overruled))
        in_order = list(lessons.sentences.items())
        sentences = dict(in_order[number] for number in numbers)
        return cls(tag_set, word_rule(lessons, tag_set), phrases, phrase_tags, sentences)

    @classmethod
    def of_version_1(cls, lessons: Lessons, tag_set: TagSet) -> Self:
        """In version 1, a phrase may have any of its taught tags that the dictionary allows."""
        taught = lessons.corpus
        tokens, tags = tagged_tokens(taught, tag_set.tags)
        phrases = Phrases(taught, tokens)

        def tags_of_word(word: str) -> Sequence[str]:
            return listed_tags(lessons.dictionary, word)

        agrees = allowed_by_word(tags_of_word, tag_set, taught)[tokens, tags]
        phrase_tags = _table(phrases.numbers[agrees], tags[agrees], len(phrases), len(tag_set))
        return cls(tag_set, tags_of_word, phrases, phrase_tags, {})

    def allowed(self, corpus: Corpus) -> np.ndarray:
        """Returns [token, tag]. Every token is allowed at least one tag."""
        allowed = allowed_by_word(self.tags_of_word, self.tag_set, corpus)
        phrases = self.phrases.find(corpus)
        tokens = np.flatnonzero(phrases >= 0)
        remembered = self.phrase_tags[phrases[tokens]].toarray()
        has_tag = remembered.any(1)
        allowed[tokens[has_tag]] = remembered[has_tag]
        if self.sentences:
            self._restore_sentences(allowed, corpus, phrases >= 0)
        return allowed

    def _restore_sentences(self, allowed: np.ndarray, corpus: Corpus, is_met: np.ndarray) -> None:
        for number in np.unique(corpus.sentences_at(np.flatnonzero(is_met))).tolist():
            for position, tag in enumerate(self.sentences.get(tuple(corpus[number]), ())):
                if tag != NO_VALUE:
                    allowed[corpus.offsets[number] + position] = self.tag_set.mask([tag])


def word_rule(lessons: Lessons, tag_set: TagSet) -> Callable[[str], Sequence[str]]:
    """Returns a function from a word to the tags that it may have, or to none if it is free.

    A tag that a person gave to a token joins the entry of its word.
    """
    meant = lessons.renamed(tag_set.slips)
    added = defaultdict(list)
    for word, tag in dict.fromkeys(meant.tagged_words()):
        added[headword(meant.dictionary, word)].append(tag)

    def tags_of_word(word: str) -> Sequence[str]:
        if word in lessons.word_names:
            return [lessons.word_names[word]]
        entry = headword(meant.dictionary, word)
        if entry in meant.dictionary:
            return meant.dictionary[entry] + added.get(entry, [])
        return tag_set.punctuation if entry not in added and is_punctuation(word) else ()

    return tags_of_word


def allowed_by_word(
    tags_of_word: Callable[[str], Sequence[str]], tag_set: TagSet, corpus: Corpus
) -> np.ndarray:
    """Returns [token, tag]."""
    allowed = np.tile(~tag_set.mask(tag_set.reserved), (len(corpus.vocabulary), 1))
    for row, word in enumerate(corpus.vocabulary):
        if tags := tags_of_word(word):
            allowed[row] = tag_set.mask(tags)
    return allowed[corpus.ids]


def tagged_tokens(corpus: Corpus, tags: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """Returns the tokens that have a tag, and the number of each one's tag among `tags`."""
    if corpus.gold is None:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    tokens = np.flatnonzero(corpus.gold.ids != UNLABELLED)
    return tokens, tags.find(corpus.gold.names)[corpus.gold.ids[tokens]]


def _table(rows: np.ndarray, columns: np.ndarray, *shape: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)
