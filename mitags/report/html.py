"""`report.html`: one file that opens offline."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from mitags.models.naming import UD_TAGS, Naming
from mitags.report import terminal
from mitags.report.teaching import teaching_lines

_WORST_CONFUSIONS = 8
_MOST_HEAT_CELLS = 15_000
_MOST_WORD_BYTES = 1_500_000
_CURVE_WIDTH, _CURVE_HEIGHT = 260, 100
# They share one scope, and each uses only those before it.
_SCRIPTS = ("dom.js", "names.js", "labels.js", "words.js", "search.js", "cards.js")


def render(
    metrics: Mapping[str, Any],
    summary: Mapping[str, Any],
    fingerprint: str,
    naming: Naming | None = None,
) -> str:
    """The page starts with the names in `naming`, if any."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mitags.report", "page"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    codes = sorted((c for c in summary["codes"] if c["tokens"]), key=lambda code: -code["tokens"])
    gold, direction = summary.get("gold"), _direction(summary.get("words", []))
    tags = [code["name"] for code in summary["codes"] if "name" in code]
    teaching = metrics.get("teaching", {})
    return environment.get_template("report.html").render(
        style=_asset("report.css"),
        script=Markup("\n").join(map(_asset, _SCRIPTS)),
        metrics=metrics,
        summary=summary,
        scores=terminal.SCORES,
        objective_lines=terminal.objective_lines(metrics),
        teaching_lines=teaching and teaching_lines(teaching),
        estimate=teaching.get("estimate"),
        codes=codes,
        tags=tags,
        first_words={code["code"]: code["words"][:3] for code in codes},
        main_tag=lambda code: terminal.main_tag(gold, code) if gold else "",
        direction=direction,
        suggestions=UD_TAGS,
        curves=list(_curves(summary["curves"])),
        tree=summary["tree"] and list(_tree_rows(summary["tree"])),
        heat=gold and _heat(gold),
        confusions=gold and _confusions(gold),
        data={
            "fingerprint": fingerprint,
            "k": len(summary["codes"]),
            "tags": tags,
            "direction": direction,
            "words": _within_budget(summary.get("words", [])),
            "sentences": summary.get("text", []),
            "given": naming and _given_names(naming),
        },
    )


def _asset(name: str) -> Markup:
    return Markup((files("mitags.report") / "page" / name).read_text("utf-8"))


def _given_names(naming: Naming) -> dict[str, Any]:
    """By the digest a browser knows that it has taken these names, and keeps later changes."""
    rows = [["code", str(code), name] for code, name in naming.codes.items()]
    rows += [["word", word, name] for word, name in naming.words.items()]
    return {"rows": rows, "digest": hashlib.sha256(ascii(rows).encode()).hexdigest()}


def _within_budget(words: Sequence[Sequence[Any]]) -> Sequence[Sequence[Any]]:
    """The commonest words that the page has room for."""
    sizes = np.cumsum([len(word.encode()) + 16 for word, *_ in words])
    return words[: int(np.searchsorted(sizes, _MOST_WORD_BYTES))]


def _direction(words: Sequence[Sequence[Any]]) -> str:
    """By the commonest words, since an example's own first letter may be in another script."""
    kinds = Counter(unicodedata.bidirectional(word[0]) for word, *_ in words[:1000])
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _curves(epochs: Sequence[Mapping[str, float]]) -> Iterator[dict[str, Any]]:
    """Each term that was recorded more than once, with its points and the marks on its axes."""
    for name in dict.fromkeys(name for epoch in epochs for name in epoch):
        recorded = np.array([epoch.get(name) for epoch in epochs], float)
        numbers = np.flatnonzero(np.isfinite(recorded))
        if len(numbers) < 2:
            continue
        values = recorded[numbers]
        low, high = values.min(), values.max()
        across = _CURVE_WIDTH * (numbers - numbers[0]) / np.ptp(numbers)
        down = _CURVE_HEIGHT * ((high - values) / (high - low) if high > low else 0.5 + 0 * values)
        # Enough decimals to tell the marks apart.
        decimals = int(np.clip(1 - np.floor(np.log10(high - low or 1)), 2, 6))
        marks = np.linspace(high, low, 3 if high > low else 1)
        heights = np.linspace(0, _CURVE_HEIGHT, 3) if high > low else down[:1]
        yield {
            "name": name.replace("_", " "),
            "points": " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True)),
            "marks": [(y, f"{mark:.{decimals}f}") for y, mark in zip(heights, marks, strict=True)],
            "first": (numbers[0] + 1, f"{values[0]:.{decimals}f}"),
            "last": (numbers[-1] + 1, f"{values[-1]:.{decimals}f}"),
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
