"""A second look at the words of which a sample has too few, in the whole text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mitags import progress
from mitags.compiling import kernel_threads
from mitags.corpus.corpus import Corpus
from mitags.corpus.counting import pair_counts
from mitags.finders.exchange.partition import Partition
from mitags.finders.exchange.recipe import likelihood, trait_prior
from mitags.finders.finder import Finder, Found
from mitags.finders.text import PreparedText
from mitags.finders.weights import Recipe
from mitags.models.context import window_distances

ENOUGH_TOKENS = 100
SWEEPS = 2


@dataclass(frozen=True)
class RareWordFinder:
    """Lets `finder` class all the words, and then moves those that it saw too seldom.

    Their neighbours keep the classes that were found. So a word needs only a count of each class
    around it, and no table of the whole text's bigrams is ever made.
    """

    finder: Finder
    seen: np.ndarray  # [word]: its tokens in the text that `finder` reads
    text: PreparedText
    recipe: Recipe
    threads: int | None

    def find(self, classes: int, restarts: range) -> list[Found]:
        return [self._revised(found) for found in self.finder.find(classes, restarts)]

    def _revised(self, found: Found) -> Found:
        corpus, recipe = self.text.corpus, self.recipe
        terms = trait_prior(corpus, self.text.traits, recipe)
        shape = len(found.classes), found.classes.max() + 2  # The boundary is the last column.
        distances = window_distances(max(len(recipe.codes), len(recipe.words)))
        for distance in progress.track(distances, "Reading the rare words"):
            counts = pair_counts(_neighbours(self.text.whole, found.classes, distance), shape)
            weight = recipe.codes.get(abs(distance), 0) + recipe.words.get(abs(distance), 0)
            terms.append(likelihood(counts, weight, recipe))
        commonest = np.argsort(corpus.ranks)
        partition = Partition(terms, commonest[self.seen[commonest] < ENOUGH_TOKENS])
        partition.assign(found.classes)
        for _ in range(SWEEPS):
            partition.sweep(kernel_threads(self.threads))
        return replace(found, classes=partition.codes)


def _neighbours(
    corpus: Corpus, classes: np.ndarray, distance: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields words, and the classes `distance` tokens on, until each word has enough tokens."""
    wanted = np.full(len(classes), ENOUGH_TOKENS)
    class_of = np.append(classes, classes.max() + 1)
    for chunk in corpus.chunks():
        tokens = np.flatnonzero((wanted > 0)[chunk.ids])
        words, around = chunk.ids[tokens], chunk.neighbours(chunk.ids, distance, -1)[tokens]
        np.subtract.at(wanted, words, 1)
        yield words, class_of[around]
