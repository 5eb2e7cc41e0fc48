"""The first stage: from a text to fine classes, once for each restart."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from mitags import progress, tasks
from mitags.codes.choices import SEARCHABLE
from mitags.devices import compiled_threads
from mitags.induction.stages import USUAL_CLASSES, Find
from mitags.induction.text import Prepared

if TYPE_CHECKING:
    from mitags.induction.gradient import Trained
    from mitags.search.search import Search

# Annealing's restarts run side by side as long as their tables hold no more cells than this.
_CELLS_SIDE_BY_SIDE = {"cpu": 2_000_000, "cuda": 400_000_000}
# Sweeps over fewer words × classes than this gain little from more cores, so each takes a restart.
_SEARCH_CELLS_SIDE_BY_SIDE = 6_000_000


@dataclass(frozen=True)
class Found:
    partitions: list[np.ndarray]  # each word's class, in each restart
    curve: list[float] = field(default_factory=list)  # the objective by epoch, in bits
    trained: "Trained | None" = None  # the first restart's encoders, if it had any


def find(text: Prepared, how: Find) -> Found:
    return {"search": _search, "anneal": _anneal, "random": _descend}[how.start](text, how)


def _search(text: Prepared, how: Find) -> Found:
    from mitags.search.search import Search

    recipe = text.recipe(how.objective.hard_forms, how.window)
    if how.classes > USUAL_CLASSES:
        recipe = recipe.for_fine_tags(len(text.corpus.ids))
    with compiled_threads(how.threads) as cores:
        is_small = len(text.words) * how.classes <= _SEARCH_CELLS_SIDE_BY_SIDE
        together = min(cores, how.restarts) if is_small else 1
    search = Search(text.corpus, text.traits, recipe, 1 if together > 1 else how.threads)
    partitions = tasks.spread(partial(_one_search, search, how), range(how.restarts), together)
    if together > 1:  # the threads show no progress of their own
        return Found(list(progress.track(partitions, "Searching", how.restarts)))
    return Found(list(partitions))


def _one_search(search: "Search", how: Find, restart: int) -> np.ndarray:
    rng = np.random.default_rng([how.seed, restart])
    return search.find(how.classes, rng, f"Search {restart + 1} of {how.restarts}")


def _anneal(text: Prepared, how: Find) -> Found:
    from mitags.codes.annealing import Annealer, Schedule
    from mitags.codes.loop import reproducibly
    from mitags.codes.probing import shares_weights

    gradient, cells = how.gradient, len(text.words) * how.classes
    sample = text.corpus.sample(gradient.most_tokens or len(text.corpus.ids))
    schedule = Schedule(gradient.epochs, gradient.batch_size, gradient.learning_rate)
    partitions: list[np.ndarray] = []
    curves = []
    with reproducibly(how.seed, how.device, how.threads):
        objectives = [how.objective.build(how.classes, how.device) for _ in range(how.restarts)]
        together = max(1, _CELLS_SIDE_BY_SIDE[how.device] // cells)
        if shares_weights(objectives, how.classes, how.device):
            together = 1
        annealer = Annealer(sample, text.traits, text.recipe(SEARCHABLE, how.window), how.device)
        for first in range(0, how.restarts, together):
            codes, curve = annealer.run(objectives[first : first + together], how.classes, schedule)
            partitions += list(codes)
            curves += [curve] * len(codes)
            progress.say(f"Annealed {len(partitions)} of {how.restarts}: {curve[-1]:.3f} bits.")
    return Found(partitions, np.mean(curves, axis=0).tolist())


def _descend(text: Prepared, how: Find) -> Found:
    from mitags.induction.gradient import train_encoders

    restarts = (train_encoders(text, how, restart) for restart in range(how.restarts))
    first = next(restarts)
    return Found([first.codes, *(other.codes for other in restarts)], first.curve, first)
