"""Parts of a corpus: the sentences to hold out, enough to learn from, and those for a parser."""

import logging
from collections.abc import Iterator

import numpy as np

from mitags.corpus.columns import Column
from mitags.corpus.corpus import Corpus, Text, Trees, as_corpus
from mitags.corpus.trees import NO_HEAD
from mitags.errors import MitagsError, check_count, check_number

logger = logging.getLogger(__name__)


def required_trees(corpus: Corpus) -> Trees:
    if corpus.trees is None:
        raise MitagsError(
            corpus.tree_fault
            or "These sentences have no heads. Read a CoNLL treebank with mitags.read_corpus."
        )
    return corpus.trees


def some_trees(corpus: Corpus) -> Trees:
    """Returns the trees, with `NO_HEAD` in those that are not whole. At least one must be."""
    return corpus.partial_trees or required_trees(corpus)


def whole_trees(corpus: Corpus) -> np.ndarray:
    """Returns which sentences have a whole tree, and warns of the others: [sentence]."""
    broken_before = np.append(0, np.cumsum(some_trees(corpus).heads == NO_HEAD))
    is_whole = np.diff(broken_before[corpus.offsets]) == 0
    if broken := np.count_nonzero(~is_whole):
        logger.warning(
            "%s of %s trees are missing or broken, and are left out. The first: %s",
            *(f"{broken:,}", f"{len(corpus):,}", corpus.tree_fault),
        )
    return is_whole


def held_out(sentences: int) -> np.ndarray:
    """Returns which sentences make a dev set: one in ten, and at most about 1,000."""
    if sentences < 2:
        raise MitagsError("One sentence is too few to hold any out. Give more, or a `dev` file.")
    return np.arange(sentences) % max(10, sentences // 1000) == 1


def check_share(hold_out: float) -> None:
    check_number("hold_out", hold_out)
    if hold_out >= 1:
        raise MitagsError(f"`hold_out` is {hold_out}. Give a share below 1, such as 0.1.")


def held_out_share(sentences: int, share: float) -> np.ndarray:
    """Returns which sentences `hold_out` keeps out of training: that share, evenly spaced."""
    if sentences < 2:
        raise MitagsError("One sentence is too few to hold any out. Give more, or drop `hold_out`.")
    count = min(max(round(share * sentences), 1), sentences - 1)
    return np.diff(np.arange(sentences + 1) * count // sentences) > 0


def first_words(corpus: Corpus, words: int | None) -> Corpus:
    """Returns the first sentences, up to the one that reaches that many words. None is for all."""
    return corpus if words is None else corpus[: int(np.searchsorted(corpus.offsets, words))]


def thinned(corpus: Corpus, tokens: int) -> Corpus:
    """Returns evenly spaced sentences of about `tokens`, and others so that no word is lost."""
    if len(corpus.ids) <= tokens or len(corpus) < 2:
        return corpus
    is_spaced = held_out_share(len(corpus), tokens / len(corpus.ids))
    is_seen = np.zeros(len(corpus.vocabulary), bool)

    def chunks() -> Iterator[tuple[Corpus, np.ndarray]]:
        done = 0
        for chunk in corpus.chunks():
            yield chunk, is_spaced[done : done + len(chunk)].copy()
            done += len(chunk)

    for chunk, is_kept in chunks():
        is_seen[chunk.ids[is_kept.repeat(chunk.lengths)]] = True
    ids, lengths = Column(), Column()
    for chunk, is_kept in chunks():
        new = np.flatnonzero(~is_seen[chunk.ids])
        is_seen[chunk.ids[new]] = is_kept[chunk.sentences_at(new)] = True
        ids.extend(chunk.ids[is_kept.repeat(chunk.lengths)])
        lengths.extend(chunk.lengths[is_kept])
    return Corpus(ids.finish(), np.append(0, np.cumsum(lengths.finish())), corpus.vocabulary)


def within_length(corpus: Corpus, max_length: int | None, needs_trees: bool = True) -> np.ndarray:
    """Returns which sentences `max_length` keeps. A parser also needs their trees to be whole."""
    kept = whole_trees(corpus) if needs_trees else np.ones(len(corpus), bool)
    if max_length is not None:
        check_count("max_length", max_length, 1)
        kept &= corpus.lengths <= max_length
        if not kept.any():
            raise MitagsError(
                f"`max_length={max_length}` leaves a split with no sentences. Raise it."
            )
    return kept


def split_for_training(
    train: Corpus, dev: Text | None, max_length: int | None, needs_trees: bool
) -> tuple[Corpus, Corpus]:
    """Returns the training and dev sets. Without `dev`, some of `train` is held out."""
    if dev is None:
        train = train.select(within_length(train, None, needs_trees))
        is_held = held_out(len(train))
        train, dev = train.select(~is_held), train.select(is_held)
    train, dev = (
        split.select(within_length(split, max_length, needs_trees))
        for split in (train, as_corpus(dev))
    )
    return train, dev
