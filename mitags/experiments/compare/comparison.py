"""Running methods × seeds × corpora, each run kept as soon as it ends."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mitags import progress
from mitags.corpus.corpus import Corpus, Text, as_corpus
from mitags.corpus.splits import check_share, required_trees
from mitags.errors import MitagsError, check_choice, check_count
from mitags.experiments.compare.differences import differences
from mitags.experiments.compare.downstream import TASKS, has_gold_for
from mitags.experiments.compare.fairness import Conditions, Scoring, describe_stages
from mitags.experiments.compare.measuring import gold_scores, sample_of, train_and_measure
from mitags.experiments.compare.methods import Method, Methods, Vary, parse_methods
from mitags.experiments.compare.results import Result, Results
from mitags.experiments.compare.table import ComparisonTable
from mitags.experiments.identity import code_identity, identity_of
from mitags.experiments.workspace import Record, Trial, Workspace, open_workspace
from mitags.formats.files import PathLike
from mitags.models.tagger import Tagger
from mitags.report.html import render_comparison
from mitags.report.tables import Table
from mitags.storage.saved import tokenizer_state

logger = logging.getLogger(__name__)

ONE_CODE, GOLD_CODES = "majority tag", "gold tags"


def compare(
    corpus: Text | Mapping[str, Text],
    methods: Methods | None = None,
    *,
    seeds: int = 3,
    k: int | None = None,
    merge: str | None = None,
    restarts: int | None = None,
    hold_out: float | None = None,
    downstream: str | Sequence[str] = (),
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
    names for itself always holds. A table of objectives also gets the row `null`, as their floor.

    Args:
        corpus: One corpus, or several by name. Gold tags are used to score, and never to train.
        methods: The rows: models, objectives, or names such as `mmi:start=random` and `brown`.
            A dict gives each one its label. Models are copied, and trained afresh.
        seeds: How many runs each row has on each corpus.
        k: The number of codes. By default the number of gold tags, or 64 without them.
        merge: Give every row this merge, and the same vote: `none`, `information` or `learned`.
        restarts: Give every row this many restarts to vote.
        hold_out: The share of the sentences that no row trains on, to measure bits on.
        downstream: `tags`, `trees` or both: score a small tagger or parser that sees the codes.
        vary: A setting and its values, such as `{"k": [12, 45]}`, to draw curves over.
        groups: More columns, each the mean over the corpora that it names.
        out: A folder for the table, its plot and every run. What it holds is not redone.
        force: Redo the runs that `out` holds.
        plot: Give the table a plot, and `out` a page.
        seed: The first seed.
        device: `cpu`, `cuda`, or `auto` for a GPU where there is one.
        threads: Runs at a time, each on one thread. By default, one for each core.
        verbose: Show progress on standard error.

    Returns:
        The means over seeds. Its `runs` has a row for each run, with the error of any that failed;
        `pairs` tests every two rows, and `corpora` has every score on each corpus.
    """
    check_count("seeds", seeds, 1)
    check_count("seed", seed, 0, 2**32 - seeds)
    if hold_out is not None:
        check_share(hold_out)
    corpora, rows = _named(corpus, groups or {}), parse_methods(methods, vary)
    has_gold = all(text.gold for text in corpora.values())
    scoring = Scoring(has_gold, any(row.is_supervised for row in rows), hold_out)
    plan = Plan.of(corpora, rows, Conditions(scoring, k, merge, restarts), downstream)

    with progress.shown(verbose), open_workspace(out, "compare", force, device, threads) as folder:
        results = Results(plan.carry_out(folder, range(seed, seed + seeds), keeps_runs=bool(out)))
        table = ComparisonTable(results, scoring, groups).table()
        table.plot = table.plot if plot else None
        if out and plot:
            table.page = render_comparison(table, differences(results, plan.samples))
        folder.publish(table)
    return table


class Entrant(NamedTuple):
    """A row's untrained model for one corpus."""

    corpus: str
    row: Method
    model: Tagger


