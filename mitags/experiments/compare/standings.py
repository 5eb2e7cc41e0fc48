"""A comparison's results as one table, a CSV row per run, and a plot."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations, count
from pathlib import Path

import numpy as np

from mitags.corpus.corpus import Corpus
from mitags.escaping import spreadsheet
from mitags.experiments.compare.comparison import Result
from mitags.metrics.statistics import SIGNIFICANCE, holm, interval, permutation_p
from mitags.metrics.tagging import cluster_scores
from mitags.report.tables import Table
from mitags.report.terminal import SCORES

_WITH_GOLD = {key: SCORES[key][0] for key in ("many_to_one", "one_to_one", "v_measure")}
_WITHOUT_GOLD = {"held_out_information": "held-out bits"}
_DIFFERS = "†"


class Standings:
    """With several corpora, the first score has a column for each and for each of `groups`.

    The objectives' own values are in the CSV alone, since they cannot be ranked against each other.
    """

    def __init__(
        self,
        results: Sequence[Result],
        corpora: Mapping[str, Corpus],
        groups: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._results, self._corpora = results, corpora
        self._methods = {result.method.label: result.method for result in results}
        self._has_gold = all(corpus.gold for corpus in corpora.values())
        self._scores = _WITH_GOLD if self._has_gold else _WITHOUT_GOLD
        self._main, self._all = next(iter(self._scores)), list(corpora)
        self._runs: dict[tuple[str, str], dict[int, Result]] = defaultdict(dict)
        for result in results:
            if not result.error:
                self._runs[result.method.label, result.corpus][result.seed] = result
        self._columns = [(title, key, self._all) for key, title in self._scores.items()]
        if len(corpora) > 1:
            parts = {name: [name] for name in corpora} | dict(groups or {})
            self._columns[:0] = [(title, self._main, list(names)) for title, names in parts.items()]

    def table(self) -> Table:
        columns = {title: self._cells(key, names) for title, key, names in self._columns}
        if not self._has_gold:
            columns["agreement"] = [self._agreement(label) for label in self._methods]
        seconds = (self._by_seed(label, "seconds", self._all) for label in self._methods)
        columns["seconds"] = [f"{np.mean(values):.1f}" if values else "" for values in seconds]
        rows = [list(row) for row in zip(self._methods, *columns.values(), strict=True)]
        if self._has_gold:
            floors = [self._floor(key, names) for _, key, names in self._columns]
            rows.append(["majority tag", *(f"{floor:.1f}" for floor in floors), ""])
        return Table(["method", *columns], rows, self._notes())

    def write(self, out: Path, plot: bool = True) -> None:
        figures = list(dict.fromkeys(name for result in self._results for name in result.figures))
        rows = [
            [run.corpus, run.method.label, run.seed, *map(run.figures.get, figures), run.error]
            for run in self._results
        ]
        header = ["corpus", "method", "seed", *figures, "error"]
        (out / "results.csv").write_text(spreadsheet([header, *rows], ","), "utf-8")
        if plot:
            self._plot(out)

    def _by_seed(self, label: str, key: str, names: Sequence[str]) -> list[float]:
        """The mean over corpora, for each seed that succeeded on them all."""
        runs = [self._runs[label, name] for name in names]
        seeds = [seed for seed in runs[0] if all(seed in others for others in runs)]
        return [float(np.mean([run[seed].figures[key] for run in runs])) for seed in seeds]

    def _cells(self, key: str, names: Sequence[str]) -> list[str]:
        values = {label: self._by_seed(label, key, names) for label in self._methods}
        means = {label: np.mean(seeds) for label, seeds in values.items() if seeds}
        paired = len(names) > 1
        samples = {
            label: [float(np.mean(self._by_seed(label, key, [name]))) for name in names]
            if paired
            else values[label]
            for label in means
        }
        ranked = sorted(means, key=lambda label: -means[label])
        tests = [permutation_p(samples[ranked[0]], samples[label], paired) for label in ranked[1:]]
        differs = {
            label for label, p in zip(ranked[1:], holm(tests), strict=True) if p < SIGNIFICANCE
        }
        digits = 1 if self._has_gold else 3

        def cell(label: str) -> str:
            width = interval(values[label])
            spread = "" if width is None else f" ± {width:.{digits}f}"
            return f"{means[label]:.{digits}f}{spread}" + _DIFFERS * (label in differs)

        return [cell(label) if label in means else "failed" for label in self._methods]

    def _agreement(self, label: str) -> str:
        scores = [
            cluster_scores(one.codes, other.codes)["v_measure"]  # type: ignore[arg-type]
            for name in self._all
            for one, other in combinations(self._runs[label, name].values(), 2)
        ]
        return f"{np.mean(scores):.1f}" if scores else ""

    def _floor(self, key: str, names: Sequence[str]) -> float:
        corpora = (self._corpora[name] for name in names)
        return float(
            np.mean([cluster_scores(0 * c.ids, c.gold.ids)[key] for c in corpora if c.gold])
        )

    def _notes(self) -> list[str]:
        seeds, several = len({result.seed for result in self._results}), len(self._all) > 1
        main = self._scores[self._main]
        notes = [
            f"Means over {seeds} seeds, ± their 95% interval." if seeds > 1 else "One seed.",
            f"{_DIFFERS} differs from the column's best by a permutation test with Holm's "
            f"correction, p < {SIGNIFICANCE}: over seeds"
            + ", or paired over corpora for their means" * several
            + ".",
        ]
        # The smallest p is two over the number of arrangements, times the number of tests.
        arrangements = 2 * (len(self._methods) - 1) / SIGNIFICANCE
        needed = next(n for n in count(1) if math.comb(2 * n, n) > arrangements)
        notes[1] += f" Over seeds, that takes at least {needed}." * (seeds < needed)
        notes[0] += f" The corpora's columns give {main}." if several else f" On {self._all[0]}."
        if not self._has_gold:
            notes.append(
                "No gold tags: held-out bits are what a code says of the next one on unseen "
                "sentences, and agreement is the V-measure between seeds."
            )
        if failures := sum(bool(result.error) for result in self._results):
            notes.append(f"{failures} failed runs are left out; results.csv gives their errors.")
        return notes

    def _plot(self, out: Path) -> None:
        from mitags.report import plots

        values = {label: self._by_seed(label, self._main, self._all) for label in self._methods}
        means = {label: float(np.mean(seeds)) for label, seeds in values.items() if seeds}
        errors = {label: interval(values[label]) or 0.0 for label in means}
        curves: dict[str, dict[str, str]] = defaultdict(dict)
        title, varied = self._scores[self._main], None
        for label in means:
            if (method := self._methods[label]).varied:
                varied, value = method.varied
                curves[method.curve][value] = label
        with plots.figure(out) as (axes,):
            if not curves:
                plots.bars(axes, means, list(errors.values()), title)
                return
            for curve, points in curves.items():
                heights, widths = (
                    [by[label] for label in points.values()] for by in (means, errors)
                )
                axes.errorbar(list(points), heights, widths, marker="o", capsize=3, label=curve)
            flat = [label for label in means if not self._methods[label].varied]
            for colour, label in enumerate(flat, len(curves)):
                axes.axhline(means[label], linestyle=":", color=f"C{colour}", label=label)
            axes.set(xlabel=varied, ylabel=title)
            plots.legend(axes)
