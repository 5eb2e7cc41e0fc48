"""The questions whose answers would put the most words right."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mitags.corpus.corpus import UNLABELLED, Corpus, as_corpus
from mitags.corpus.vocabulary import number_values
from mitags.teaching.clues import Background, Clues
from mitags.teaching.lessons import Lessons
from mitags.teaching.model import TaughtModel
from mitags.teaching.rules import Phrases
from mitags.teaching.sheet import Question

_MOST_TOKENS = 200_000
_CERTAIN = 1 - 1e-6
DAMPING = 0.35  # a word's summed doubt is divided by its count to this power
REPEAT = 0.3  # and multiplied by this, once the word has been asked or taught
SHARING = 0.05  # the share of its classmates' doubt that makes a word worth asking
SETTLING = 0.2  # the share of their doubt that its question is taken to end


@dataclass(frozen=True)
class Pool:
    """The sentences to ask about: all of a corpus, or every `step`th of a large one."""

    clues: Clues
    step: int

    @classmethod
    def of(cls, background: Background, corpus: Corpus) -> Self:
        step = 1 + len(corpus.ids) // _MOST_TOKENS
        return cls(background.clues(corpus.unlabelled()[::step]), step)

    def best(self, model: TaughtModel, most: int, done: Lessons) -> list[Question]:
        """Each is about another word, the best first. None repeats what `done` asked or taught."""
        corpus, probabilities = self.clues.corpus, model.from_clues(self.clues)
        questions = []
        for token in best_tokens(self.clues, probabilities, most, done):
            sentence = int(corpus.offsets.searchsorted(token, "right")) - 1
            position = token - int(corpus.offsets[sentence])
            suggestion = model.tags.words[probabilities[token].argmax()]
            questions.append(Question(sentence * self.step, position, corpus[sentence], suggestion))
        return questions


def best_tokens(clues: Clues, probabilities: np.ndarray, most: int, done: Lessons) -> list[int]:
    corpus, sureness = clues.corpus, probabilities.max(1)
    numbers, spelled = number_values(map(str.lower, corpus.vocabulary))
    words, counts = numbers[corpus.ids], np.bincount(numbers, corpus.counts)
    met = Counter(word.lower() for word, _ in done.tagged_tokens())
    met.update(own[at].lower() for own, at in done.asked - set(done.answers))
    times = np.array([met[word] for word in spelled])
    members, unsure = _one_hot(words), 1 - sureness
    doubt = members.T @ unsure / counts**DAMPING * REPEAT ** np.sqrt(times)

    # A word's first question is its most typical use. A later one is a use that is in doubt.
    roots = np.sqrt(probabilities)
    typical = (roots * (members.T @ roots / counts[:, None])[words]).sum(1)
    merit = typical + unsure * (times > 0)[words]
    merit[_already_met(corpus, done) | (sureness >= _CERTAIN)] = -np.inf
    order = np.lexsort((merit, words))
    tokens = order[np.cumsum(counts.astype(int)) - 1]
    is_open = np.isfinite(merit[tokens])

    classes = [own[tokens] for name, own in clues.categories.items() if name != "frequency"]
    share = 1 / max(1, len(classes))
    chosen = []
    for _ in range(min(most, int(is_open.sum()))):
        classmates_doubt = share * sum(np.bincount(own, doubt)[own] for own in classes)
        gain = doubt + SHARING * classmates_doubt * unsure[tokens]
        word = int(np.where(is_open, gain, -1).argmax())
        chosen.append(int(tokens[word]))
        is_open[word], doubt[word] = False, 0
        doubt *= 1 - SETTLING * share * sum(own == own[word] for own in classes)
    return chosen


def _one_hot(numbers: np.ndarray) -> sparse.csr_array:
    ones = np.ones(len(numbers), np.float32)
    return sparse.csr_array((ones, numbers, np.arange(len(numbers) + 1)))


def _already_met(corpus: Corpus, done: Lessons) -> np.ndarray:
    """[token]: whether it was taught or asked, there or between the same two words elsewhere."""
    asked = sorted(done.asked)
    sentences, taught = as_corpus(words for words, _ in asked), done.corpus
    places = sentences.offsets[:-1] + np.array([at for _, at in asked], int)
    is_met = Phrases(sentences, places).find(corpus) >= 0
    if taught.gold:
        is_met |= Phrases(taught, np.flatnonzero(taught.gold.ids != UNLABELLED)).find(corpus) >= 0
    return is_met
