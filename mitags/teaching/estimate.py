"""How accurate a taught tagger is, by cross-validation on what it was taught."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.special import stdtrit

from mitags.corpus.corpus import Corpus, Labels
from mitags.corpus.sentence import NO_VALUE
from mitags.metrics.accuracy import exact_scores
from mitags.metrics.alignment import Alignment
from mitags.models.guesses import Guesses
from mitags.teaching.clues import Clues
from mitags.teaching.examples import TAGGED
from mitags.teaching.learner import Learner
from mitags.teaching.lessons import Lessons
from mitags.teaching.model import TaughtModel
from mitags.teaching.punctuation import is_punctuation
from mitags.teaching.settings import Settings

Obstacle: TypeAlias = Literal["few sentences", "picked words", "unlike text"]

_FOLDS = 10
_MIN_SENTENCES = 5
_MIN_TAGGED_SHARE = 0.75  # A sentence with more gaps was tagged only where that was easy or hard.
_MIN_FAMILIARITY = 0.7
_MAX_WORDS_LEARNED = 25_000  # All the folds after the first learn at most this many together.
_TAGS_OF_A_WORD = 100  # In a larger tag set, a word counts once for each so many tags.


def obstacle(learner: Learner) -> Obstacle | None:
    """Returns the reason why an estimate could not be believed, if there is one."""
    lessons, guesses = learner.lessons, learner.background.guesses
    whole = _whole_sentences(lessons)
    if len(whole) < _MIN_SENTENCES:
        return "picked words" if len(lessons.sentences) >= _MIN_SENTENCES else "few sentences"
    if guesses and _familiarity(lessons.corpus[whole], guesses) < _MIN_FAMILIARITY:
        return "unlike text"
    return None


def estimate(learner: Learner, settings: Settings) -> dict[str, Any]:
    """Returns `exact_scores` of the whole tagged sentences, each by a model that did not see it."""
    examples, tags = learner.examples, learner.tag_set.tags.words
    corpus = examples.clues.corpus
    cost = np.count_nonzero(examples.kinds) * max(1, len(tags) / _TAGS_OF_A_WORD)
    affordable = max(1, int(_MAX_WORDS_LEARNED / cost))
    folds = held_out_models(learner, _whole_sentences(learner.lessons), _FOLDS, settings)
    predicted = np.full(len(corpus.ids), -1)
    for tokens, clues, model in islice(folds, affordable):
        predicted[tokens] = model.from_clues(clues).argmax(1)
    tokens = np.flatnonzero((examples.kinds == TAGGED) & (predicted >= 0))
    predicted, gold = predicted[tokens], examples.allowed[tokens].argmax(1)
    scores = exact_scores(
        Labels(predicted, tags), Labels(gold, tags), Alignment.identity(len(tokens))
    )
    sentences = corpus.sentences_at(tokens)
    return scores | {"interval": interval(predicted == gold, sentences), "words": len(tokens)}


def held_out_models(
    learner: Learner, sentences: np.ndarray, folds: int, settings: Settings
) -> Iterator[tuple[np.ndarray, Clues, TaughtModel]]:
    """Yields each fold of the numbered sentences: a mask of its tokens, their clues, and a model
    that was taught without them."""
    clues = learner.examples.clues
    shuffled = np.random.default_rng(learner.seed).permutation(sentences)
    for fold in np.array_split(shuffled, min(folds, len(sentences))):
        in_fold = np.isin(np.arange(len(clues.corpus)), fold)
        tokens = np.repeat(in_fold, clues.corpus.lengths)
        yield tokens, clues.select(in_fold), learner.fit_without(in_fold, settings)


def _whole_sentences(lessons: Lessons) -> np.ndarray:
    """Returns the numbers of the sentences that were tagged as running text.

    Answers are about the hardest words, and a word alone on its line is an entry in a list.
    """
    whole = []
    for number, (words, tags) in enumerate(lessons.sentences.items()):
        is_tagged = [
            tag != NO_VALUE and (words, position) not in lessons.asked
            for position, tag in enumerate(tags)
            if not is_punctuation(words[position])
        ]
        if len(words) > 1 and is_tagged and np.mean(is_tagged) >= _MIN_TAGGED_SHARE:
            whole.append(number)
    return np.array(whole, np.intp)


def _familiarity(sentences: Corpus, guesses: Guesses) -> float:
    """Returns the share of their words that the run's text has, over the share that more of that
    text would have. The latter is Good and Turing's: all but the words that were seen once."""
    known: Counter[str] = Counter()
    for word, count in zip(guesses.words, guesses.counts.tolist(), strict=True):
        if not is_punctuation(word):
            known[word.lower()] += count
    words = [word.lower() for words in sentences for word in words if not is_punctuation(word)]
    expected = sum(count for count in known.values() if count > 1) / max(1, known.total())
    return float(np.mean([word in known for word in words])) / max(expected, 1e-9)


def interval(is_right: np.ndarray, sentences: np.ndarray) -> list[float]:
    """Returns the accuracy's 95% interval in percent. Both arguments are [token].

    It is Wilson's, allowing for errors that come together: the words of a sentence count for as
    many independent ones as would vary as much (Kish).
    """
    groups = np.unique(sentences, return_inverse=True)[1]
    freedom = max(1, groups.max())
    share, size = is_right.mean(), float(len(is_right))
    spread = np.square(np.bincount(groups, is_right - share)).sum() * (groups.max() + 1) / freedom
    if spread:
        size *= min(1, size * share * (1 - share) / spread)
    t = stdtrit(freedom, 0.975)
    centre = share + t**2 / (2 * size)
    reach = t * np.sqrt(share * (1 - share) / size + (t / size) ** 2 / 4)
    return [float(100 * end / (1 + t**2 / size)) for end in (centre - reach, centre + reach)]
