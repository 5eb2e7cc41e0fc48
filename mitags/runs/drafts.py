"""Telling a person's edits from the guesses round them, in a file that a tagger wrote."""

import hashlib
import json
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from mitags.corpus.corpus import Corpus, build_corpus
from mitags.corpus.sentence import GUESS, NO_VALUE, PERSON, Sentence
from mitags.errors import MitagsError
from mitags.formats.writing import marked_guesses
from mitags.models.tagger import Tagger
from mitags.runs.tagging import Tagged, tag_corpus
from mitags.teaching.lessons import Lessons

logger = logging.getLogger(__name__)

# A row of `tag --to columns` ends in a confidence, which a spreadsheet may have shortened.
_CONFIDENCE = re.compile(r'[\t;,]"?([01](?:[.,]\d{1,3})?)"?[\t;, ]*$')
_ORIGINS = re.compile(rf'\t({PERSON}|{GUESS})\s*$|"tag_by":\s*\[[^]]*]')
# A tagger wrote a file if it gives these shares of the file's guesses, or of its confidences.
_MIN_SAME_TAGS = 0.5
_MIN_SAME_CONFIDENCES = 0.8  # Mending a word changes the confidences near it.
_ROUNDING = 0.0015
# Where a tagger is less sure than `_TORN`, a person agrees with it at most this often.
_TORN, _AGREEMENT_WHEN_TORN = 0.55, 0.7
_MAX_CHANCE = 1e-4


class Marks(NamedTuple):
    """What a file says of where its tags came from. Either may be empty."""

    confidences: Sequence[float] = ()  # [token]
    is_guess: Sequence[bool] = ()  # [token]

    @classmethod
    def of(cls, sentences: Sequence[Sentence], lines: Sequence[str]) -> "Marks":
        tokens = sum(len(sentence.words) for sentence in sentences)
        origins = [origin for line in lines for origin in _origins_in(line)]
        if len(origins) == tokens:
            is_guess = [origin == GUESS for origin in origins]
        else:
            is_guess = [mark for sentence in sentences for mark in marked_guesses(sentence)]
        return cls(_confidences_in(lines, tokens), is_guess if any(is_guess) else [])


def _confidences_in(lines: Iterable[str], tokens: int) -> list[float]:
    """Returns the last column, if most tokens have a row that ends in a tagger's confidence.

    A row that a person added, or gave a note, gets 0.
    """
    rows = [line.rstrip() for line in lines if line.strip("\ufeff\t;, \r\n")]
    matches = [_CONFIDENCE.search(row) for row in rows[-tokens:]]  # A header may stand above.
    cells = [match[1].replace(",", ".") if match else "" for match in matches]
    are_most = len(cells) == tokens and 2 * cells.count("") < tokens
    if are_most and any("." in cell for cell in cells):
        return [float(cell or 0) for cell in cells]
    return []


def _origins_in(line: str) -> list[str]:
    """Returns those in a line of a vertical file or of JSON Lines."""
    found = _ORIGINS.search(line)
    return re.findall(f"{PERSON}|{GUESS}", found[0]) if found else []


def without_guesses(
    sentences: Sequence[Sentence], marks: Marks, taggers: Iterable[Tagger], known: Lessons
) -> Lessons:
    """Returns the lessons in one file: a person's tags if a tagger wrote it, and else all of them.

    Args:
        taggers: Those that may have written it.
        known: What they were taught. Its drafts hold the guesses in files that were edited before.
    """
    corpus, source = build_corpus(sentences), sentences[0].source
    assert corpus.gold
    tags = corpus.gold.spelled()
    key = hashlib.sha256(json.dumps([list(corpus), marks]).encode()).hexdigest()
    guesses = known.drafts.get(key) or _guesses(corpus, tags, marks, taggers)
    if guesses is None and any(marks):
        raise MitagsError(
            f"{source} holds guesses that are not this run's own, so your edits cannot be told "
            "from them. Teach the tagger that made them or, if you have checked every tag, say "
            "`checked=True`."
        )
    if guesses is None:
        return Lessons.of(sentences)
    is_edit = tags != guesses
    edits = corpus.split(np.where(is_edit, tags, NO_VALUE))
    lessons = Lessons.of(
        replace(sentence, tags=row.tolist()) for sentence, row in zip(sentences, edits, strict=True)
    )
    new = sum(known.tag_of(token) != lessons.tag_of(token) for token in lessons.tokens())
    logger.warning(
        "%s is a tagger's own output, so only your edits are learned: %s of its tags. "
        "If you have checked every tag in it, say `checked=True`.",
        source,
        f"{new:,}",
    )
    # An edited tag is the person's from now on, even if it is changed back to the guess.
    return replace(lessons, drafts={key: np.where(is_edit, NO_VALUE, guesses).tolist()})


def _guesses(
    corpus: Corpus, tags: np.ndarray, marks: Marks, taggers: Iterable[Tagger]
) -> list[str] | None:
    """Returns the guesses of the tagger that wrote `tags`, with `_` where it kept a person's."""
    for tagger in taggers:
        if not (tagger.naming(None) or tagger.guesses_):
            continue
        output = tag_corpus(tagger, tagger.naming("auto"), corpus, with_confidence=True)
        assert output.names is not None
        if marks.is_guess:
            is_guess = np.array(marks.is_guess)
            is_author = (output.names == tags)[is_guess].mean() >= _MIN_SAME_TAGS
        elif marks.confidences:
            is_same = np.abs(output.confidence - marks.confidences) < _ROUNDING
            # A tag that was kept from the input is written with full confidence.
            is_guess = is_same | (np.array(marks.confidences) < 1)
            is_author = is_same[is_guess].sum() >= _MIN_SAME_CONFIDENCES * is_guess.sum()
        else:
            is_guess = np.ones(len(tags), bool)
            is_author = _agrees_too_well(output, tags)
        if is_author:
            return np.where(is_guess, output.names, NO_VALUE).tolist()
    return None


def _agrees_too_well(output: Tagged, tags: np.ndarray) -> bool:
    """Whether the tags follow the tagger's coin tosses more often than a person's could."""
    is_torn = (output.confidence < _TORN) & (tags != NO_VALUE)
    agreed = np.count_nonzero(is_torn & (output.names == tags))
    return bool(agreed and bdtrc(agreed - 1, is_torn.sum(), _AGREEMENT_WHEN_TORN) < _MAX_CHANCE)
