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
