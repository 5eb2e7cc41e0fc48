"""What a taught tagger reads of a token: its spelling, its induced classes and the guesses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mitags.corpus.corpus import Corpus, Labels
from mitags.corpus.vocabulary import Vocabulary, number_values
from mitags.features.spelling import FEATURES
from mitags.models.guesses import Guesses
from mitags.models.tagger import Tagger
from mitags.teaching.glosses import gloss_clues

# Each reads a word in lower case. Saved taggers refer to them by name, as to `FEATURES`.
_AFFIXES: dict[str, Callable[[str], str]] = {
    "lower": str,
    **{f"ending {length}": itemgetter(slice(-length, None)) for length in (1, 2, 3, 4)},
    **{f"beginning {length}": itemgetter(slice(length)) for length in (1, 2, 3, 4, 6)},
}


class Texts(NamedTuple):
    """A clue whose values are text. A token may have none of them, or several."""

    ids: np.ndarray  # [token, slot]: an index into `names`, or −1
    names: list[str]

    @classmethod
    def of(cls, values: Sequence[Sequence[str]], rows: np.ndarray) -> "Texts":
        """Token `i` has `values[rows[i]]`, without any that are empty. The row −1 has none."""
        names = Vocabulary(list(dict.fromkeys(filter(None, chain.from_iterable(values)))))
        ids = np.full((len(values) + 1, max([1, *map(len, values)])), -1, np.int32)
        filled = np.arange(ids.shape[1]) < np.array([*map(len, values), 0])[:, None]
        ids[filled] = names.find(chain.from_iterable(values))
        return cls(ids[rows], names.words)


@dataclass(frozen=True)
class Clues:
    corpus: Corpus
    categories: dict[str, np.ndarray]  # Each is [token], and holds numbers from 0.
    values: dict[str, np.ndarray]  # Each is [token, value].
    upos: np.ndarray | None  # [token, UPOS]: the transfer model's guesses
    texts: dict[str, Texts] = field(default_factory=dict)  # These are from glosses and a lexicon.
    stems: np.ndarray | None = None  # [token, match × category]: what the lexicon says

    @cached_property
    def all_texts(self) -> dict[str, Texts]:
        """Each word's affixes and shape, and then `texts`."""
        words = self.corpus.vocabulary
        lower = list(map(str.lower, words))
        by_word = {name: map(affix, lower) for name, affix in _AFFIXES.items()}
        by_word["shape"] = map(FEATURES["shape"], words)
        spellings = {}
        for name, values in by_word.items():
            numbers, names = number_values(values)
            spellings[name] = Texts(numbers[self.corpus.ids, None], names)
        return spellings | self.texts

    @property
    def all_values(self) -> np.ndarray:
        """[token, value]: all of `values`, side by side."""
        nothing = np.empty((len(self.corpus.ids), 0))
        return np.concatenate([nothing, *self.values.values()], 1, dtype=np.float32)

    @property
    def is_glossed(self) -> np.ndarray:
        """[token]: whether each has a gloss."""
        if "gloss" not in self.texts:
            return np.zeros(len(self.corpus.ids), bool)
        return self.texts["gloss"].ids[:, 0] >= 0

    def with_glosses(self, glosses: Labels | None) -> "Clues":
        if glosses is None or not glosses.names:
            return self
        by_gloss = list(map(gloss_clues, glosses.names))
        texts = {
            kind: Texts.of([clues[kind] for clues in by_gloss], glosses.ids) for kind in by_gloss[0]
        }
        return replace(self, texts=self.texts | texts)

    def select(self, wanted: np.ndarray) -> "Clues":
        """Returns the clues of the sentences for which `wanted` is true."""
        tokens = np.repeat(wanted, self.corpus.lengths)
        return Clues(
            self.corpus.select(wanted),
            {name: numbers[tokens] for name, numbers in self.categories.items()},
            {name: values[tokens] for name, values in self.values.items()},
            None if self.upos is None else self.upos[tokens],
            {name: Texts(ids[tokens], names) for name, (ids, names) in self.texts.items()},
            None if self.stems is None else self.stems[tokens],
        )


@dataclass(frozen=True)
class Background:
    """What was learned with no labels: a run, and the transfer model's guesses about its words."""

    tagger: Tagger
    guesses: Guesses | None

    def clues(self, corpus: Corpus) -> Clues:
        categories, values, upos = {}, {}, None
        if len(self.tagger.classes_):
            categories["code"] = self.tagger.tag(corpus).codes
        else:
            vectors = self.tagger.model_.vectors(corpus)
            values["vector"] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        if (pretrained := self.tagger.model_.pretrained_values(corpus)) is not None:
            values["pretrained"] = pretrained
        if self.guesses:
            for partition, classes in enumerate(self.guesses.classes(corpus).T):
                categories[f"class:{partition}"] = classes
            counts = self._counts[self._known.find(corpus.vocabulary)]
            categories["frequency"] = np.log2(counts.clip(1, 128)).astype(np.int32)[corpus.ids]
            by_word = self.guesses.word_probabilities(corpus.vocabulary)[corpus.ids]
            alone = is_alone(corpus)[:, None]
            guesser = self.tagger.model_.guesser or self.guesses.probabilities
            upos = np.where(alone, by_word, guesser(corpus))
            values["guess"], values["word's guess"] = np.sqrt(upos), np.sqrt(by_word)
            for distance in (-1, 1):
                values[f"guess {distance:+}"] = corpus.neighbours(values["guess"], distance, 0)
        return Clues(corpus, categories, values, upos).with_glosses(corpus.glosses)

    @property
    def vocabulary(self) -> list[str]:
        """The words of the run's text, as far as it keeps them."""
        if self.guesses:
            return self.guesses.words
        return self.tagger.model_.known_words().words

    @cached_property
    def _known(self) -> Vocabulary:
        return Vocabulary(self.vocabulary)

    @cached_property
    def _counts(self) -> np.ndarray:
        assert self.guesses
        return np.append(self.guesses.counts, 0)


def is_alone(corpus: Corpus) -> np.ndarray:
    """Returns [token]. A word alone on a line is an entry in a list, and has no context."""
    return np.repeat(corpus.lengths == 1, corpus.lengths)
