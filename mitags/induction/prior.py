"""The control for every objective: the search with none of them."""

from dataclasses import dataclass
from typing import ClassVar

from mitags.corpus.casing import fold_openings, true_capitals
from mitags.corpus.corpus import Corpus
from mitags.metrics.sequence import neighbour_information
from mitags.models.lexicon import Lexicon, softmax
from mitags.models.model import Model, State, Training
from mitags.models.tagger import Tagger
from mitags.search.recipe import search


@dataclass(kw_only=True, eq=False)
class SpellingPrior(Tagger):
    """Clusters words by their spelling and frequency alone, without looking at any context."""

    method: ClassVar[str] = "prior"

    def _needs_torch(self) -> bool:
        return False

    def _train(self, corpus: Corpus) -> tuple[Model, Training]:
        capitals = true_capitals(corpus)
        corpus = fold_openings(corpus, capitals)
        self._check_enough_types(self._k, corpus, " once first words are lower-cased")
        scores = search(corpus, [], self._k, self.seed)
        codes = scores.argmax(1)[corpus.ids]
        bits = neighbour_information(corpus, codes, codes)
        training = Training("class-bigram information", bits, "bits")
        return Lexicon.build(corpus, softmax(scores), capitals), training

    def _restore(self, state: State) -> Model:
        return Lexicon.restore(state)
