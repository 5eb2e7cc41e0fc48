"""The questions whose answers would put the most words right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import UNLABELLED, Corpus, as_corpus
from mitags.corpus.vocabulary import number_values
from mitags.teaching.clues import Background, Clues
from mitags.teaching.lessons import Lessons
from mitags.teaching.model import TaughtModel
from mitags.teaching.rules import Phrases

_MAX_TOKENS = 200_000
_CERTAIN = 1 - 1e-6
_DAMPING = 0.35  # A word's summed doubt is divided by its count to this power.
_REPEAT = 0.3  # It is multiplied by this, once the word has been asked or taught.
_SHARING = 0.05  # This share of its classmates' doubt makes a word worth asking.
_SETTLING = 0.2  # Its question is taken to end this share of their doubt.


class Question(NamedTuple):
    """A token to tag, and what helps a person to tag it."""

    sentence: int | None  # This counts from 0 in the corpus, if the corpus has the sentence.
    position: int  # This counts from 0 in the sentence.
    words: Sequence[str]
    suggestion: str
    your_tag: str = ""  # A review asks about this tag, which a person gave.
    glosses: Sequence[str] = ()
    translation: str = ""
    reference: str = ""


@dataclass(frozen=True)
class Pool:
    """The sentences to ask about: all of a corpus, or every `step`th of a large one."""

    clues: Clues
    step: int

    @classmethod
    def of(cls, background: Background, corpus: Corpus) -> Self:
        step = 1 + len(corpus.ids) // _MAX_TOKENS
        return cls(background.clues(corpus[::step]), step)

    def best(self, model: TaughtModel, most: int, done: Lessons) -> list[Question]:
        """Each is about another word, the best first. None repeats what `done` asked or taught."""
        probabilities = model.from_clues(self.clues)
        tokens = np.array(_best_tokens(self.clues, probabilities, most, done), np.intp)
        return self._questions(tokens, model, probabilities)

    def least_sure(self, model: TaughtModel, most: int, done: Lessons) -> list[Question]:
        """Returns the guesses that are likeliest to be wrong, no two in the same phrase."""
        corpus, probabilities = self.clues.corpus, model.from_clues(self.clues)
        sureness = probabilities.max(1)
        tokens = np.flatnonzero(~_already_met(corpus, done) & (sureness < _CERTAIN))
        tokens = tokens[np.argsort(sureness[tokens], kind="stable")]
        firsts = np.unique(Phrases(corpus, tokens).numbers, return_index=True)[1]
        return self._questions(tokens[np.sort(firsts)[:most]], model, probabilities)

    def _questions(
        self, tokens: np.ndarray, model: TaughtModel, probabilities: np.ndarray
    ) -> list[Question]:
        corpus, questions = self.clues.corpus, []
        for token, sentence in zip(tokens, corpus.sentences_at(tokens).tolist(), strict=True):
            position = int(token - corpus.offsets[sentence])
            suggestion = model.tags.words[probabilities[token].argmax()]
            questions.append(Question(sentence * self.step, position, corpus[sentence], suggestion))
        return questions


def _best_tokens(clues: Clues, probabilities: np.ndarray, most: int, done: Lessons) -> list[int]:
    """`probabilities` is [token, tag]. A word here is all its spellings that differ in case."""
    corpus, sureness = clues.corpus, probabilities.max(1)
    numbers, spelled = number_values(map(str.lower, corpus.vocabulary))
    words = numbers[corpus.ids]  # [token]
    counts = np.bincount(numbers, corpus.counts)  # [word]
    met = Counter(word.lower() for word, _ in done.tagged_words())
    met.update(sentence[at].lower() for sentence, at in done.asked - done.answers)
    times = np.array([met[word] for word in spelled])  # [word]
    members, unsure = _one_hot(words), 1 - sureness
    doubt = members.T @ unsure / counts**_DAMPING * _REPEAT ** np.sqrt(times)  # [word]

    # A word's first question is its most typical use. A later one is a use that is in doubt.
    roots = np.sqrt(probabilities)
    typical = (roots * (members.T @ roots / counts[:, None])[words]).sum(1)
    merit = typical + unsure * (times > 0)[words]
    merit[_already_met(corpus, done) | (sureness >= _CERTAIN)] = -np.inf
    order = np.lexsort((merit, words))
    tokens = order[np.cumsum(counts.astype(int)) - 1]  # [word]: its token of the highest merit
    is_open = np.isfinite(merit[tokens])

    # The words are chosen one by one, and each choice lowers its classmates' doubt.
    classes = [labels[tokens] for name, labels in clues.categories.items() if name != "frequency"]
    share = 1 / max(1, len(classes))
    chosen = []
    for _ in range(min(most, int(is_open.sum()))):
        classmates_doubt = share * sum(np.bincount(labels, doubt)[labels] for labels in classes)
        gain = doubt + _SHARING * classmates_doubt * unsure[tokens]
        word = int(np.where(is_open, gain, -1).argmax())
        chosen.append(int(tokens[word]))
        is_open[word], doubt[word] = False, 0
        doubt *= 1 - _SETTLING * share * sum(labels == labels[word] for labels in classes)
    return chosen


def _one_hot(numbers: np.ndarray) -> sparse.csr_array:
    ones = np.ones(len(numbers), np.float32)
    return sparse.csr_array((ones, numbers, np.arange(len(numbers) + 1)))


def _already_met(corpus: Corpus, done: Lessons) -> np.ndarray:
    """Returns [token]: whether it was taught or asked between the same two words."""
    asked = sorted(done.asked)
    sentences, taught = as_corpus(words for words, _ in asked), done.corpus
    places = sentences.offsets[:-1] + np.array([at for _, at in asked], int)
    is_met = Phrases(sentences, places).find(corpus) >= 0
    if taught.gold:
        is_met |= Phrases(taught, np.flatnonzero(taught.gold.ids != UNLABELLED)).find(corpus) >= 0
    return is_met
