"""Running methods × seeds × corpora, each run kept as soon as it ends."""

import json
import logging
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mitags import progress
from mitags.corpus.corpus import Corpus, Text, as_corpus
from mitags.corpus.splits import check_share
from mitags.errors import MitagsError, check_choice, check_count
from mitags.experiments.compare.fairness import Conditions, Scoring
from mitags.experiments.compare.identity import Identifier
from mitags.experiments.compare.methods import Methods, Vary, parse_methods
from mitags.experiments.compare.results import Result, ResultsTable
from mitags.experiments.workspace import open_workspace
from mitags.formats.files import PathLike
from mitags.induction.stages import stages_of
from mitags.metrics.sequence import held_out_bits
from mitags.metrics.tagging import corpus_scores
from mitags.models.tagger import Tagger
from mitags.parallel.jobs import device_for, in_parallel, workers
from mitags.report.tables import Table
from mitags.storage.outputs import replaced
from mitags.storage.state import pack, unpack

logger = logging.getLogger(__name__)

_AGREEMENT_TOKENS = 100_000


def compare(
    corpus: Text | Mapping[str, Text],
    methods: Methods | None = None,
    *,
    seeds: int = 3,
    k: int | None = None,
    merge: str | None = None,
    restarts: int | None = None,
    hold_out: float | None = None,
    vary: Vary | None = None,
    groups: Mapping[str, Sequence[str]] | None = None,
    out: PathLike | None = None,
    force: bool = False,
    plot: bool = True,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    verbose: bool = False,
) -> Table:
    """Train several methods with several seeds each, and score them side by side.

    All the objectives get the same stages, and baselines run as published. A setting that a row
    names for itself always holds.

    Args:
        corpus: One corpus, or several by name. Gold tags are used to score, and never to train.
        methods: The rows: models, objectives, or names such as `mmi:start=random` and `brown`.
            A dict gives each one its label. Models are copied, and trained afresh.
        seeds: How many runs each row has on each corpus.
        k: The number of codes. By default the number of gold tags, or 64 without them.
        merge: Give every row this merge, and the same vote: `none`, `information` or `learned`.
        restarts: Give every row this many restarts to vote.
        hold_out: The share of the sentences that no row trains on, to measure bits on.
        vary: A setting and its values, such as `{"k": [12, 45]}`, to draw curves over.
        groups: More columns, each the mean over the corpora that it names.
        out: A folder for the table, its plot and every run's result. What it holds is not redone.
        force: Redo the runs that `out` holds.
        plot: Give the table a plot.
        seed: The first seed.
        device: `cpu`, `cuda`, or `auto` for a GPU where there is one.
        threads: Runs at a time, each on one thread. By default, one for each core.
        verbose: Show progress on standard error.

    Returns:
        The means over seeds. Its `runs` has a row for each run, with the error of any that failed.
    """
    check_count("seeds", seeds, 1)
    check_count("seed", seed, 0, 2**32 - seeds)
    if hold_out is not None:
        check_share(hold_out)
    corpora, rows = _named(corpus, groups or {}), parse_methods(methods, vary)
    device, identifier = device_for(device), Identifier()
    has_gold = all(own.gold for own in corpora.values())
    scoring = Scoring(has_gold, any(row.is_supervised for row in rows), hold_out)
    digests = {name: own.digest() for name, own in corpora.items()}
    results, plans = [], []
    with progress.shown(False):  # bad settings are refused here, before anything runs
        conditions = Conditions(scoring, k, merge, restarts).shared_by(rows, corpora.values())
        models = [
            (name, row, conditions.tagger(row, corpora[name])) for name in corpora for row in rows
        ]
    for own_seed, (name, row, model) in product(range(seed, seed + seeds), models):
        tagger = replace(model, seed=own_seed, device=device, threads=1)
        results.append(Result(name, row, own_seed, stages_of(tagger)))
        key = identifier.key(tagger, digests[name], scoring)
        plans.append((tagger, corpora[name], f"{key[:20]}.safetensors"))

    with ExitStack() as stack:
        stack.enter_context(progress.shown(verbose))
        folder, processes = (
            out or stack.enter_context(TemporaryDirectory()),
            workers(threads, device),
        )
        runs = open_workspace(Path(folder), "compare", force)
        jobs = {
            file: partial(_run, tagger, text, scoring, runs / file)
            for tagger, text, file in plans
            if not (runs / file).exists()
        }
        progress.say(f"{len(jobs)} of {len(plans)} runs to do, {processes} at a time, on {device}.")
        if identifier.met_own_code:
            _stop_idle_workers()
        outcomes = in_parallel(list(jobs.values()), processes, device, runs)
        errors = dict(zip(jobs, outcomes, strict=True))
        for result, (_, _, file) in zip(results, plans, strict=True):
            _fill(result, runs / file, errors.get(file))

    table = ResultsTable(results, corpora, scoring, groups).table()
    table = table if plot else replace(table, plot=None)
    if out:
        table.write(out)
    return table


