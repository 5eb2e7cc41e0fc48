"""How accurate a taught tagger is, by cross-validation on what it was taught."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from mitags.corpus.corpus import Labels
from mitags.metrics.accuracy import exact_scores
from mitags.metrics.alignment import Alignment
from mitags.teaching.examples import TAGGED
from mitags.teaching.learner import Learner
from mitags.teaching.settings import Settings

FOLDS = 10
LEAST_SENTENCES = 5
_ENOUGH_WORDS = 100  # for the answers to be left out of the estimate
_MOST_WORDS_LEARNED = 25_000  # by all the folds together, after the first


def estimate(learner: Learner, settings: Settings) -> dict[str, Any] | None:
    """`exact_scores` of the tagged words, each by a model that did not see its sentence.

    Answers to questions are scored only if there is little else, since those words are the hardest.
    """
    lessons, examples, tags = learner.lessons, learner.examples, learner.tags.words
    corpus, taught = examples.clues.corpus, lessons.corpus
    sentence_of = np.repeat(np.arange(len(corpus)), corpus.lengths)
    is_answer = np.zeros(len(corpus.ids), bool)
    starts = dict(zip(lessons.sentences, taught.offsets.tolist(), strict=False))
    is_answer[[starts[words] + at for words, at in lessons.answers]] = True
    is_scored = examples.kinds == TAGGED
    on_answers = is_answer.any() and (is_scored & ~is_answer).sum() < _ENOUGH_WORDS
    is_scored &= on_answers | ~is_answer
    sentences = np.random.default_rng(learner.seed).permutation(np.unique(sentence_of[is_scored]))
    if len(sentences) < LEAST_SENTENCES:
        return None

    affordable = max(1, _MOST_WORDS_LEARNED // int(np.count_nonzero(examples.kinds)))
    predicted = np.full(len(corpus.ids), -1)
    for fold in np.array_split(sentences, min(FOLDS, len(sentences)))[:affordable]:
        in_fold = np.isin(np.arange(len(corpus)), fold)
        left_out = in_fold[sentence_of]
        model, clues = learner.fit(settings, left_out), examples.clues.select(in_fold)
        # Without the model's memory, which has the very tokens that were left out.
        predicted[left_out] = model.from_clues(clues, remember=False).argmax(1)
    tokens = np.flatnonzero(is_scored & (predicted >= 0))
    predicted, gold = predicted[tokens], examples.allowed[tokens].argmax(1)
    scores = exact_scores(
        Labels(predicted, tags), Labels(gold, tags), Alignment.identity(len(tokens))
    )
    return scores | {
        "interval": interval(predicted == gold, sentence_of[tokens]),
        "words": len(tokens),
        "on_answers": bool(on_answers),
    }


def interval(is_right: np.ndarray, sentences: np.ndarray) -> list[float]:
    """The accuracy's 95% interval in percent: Wilson's, allowing for errors that come together.

    The words of a sentence count for as many independent ones as would vary as much (Kish).
    """
    groups = np.unique(sentences, return_inverse=True)[1]
    count, share, size = groups.max() + 1, is_right.mean(), float(len(is_right))
    spread = np.square(np.bincount(groups, is_right - share)).sum() * count / max(1, count - 1)
    if spread:
        size *= min(1, size * share * (1 - share) / spread)
    t = stdtrit(max(1, count - 1), 0.975)
    centre, reach = (
        share + t**2 / (2 * size),
        t * np.sqrt(share * (1 - share) / size + (t / size) ** 2 / 4),
    )
    return [float(100 * end / (1 + t**2 / size)) for end in (centre - reach, centre + reach)]
