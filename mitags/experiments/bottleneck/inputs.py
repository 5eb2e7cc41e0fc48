"""The trained runs and the tagged text that an analysis is given."""

import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from mitags.corpus.corpus import Corpus, Labels, build_corpus
from mitags.errors import MitagsError
from mitags.formats.files import PathLike
from mitags.models.registry import load
from mitags.models.tagger import Tagger
from mitags.runs.treebanks import Treebank, sentences_of

Run: TypeAlias = Tagger | PathLike
Runs: TypeAlias = Run | Sequence[Run] | Mapping[str, Run]


def named_runs(runs: Runs) -> dict[str, Tagger]:
    """A folder goes by its path, and a model by its method and its place in the list."""
    if isinstance(runs, Tagger | str | os.PathLike):
        runs = [runs]
    if not isinstance(runs, Mapping):
        runs = {
            f"{run.method} {place}" if isinstance(run, Tagger) else str(run): run
            for place, run in enumerate(runs, 1)
        }
    if not runs:
        raise MitagsError("There is no run to analyse. Give trained models, or their folders.")
    return {name: run if isinstance(run, Tagger) else load(run) for name, run in runs.items()}


def corpus_of(text: Treebank) -> Corpus:
    return text if isinstance(text, Corpus) else build_corpus(sentences_of(text))


def gold_of(corpus: Corpus) -> Labels:
    if corpus.gold is None:
        raise MitagsError("This analysis needs gold tags. Give tagged text, or try `gold_column`.")
    return corpus.gold
