"""A comparison's results as one table, with a row for each run and a plot."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, count
from typing import Any

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.experiments.compare.fairness import Scoring
from mitags.experiments.compare.figure import Point, comparison_plot
from mitags.experiments.compare.methods import Method
from mitags.metrics.statistics import SIGNIFICANCE, holm, interval, permutation_p
from mitags.metrics.tagging import cluster_scores
from mitags.report.tables import Estimate, Table
from mitags.report.terminal import SCORES

_GOLD_SCORES = {key: SCORES[key][0] for key in ("many_to_one", "one_to_one", "v_measure")}
_BITS, _OWN_BITS = "held_out_information", "objective_held_out"
_DIFFERS = "†"


@dataclass
class Result:
    """One run. It has either `figures` and `codes`, or an `error`."""

    corpus: str
    method: Method
    seed: int
    stages: dict[str, str]
    figures: dict[str, Any] = field(default_factory=dict)
    codes: np.ndarray | None = None  # of the first tokens, to compare with other seeds'
    error: str | None = None


class ResultsTable:
    """With several corpora, the first score has a column for each and for each of `groups`."""

    def __init__(
        self,
        results: Sequence[Result],
        corpora: Mapping[str, Corpus],
        scoring: Scoring,
        groups: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._results, self._corpora, self._scoring = results, corpora, scoring
        self._methods = {result.method.label: result.method for result in results}
        self._scores = dict(_GOLD_SCORES) if scoring.has_gold else {}
        self._scores |= {_BITS: "held-out bits"} if scoring.shows_bits else {}
        self._main, self._all = next(iter(self._scores)), list(corpora)
        self._stages = list(dict.fromkeys(name for result in results for name in result.stages))
        self._runs: dict[tuple[str, str], dict[int, Result]] = defaultdict(dict)
        for result in results:
            if not result.error:
                self._runs[result.method.label, result.corpus][result.seed] = result
        self._columns = [(title, key, self._all) for key, title in self._scores.items()]
        if len(corpora) > 1:
            parts = {name: [name] for name in corpora} | dict(groups or {})
            self._columns[:0] = [(title, self._main, list(names)) for title, names in parts.items()]

    def table(self) -> Table:
        columns = [(title, self._ranked(key, names)) for title, key, names in self._columns]
        columns += self._unranked_columns()
        stages = [self._stages_of(label) for label in self._methods]
        columns += [(name, [own[name] for own in stages]) for name in self._stages]
        titles, cells = zip(*columns, strict=True)
        rows = [list(row) for row in zip(self._methods, *cells, strict=True)]
        if self._scoring.has_gold:
            floors = [self._floor(key, names) for _, key, names in self._columns]
            rows.append(["majority tag", *floors, *[None] * (len(titles) - len(floors))])
        points = [
            Point(method, mean, own)
            for method, own in zip(self._methods.values(), stages, strict=True)
            if (mean := self._mean(method.label, self._main, self._all)) is not None
        ]
        return Table(
            ["method", *titles],
            rows,
            list(self._notes()),
            digits=1,
            plot=comparison_plot(points, self._scores[self._main]),
            runs=self._table_of_runs(),
            last_text_columns=len(self._stages),
        )

    def _table_of_runs(self) -> Table:
        figures = list(dict.fromkeys(name for run in self._results for name in run.figures))
        rows = [
            [
                *(run.corpus, run.method.label, run.seed),
                *map(run.figures.get, figures),
                *map(run.stages.get, self._stages),
                *(run.method.is_supervised, run.error),
            ]
            for run in self._results
        ]
        header = ["corpus", "method", "seed", *figures, *self._stages, "supervised", "error"]
        return Table(header, rows, text_columns=2, last_text_columns=len(self._stages) + 2)

    def _stages_of(self, label: str) -> dict[str, str]:
        """A default, such as the number of restarts, may differ between corpora."""
        runs = [run.stages for run in self._results if run.method.label == label]
        return {
            name: "/".join(dict.fromkeys(own.get(name, "") for own in runs))
            for name in self._stages
        }

    def _by_seed(self, label: str, key: str, names: Sequence[str]) -> list[float]:
        """The mean over corpora, for each seed that has the figure on them all."""
        runs = [self._runs[label, name] for name in names]
        seeds = [s for s in runs[0] if all(s in own and key in own[s].figures for own in runs)]
        return [float(np.mean([own[seed].figures[key] for own in runs])) for seed in seeds]

    def _mean(self, label: str, key: str, names: Sequence[str], mark: str = "") -> Estimate | None:
        if not (values := self._by_seed(label, key, names)):
            return None
        digits = 3 if key in (_BITS, _OWN_BITS) else 1
        return Estimate(float(np.mean(values)), interval(values), mark, digits)

    def _ranked(self, key: str, names: Sequence[str]) -> list[Estimate | str]:
        """The unsupervised rows are tested against the best of them."""
        values = {label: self._by_seed(label, key, names) for label in self._methods}
        paired = len(names) > 1
        samples = {
            label: [float(np.mean(self._by_seed(label, key, [name]))) for name in names]
            if paired
            else values[label]
            for label, method in self._methods.items()
            if values[label] and not method.is_supervised
        }
        order = sorted(samples, key=lambda label: -np.mean(values[label]))
        tests = [permutation_p(samples[order[0]], samples[label], paired) for label in order[1:]]
        differ = {
            label for label, p in zip(order[1:], holm(tests), strict=True) if p < SIGNIFICANCE
        }
        means = (self._mean(label, key, names, _DIFFERS * (label in differ)) for label in values)
        return ["failed" if mean is None else mean for mean in means]

    def _unranked_columns(self) -> Iterator[tuple[str, list[Any]]]:
        own_bits = [self._mean(label, _OWN_BITS, self._all) for label in self._methods]
        if any(bits is not None for bits in own_bits):
            yield "held-out objective", own_bits
        if not self._scoring.has_gold:
            yield "agreement", list(map(self._agreement, self._methods))
        seconds = (self._mean(label, "seconds", self._all) for label in self._methods)
        yield "seconds", [mean and float(mean) for mean in seconds]

    def _agreement(self, label: str) -> float | None:
        scores = [
            cluster_scores(one.codes, other.codes)["v_measure"]  # type: ignore[arg-type]
            for name in self._all
            for one, other in combinations(self._runs[label, name].values(), 2)
        ]
        return float(np.mean(scores)) if scores else None

    def _floor(self, key: str, names: Sequence[str]) -> float | None:
        """The score of one code for all words."""
        if key not in _GOLD_SCORES:
            return None
        golds = filter(None, (self._scoring.scored(self._corpora[name]).gold for name in names))
        return float(np.mean([cluster_scores(0 * gold.ids, gold.ids)[key] for gold in golds]))

    def _notes(self) -> Iterator[str]:
        seeds, several = len({run.seed for run in self._results}), len(self._all) > 1
        main, scoring = self._scores[self._main], self._scoring
        means = f"Means over {seeds} seeds, ± their 95% interval." if seeds > 1 else "One seed."
        yield means + (
            f" The corpora's columns give {main}." if several else f" On {self._all[0]}."
        )
        # The smallest p is two over the number of arrangements, times the number of tests.
        arrangements = 2 * (len(self._methods) - 1) / SIGNIFICANCE
        needed = next(n for n in count(1) if math.comb(2 * n, n) > arrangements)
        yield (
            f"{_DIFFERS} differs from the column's best by a permutation test with Holm's "
            f"correction, p < {SIGNIFICANCE}: over seeds"
            + ", or paired over corpora for their means" * several
            + "."
            + f" Over seeds, that takes at least {needed}." * (seeds < needed)
        )
        if any(run.stages.get("merge") == "learned" for run in self._results):
            yield "The learned merge was fitted to the gold tags of other languages."
        if supervised := [label for label, row in self._methods.items() if row.is_supervised]:
            yield (
                f"Supervised by gold trees, and left out of the tests: {', '.join(supervised)}. "
                "Every row is scored on held-out sentences that none trained on."
            )
        if scoring.shows_bits:
            yield "Held-out bits are what a code says of the next one, on unseen sentences."
        if any(_OWN_BITS in run.figures for run in self._results):
            yield "The held-out objective is each row's own bound on unseen sentences, in bits."
        if not scoring.has_gold:
            yield "There are no gold tags. Agreement is the V-measure between seeds."
        yield from self._uneven_ks()
        if failures := sum(bool(run.error) for run in self._results):
            yield f"{failures} failed runs are left out; results.csv, or `runs`, has their errors."

    def _uneven_ks(self) -> Iterator[str]:
        ks: dict[str, set[int]] = defaultdict(set)
        for run in self._results:
            ks[run.corpus] |= {run.figures["k"]} if run.figures else set()
        if any(len(own) > 1 for own in ks.values()):
            yield f"The rows differ in k, and {self._scores[self._main]} tends to rise with it."
