"""What holds whatever the weights say: the dictionary, and the tags of the taught tokens."""

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import UNLABELLED, Corpus
from mitags.corpus.vocabulary import Vocabulary
from mitags.teaching.dictionary import Dictionary, listed_tags

_EDGE = -2


class Phrases:
    """Some tokens of a corpus, each known by its word and the two beside it."""

    def __init__(self, corpus: Corpus, tokens: np.ndarray) -> None:
        self._vocabulary = Vocabulary(corpus.vocabulary)
        self._keys, self.numbers = np.unique(self._keys_of(corpus)[tokens], return_inverse=True)

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, corpus: Corpus) -> np.ndarray:
        """Each token's phrase, or −1."""
        keys = self._keys_of(corpus)
        places = np.searchsorted(self._keys, keys)
        return np.where(np.append(self._keys, -1)[places] == keys, places, -1)

    def _keys_of(self, corpus: Corpus) -> np.ndarray:
        words, base = (
            self._vocabulary.find(corpus.vocabulary)[corpus.ids],
            len(self._vocabulary) + 2,
        )
        before, after = (corpus.neighbours(words, distance, _EDGE) for distance in (-1, 1))
        return ((before - _EDGE) * base + words - _EDGE) * base + after - _EDGE


def dictionary_rule(dictionary: Dictionary, tags: Vocabulary, corpus: Corpus) -> np.ndarray:
    """[token, tag]: a listed word may have only its listed tags."""
    allowed = np.ones((len(corpus.vocabulary), len(tags)), bool)
    for row, word in enumerate(corpus.vocabulary if dictionary else ()):
        if listed := listed_tags(dictionary, word):
            allowed[row] = False
            allowed[row, tags.find(listed)] = True
    return allowed[corpus.ids]


class Memory:
    """A taught word keeps its tag wherever it has the same two neighbours."""

    def __init__(self, taught: Corpus, tags: Vocabulary) -> None:
        given = tag_numbers(taught, tags)
        tokens = np.flatnonzero(given != UNLABELLED)
        self._phrases = Phrases(taught, tokens)
        cells = np.ones(len(tokens), bool), (self._phrases.numbers, given[tokens])
        self._tags = sparse.csr_array(cells, (len(self._phrases), len(tags)))

    def narrow(self, allowed: np.ndarray, corpus: Corpus) -> None:
        """In place. It leaves every token some tag that was allowed."""
        phrases = self._phrases.find(corpus)
        tokens = np.flatnonzero(phrases >= 0)
        both = allowed[tokens] & self._tags[phrases[tokens]].toarray()
        agree = both.any(1)
        allowed[tokens[agree]] = both[agree]


def tag_numbers(corpus: Corpus, tags: Vocabulary) -> np.ndarray:
    """Each token's gold tag as a number among `tags`, or `UNLABELLED`."""
    if corpus.gold is None:
        return np.full(len(corpus.ids), UNLABELLED)
    return np.append(tags.find(corpus.gold.names), UNLABELLED)[corpus.gold.ids]
