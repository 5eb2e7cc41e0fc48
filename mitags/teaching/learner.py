"""Fitting a taught model to lessons."""

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.corpus.vocabulary import Vocabulary
from mitags.errors import MitagsError
from mitags.metrics.accuracy import percent
from mitags.models.naming import UD_TAGS
from mitags.models.tagger import MOST_CODES
from mitags.teaching import crf
from mitags.teaching.clues import Background, Features
from mitags.teaching.examples import NAMED, UNUSED, Examples
from mitags.teaching.lessons import Lessons
from mitags.teaching.model import Prior, TaughtModel, values_of
from mitags.teaching.names import Names
from mitags.teaching.settings import Settings

# With fewer tagged words and entries than this, the lack of one of UD's tags may be chance.
_ENOUGH_TO_SHOW_EVERY_TAG = 1000
_TRANSLATION_STEPS = 6


def tag_set(lessons: Lessons, background: Background) -> list[str]:
    """The taught tags. While they are few examples of UD's, the rest of UD's are guessed too."""
    taught = lessons.tags
    if len(taught) > MOST_CODES:
        raise MitagsError(
            f"There are {len(taught):,} different tags, and the limit is {MOST_CODES:,}. "
            "Check which column holds them, or coarsen them with `tag_map`."
        )
    is_open = set(taught) <= set(UD_TAGS) and taught.total() < _ENOUGH_TO_SHOW_EVERY_TAG
    return list(UD_TAGS) if is_open and background.guesses else sorted(taught)


class Learner:
    """The examples are read once, and can then be learned from in whole or in part."""

    def __init__(self, background: Background, lessons: Lessons, text: Corpus, seed: int) -> None:
        self.background, self.lessons, self.seed = background, lessons, seed
        self.tags = tags = Vocabulary(tag_set(lessons, background))
        self.names = names = Names.of(lessons, tags, background, text)
        random = np.random.default_rng(seed)
        self.examples = Examples.of(lessons, tags, background, names, text, random)
        clues = self.examples.clues
        self.features = Features.of(clues)
        self._found, self._values = self.features.find(clues), values_of(clues)

    def fit(self, settings: Settings, left_out: np.ndarray | None = None) -> TaughtModel:
        """`left_out` is true of the tokens whose tags are not to be seen."""
        examples, rates = self.examples, settings.rates
        kinds, allowed, clues = examples.kinds, examples.allowed, examples.clues
        if left_out is not None:
            kinds, allowed = np.where(left_out, UNUSED, kinds), allowed | left_out[:, None]
        importance = np.array([0, 1, settings.entry_weight, settings.named_weight])[kinds]
        translation = self._translation(importance, settings) + np.float32(settings.guess_floor)
        prior = Prior(translation, settings.guess_weight, settings.name_weight)
        # An example from a named code must be explained without that name, or it teaches nothing.
        scores = prior.scores(clues, self.names.shares(clues) * (examples.kinds != NAMED)[:, None])
        inputs = crf.Inputs(self._found, self._values, scores, allowed)

        tags = len(self.tags)
        shapes = (len(self.features), tags), (tags, self._values.shape[1]), (tags, tags)
        weights = crf.Weights(*(np.zeros(shape, np.float32) for shape in shapes))
        first_rates = crf.Rates(
            np.array([rates[template.group] for template in self.features.templates], "f4"),
            np.array([rates[name] for name, own in clues.values.items() for _ in own.T], "f4"),
            rates["transitions"],
        )
        spans, random = examples.spans(kinds != UNUSED), np.random.default_rng(self.seed)
        if len(spans):
            order = np.concatenate([random.permutation(len(spans)) for _ in range(settings.epochs)])
            sizes = np.maximum.reduceat(importance, spans[:, 0])[order]
            sizes *= np.linspace(1, 0, len(order), endpoint=False)
            crf.descend(inputs, weights, first_rates, spans[order], sizes, settings.dropout, random)
        return TaughtModel(
            self.background, self.lessons, self.tags, self.features, self.names, prior, weights
        )

    def agreement(self, model: TaughtModel) -> float:
        """The percentage of the examples that get a tag which they may have."""
        examples = self.examples
        tokens, tags = np.flatnonzero(examples.kinds), model.from_clues(examples.clues).argmax(1)
        return percent(examples.allowed[tokens, tags[tokens]].sum(), len(tokens))

    def _translation(self, importance: np.ndarray, settings: Settings) -> np.ndarray:
        """[UPOS, tag]: the table that best turns the guesses into the examples' tags, by EM.

        It is how the guesses serve a tag set of the user's own, and it learns their usual errors.
        """
        is_same = np.equal.outer(UD_TAGS, [tag.upper() for tag in self.tags.words])
        beliefs = settings.trust * is_same + settings.doubt / len(self.tags)
        table, clues = beliefs / beliefs.sum(1, keepdims=True), self.examples.clues
        if clues.upos is not None:
            tokens = np.flatnonzero(importance)
            upos, allowed = clues.upos[tokens], self.examples.allowed[tokens]
            words = clues.corpus.ids[tokens]
            # One common word must not speak for a whole tag.
            votes = importance[tokens] / np.sqrt(np.bincount(words)[words])
            for _ in range(_TRANSLATION_STEPS):
                likelihood = (upos @ table * allowed).sum(1)
                counts = beliefs + table * (upos.T @ (allowed * (votes / likelihood)[:, None]))
                table = counts / counts.sum(1, keepdims=True)
        return table.astype(np.float32)
