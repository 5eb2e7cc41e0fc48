"""The rows of the study of objectives, and what is measured of one on one text."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn.functional import softplus

import mitags
from mitags.corpus.corpus import Corpus
from mitags.corpus.splits import first_words, held_out_share
from mitags.metrics.sequence import held_out_bits
from mitags.metrics.tagging import contingency, corpus_scores

HOLD_OUT = 0.1
ANNEALING_EPOCHS = 24  # fewer than a short text gets by default, to keep the study affordable
RARE = 2  # a rare word occurs at most this often


def jensen_shannon(word: Tensor, context: Tensor) -> Tensor:
    """A bound that mitags does not contain, with ln p(z|x) − ln q̄(z) as its critic."""
    codes = word.exp()
    shares = codes.mean(0).clip(min=1e-9)
    scores = context - shares.log()
    together, apart = (codes * softplus(-scores)).sum(1), (shares * softplus(scores)).sum(1)
    return math.log(2) - (together + apart).mean() / 2


SEARCHABLE = "mmi", "variational", "mmi+variational"
OBJECTIVES: dict[str, Any] = {
    **{name: name for name in (*SEARCHABLE, "infonce", "mine", "nwj")},
    **{f"{name}, trained critic": f"{name}:critic=trainable" for name in ("infonce", "mine")},
    "Jensen-Shannon": jensen_shannon,
}


@dataclass(frozen=True)
class Text:
    name: str
    files: tuple[str, ...]
    words: int | None
    transfer: str | None = None  # a model that was not fitted on it, if the shipped one was


@dataclass(frozen=True)
class Row:
    objective: str
    start: str
    spelling: bool = True
    batch_size: int | None = None


def measure(row: Row, text: Text, seed: int, restarts: int) -> dict[str, float]:
    corpus = _read(text)
    model = mitags.Inducer(
        **vars(row) | {"objective": OBJECTIVES[row.objective]},
        merge="learned",
        restarts=restarts,
        epochs=ANNEALING_EPOCHS if row.start == "anneal" else None,
        hold_out=HOLD_OUT,
        transfer=text.transfer,
        seed=seed,
        threads=1,
    ).fit(corpus)
    is_held = held_out_share(len(corpus), HOLD_OUT)
    train, test = corpus[~is_held], corpus[is_held]
    assert model.guesses_ and model.training_
    return {
        **corpus_scores(model.tag(corpus).codes, corpus),
        **_purity(train, model.guesses_.classes(train)[:, 0]),
        "bits": held_out_bits(lambda own: model.tag(own).codes, train, test, len(model.classes_)),
        "own_bits": model.training_.details["held_out"],
    }


@cache
def _read(text: Text) -> Corpus:
    return first_words(mitags.read_corpus(*text.files), text.words)


def _purity(corpus: Corpus, classes: np.ndarray) -> dict[str, float]:
    """Of the fine classes, before any merge: the tokens that have their class's commonest tag."""
    assert corpus.gold is not None
    is_right = contingency(classes, corpus.gold.ids).argmax(1)[classes] == corpus.gold.ids
    is_rare = corpus.counts[corpus.ids] <= RARE
    parts = {"purity": is_right, "rare": is_right[is_rare], "common": is_right[~is_rare]}
    return {name: 100 * float(own.mean()) for name, own in parts.items()}
