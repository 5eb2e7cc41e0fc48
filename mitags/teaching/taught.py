"""The tagger that `mitags.teach` gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mitags.corpus.corpus import Corpus, Text, as_corpus
from mitags.corpus.tokenizer import Tokenizer
from mitags.errors import MitagsError, check_count
from mitags.formats.files import PathLike
from mitags.models.model import Model, Training
from mitags.models.naming import Naming
from mitags.models.registry import load
from mitags.models.tagger import Tagger
from mitags.storage.directory import staged
from mitags.storage.saved import Saved, write_model
from mitags.storage.state import State
from mitags.teaching.clues import Background
from mitags.teaching.declared import check_declared
from mitags.teaching.dictionary import listed_tags
from mitags.teaching.estimate import estimate, obstacle
from mitags.teaching.learner import Learner
from mitags.teaching.lessons import Lessons
from mitags.teaching.model import VERSION, TaughtModel
from mitags.teaching.settings import Settings
from mitags.teaching.slips import odd_tags, warn_of_slips
from mitags.teaching.tag_set import TagSet

_MAX_TEXT_TOKENS = 300_000


@dataclass(kw_only=True, eq=False)
class Taught(Tagger):
    """A tagger whose tags are names. `mitags.teach` makes one.

    Args:
        background: The run that it builds on, and the guesses that it may see.
        lessons: What it is taught.
        tokenizer: How the run's raw text was split, if it was.
    """

    background: Background | None = field(default=None, repr=False)
    lessons: Lessons = field(default_factory=Lessons, repr=False)
    tokenizer: Tokenizer | None = field(default=None, repr=False)

    method: ClassVar[str] = "teach"
    version: ClassVar[int] = VERSION

    @property
    def model_(self) -> TaughtModel:
        model = super().model_
        assert isinstance(model, TaughtModel)
        return model

    @property
    def classes_(self) -> np.ndarray:
        """The tags, in the order of `predict_proba`'s columns."""
        return np.array(self.model_.tags.words, object)

    def fit(self, sentences: Text = (), y: object = None) -> Self:
        """Learn the lessons afresh. `sentences` is raw text, and may be empty."""
        super().fit(sentences)
        self.tokenizer_ = self.tokenizer
        return self

    def predict(self, sentences: Text) -> list[np.ndarray]:
        """One array of tags per sentence."""
        corpus = as_corpus(sentences)
        return corpus.split(self.classes_[self.tag(corpus).codes])

    def naming(self, labels: PathLike | None) -> Naming:
        if labels not in (None, "auto"):
            raise MitagsError(
                "A taught run has its own names. Leave out `labels`, or teach it that file with "
                "`mitags teach RUN --labels FILE --out TAGGER`."
            )
        tag_set = self.model_.tag_set
        odd = odd_tags(self.model_.lessons) if self.model_.version > 1 else []
        names = dict(enumerate(tag_set.tags.words))
        return Naming("", names, slips=frozenset([*tag_set.slips, *odd]))

    def knows(self, words: Iterable[str]) -> np.ndarray:
        """Whether each word was taught, in a sentence or in the dictionary, in any case."""
        taught, dictionary = self.model_.lessons.lower_case_words, self.model_.lessons.dictionary
        known = (word.lower() in taught or listed_tags(dictionary, word) for word in words)
        return np.fromiter(map(bool, known), bool)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a run. `force` replaces one, unless that would lose what it was taught."""
        saved = self.saved()
        with staged(path, force=force, holds_lessons_of=self.holds_lessons_of) as work:
            write_model(work, saved)

    def holds_lessons_of(self, run: Path) -> bool:
        """Whether this tagger was taught all that the one in the folder `run` was."""
        assert self.background
        other = load(run, device="cpu")
        lessons = lessons_of(other)
        if background_of(other).tagger.fingerprint_ == self.background.tagger.fingerprint_:
            has_names = self.lessons.code_names.keys() >= lessons.code_names.keys()
        else:
            has_names = not lessons.code_names or bool(self.lessons.carried_names)
        return has_names and self.lessons.covers(lessons)

    def resolved(self, corpus: Corpus) -> Self:
        """An untrained copy with the settings that `fit` would use. The raw text may be empty."""
        check_count("seed", self.seed, 0, 2**32 - 1)
        if self.background is None or not (self.lessons.tags or self.lessons.lexicon):
            raise MitagsError(
                "There is nothing to teach. Give `mitags teach` a run, and tagged sentences, "
                "a sheet with some answers, a `dictionary`, a `lexicon` or `labels`."
            )
        check_declared(self.lessons)
        k = len(TagSet.of(self.lessons, self.background, thinned(corpus)))
        return replace(self, k=k, device="cpu")

    def _train(self, corpus: Corpus) -> tuple[Model, Training]:
        assert self.background
        warn_of_slips(self.lessons)
        learner = Learner(self.background, self.lessons, thinned(corpus), self.seed)
        settings, no_estimate = Settings(), obstacle(learner)
        details = {
            "taught": self.lessons.sizes(),
            "estimate": None if no_estimate else estimate(learner, settings),
            "no_estimate": no_estimate,
        }
        model = learner.fit(settings)
        agreement = learner.agreement(model, settings)
        return model, Training("fit", agreement, "% of the examples", details)

    def _restore(self, state: State) -> Model:
        return TaughtModel.restore(state, self.device)

    @classmethod
    def from_saved(cls, saved: Saved, device: str) -> Self:
        tagger = super().from_saved(saved, device)
        tagger.tokenizer = saved.tokenizer
        tagger.background, tagger.lessons = tagger.model_.background, tagger.model_.lessons
        return tagger

    def _portable(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The run and the lessons are saved with the model."""
        return {name: settings[name] for name in ("k", "seed")}


def thinned(text: Corpus) -> Corpus:
    """Returns evenly spaced sentences of a large text, without their tags."""
    return text.unlabelled()[:: 1 + len(text.ids) // _MAX_TEXT_TOKENS]


def background_of(tagger: Tagger) -> Background:
    """Returns the run that a taught tagger builds on, or an untaught one itself."""
    if isinstance(tagger.model_, TaughtModel):
        return tagger.model_.background
    return Background(tagger, tagger.guesses_)


def lessons_of(tagger: Tagger) -> Lessons:
    return tagger.model_.lessons if isinstance(tagger, Taught) else Lessons()
