"""The job behind `ask`."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from mitags.corpus.corpus import Corpus
from mitags.models.tagger import Tagger
from mitags.teaching.gathering import with_guesses
from mitags.teaching.learner import Learner
from mitags.teaching.lessons import Lessons, Words
from mitags.teaching.model import TaughtModel
from mitags.teaching.questions import Pool, Question
from mitags.teaching.review import likely_slips
from mitags.teaching.settings import Settings
from mitags.teaching.taught import Taught, background_of, lessons_of, thinned


def questions_for(
    tagger: Tagger, corpus: Corpus, most: int, sheets: Iterable[Lessons], is_review: bool = False
) -> tuple[list[Question], TaughtModel]:
    """Returns the questions, and the model that suggests answers: for an untaught run, its guesses.

    `sheets` have been asked, but perhaps not yet taught.
    """
    background, lessons = background_of(tagger), lessons_of(tagger)
    if isinstance(tagger, Taught):
        model = tagger.model_
    else:
        background = with_guesses(background, corpus.unlabelled(), 0)
        model = Learner(background, lessons, corpus, 0).fit(Settings())
    done, questions = reduce(or_, sheets, lessons), []
    if is_review:
        learner = Learner(background, lessons, thinned(corpus), tagger.seed)
        questions = _found_in(corpus, likely_slips(learner, most, done))
    if len(corpus.ids):
        pool = Pool.of(background, corpus)
        choose = pool.least_sure if is_review else pool.best
        questions += choose(model, most - len(questions), done)
    return [_in_context(question, corpus) for question in questions], model


def _found_in(corpus: Corpus, questions: list[Question]) -> list[Question]:
    """Gives each question the number of its sentence, if the corpus has that."""
    wanted = {tuple(question.words) for question in questions}
    numbers: dict[Words, int] = {}
    for number, words in enumerate(map(tuple, corpus)):
        if words in wanted:
            numbers.setdefault(words, number)
    return [
        question._replace(sentence=numbers.get(tuple(question.words))) for question in questions
    ]


def _in_context(question: Question, corpus: Corpus) -> Question:
    """Adds what the corpus says of the question's sentence."""
    if question.sentence is None:
        return question
    sentence = corpus[question.sentence : question.sentence + 1]
    if sentence.glosses:
        question = question._replace(glosses=sentence.glosses.spelled().tolist())
    if sentence.notes:
        (notes,) = sentence.notes
        question = question._replace(reference=notes.reference, translation=notes.translation)
    return question
