"""Li and Eisner's Table 2: one parser over several representations, each tuned on the dev set."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mitags import progress
from mitags.bottleneck.limit import information_of
from mitags.corpus.corpus import Corpus
from mitags.corpus.splits import required_trees
from mitags.errors import MitagsError, check_count
from mitags.experiments.bottleneck.trials import Trial, open_trials
from mitags.experiments.bottleneck.tuning import ROWS, Grid, candidates
from mitags.formats.files import PathLike
from mitags.formats.reading import read_corpus
from mitags.formats.treebanks import build_treebank
from mitags.metrics.attachment import Attachments
from mitags.metrics.statistics import holm, interval, permutation_p
from mitags.report import plots
from mitags.report.tables import Estimate, Table
from mitags.runs.treebanks import Splits, Treebank
from mitags.vectors import BUILTIN

logger = logging.getLogger(__name__)

DEFAULT_TRIALS = 3
# Each kind of row is tested against the first of these that is in the table.
_REFERENCES = {"vectors": ["gaussian"], "tags": ["pos", "discrete"]}
_SCORES = ("dev LAS", "UAS", "LAS")
_NATS = ("I(X;T)", "I(X;T) bound", "H(T)", "H(T|X)")
_TUNED = {"beta": "beta", "learning_rate": "rate", "weight_decay": "decay"}


def sweep(
    train: Treebank | Splits,
    dev: Treebank | None = None,
    test: Treebank | None = None,
    *,
    rows: Sequence[str] | Mapping[str, Mapping[str, Any]] = tuple(ROWS),
    trials: int | None = None,
    grid: Grid | None = None,
    seeds: int = 1,
    out: PathLike | None = None,
    force: bool = False,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    verbose: bool = False,
    **settings: Any,
) -> Table:
    """Train one parser on several representations, tune each on the dev set, and compare them.

    Args:
        train: A treebank: its files, or what `read_corpus` gave.
        dev: Chooses the epochs and the settings. By default it is held out of `train`.
        test: What is scored. By default the dev set.
        rows: Any of `gaussian`, `identity`, `pca`, `mlp`, `discrete`, `matched`, `pos` and
            `tags:RUN`. A dict gives each one settings of its own.
        trials: How many values of beta, the learning rate and weight decay each row tries,
            together: 3 by default, and at most 9.
        grid: Your own values in place of those, such as `{"beta": [0.1, 0.01]}`. Each row tries
            every combination of the settings that it has.
        seeds: How many runs each row's best settings get. They are chosen with the first seed.
        out: A folder for the table, its plot and every run. What it holds is not redone.
        force: Redo the runs that `out` holds.
        seed: The first seed.
        device: `cpu`, `cuda`, or `auto` for a GPU where there is one.
        threads: Runs at a time, each on one thread. By default, one for each core.
        verbose: Show progress on standard error.
        **settings: Those of `Bottleneck`, for every row that has them.

    Returns:
        The means over seeds. Its `runs` has a row for each run.
    """
    check_count("seeds", seeds, 1)
    if grid and trials is not None:
        raise MitagsError("`grid` takes the place of `trials`. Give only one.")
    splits = Splits.read(train, dev, test, settings.get("max_length"))
    given = _given(rows, settings | {"seed": seed})
    tried = candidates(given, splits.train, DEFAULT_TRIALS if trials is None else trials, grid)
    with (
        progress.shown(verbose),
        open_trials(splits, out, "sweep", force, device, threads) as runner,
    ):
        wanted = [(row, own) for row, several in tried.items() for own in several]
        done = runner.run(wanted)
        best, again = {}, []
        for row in tried:
            own = (at for at, trial in enumerate(done) if trial.name == row)
            winner = max(own, key=lambda at: _dev_merit(done[at]))
            best[row] = [done[winner]]
            again += [(row, wanted[winner][1] | {"seed": seed + n}) for n in range(1, seeds)]
        for trial in runner.run(again) if again else []:
            best[trial.name].append(trial)
            done.append(trial)
        table = _table(best, done, splits, _TUNED | {n: n for n in grid or () if n not in _TUNED})
    table.notes.insert(0, _note(splits, max(map(len, tried.values())), bool(grid), seeds))
    if out is not None:
        table.write(out)
    return table


def _given(
    rows: Sequence[str] | Mapping[str, Mapping[str, Any]], shared: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    names = rows.split(",") if isinstance(rows, str) else rows
    given = {row: shared | dict(rows[row] if isinstance(rows, Mapping) else {}) for row in names}
    if not given:
        raise MitagsError(f"`rows` is empty. Choose from: {', '.join(ROWS)}.")
    if len(given) > 1 and given.get("pca", {}).get("vectors") == BUILTIN:
        del given["pca"]
        logger.warning("Leaving out pca, which needs frozen vectors.")
    return given


def _dev_merit(trial: Trial) -> tuple[bool, float]:
    return _within_limit(trial), trial.metrics["objective"]["dev_las"]


def _within_limit(trial: Trial) -> bool:
    limit = trial.settings["max_information"]
    return not limit or information_of(trial.metrics["objective"]) <= limit


def _figures(trial: Trial) -> list[float | None]:
    """Those of `_SCORES` and `_NATS`."""
    metrics, nats = trial.metrics, trial.metrics["information"]
    return [
        *(metrics["objective"]["dev_las"], metrics["uas"], metrics["las"]),
        nats.get("mutual_information", nats.get("prior_kl")),
        *map(nats.get, ("prior_kl", "tag_entropy", "conditional_tag_entropy")),
    ]


def _table(
    best: dict[str, list[Trial]], done: list[Trial], splits: Splits, tuned: dict[str, str]
) -> Table:
    """`tuned` gives the settings that were varied, with their titles."""
    tests, rows, notes = _tests(best, build_treebank(splits.scored)), [], []
    for row, trials in best.items():
        columns = zip(*map(_figures, trials), strict=True)
        means = [_mean(column, at < len(_SCORES)) for at, column in enumerate(columns)]
        # Under a limit, training chose beta.
        settings = trials[0].settings | trials[0].metrics["objective"]
        rows.append([row, *means, *(_shown(settings[name]) for name in tuned), tests.get(row)])
        if limit := settings["max_information"]:
            whose = "gold POS's entropy, " * (row == "matched")
            missed = "" if all(map(_within_limit, trials)) else " It was not met: train longer."
            notes.append(f"{row}: the limit on I(X;T) is {whose}{limit:.2f}.{missed}")
    if tests:
        notes.insert(
            0, "p is a permutation test of LAS, paired by sentence, with Holm's correction."
        )
    runs = Table(
        ["row", "run", "seed", *tuned, "chosen", *_SCORES, *_NATS],
        [
            [trial.name, trial.directory.name, trial.settings["seed"]]
            + [trial.settings[name] for name in tuned]
            + [any(trial.directory == own.directory for own in best[trial.name]), *_figures(trial)]
            for trial in {trial.directory: trial for trial in done}.values()
        ],
    )
    table = Table(["row", *_SCORES, *_NATS, *tuned.values(), "p"], rows, notes, runs=runs)
    scores = dict(zip(best, table["LAS"], strict=True))
    errors = [getattr(score, "interval", None) or 0.0 for score in scores.values()]
    table.plot = plots.Plot(lambda axes: plots.bars(axes, scores, errors, "LAS"), height=3)
    return table


def _mean(values: Sequence[Any], with_interval: bool) -> float | None:
    if values[0] is None or len(values) == 1:
        return values[0]
    mean = float(np.mean(values))
    return Estimate(mean, interval(values), digits=2) if with_interval else mean


def _shown(setting: object) -> object:
    return f"{setting:.2g}" if isinstance(setting, float) else setting


def _note(splits: Splits, trials: int, own_grid: bool, seeds: int) -> str:
    tuning = f"The best on dev of {'up to ' * own_grid}{trials} trials a row."
    return " ".join(
        [
            f"Scored on {splits.scored_name}{'' if splits.has_test else ', the dev set'}.",
            tuning if trials > 1 else "Not tuned.",
            *[f"Means of {seeds} seeds, with 95% t-intervals."] * (seeds > 1),
            "Information is in nats a token. I(X;T) is exact, but for Gaussian tags its bound.",
        ]
    )


def _tests(best: dict[str, list[Trial]], gold: Corpus) -> dict[str, str]:
    against = {}
    for row, (trial, *_) in best.items():
        references = _REFERENCES["tags" if trial.metrics["k"] else "vectors"]
        if (reference := next((name for name in references if name in best), row)) != row:
            against[row] = reference
    correct = {
        row: np.mean([_correct_by_sentence(trial, gold) for trial in trials], axis=0).tolist()
        for row, trials in best.items()
    }
    raw = [permutation_p(correct[row], correct[other], True) for row, other in against.items()]
    return {
        row: f"{p:.4f} against {against[row]}" for row, p in zip(against, holm(raw), strict=True)
    }


def _correct_by_sentence(trial: Trial, gold: Corpus) -> list[float]:
    parsed = required_trees(read_corpus(trial.directory / "parsed.conllu", format="conllu"))
    right = Attachments.of(parsed, required_trees(gold)).labelled
    return [float(sentence.sum()) for sentence in gold.split(right)]
