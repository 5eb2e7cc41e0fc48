"""The job behind every training command: train, score, and write a run directory."""

import json
import logging
import platform
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mitags.corpus.corpus import Corpus
from mitags.errors import MitagsError
from mitags.escaping import spreadsheet
from mitags.formats.writing import code_lines
from mitags.metrics.tagging import corpus_scores
from mitags.models.model import Tagging
from mitags.models.naming import Naming
from mitags.models.tagger import Tagger
from mitags.report.summary import Clusters, summarise
from mitags.storage.directory import staged
from mitags.storage.outputs import replaced
from mitags.storage.saved import damaged, read_description, write_json, write_model
from mitags.version import __version__

logger = logging.getLogger(__name__)

_ROWS_AT_A_TIME = 500


@dataclass(frozen=True)
class Outcome:
    metrics: dict[str, Any]
    summary: dict[str, Any]


def train_run(
    tagger: Tagger,
    corpus: Corpus,
    source: str,
    out: Path,
    force: bool = False,
    report: bool = True,
    **more_data: Corpus,
) -> Outcome:
    """`source` says in words what the corpus is. `more_data` goes to `fit` alone."""
    with staged(out, force) as work:
        started = time.perf_counter()
        tagging = tagger.fit(corpus, **more_data).tag(corpus)
        metrics = measure(tagger, corpus, tagging, time.perf_counter() - started)
        return write_run(work, tagger, corpus, tagging, {"corpus": source, **metrics}, report)


def measure(
    tagger: Tagger, corpus: Corpus, tagging: Tagging | None, seconds: float
) -> dict[str, Any]:
    """The content of `metrics.json`."""
    training, settings = tagger.training_, tagger.settings_
    assert training is not None
    objective = {"name": training.objective, "value": training.value, "unit": training.unit}
    scores = {}
    if tagging is not None and corpus.gold:
        scores = corpus_scores(tagging.codes, corpus, settings["device"])
    libraries = [name for name in ("numpy", "scipy", "numba", "torch") if sys.modules.get(name)]
    return {
        "method": tagger.method,
        "objective": objective | training.details,
        **scores,
        **{name: settings[name] for name in ("k", "seed", "device", "threads")},
        "seconds": round(seconds, 2),
        "versions": {"mitags": __version__, "python": platform.python_version()}
        | {name: str(sys.modules[name].__version__) for name in libraries},
    }


def write_run(
    directory: Path,
    tagger: Tagger,
    corpus: Corpus,
    tagging: Tagging | None,
    metrics: dict[str, Any],
    report: bool,
) -> Outcome:
    """`tagging` is None for a model without codes."""
    assert tagger.training_ is not None
    summary = {"curves": tagger.training_.curves, "tree": tagger.model_.tree(), "codes": []}
    files: dict[str, Iterable[str]] = {
        name: [text] for name, text in tagger.model_.files(corpus).items()
    }
    if tagging is not None:
        k, clusters = tagger.settings_["k"], Clusters.of(corpus, tagging)
        summary |= summarise(corpus, tagging.codes, clusters, tagger)
        files["clusters.tsv"] = _cluster_lines(corpus, clusters)
        files["tags.txt"] = code_lines(corpus, tagging.codes)
        if (used := len(set(clusters.codes.tolist()))) < k:
            logger.warning("Only %d of the %d codes are in use.", used, k)
    for name, pieces in files.items():
        with (directory / name).open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(pieces)
    write_model(directory, tagger.saved())
    write_json(directory / "metrics.json", metrics)
    write_json(directory / "summary.json", summary, indent=None)
    outcome = Outcome(metrics, summary)
    if report:
        write_report(directory, outcome)
    return outcome


def _cluster_lines(corpus: Corpus, clusters: Clusters) -> Iterator[str]:
    yield spreadsheet([["word", "code", "count", "confidence"]], "\t")
    for start in range(0, len(clusters.words), _ROWS_AT_A_TIME):
        yield spreadsheet(clusters.table(corpus, slice(start, start + _ROWS_AT_A_TIME)), "\t")


def write_report(run: Path, outcome: Outcome, naming: Naming | None = None) -> Path:
    from mitags.report.html import render

    page = render(outcome.metrics, outcome.summary, read_description(run)["fingerprint"], naming)
    with replaced(run / "report.html") as draft:
        draft.write_text(page, "utf-8", errors="backslashreplace")
    return run / "report.html"


def read_outcome(run: Path) -> Outcome:
    read_description(run)
    try:
        files = (run / name for name in ("metrics.json", "summary.json"))
        return Outcome(*(json.loads(file.read_bytes()) for file in files))
    except FileNotFoundError as error:
        raise MitagsError(
            f"{error.filename} is missing: this folder holds a model alone. "
            "Use a run that a training command wrote."
        ) from None
    except ValueError as error:
        raise damaged(run, error) from None
