"""Plots as PNG files. Users' names and words are drawn as they are, never as mathematics."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

PLOT_FILE = "plot.png"
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": "small",
}


@contextmanager
def figure(directory: Path, panels: int = 1, height: float = 4.5) -> Iterator[list[Axes]]:
    """Panels side by side, saved in `directory` when the block ends."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = Figure((2.5 + 5 * panels, height), layout="constrained")
        yield list(canvas.subplots(1, panels, squeeze=False)[0])
        canvas.savefig(directory / PLOT_FILE, dpi=140)


def bars(
    axes: Axes, values: Mapping[str, float], errors: Sequence[float] | None, label: str
) -> None:
    drawn = axes.barh(list(values), list(values.values()), xerr=errors, color="#4c78a8")
    axes.bar_label(drawn, fmt="%.1f", padding=3)
    axes.invert_yaxis()
    axes.set_xlabel(label)


def legend(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), markerscale=1.5)


def scatter_by_tag(axes: Axes, points: np.ndarray, tags: np.ndarray, names: list[str]) -> None:
    colours = matplotlib.colormaps["tab20"]
    for tag in np.unique(tags):
        style = {"color": colours(tag % 20), "marker": "o^sv"[tag // 20 % 4]}
        axes.scatter(*points[tags == tag].T, s=8, label=names[tag], **style)  # type: ignore[misc]
    axes.set(xticks=[], yticks=[])


def tree(axes: Axes, leaves: Mapping[str, str]) -> None:
    """A binary tree, from its leaves' paths of 0s and 1s in order, and their labels."""
    rows = {path: row for row, path in enumerate(leaves)}

    def draw(path: str) -> float:
        if path in rows:
            axes.text(len(path) + 0.1, rows[path], leaves[path], va="center", fontsize="small")
            return rows[path]
        top, bottom, depth = draw(path + "0"), draw(path + "1"), len(path)
        axes.plot([depth + 1, depth, depth, depth + 1], [top, top, bottom, bottom], color="#4c78a8")
        return (top + bottom) / 2

    draw("")
    axes.set_ylim(len(rows), -1)
    axes.set_axis_off()
