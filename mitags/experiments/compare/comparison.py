"""Running methods × seeds × corpora, each run kept as soon as it ends."""

import hashlib
import json
import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from mitags import progress
from mitags.corpus.corpus import Corpus
from mitags.corpus.splits import held_out
from mitags.devices import resolve_device
from mitags.errors import check_count
from mitags.experiments.compare.methods import Method
from mitags.experiments.workspace import open_workspace
from mitags.metrics.sequence import held_out_information
from mitags.metrics.tagging import corpus_scores
from mitags.models.tagger import Tagger
from mitags.parallel.jobs import in_parallel, workers
from mitags.storage.directory import replaced
from mitags.storage.state import pack, unpack
from mitags.version import __version__

logger = logging.getLogger(__name__)

_AGREEMENT_TOKENS = 100_000


@dataclass
class Result:
    """One run. It has either `figures` and `codes`, or an `error`."""

    corpus: str
    method: Method
    seed: int
    figures: dict[str, Any] = field(default_factory=dict)
    codes: np.ndarray | None = None  # of the first tokens, to compare with other seeds'
    error: str | None = None


def compare(
    corpora: Mapping[str, Corpus],
    methods: Sequence[Method],
    out: Path,
    *,
    seeds: int,
    first_seed: int = 0,
    k: int | None = None,
    device: str = "auto",
    threads: int | None = None,
    force: bool = False,
) -> list[Result]:
    """Unless every corpus has gold tags, a tenth of each is held out to score the codes on."""
    check_count("seeds", seeds, 1)
    device, scored = resolve_device(device), all(corpus.gold for corpus in corpora.values())
    digests = {name: corpus.digest() for name, corpus in corpora.items()}
    results, plans = [], []
    for seed, name, method in product(range(first_seed, first_seed + seeds), corpora, methods):
        with progress.shown(False):  # bad settings are refused here, before anything runs
            tagger = method.build(k=k, seed=seed, device=device, threads=1).resolved(corpora[name])
        identity = [__version__, digests[name], scored, tagger.method, tagger.get_params()]
        results.append(Result(name, method, seed))
        plans.append((tagger, corpora[name], hashlib.sha256(repr(identity).encode()).hexdigest()))

    processes, runs = workers(threads, device), open_workspace(out, "compare", force)
    paths = [runs / f"{key[:20]}.safetensors" for _, _, key in plans]
    jobs = {
        path: partial(_run, tagger, corpus, scored, path)
        for (tagger, corpus, _), path in zip(plans, paths, strict=True)
        if not path.exists()
    }
    progress.say(f"{len(jobs)} of {len(plans)} runs to do, {processes} at a time, on {device}.")
    outcomes = in_parallel(list(jobs.values()), processes, device, runs)
    errors = dict(zip(jobs, outcomes, strict=True))
    for result, path in zip(results, paths, strict=True):
        if error := errors.get(path):
            result.error = error
            place = f"{result.method.label} on {result.corpus}, seed {result.seed}"
            logger.warning("%s failed: %s", place, error)
        else:
            saved = unpack(path.read_bytes())
            result.figures, result.codes = json.loads(saved["figures"][0]), saved["codes"]
    return results


def _run(tagger: Tagger, corpus: Corpus, scored: bool, path: Path) -> str | None:
    """Train, score and save; or say what went wrong."""
    if path.exists():
        return None
    try:
        held = np.zeros(len(corpus), bool) if scored else held_out(len(corpus))
        train, started = corpus.select(~held), time.perf_counter()
        with progress.shown(False):
            codes = tagger.fit(train).tag(train).codes
        seconds, k = time.perf_counter() - started, tagger.settings_["k"]
        if scored:
            figures = corpus_scores(codes, train, tagger.device)
        else:
            test = corpus.select(held)
            bits = held_out_information(train, codes, test, tagger.tag(test).codes, k)
            figures = {"held_out_information": bits}
        assert tagger.training_ is not None
        own = tagger.training_
        about = {"objective": own.objective, "objective_value": own.value, "unit": own.unit}
        text = json.dumps({"k": k, **figures, "seconds": seconds, **about})
        with replaced(path) as draft:
            draft.write_bytes(pack({"figures": [text], "codes": codes[:_AGREEMENT_TOKENS]}))
    except Exception as error:  # anyone's method may be running, and the other runs must go on
        return f"{type(error).__name__}: {error}"
    return None
