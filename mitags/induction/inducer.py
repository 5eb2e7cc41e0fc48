"""Tag induction by maximising mutual information."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from mitags import progress
from mitags.core.choices import SEARCHABLE, Choice, GivenObjective, objective_name, parse_objective
from mitags.core.parts import saved_name
from mitags.corpus.corpus import Corpus, Text, as_corpus
from mitags.corpus.joining import join_corpora
from mitags.corpus.splits import held_out_share
from mitags.devices import resolve_device
from mitags.finders.finder import Finder
from mitags.finders.text import PreparedText
from mitags.finders.weights import Recipe, Weights
from mitags.formats.treebanks import check_forms
from mitags.induction import migration
from mitags.induction.settings import AUTO, CANDIDATE_KS, PRESETS, Level, MergeRule, Start, is_fine
from mitags.models.guesses import TrainingWithGuesses
from mitags.models.lexicon import Lexicon, certain
from mitags.models.model import Model, Training
from mitags.models.tagger import Tagger
from mitags.storage.saved import Saved
from mitags.storage.state import State, part

# What only training needs is imported there, so that `mitags tag` starts quickly.
if TYPE_CHECKING:
    from mitags.core.encoders import Encoders
    from mitags.finders.gradient import GradientFinder, TrainedEncoders
    from mitags.induction.codes import WordCodes
    from mitags.induction.vector_evidence import VectorEvidence
    from mitags.vectors.pretrained import PretrainedVectors


@dataclass(kw_only=True, eq=False)
class Inducer(Tagger):
    """Learns tags from raw text: finds fine classes, merges them into k, and votes on the codes.

    Args:
        k: The number of codes, as for `Tagger`, or `auto` for the one that restarts agree on.
        objective: `mmi`, `variational`, `adjacent`, `infonce`, `mine`, `nwj`, `null`, another
            installed name or `FILE.py:NAME`; one with settings, as `nwj:temperature=2`; a sum, as
            `mmi+variational`; or an `Objective`, a function or a module of your own. By default
            `mmi+variational`, or `variational` with encoders that you name or a random start.
        preset: `default`, or `paper` for Stratos's model. It fills in the settings left as None.
        start: What finds the classes: the compiled `search`, which knows `mmi`, `variational` and
            their sum; `anneal`, for any objective; or Adam from `random` weights.
        merge: How fine classes become k: `learned` from other languages' gold tags, by the
            objective's own `information`, or `none` to find k directly. By default `learned`,
            and `none` from a random start.
        restarts: Runs of the start, which vote on the codes. By default up to 8: fewer for a
            larger vocabulary or if the first two agree, and one from a random start.
        level: `token` lets trained encoders or vectors choose a code for each token. Without
            them it matters only for unseen words and for those that open a sentence. `type` gives
            word classes.
        spelling: False hides how words are written, capitals included, from every stage.
        window: The neighbours on each side that make up a context.
        encoders: The pair that Adam trains: `linear`, `paper`, `sentence`, another installed name,
            `FILE.py:NAME`, or a subclass of `Encoders` or `SentenceEncoders`.
        epochs: Passes of annealing or of Adam. After the search there are none by default, and
            more train encoders from the search's codes.
        batch_size: Tokens in a step of annealing or of Adam.
        learning_rate: Adam's, for encoders and critics.
        hold_out: The share of the sentences to keep out of training, and measure the objective on.
        fold_case: Lower-case a sentence's first word, unless it is usually capitalised.
        min_count: Rarer words are left out of the vocabulary, and get codes as unseen words do.
        max_types: So are all but this many of the commonest.
        vectors: A Hugging Face encoder's name or folder, as one more view of each token. It counts
            for as much as it proves useful on the text.
        layers: That encoder's layers to use, counted from 1.
        revision: Its commit on the hub.
        head: The file of a head that you have fitted for it, or `none`. By default
            `FacebookAI/xlm-roberta-base` has the one that ships, and other encoders have none.
        transfer: The file of a transfer model that you have fitted, in place of the shipped one.

    The other settings are those of `Tagger`.
    """

    k: int | str | None = None  # type: ignore[assignment]
    objective: GivenObjective | None = None
    preset: str = "default"
    start: Start | None = None
    merge: MergeRule | None = None
    restarts: int | None = None
    level: Level | None = None
    spelling: bool = True
    window: int = 2
    encoders: "str | type[Encoders] | None" = None
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    hold_out: float | None = None
    fold_case: bool | None = None
    min_count: int = 1
    max_types: int | None = None
    vectors: str | None = None
    layers: Sequence[int] | None = None
    revision: str | None = None
    head: str | None = None
    transfer: str | None = None

    method: ClassVar[str] = "induce"
    version: ClassVar[int] = 2

    def fit(
        self,
        sentences: Text,
        y: object = None,
        *,
        extra_text: Text | None = None,
        callback: progress.Callback | None = None,
    ) -> Self:
        """Learn from a `Corpus` or from lists of words, and from any `extra_text` as well.

        Gold tags are never seen. `callback(epoch, figures)` is called after each epoch of
        annealing or of Adam.
        """
        corpus = as_corpus(sentences)
        if extra_text is not None and len(corpus.ids):
            corpus = join_corpora([corpus, as_corpus(extra_text).unlabelled()])
        with progress.calling_back(callback):
            return super().fit(corpus)

    def _train(self, corpus: Corpus) -> tuple[Model, Training]:
        from mitags.induction.codes import find_codes
        from mitags.induction.defaults import default_restarts
        from mitags.induction.measuring import training_record
        from mitags.upos.model import TransferModel

        assert self.merge is not None
        corpus, unseen = self._hold_out(corpus)
        transfer = TransferModel.load(self.transfer)
        text = self._prepare(corpus, transfer.search_weights)

        found = find_codes(
            self._finder(text),
            text,
            transfer,
            k=self.max_k,
            merge=self.merge,
            restarts=self.restarts or max(2, default_restarts(len(text.words), self.max_k)),
            seed=self.seed,
            threads=self.threads,
            may_settle=self.restarts is None,
            chooses_k=self.k == AUTO,
            hard_forms=self.choice.hard_forms or ("mmi",),
            window=self.window,
            weigh_vectors=partial(self._weigh_vectors, text) if self.vectors else None,
        )
        trained = self._train_encoders(text, found) if self.encoders else None
        lexicon = self._lexicon(text, found, trained)
        model = self._with_vectors(text, lexicon, found.vectors)

        training = training_record(self, text, found, trained, lexicon, unseen)
        guesses = found.guesses.of_codes(model, found.k, corpus)
        return model, TrainingWithGuesses(**vars(training), guesses=guesses)

    def _hold_out(self, corpus: Corpus) -> tuple[Corpus, Corpus | None]:
        if not self.hold_out:
            return corpus, None
        is_held = held_out_share(len(corpus), self.hold_out)
        return corpus.select(~is_held), corpus.select(is_held)

    def _prepare(self, corpus: Corpus, search_weights: Weights) -> PreparedText:
        text = PreparedText.of(
            corpus,
            search_weights,
            fold_case=bool(self.fold_case),
            spelling=self.spelling,
            min_count=self.min_count,
            max_types=self.max_types,
            max_tokens=PRESETS[self.preset].max_tokens,
        )
        if self.k != AUTO:
            text.check_enough_types(self._k)
        return text

    def _finder(self, text: PreparedText) -> Finder:
        if self.start == "random":
            assert self.epochs is not None
            return self._gradient_finder(text, self.epochs)
        from mitags.finders.exchange.rare_words import ENOUGH_TOKENS, RareWordFinder

        # An objective that the search does not know gets its usual terms.
        hard_forms = self.choice.hard_forms if self.choice.is_searchable else SEARCHABLE
        recipe, read = text.recipe(hard_forms, self.window), text.corpus
        if self.start == "anneal":
            read = read.sample(PRESETS[self.preset].max_gradient_tokens or len(read.ids))
            finder = self._annealing(text, read)
        else:
            finder = self._search(text, recipe)
        if len(read.ids) == len(text.whole.ids):
            return finder
        progress.say(
            f"Classes are found in {len(read.ids):,} of the {len(text.whole.ids):,} words. Each "
            f"rarer word is then classed from all its occurrences, or at least {ENOUGH_TOKENS}."
        )
        return RareWordFinder(finder, read.counts, text, recipe, self.threads)

    def _search(self, text: PreparedText, recipe: Recipe) -> Finder:
        from mitags.finders.exchange.search import ExchangeFinder

        if is_fine(self.max_k):
            recipe = recipe.for_fine_tags(len(text.corpus.ids))
        if self.merge != "learned":
            # The learned merge mends roughly found classes. Without it they must be found well.
            recipe = replace(recipe, sweeps=2 * recipe.sweeps)
        return ExchangeFinder(text.corpus, text.traits, recipe, self.seed, self.threads)

    def _annealing(self, text: PreparedText, sample: Corpus) -> Finder:
        from mitags.finders.annealing import AnnealingFinder

        assert self.epochs and self.batch_size and self.learning_rate
        return AnnealingFinder(
            corpus=sample,
            traits=text.traits,
            recipe=text.recipe(SEARCHABLE, self.window),
            objective=self.choice,
            epochs=self.epochs,
            batch_size=self.batch_size,
            critic_rate=self.learning_rate,
            seed=self.seed,
            device=self.device,
            threads=self.threads,
        )

    def _gradient_finder(self, text: PreparedText, epochs: int) -> "GradientFinder":
        from mitags.core.trainer import Optimization
        from mitags.core.views import VectorView
        from mitags.finders.gradient import GradientFinder

        assert self.batch_size and self.learning_rate
        encoders, view = self.encoders_class(), None
        if self.vectors and encoders.may_read_vectors:
            view = VectorView.fitted(self._pretrained(self.device), text.written, {})
        return GradientFinder(
            text=text,
            encoders=encoders,
            view=view,
            objective=self.choice,
            window=self.window,
            optimization=Optimization(epochs, self.learning_rate),
            batch_size=self.batch_size,
            max_tokens=PRESETS[self.preset].max_gradient_tokens,
            seed=self.seed,
            device=self.device,
            threads=self.threads,
        )

    def _train_encoders(self, text: PreparedText, found: "WordCodes") -> "TrainedEncoders":
        """Returns encoders for the final codes: the finder's, or new ones that start from them."""
        first = found.restarts[0]
        if first.trained and first.trained.model.width == found.k:
            return first.trained
        # A finder that has a curve has spent the epochs.
        epochs = 0 if first.curve else self.epochs or 0
        return self._gradient_finder(text, epochs).train(found.k, found.codes)

    def _lexicon(
        self, text: PreparedText, found: "WordCodes", trained: "TrainedEncoders | None"
    ) -> Lexicon:
        table = trained.table if trained else certain(found.codes, found.k)
        tags_tokens = self.level == "token"
        lexicon = text.lexicon(table) if tags_tokens else text.word_classes(table)
        if trained and (tags_tokens or trained.model.encoders.reads_any_word()):
            from mitags.core.lexicon import EncodedLexicon

            return EncodedLexicon.of(lexicon, trained.model, tags_tokens)
        return lexicon

    def _weigh_vectors(self, text: PreparedText, tags: np.ndarray) -> "VectorEvidence":
        from mitags.induction.vector_evidence import VectorEvidence
        from mitags.upos.head import head_for

        source = self._pretrained(self.device)
        return VectorEvidence.of(source, head_for(source.settings, self.head), text, tags)

    def _with_vectors(
        self, text: PreparedText, lexicon: Lexicon, vectors: "VectorEvidence | None"
    ) -> Model:
        if vectors is None or not vectors.weight:
            return lexicon
        # The other merges are for codes that owe nothing to a model of gold tags.
        model, table = vectors.join(lexicon, with_tags=self.merge == "learned")
        return model if self.level == "token" else text.word_classes(table)

    @property
    def choice(self) -> Choice:
        return parse_objective(self.objective)

    @property
    def max_k(self) -> int:
        """`k`, or the most codes that `auto` may choose."""
        return CANDIDATE_KS[-1] if self.k == AUTO else self._k

    def encoders_class(self) -> "type[Encoders]":
        from mitags.core.encoders import Encoders

        return Encoders.named(self.encoders)

    def _resolve(self, corpus: Corpus) -> dict[str, Any]:
        from mitags.induction.defaults import filled_in, vector_settings

        check_forms(corpus)
        with_k = self if self.k == AUTO else replace(self, **super()._resolve(corpus))
        settings = filled_in(with_k, corpus).get_params()
        return settings | vector_settings(self) if self.vectors else settings

    def _needs_torch(self) -> bool:
        return self.start != "search" or self.encoders is not None or self.vectors is not None

    def _adopt(self, settled: Self, model: Model, training: Training | None) -> None:
        super()._adopt(settled, model, training)
        if training:
            self.settings_["restarts"] = training.details["restarts"]
            self.settings_["k"] = training.details.get("chosen_k", settled.k)

    def _portable(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A run keeps only the names of a researcher's own parts."""
        objective, encoders = (
            objective_name(settings["objective"]),
            saved_name(settings["encoders"]),
        )
        return super()._portable(settings) | {"objective": objective, "encoders": encoders}

    @classmethod
    def from_saved(cls, saved: Saved, device: str) -> Self:
        if saved.method_version == 1:
            saved = migration.from_version_1(saved)
        if part("core", saved.state):
            from mitags.core.encoders import Encoders

            Encoders.check_known(saved.settings["encoders"])
        return super().from_saved(saved, device)

    def _restore(self, state: State) -> Model:
        def open_vectors() -> "PretrainedVectors":
            return self._pretrained(resolve_device(self.device))

        if part("core", state):
            from mitags.core.lexicon import EncodedLexicon

            lexicon: Lexicon = EncodedLexicon.reopen(
                state, self.encoders, resolve_device(self.device), open_vectors
            )
        else:
            lexicon = Lexicon.restore(state)
        if part("vectors", state):
            from mitags.induction.vector_model import VectorModel

            return VectorModel.restore(state, lexicon, open_vectors)
        return lexicon

    def _pretrained(self, device: str) -> "PretrainedVectors":
        from mitags.vectors.pretrained import PretrainedVectors

        assert self.vectors is not None
        return PretrainedVectors(self.vectors, self.layers, self.revision, device)
