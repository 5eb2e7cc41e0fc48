"""`mitags.teach`, and the tagger that it gives."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from mitags import progress
from mitags.corpus.corpus import Corpus, Text, as_corpus
from mitags.corpus.sentence import NO_VALUE
from mitags.errors import MitagsError, check_count
from mitags.formats.files import PathLike
from mitags.models.model import Model, Training
from mitags.models.naming import Naming, OtherModelError
from mitags.models.tagger import Tagger
from mitags.storage.state import State
from mitags.teaching.clues import Background
from mitags.teaching.dictionary import as_dictionary, checked_tag, listed_tags
from mitags.teaching.lessons import Lessons, Tagged, tagged_sentences
from mitags.teaching.model import TaughtModel
from mitags.teaching.names import carried_over
from mitags.teaching.settings import Settings

logger = logging.getLogger(__name__)

_MOST_TEXT = 300_000  # words
_NAMED_IN_A_WARNING = 5


@dataclass(kw_only=True, eq=False)
class Taught(Tagger):
    """A tagger whose tags are names. `mitags.teach` makes one."""

    method: ClassVar[str] = "teach"

    @property
    def model_(self) -> TaughtModel:
        model = super().model_
        assert isinstance(model, TaughtModel)
        return model

    @property
    def classes_(self) -> np.ndarray:
        """The tags, in the order of `predict_proba`'s columns."""
        return np.array(self.model_.tags.words, object)

    def predict(self, sentences: Text) -> list[np.ndarray]:
        """One array of tags per sentence."""
        corpus = as_corpus(sentences)
        return corpus.split(self.classes_[self.tag(corpus).codes])

    def naming(self, labels: PathLike | None) -> Any:
        if labels not in (None, "auto"):
            raise MitagsError(
                "A taught run has its own names. Leave out `labels`, or teach it that file with "
                "`mitags teach RUN --labels FILE --out TAGGER`."
            )
        return Naming("", dict(enumerate(self.model_.tags.words)))

    def knows(self, words: Iterable[str]) -> np.ndarray:
        """Whether each word was taught, in a sentence or in the dictionary, in any case."""
        lessons = self.model_.lessons
        taught = {word.lower() for word, _ in lessons.tagged_tokens()}
        known = (word.lower() in taught or listed_tags(lessons.dictionary, word) for word in words)
        return np.fromiter(map(bool, known), bool)

    def _train(self, corpus: Corpus) -> tuple[Model, Training]:
        raise MitagsError("A taught tagger learns from a run and tags. Use `mitags teach`.")

    def _restore(self, state: State) -> Model:
        return TaughtModel.restore(state, self.device)


def teach(
    model: Tagger,
    sentences: Tagged | None = None,
    *,
    dictionary: PathLike | Mapping[str, str | Iterable[str]] | None = None,
    labels: PathLike | Mapping[int, str] | None = None,
    text: Text | None = None,
    earlier: Tagger | None = None,
    seed: int = 0,
) -> Taught:
    """A tagger with real tag names, from a trained model and any mix of labels.

    Args:
        model: A trained model of any method. One that was taught keeps its lessons, and adds these.
        sentences: A tagged `Corpus`, lists of (word, tag), or `conllu` sentences. The tag `_` or
            None leaves a word untagged.
        dictionary: Each word's tag or tags, or a TSV or CSV file of them.
        labels: The name of each code, or a `labels.tsv`.
        text: Raw text, in which the dictionary's words and the named codes are seen in context.
            It also gives a model that has no guesses the help of the transfer model.
        earlier: A model of less text, whose lessons and names are carried over. `labels` may be a
            file that was made for it.
        seed: One seed gives the same tagger.

    Returns:
        A trained `Tagger` whose `predict` gives names. Its `training_.details["estimate"]` has the
        cross-validated `accuracy` and its `interval`, or is None with too few tagged sentences.
    """
    lessons = Lessons.of(tagged_sentences(sentences or []))
    if sentences and not lessons.sentences:
        raise MitagsError("`sentences` has no tags. Give tagged text, or pass it as `text`.")
    if dictionary is not None:
        lessons = replace(lessons, dictionary=as_dictionary(dictionary))
    return teach_lessons(model, lessons, labels, as_corpus(text or []), earlier, seed)


