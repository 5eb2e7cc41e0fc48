"""Plots as PNG, PDF and SVG. Users' words are drawn as they are, never as mathematics."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mitags.errors import check_choice
from mitags.formats.files import PathLike

FORMATS = ("png", "pdf", "svg")
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "savefig.dpi": 140,
    "pdf.fonttype": 42,  # TrueType, since many conferences refuse Type 3
    "svg.fonttype": "none",  # text stays text, and the viewer's fonts cover any script
}


@dataclass(frozen=True)
class Plot:
    """A figure that is drawn when it is wanted. A notebook shows it as a picture.

    Args:
        draw: Fills the figure's axes, which it is given row by row.
        panels: How many stand side by side.
        height: Of each row of panels, in inches.
        rows: How many rows of panels there are.
    """

    draw: Callable[..., None]
    panels: int = 1
    height: float = 4.5
    rows: int = 1

    def figure(self) -> Figure:
        """A new matplotlib figure, to change as you like."""
        with _styled():
            canvas = Figure((2.5 + 5 * self.panels, self.height * self.rows), layout="constrained")
            self.draw(*canvas.subplots(self.rows, self.panels, squeeze=False).flat)
        return canvas

    def save(self, *paths: PathLike) -> None:
        """Write files whose names end in `.png`, `.pdf` or `.svg`."""
        for path in paths:
            check_choice("format of figure", Path(path).suffix[1:].lower(), FORMATS)
        canvas = self.figure()
        with _styled():
            for path in paths:
                canvas.savefig(path)

    def write(self, directory: Path) -> None:
        """Write `plot.png`, `plot.pdf` and `plot.svg`."""
        self.save(*(directory / f"plot.{format}" for format in FORMATS))

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        with _styled():
            self.figure().savefig(picture, format="png", dpi=100)
        return picture.getvalue()


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def shortened(label: str, longest: int = 40) -> str:
    """Without its middle, if it is long enough to push a plot off its figure."""
    half = (longest - 1) // 2
    return label if len(label) <= longest else f"{label[:half]}…{label[-half:]}"


def bars(
    axes: Axes, values: Mapping[str, float], errors: Sequence[float] | None, label: str
) -> None:
    places = range(len(values))
    drawn = axes.barh(places, list(values.values()), xerr=errors, color="#4c78a8")
    axes.set_yticks(places, [shortened(name) for name in values])
    axes.bar_label(drawn, fmt="%.1f", padding=3)
    axes.invert_yaxis()
    axes.set_xlabel(label)


def legend(axes: Axes) -> None:
    drawn = axes.legend(loc="upper left", bbox_to_anchor=(1, 1), markerscale=1.5)
    for label in drawn.get_texts():
        label.set_text(shortened(label.get_text()))


def scatter_by_tag(axes: Axes, points: np.ndarray, tags: np.ndarray, names: list[str]) -> None:
    colours = matplotlib.colormaps["tab20"]
    for tag in np.unique(tags):
        style = {"color": colours(tag % 20), "marker": "o^sv"[tag // 20 % 4]}
        axes.scatter(*points[tags == tag].T, s=8, label=names[tag], **style)  # type: ignore[misc]
    axes.set(xticks=[], yticks=[])
