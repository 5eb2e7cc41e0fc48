"""Fitting a taught model to lessons."""

from dataclasses import replace
from itertools import compress

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.metrics.accuracy import percent
from mitags.teaching import crf
from mitags.teaching.clues import Background
from mitags.teaching.examples import GUESSED, LEXICAL, NAMED, UNUSED, Examples
from mitags.teaching.features import Features
from mitags.teaching.lessons import Lessons
from mitags.teaching.model import TaughtModel
from mitags.teaching.names import Names
from mitags.teaching.prior import Prior, stem_scores
from mitags.teaching.settings import Settings
from mitags.teaching.stems import Stems
from mitags.teaching.tag_set import TagSet


class Learner:
    """The examples are read once, and can then be learned from in whole or in part."""

    def __init__(self, background: Background, lessons: Lessons, text: Corpus, seed: int) -> None:
        self.background, self.lessons, self.seed = background, lessons, seed
        self.tag_set = TagSet.of(lessons, background, text)
        self.stems = Stems(lessons.lexicon)
        meant = lessons.renamed(self.tag_set.slips)
        self.names = Names.of(meant, self.tag_set.tags, background, text)
        random = np.random.default_rng(seed)
        self.examples = Examples.of(
            meant, self.tag_set, background, self.names, self.stems, text, random
        )
        self.features = Features.of(self.examples.clues)
        self._found = self.features.find(self.examples.clues)
        is_lexical = self.examples.kinds == LEXICAL
        self._found[is_lexical] = self.features.without("stem", self._found[is_lexical])
        self._values = self.examples.clues.all_values

    def fit(self, settings: Settings) -> TaughtModel:
        return self._fit(self.lessons, self.examples, settings)

    def fit_without(self, is_held_out: np.ndarray, settings: Settings) -> TaughtModel:
        """Returns a model that has not seen some tagged sentences. `is_held_out` is [sentence]."""
        examples = self.examples
        tokens = np.repeat(is_held_out, examples.clues.corpus.lengths)
        kinds = np.where(tokens, UNUSED, examples.kinds)
        rest = Examples(examples.clues, kinds, examples.allowed | tokens[:, None])
        sentences = dict(compress(self.lessons.sentences.items(), ~is_held_out))
        return self._fit(replace(self.lessons, sentences=sentences), rest, settings)

    def agreement(self, model: TaughtModel, settings: Settings) -> float:
        """Returns the percentage of the examples that get a tag which they may have."""
        examples = self.examples.following(model.prior.by_stem, settings)
        tokens = np.flatnonzero((examples.kinds != UNUSED) & (examples.kinds != GUESSED))
        tags = model.from_clues(examples.clues).argmax(1)
        return percent(examples.allowed[tokens, tags[tokens]].sum(), len(tokens))

    def _fit(self, lessons: Lessons, examples: Examples, settings: Settings) -> TaughtModel:
        importance = examples.importance(settings)
        by_stem = stem_scores(examples, importance, self.tag_set, self.stems, settings)
        examples = examples.following(by_stem, settings)
        prior = Prior.fit(examples, importance, self.tag_set, by_stem, settings)
        # An example from a named code must be explained without that name, or it teaches nothing.
        name_shares = self.names.shares(examples.clues) * (examples.kinds != NAMED)[:, None]
        scores = prior.scores(examples.clues, name_shares)
        spans = examples.spans(importance > 0)

        def descend(found: np.ndarray) -> crf.Weights:
            inputs = crf.Inputs(found, self._values, scores, examples.allowed)
            return self._descend(inputs, spans, importance, settings)

        # Weights that lean on glosses would fail without them, so such text has its own.
        weights = descend(self.features.without("gloss", self._found))
        gloss_weights = descend(self._found) if examples.clues.is_glossed.any() else None
        parts = self.background, lessons, self.tag_set, self.features, self.names, prior
        return TaughtModel(*parts, weights, gloss_weights)

    def _descend(
        self, inputs: crf.Inputs, spans: np.ndarray, importance: np.ndarray, settings: Settings
    ) -> crf.Weights:
        tags = len(self.tag_set)
        shapes = (len(self.features), tags), (tags, inputs.values.shape[1]), (tags, tags)
        weights = crf.Weights(*(np.zeros(shape, np.float32) for shape in shapes))
        if len(spans):
            random = np.random.default_rng(self.seed)
            order = np.concatenate([random.permutation(len(spans)) for _ in range(settings.epochs)])
            sizes = np.maximum.reduceat(importance, spans[:, 0])[order]
            sizes *= np.linspace(1, 0, len(order), endpoint=False)
            rates = self._rates(settings)
            crf.descend(inputs, weights, rates, spans[order], sizes, settings.dropout, random)
        return weights

    def _rates(self, settings: Settings) -> crf.Rates:
        rates, values = settings.rates, self.examples.clues.values
        by_template = [rates[template.group] for template in self.features.columns]
        by_value = [rates[name] for name in values for _ in range(values[name].shape[1])]
        return crf.Rates(
            np.array(by_template, np.float32), np.array(by_value, np.float32), rates["transitions"]
        )
