"""The plot of a comparison: bars, or curves over the setting that was varied."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from mitags.experiments.compare.methods import Method
from mitags.report import plots
from mitags.report.tables import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INCHES_A_BAR = 0.55


class Point(NamedTuple):
    method: Method
    score: Estimate
    stages: Mapping[str, str]


def comparison_plot(points: Sequence[Point], title: str) -> plots.Plot:
    """It keeps only text and numbers, so that a table can be pickled whatever its rows were."""
    if any("learned" in point.stages.get("merge", "") for point in points):
        title += "\n(the learned merge was fitted to other languages' gold tags)"
    flat: dict[str, Estimate] = {}
    by_curve: dict[str, dict[str, Point]] = defaultdict(dict)
    setting = None
    for point in points:
        if point.method.varied:
            setting, value = point.method.varied
            by_curve[point.method.curve][value] = point
        else:
            flat[_label(point.method.label, [point])] = point.score
    height = 1.5 + _INCHES_A_BAR * (len(flat) + len(by_curve))
    if setting is None:
        errors = [score.interval or 0.0 for score in flat.values()]
        return plots.Plot(
            partial(plots.bars, values=flat, errors=errors, label=title), height=height
        )
    curves = {
        _label(curve, list(line.values())): {value: point.score for value, point in line.items()}
        for curve, line in by_curve.items()
    }
    draw = partial(_draw_curves, curves=curves, flat=flat, setting=setting, title=title)
    return plots.Plot(draw, height=max(4.5, height))


def _label(name: str, points: Sequence[Point]) -> str:
    """Returns the name, over the stages that matter most to its score."""
    if points[0].method.is_supervised:
        return f"{name}\nsupervised"
    merge, vote = (
        "/".join(dict.fromkeys(point.stages.get(stage, "") for point in points))
        for stage in ("merge", "vote")
    )
    return f"{name}\nmerge {merge}, vote {vote}"


def _draw_curves(
    axes: "Axes",
    curves: Mapping[str, Mapping[str, Estimate]],
    flat: Mapping[str, Estimate],
    setting: str,
    title: str,
) -> None:
    for label, scores in curves.items():
        widths = [score.interval or 0.0 for score in scores.values()]
        axes.errorbar(
            list(scores), list(scores.values()), widths, marker="o", capsize=3, label=label
        )
    for colour, (label, score) in enumerate(flat.items(), len(curves)):
        axes.axhline(score, linestyle=":", color=f"C{colour}", label=label)
    axes.set(xlabel=setting, ylabel=title)
    plots.legend(axes)
