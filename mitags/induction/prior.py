"""The control for every objective: the search with none of them."""

from dataclasses import dataclass
from typing import ClassVar

from mitags.corpus.corpus import Corpus
from mitags.features.casing import fold_openings, true_capitals
from mitags.features.traits import word_traits
from mitags.metrics.sequence import neighbour_information
from mitags.models.lexicon import Lexicon, certain
from mitags.models.model import Model, Training
from mitags.models.tagger import Tagger
from mitags.search.search import Search
from mitags.storage.state import State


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
        search = Search(corpus, word_traits(corpus), [], self.threads)
        search.anneal(self._k, restarts=1, seed=self.seed)
        codes = search.codes(self._k)
        tags = corpus.per_token(codes)
        bits = neighbour_information(corpus, tags, tags)
        training = Training("class-bigram information", bits, "bits")
        return Lexicon.build(corpus, certain(codes, self._k), capitals), training

    def _restore(self, state: State) -> Model:
        return Lexicon.restore(state)
