"""Tag induction by maximising mutual information."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy import sparse

from mitags import progress
from mitags.corpus.corpus import Corpus, Text, as_corpus
from mitags.corpus.joining import join_corpora
from mitags.devices import resolve_device
from mitags.features.casing import fold_openings, true_capitals
from mitags.features.traits import Traits, word_traits
from mitags.features.trimming import trim
from mitags.induction import settings
from mitags.induction.presets import AUTO, PRESETS
from mitags.induction.vector_view import Components, VectorModel, both_views, summed_by_word
from mitags.metrics.sequence import neighbour_information
from mitags.models import registry
from mitags.models.context import ContextScores
from mitags.models.lexicon import Lexicon, certain
from mitags.models.model import Model, Training
from mitags.models.tagger import Tagger
from mitags.storage.state import State, part

if TYPE_CHECKING:
    from mitags.vectors.pretrained import PretrainedVectors

_RESTARTS_TO_COMPARE = 4


@dataclass(kw_only=True, eq=False)
class Inducer(Tagger):
    """Learns tags from raw text.

    Args:
        k: The number of codes, as for `Tagger`, or `auto` for the one that restarts agree on.
        objective: `variational` (co-training), `mmi`, or another installed objective.
        preset: `default`, the slower `best`, or `paper` for Stratos's model. It fills in the
            settings left as None.
        level: `token` lets a word's code depend on its context; `type` gives word classes.
        start: `search` begins from the discrete search's codes, `random` from random weights.
        restarts: Searches that vote on the codes. By default, fewer for a larger vocabulary.
        epochs: Passes of gradient training. With 0 the search's codes are the result, and by
            default it runs once.
        batch_size: Tokens in a step.
        learning_rate: Adam's.
        fold_case: Lower-case a sentence's first word, unless it is usually capitalised.
        min_count: Rarer words are left out of the vocabulary, and get codes as unseen words do.
        max_types: So are all but this many of the commonest.
        vectors: A Hugging Face encoder's name or folder, as one more view of each token.
        layers: That encoder's layers to use, counted from 1.
        revision: Its commit on the hub.

    The other settings are those of `Tagger`.
    """

    k: int | str | None = None  # type: ignore[assignment]
    objective: str = "variational"
    preset: str = "default"
    level: str | None = None
    start: str | None = None
    restarts: int | None = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    fold_case: bool | None = None
    min_count: int = 1
    max_types: int | None = None
    vectors: str | None = None
    layers: Sequence[int] | None = None
    revision: str | None = None

    method: ClassVar[str] = "induce"

    def fit(self, sentences: Text, y: object = None, *, extra_text: Text | None = None) -> Self:
        """Learn from a `Corpus` or from lists of words, and from any `extra_text` as well.

        Gold tags are never seen.
        """
        corpus = as_corpus(sentences)
        if extra_text is not None and len(corpus.ids):
            corpus = join_corpora([corpus, as_corpus(extra_text).unlabelled()])
        return super().fit(corpus)

    def _resolve(self, corpus: Corpus) -> dict[str, Any]:
        own = settings.resolve(self.get_params())
        if self.vectors is not None:
            own |= self._pretrained("cpu").settings
        return own if self.k == AUTO else super()._resolve(corpus) | own

    def _needs_torch(self) -> bool:
        return self.epochs != 0 or self.vectors is not None

    def _train(self, text: Corpus) -> tuple[Model, Training]:
        capitals = true_capitals(text) if self.fold_case else None
        corpus = text if capitals is None else fold_openings(text, capitals)
        whole_size, corpus = len(corpus.vocabulary), trim(corpus, self.min_count, self.max_types)
        is_trimmed = len(corpus.vocabulary) < whole_size
        if self.k != AUTO:
            done = "rare ones are left out" if is_trimmed else "first words are lower-cased"
            self._check_enough_types(self._k, corpus, f" once {done}")
        source = None if self.vectors is None else self._pretrained(self.device)
        components = Components.of(source, text) if source else None

        table, context, training = self._learn_codes(corpus, components)
        lexicon = Lexicon.build(corpus, table, capitals, context)
        if source and components and self.epochs:
            progress.say("Co-training with the vectors.")
            from_text = lexicon.probabilities(text)
            scores = components.co_train(from_text)
            if self.level == "token":
                scores = components.projection.then(scores)
                return VectorModel(lexicon, scores, lambda: source), training
            sums = summed_by_word(corpus, both_views(scores(components.values), from_text))
            lexicon = Lexicon.build(corpus, sums / sums.sum(1, keepdims=True), capitals)
        if is_trimmed and self.level == "type":
            lexicon.guess_by_spelling_alone()
        return lexicon, training

    def _restore(self, state: State) -> Model:
        if part("vectors", state):
            return VectorModel.restore(state, lambda: self._pretrained(resolve_device(self.device)))
        return Lexicon.restore(state)

    def _learn_codes(
        self, corpus: Corpus, components: Components | None
    ) -> tuple[np.ndarray | sparse.csr_array, ContextScores | None, Training]:
        if self.start == "random":
            return self._descend(corpus, {}, None)
        traits = word_traits(corpus)
        codes, details = self._search(corpus, traits, components)
        if self.epochs:
            table, context, training = self._descend(corpus, traits, codes)
            return table, context, replace(training, details=training.details | details)
        # The objective for hard codes, with the next word as the only context.
        tags = corpus.per_token(codes)
        bits = neighbour_information(corpus, tags, tags if self.objective == "mmi" else corpus.ids)
        training = Training(self.objective, bits, "bits", details | {"context": "the next word"})
        return certain(codes, self._k), None, training

    def _search(
        self, corpus: Corpus, traits: Traits, components: Components | None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Each word's code. This settles `restarts`, and a `k` of `auto`."""
        from mitags.search.recipe import HARD_FORMS
        from mitags.search.search import CANDIDATE_KS, Search, fine_size

        types, preset = len(corpus.vocabulary), PRESETS[self.preset]
        most = CANDIDATE_KS[-1] if self.k == AUTO else self._k
        if self.restarts is None:
            affordable = preset.search_budget // (types * fine_size(most, types))
            is_quick = self.epochs == 0 and self.preset == "default"
            least = _RESTARTS_TO_COMPARE if self.k == AUTO else 1
            self.restarts = max(least, 1 if is_quick else min(affordable, preset.most_restarts))
        vectors = summed_by_word(corpus, components.values) if components else None
        search = Search(corpus, traits, HARD_FORMS[self.objective](corpus), self.threads, vectors)
        search.anneal(most, self.restarts, self.seed)
        details = {}
        if self.k == AUTO:
            self.k, details["agreement_by_k"] = search.choose_k()
        return search.codes(self._k), details

    def _descend(
        self, corpus: Corpus, traits: Traits, codes: np.ndarray | None
    ) -> tuple[np.ndarray | sparse.csr_array, ContextScores | None, Training]:
        from mitags.codes.loop import reproducibly
        from mitags.induction.schedules import Course

        assert self.batch_size and self.learning_rate and self.epochs
        sample = corpus.sample(PRESETS[self.preset].most_tokens or len(corpus.ids))
        objective = registry.find("objective", self.objective)
        pace = self.epochs, self.batch_size, self.learning_rate
        course = Course(sample, self._k, objective, *pace, self.seed, self.device)
        with reproducibly(self.seed, self.device, self.threads):
            if codes is not None and settings.is_anchored(self.preset, self.start):
                trained = course.anchored(traits, codes, self.level == "token")
            else:
                trained = course.free(self.preset, codes)
        changed = trained.last_codes != trained.first_codes
        details = {
            "before_gradient_training": trained.before,
            "changed_words": 100 * float(np.average(changed, weights=corpus.counts)),
            "changed_types": 100 * float(changed.mean()),
        }
        curves = [{"bits, averaged over batches": bits} for bits in trained.epochs]
        training = Training(self.objective, trained.after, "bits", details, curves)
        return trained.table, trained.context, training

    def _pretrained(self, device: str) -> "PretrainedVectors":
        from mitags.vectors.pretrained import PretrainedVectors

        assert self.vectors is not None
        return PretrainedVectors(self.vectors, self.layers, self.revision, device)
