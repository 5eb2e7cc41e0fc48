"""`report.html`: one file that opens offline."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from mitags.models.naming import UD_TAGS
from mitags.report import terminal

_WORST_CONFUSIONS = 8
_MOST_HEAT_CELLS = 15_000
_MOST_WORD_BYTES = 1_500_000
_CURVE_POINTS, _CURVE_WIDTH, _CURVE_HEIGHT = 200, 300, 90


def render(metrics: Mapping[str, Any], summary: Mapping[str, Any], fingerprint: str) -> str:
    assets = files("mitags.report") / "page"
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    codes = sorted((c for c in summary["codes"] if c["tokens"]), key=lambda code: -code["tokens"])
    gold = summary.get("gold")
    return environment.from_string((assets / "report.html").read_text("utf-8")).render(
        style=Markup((assets / "report.css").read_text("utf-8")),
        script=Markup((assets / "report.js").read_text("utf-8")),
        metrics=metrics,
        summary=summary,
        scores=terminal.SCORES,
        objective_lines=terminal.objective_lines(metrics),
        codes=codes,
        first_words={code["code"]: code["words"][:3] for code in codes},
        main_tag=lambda code: terminal.main_tag(gold, code) if gold else "",
        direction=_direction(summary.get("words", [])),
        suggestions=UD_TAGS,
        curves=list(_curves(summary["curves"])),
        tree=summary["tree"] and list(_tree_rows(summary["tree"])),
        heat=gold and _heat(gold),
        confusions=gold and _confusions(gold),
        data={"fingerprint": fingerprint, "words": _within_budget(summary.get("words", []))},
    )


def _within_budget(words: Sequence[Sequence[Any]]) -> Sequence[Sequence[Any]]:
    """The commonest words that the page has room for."""
    sizes = np.cumsum([len(word.encode()) + 16 for word, *_ in words])
    return words[: int(np.searchsorted(sizes, _MOST_WORD_BYTES))]


def _direction(words: Sequence[Sequence[Any]]) -> str:
    """By the commonest words, since an example's own first letter may be in another script."""
    kinds = Counter(unicodedata.bidirectional(word[0]) for word, *_ in words[:1000])
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _curves(epochs: Sequence[Mapping[str, float]]) -> Iterator[dict[str, Any]]:
    for name in epochs[0] if len(epochs) > 1 else ():
        values = np.array([epoch[name] for epoch in epochs])
        shown = values[np.linspace(0, len(values) - 1, min(len(values), _CURVE_POINTS)).astype(int)]
        across = np.linspace(0, _CURVE_WIDTH, len(shown))
        down = _CURVE_HEIGHT * (shown.max() - shown) / (np.ptp(shown) or 1)
        yield {
            "name": name.replace("_", " "),
            "points": " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True)),
            "first": values[0],
            "last": values[-1],
        }


def _tree_rows(paths: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Each code, in order, with the branches that lead to it drawn in box characters."""
    for code, path in enumerate(paths):
        shared = len(path.rstrip("0"))  # its trailing left turns start on this row
        above = "".join("│" if bit == "0" else " " for bit in path[: max(0, shared - 1)])
        yield above + "└" * bool(shared) + "┬" * (len(path) - shared) + "─", code


def _heat(gold: Mapping[str, Any]) -> list[tuple[int, list[tuple[int, float]]]]:
    """The largest codes that fit, each with its counts and shares, sorted by their main tag."""
    counts = np.array(gold["counts"])
    sizes = counts.sum(1)
    largest = np.argsort(-sizes, kind="stable")[: _MOST_HEAT_CELLS // counts.shape[1]]
    return [
        (code, list(zip(counts[code].tolist(), (counts[code] / sizes[code]).tolist(), strict=True)))
        for code in sorted(largest[sizes[largest] > 0].tolist(), key=lambda c: counts[c].argmax())
    ]


def _confusions(gold: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The gold tags that most often hide in a code which another tag leads."""
    counts, tags = np.array(gold["counts"]), gold["tags"]
    leaders, total = counts.argmax(1), counts.sum()
    counts[np.arange(len(counts)), leaders] = 0
    worst = np.unravel_index(np.argsort(-counts, axis=None)[:_WORST_CONFUSIONS], counts.shape)
    return [
        {"code": int(code), "tag": tags[tag], "leader": tags[leaders[code]], "share": share}
        for code, tag in zip(*worst, strict=True)
        if (share := counts[code, tag] / total)
    ]