def _named(
    corpus: Text | Mapping[str, Text], groups: Mapping[str, Sequence[str]]
) -> dict[str, Corpus]:
    given = corpus if isinstance(corpus, Mapping) else {"the corpus": corpus}
    if not given:
        raise MitagsError("`corpus` is empty. Give at least one.")
    for names in groups.values():
        for name in names:
            check_choice("corpus", name, given)
    return {str(name): as_corpus(text) for name, text in given.items()}


def _stop_idle_workers() -> None:
    """Those of an earlier comparison hold the modules as they were then."""
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor(reuse=True).shutdown()


def _run(tagger: Tagger, corpus: Corpus, scoring: Scoring, path: Path) -> str | None:
    """Train, score and save; or say what went wrong."""
    if path.exists():
        return None
    try:
        with progress.shown(False):
            # The copy keeps one run's critic or encoders from passing what they learn to the next.
            figures, codes = _measure(deepcopy(tagger), corpus, scoring)
        with replaced(path) as draft:
            draft.write_bytes(pack({"figures": [json.dumps(figures)], "codes": codes}))
    except MitagsError as error:
        return str(error)
    except Exception as error:  # anyone's method may be running, and the other runs must go on
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
    return None


def _measure(tagger: Tagger, corpus: Corpus, scoring: Scoring) -> tuple[dict[str, Any], np.ndarray]:
    """A run's figures, and the codes of its first tokens."""
    held = scoring.held_out(corpus)
    train, test = (corpus[~held], corpus[held]) if held.any() else (corpus, None)
    scored = scoring.scored(corpus)
    holds_its_own = scoring.hold_out and getattr(tagger, "hold_out", None) == scoring.hold_out
    started = time.perf_counter()
    codes = tagger.fit(corpus if holds_its_own else train).tag(scored).codes
    seconds, k = time.perf_counter() - started, len(tagger.classes_)

    figures: dict[str, Any] = {"k": k}
    if scoring.has_gold:
        figures |= corpus_scores(codes, scored, tagger.device)
    if test and scoring.shows_bits:
        bits = held_out_bits(lambda own: tagger.tag(own).codes, train, test, k)
        figures["held_out_information"] = bits
    own = tagger.training_
    assert own is not None
    figures |= {"seconds": seconds, "objective": own.objective, "objective_value": float(own.value)}
    if "held_out" in own.details:
        figures["objective_held_out"] = float(own.details["held_out"])
    return figures | {"unit": own.unit}, codes[:_AGREEMENT_TOKENS]


def _fill(result: Result, path: Path, error: str | None) -> None:
    if error:
        result.error = error
        place = f"{result.method.label} on {result.corpus}, seed {result.seed}"
        logger.warning("%s failed: %s", place, error)
    else:
        saved = unpack(path.read_bytes())
        result.figures, result.codes = json.loads(saved["figures"][0]), saved["codes"]