def teach_lessons(
    model: Tagger,
    new: Lessons,
    labels: PathLike | Mapping[int, str] | None,
    text: Corpus,
    earlier: Tagger | None,
    seed: int,
) -> Taught:
    from mitags.teaching.estimate import estimate
    from mitags.teaching.learner import Learner

    check_count("seed", seed, 0, 2**32 - 1)
    text = text.unlabelled()[:: 1 + len(text.ids) // _MOST_TEXT]
    background, before = taken_apart(model)
    if earlier is not None:
        before, labels = _from_earlier(earlier, background, before, labels, text)
    lessons = before | _names(labels, background) | new
    if not lessons.tags:
        raise MitagsError(
            "There is nothing to teach. Give tagged sentences, a sheet with some answers, "
            "a `dictionary` or `labels`."
        )
    _warn_of_slips(lessons)
    learner = Learner(with_guesses(background, text, seed), lessons, text, seed)
    settings, taught = Settings(), Taught(k=len(learner.tags), seed=seed, device="cpu")
    details = {"taught": lessons.sizes(), "estimate": estimate(learner, settings)}
    fitted = learner.fit(settings)
    training = Training("fit", learner.agreement(fitted), "% of the examples", details)
    taught._adopt(taught, fitted, training)
    taught.tokenizer_ = model.tokenizer_
    return taught


def taken_apart(model: Tagger) -> tuple[Background, Lessons]:
    if not isinstance(model, Tagger):
        raise MitagsError(f"{model!r} is not a model. Train one, or open a run with mitags.load.")
    if isinstance(model.model_, TaughtModel):
        return model.model_.background, model.model_.lessons
    return Background(model, model.guesses_), Lessons()


def with_guesses(background: Background, text: Corpus, seed: int) -> Background:
    if background.guesses or not len(text.ids):
        return background
    from mitags.induction.guessing import guess_tags

    progress.say("The run has no guesses of the transfer model, so they are made from the text.")
    return replace(background, guesses=guess_tags(text, seed, None))


def _from_earlier(
    earlier: Tagger,
    background: Background,
    own: Lessons,
    labels: PathLike | Mapping[int, str] | None,
    text: Corpus,
) -> tuple[Lessons, PathLike | Mapping[int, str] | None]:
    """Its lessons, followed by the new run's `own`; and the `labels`, unless they were its."""
    old, lessons = taken_apart(earlier)
    if labels is not None and not isinstance(labels, Mapping):
        with suppress(OtherModelError):
            lessons, labels = lessons | _names(labels, old), None
    if not lessons.tags:
        raise MitagsError(
            "The earlier run was never taught, so it has nothing to carry over. "
            "Give the labels.tsv that was made for it as `labels`."
        )
    if old.tagger.fingerprint_ != background.tagger.fingerprint_:
        lessons = carried_over(lessons, old, text)
    return lessons | own, labels


def _names(labels: PathLike | Mapping[int, str] | None, background: Background) -> Lessons:
    """A word with a name of its own is an entry in the dictionary."""
    run = background.tagger
    if labels is None:
        return Lessons()
    if isinstance(labels, Mapping):
        for code in labels:
            check_count("labels", code, 0, len(run.classes_) - 1)
        return Lessons(code_names={int(code): checked_tag(name) for code, name in labels.items()})
    if labels == "auto":
        raise MitagsError("Teaching uses the guessed names anyway. Leave out `labels`.")
    naming = Naming.read(labels, run.fingerprint_, len(run.classes_))
    words = {word: [name] for word, name in naming.words.items() if name != NO_VALUE}
    codes = {code: name for code, name in naming.codes.items() if name != NO_VALUE}
    return Lessons(dictionary=words, code_names=codes)


def _warn_of_slips(lessons: Lessons) -> None:
    spellings = defaultdict(list)
    for tag, count in lessons.tags.most_common():
        spellings[tag.lower()].append(f"{tag} ({count:,})")
    for twins in [own for own in spellings.values() if len(own) > 1][:_NAMED_IN_A_WARNING]:
        logger.warning("The tags %s differ only in case, and are kept apart.", " and ".join(twins))
    against = [
        f"{word}/{tag}"
        for word, tag in dict.fromkeys(lessons.tagged_tokens() if lessons.dictionary else ())
        if tag not in (listed_tags(lessons.dictionary, word) or [tag])
    ]
    if against:
        logger.warning(
            "The dictionary does not allow %d of the tagged words their tags, such as %s. "
            "A listed word gets only its listed tags, so add these if they are right.",
            *(len(against), ", ".join(against[:_NAMED_IN_A_WARNING])),
        )
