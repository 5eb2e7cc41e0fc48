"""Li and Eisner's Table 2: one parser over several representations, each tuned on the dev set."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mitags import progress
from mitags.bottleneck.limit import information_of
from mitags.errors import MitagsError, check_count
from mitags.experiments.bottleneck.trials import ParserRun, train_parsers
from mitags.experiments.bottleneck.tuning import ROWS, Grid, Settings, candidates
from mitags.experiments.workspace import Workspace, open_workspace
from mitags.formats.files import PathLike
from mitags.metrics.statistics import difference, holm, interval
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
    with progress.shown(verbose), open_workspace(out, "sweep", force, device, threads) as workspace:
        best, done = _tune_and_repeat(workspace, splits, tried, range(seed + 1, seed + seeds))
        table = _table(best, done, _TUNED | {name: _TUNED.get(name, name) for name in grid or ()})
        table.notes.insert(0, _note(splits, max(map(len, tried.values())), bool(grid), seeds))
        workspace.publish(table)
    return table


def _tune_and_repeat(
    workspace: Workspace, splits: Splits, tried: dict[str, list[Settings]], later_seeds: range
) -> tuple[dict[str, list[ParserRun]], list[ParserRun]]:
    """Returns each row's runs with its best settings, one for each seed, and then all the runs."""
    wanted = [(row, settings) for row, several in tried.items() for settings in several]
    done = train_parsers(workspace, splits, wanted)
    best, repeats = {}, []
    for row, several in tried.items():
        runs = [run for run in done if run.name == row]
        winner, settings = max(zip(runs, several, strict=True), key=lambda pair: _merit(pair[0]))
        best[row] = [winner]
        repeats += [(row, settings | {"seed": seed}) for seed in later_seeds]
    if repeats:
        for run in train_parsers(workspace, splits, repeats):
            best[run.name].append(run)
            done.append(run)
    return best, done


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


def _merit(run: ParserRun) -> tuple[bool, float]:
    return _within_limit(run), run.metrics["objective"]["dev_las"]


def _within_limit(run: ParserRun) -> bool:
    limit = run.settings["max_information"]
    return not limit or information_of(run.metrics["objective"]) <= limit


def _figures(run: ParserRun) -> list[float | None]:
    """Returns those of `_SCORES` and `_NATS`."""
    metrics, nats = run.metrics, run.metrics["information"]
    return [
        *(metrics["objective"]["dev_las"], metrics["uas"], metrics["las"]),
        nats.get("mutual_information", nats.get("prior_kl")),
        *map(nats.get, ("prior_kl", "tag_entropy", "conditional_tag_entropy")),
    ]


def _table(best: dict[str, list[ParserRun]], done: list[ParserRun], tuned: dict[str, str]) -> Table:
    """`tuned` gives the settings that were varied, with their titles."""
    tests, rows, notes = _tests(best), [], []
    for row, runs in best.items():
        columns = zip(*map(_figures, runs), strict=True)
        means = [_mean(column, at < len(_SCORES)) for at, column in enumerate(columns)]
        # Under a limit, training chose beta.
        settings = runs[0].settings | runs[0].metrics["objective"]
        chosen = [_shown(settings[name]) for name in tuned]
        rows.append([row, *means, *chosen, *tests.get(row, (None, None))])
        if limit := settings["max_information"]:
            whose = "gold POS's entropy, " if row == "matched" else ""
            missed = "" if all(map(_within_limit, runs)) else " It was not met: train longer."
            notes.append(f"{row}: the limit on I(X;T) is {whose}{limit:.2f}.{missed}")
    if tests:
        has_seeds = any(len(runs) > 1 for runs in best.values())
        over = "seeds and sentences" if has_seeds else "sentences, for these parsers alone"
        notes.insert(0, f"p is a t-test of LAS over {over}, with Holm's correction.")

    header = ["row", *_SCORES, *_NATS, *tuned.values(), "p", "against"]
    table = Table(header, rows, notes, runs=_table_of_runs(best, done, tuned), last_text_columns=1)
    scores = dict(zip(best, table["LAS"], strict=True))
    errors = [getattr(score, "interval", None) or 0.0 for score in scores.values()]
    table.plot = plots.Plot(lambda axes: plots.bars(axes, scores, errors, "LAS"), height=3)
    return table


def _table_of_runs(
    best: dict[str, list[ParserRun]], done: list[ParserRun], tuned: dict[str, str]
) -> Table:
    chosen = {run.directory for runs in best.values() for run in runs}
    rows = [
        [
            *(run.name, run.directory.name, run.settings["seed"]),
            *(run.settings[name] for name in tuned),
            run.directory in chosen,
            *_figures(run),
        ]
        for run in {run.directory: run for run in done}.values()
    ]
    return Table(["row", "run", "seed", *tuned, "chosen", *_SCORES, *_NATS], rows)


def _mean(values: Sequence[Any], with_interval: bool) -> float | None:
    if values[0] is None or len(values) == 1:
        return values[0]
    mean = float(np.mean(values))
    return Estimate(mean, interval(values), digits=2) if with_interval else mean


def _shown(setting: object) -> object:
    return f"{setting:.2g}" if isinstance(setting, float) else setting


def _note(splits: Splits, trials: int, has_grid: bool, seeds: int) -> str:
    which_set = "" if splits.has_test else ", the dev set"
    budget = f"up to {trials}" if has_grid else trials
    sentences = [
        f"Scored on {splits.scored_name}{which_set}.",
        f"The best on dev of {budget} trials a row." if trials > 1 else "Not tuned.",
    ]
    if seeds > 1:
        sentences.append(f"Means of {seeds} seeds, with 95% t-intervals.")
    unit = "Information is in nats a token. I(X;T) is exact, but for Gaussian tags its bound."
    return " ".join([*sentences, unit])


def _tests(best: dict[str, list[ParserRun]]) -> dict[str, tuple[Estimate, str]]:
    """Returns each tested row's p, and the row that it was tested against."""
    against = {}
    for row, (run, *_) in best.items():
        references = _REFERENCES["tags" if run.metrics["k"] else "vectors"]
        present = [name for name in references if name in best]
        if present and present[0] != row:
            against[row] = present[0]
    las = {row: [[run.las for run in runs]] for row, runs in best.items()}
    corrected = holm([difference(las[row], las[other]).p for row, other in against.items()])
    tests = zip(against.items(), corrected, strict=True)
    return {row: (Estimate(p, digits=4), other) for (row, other), p in tests}