@dataclass(frozen=True)
class Plan:
    """A comparison whose settings have all been checked."""

    corpora: Mapping[str, Corpus]
    samples: Mapping[str, Corpus]  # Each run's codes are kept for these sentences.
    entrants: Sequence[Entrant]
    scoring: Scoring
    tasks: Sequence[str]

    @classmethod
    def of(
        cls,
        corpora: Mapping[str, Corpus],
        rows: Sequence[Method],
        conditions: Conditions,
        downstream: str | Sequence[str] = (),
    ) -> Self:
        tasks = downstream.split(",") if isinstance(downstream, str) else list(downstream)
        for task in tasks:
            _check_task(task, list(corpora.values()))
        with progress.shown(False):
            conditions = conditions.shared_by(rows, corpora.values())
            entrants = [
                Entrant(name, row, conditions.tagger(row, corpus))
                for (name, corpus), row in product(corpora.items(), rows)
            ]
        scoring = conditions.scoring
        samples = {name: sample_of(scoring.scored(corpus)) for name, corpus in corpora.items()}
        return cls(corpora, samples, entrants, scoring, tasks)

    def carry_out(self, workspace: Workspace, seeds: range, keeps_runs: bool) -> list[Result]:
        results = [*self._train(workspace, seeds, keeps_runs), *self._fixed_codes(seeds)]
        if self.tasks:
            self._add_downstream(workspace, results)
        for result in results:
            if error := result.record.error:
                place = f"{result.label} on {result.corpus}, seed {result.seed}"
                logger.warning("%s failed: %s", place, error)
        return results

    def _train(self, workspace: Workspace, seeds: range, keeps_runs: bool) -> Iterator[Result]:
        texts = {name: self._text_facts(corpus) for name, corpus in self.corpora.items()}
        identities = [identity_of(entrant.model) for entrant in self.entrants]
        trials = []
        for seed in seeds:
            for (name, row, model), identity in zip(self.entrants, identities, strict=True):
                tagger = replace(model, seed=seed, device=workspace.device, threads=1)
                corpus, title = self.corpora[name], f"{name[:20]}-{row.label[:30]}-{seed}"
                job = partial(train_and_measure, tagger, corpus, name, self.scoring, keeps_runs)
                trials.append(Trial(title, identity.extended(seed, texts[name], self.scoring), job))

        records = workspace.run(trials, keep_going=True)
        for (seed, entrant), record in zip(product(seeds, self.entrants), records, strict=True):
            name, row, model = entrant
            yield Result(name, row.label, seed, record, row, describe_stages(model))

    def _text_facts(self, corpus: Corpus) -> tuple[object, ...]:
        """A run keeps its text's tokeniser, so that counts. Trees count only if a row sees them."""
        seen = corpus if self.scoring.is_supervised else corpus.with_trees(None, None)
        return seen.digest(), tokenizer_state(corpus.tokenizer)

    def _fixed_codes(self, seeds: range) -> Iterator[Result]:
        """Yields the rows that bound the others: one code for all words, and the gold tags."""
        for name, sample in self.samples.items():
            scored = self.scoring.scored(self.corpora[name])
            if not (self.scoring.has_gold and scored.gold and sample.gold):
                continue
            scores = gold_scores(np.zeros(len(scored.ids), np.int32), scored)
            one_code = Record(scores=scores, codes=np.zeros_like(sample.ids))
            for seed in seeds:
                yield Result(name, ONE_CODE, seed, one_code)
                if self.tasks:
                    yield Result(name, GOLD_CODES, seed, Record(codes=sample.gold.ids + 1))

    def _add_downstream(self, workspace: Workspace, results: Sequence[Result]) -> None:
        """These trials rest on the codes alone, so asking for them later trains no row again."""
        texts = {name: sample.digest() for name, sample in self.samples.items()}
        wanted = [
            (result, task)
            for result, task in product(results, self.tasks)
            if not result.record.error and has_gold_for(task, self.samples[result.corpus])
        ]
        trials = []
        for result, task in wanted:
            codes, seed = result.record.codes.astype(np.int32), result.seed
            facts = task, seed, texts[result.corpus], sha256(codes.data).hexdigest()
            job = partial(_downstream, task, codes, self.samples[result.corpus], seed)
            trials.append(Trial(task, code_identity().extended(*facts), job))

        progress.say("Scoring the codes downstream.")
        for (result, _), done in zip(wanted, workspace.run(trials, keep_going=True), strict=True):
            scores, error = result.record.scores | done.scores, result.record.error or done.error
            result.record = replace(result.record, scores=scores, error=error)


def _downstream(task: str, codes: np.ndarray, corpus: Corpus, seed: int, _: Path) -> Record:
    return Record(scores={f"downstream_{task}": TASKS[task](codes, corpus, seed)})


def _check_task(task: str, corpora: Sequence[Corpus]) -> None:
    check_choice("downstream task", task, TASKS)
    if not any(has_gold_for(task, corpus) for corpus in corpora):
        if task == "trees":
            required_trees(corpora[0])
        raise MitagsError("`downstream='tags'` needs gold tags. Give tagged text.")


def _named(
    corpus: Text | Mapping[str, Text], groups: Mapping[str, Sequence[str]]
) -> dict[str, Corpus]:
    given = corpus if isinstance(corpus, Mapping) else {"the corpus": corpus}
    if not given:
        raise MitagsError("`corpus` is empty. Give at least one.")
    for title, names in groups.items():
        if title in given:
            raise MitagsError(f"A corpus and one of `groups` are both called {title}. Rename one.")
        if not names:
            raise MitagsError(f"The group {title} is empty. Name its corpora, or drop it.")
        for name in names:
            check_choice("corpus", name, given)
    return {str(name): as_corpus(text) for name, text in given.items()}
