"""Tune the settings of `teach` on some folds of WORLD, and print them for teaching/settings.py.

WORLD and RUNS are as for teaching.py. This is an evolution strategy on the settings' logarithms:
a step tries a random change and its opposite on one task, and moves towards the better.
"""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from pprint import pformat

import click
import numpy as np
from teaching import SIZES, Draw, commonest_words, first_words, gold_tags

from mitags.cli.base import Command
from mitags.teaching import crf
from mitags.teaching.lessons import Lessons, tagged_sentences
from mitags.teaching.settings import Settings
from mitags.transfer.languages import read_languages

SCORED_WORDS = 2500
SHARPNESS = 6  # of the probabilities, so that their mean is a smooth stand-in for accuracy
SPREAD = 0.15  # of a trial, in ln
FIRST_RATE, LAST_RATE = 0.06, 0.02  # ln for a point of accuracy
LARGEST_GAIN = 1.0  # points
FIXED = "rates", "epochs", "name_weight", "named_weight"

Task = Callable[[Settings], float]


def tasks_of(draw: Draw) -> Iterator[Task]:
    rest, scored = draw.quarters()
    test = draw.background.clues(first_words(scored, SCORED_WORDS))

    def task(lessons: Lessons) -> Task:
        learner = draw.learner(lessons)
        is_gold = gold_tags(test.corpus)[:, None] == np.array(learner.tags.words, object)
        inputs = learner.fit(Settings(epochs=1)).inputs(test)  # the settings change only its prior

        def score(settings: Settings) -> float:
            model = learner.fit(settings)
            own = inputs._replace(prior=model.prior.scores(test, model.names.shares(test)))
            weights = crf.probabilities(own, model.weights, test.corpus.offsets) ** SHARPNESS
            return 100 * float(np.mean((weights * is_gold).sum(1) / weights.sum(1)))

        return score

    yield from (task(Lessons.of(tagged_sentences(first_words(rest, size)))) for size in SIZES)
    *_, answered = draw.rounds(rest)
    yield task(answered.lessons)
    yield task(commonest_words(rest))


def tune(tasks: list[Task], steps: int) -> Settings:
    start, random = Settings(), np.random.default_rng(0)
    others = {name: value for name, value in asdict(start).items() if name not in FIXED}
    logs = np.log([*start.rates.values(), *others.values()])

    def settings(logs: np.ndarray) -> Settings:
        values = iter(float(f"{value:.2g}") for value in np.exp(logs))
        rates = {name: next(values) for name in start.rates}
        return Settings(rates, **dict(zip(others, values, strict=True)))  # type: ignore[arg-type]

    path = []
    for rate in np.linspace(FIRST_RATE, LAST_RATE, steps):
        task, change = tasks[random.integers(len(tasks))], random.choice([-1, 1], len(logs))
        gain = task(settings(logs + SPREAD * change)) - task(settings(logs - SPREAD * change))
        logs += rate * np.clip(gain / (2 * SPREAD), -LARGEST_GAIN, LARGEST_GAIN) * change
        path.append(logs.copy())
    return settings(np.mean(path[steps // 2 :], 0))  # the mean evens out the trials' noise


@click.command(cls=Command, help=__doc__)
@click.argument("world", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("runs", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--fold", "folds", type=int, multiple=True, default=[1, 2], show_default=True)
@click.option("--draws", default=1, show_default=True)
@click.option("--steps", default=1500, show_default=True)
def main(world: Path, runs: Path, folds: tuple[int, ...], draws: int, steps: int) -> None:
    languages = [language for language in read_languages(world) if language.fold in folds]
    every = (draw for language in languages for draw in Draw.all_of(language, runs, draws))
    tasks = [task for draw in every for task in tasks_of(draw)]
    click.echo(pformat(asdict(tune(tasks, steps)), sort_dicts=False))


if __name__ == "__main__":
    main()
