"""Scoring a run, or any tool's output, against gold tags."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from mitags.formats import conll, plain
from mitags.corpus.corpus import UNLABELLED, Corpus, build_corpus
from mitags.corpus.vocabulary import Vocabulary, normalise
from mitags.formats.files import PathLike, content, source_name
from mitags.formats.reading import Reader, detect_format, empty, sample_lines
from mitags.corpus.sentence import NO_VALUE, Sentence, malformed
from mitags.formats.writing import CODE_KEY, without_spaces
from mitags.errors import MitagsError
from mitags.runs.inspecting import read_clusters
from mitags.metrics.tagging import corpus_scores
from mitags.models.registry import load

logger = logging.getLogger(__name__)

_PATHS_LINE = re.compile(r"[01]*\t[^\t]+\t\d+")
_CLUSTERS_HEADER = "word\tcode\tcount\tconfidence"
_SAME_TEXT = "Score against the text that was tagged, with its files in the same order."


def score(predicted: PathLike, gold: Corpus, reader: Reader, device: str) -> dict[str, float]:
    """`predicted` is a run, which tags the gold words, or a file in any known format.

    `reader` is for that file alone.
    """
    if Path(predicted).is_dir():
        codes = load(predicted, device=device).tag(gold).codes
    else:
        codes = _read_predictions(predicted, gold, reader)
    return corpus_scores(codes, gold, device)


def _read_predictions(path: PathLike, gold: Corpus, reader: Reader) -> np.ndarray:
    sample, lines = sample_lines(path, reader.encoding, "`predicted_encoding`")
    if not sample:
        raise empty(path)
    # Ten codes on a line could pass for a CoNLL row with spaces for tabs.
    is_numbers = all(re.fullmatch(r"[\d ]+", line) for line in sample)
    source, format = source_name(path), "text" if is_numbers else detect_format(sample)
    if sample[0] == _CLUSTERS_HEADER:
        return _look_up(
            [(w, str(own[0].code)) for w, own in read_clusters(lines).items()], gold, source
        )
    if all(map(_PATHS_LINE.fullmatch, sample)):
        return _look_up([(row[1], row[0]) for row in _rows(lines, 3, source)], gold, source)
    if all(line.count("\t") == 1 for line in sample):
        return _look_up([(row[0], row[1]) for row in _rows(lines, 2, source)], gold, source)
    if format == "text":
        sentences: Iterable[Sentence] = plain.read_text(lines, source)
    else:
        sentences = map(_with_codes, reader.parse(lines, source, format))
    predictions = build_corpus(_aligned(sentences, gold, source))
    if format == "text":
        return predictions.ids
    if predictions.gold is None:
        raise MitagsError(f"{source} has no tags. Give tagged output, or try `predicted_column`.")
    if (
        gold.gold
        and predictions.gold.names == gold.gold.names
        and np.array_equal(predictions.gold.ids, gold.gold.ids)
    ):
        logger.warning(
            "The tags in %s are the gold tags themselves. If its predictions are in another "
            "column, name it with `predicted_column`.",
            source,
        )
    return np.where(predictions.gold.ids == UNLABELLED, len(predictions.ids), predictions.gold.ids)


def _with_codes(sentence: Sentence) -> Sentence:
    """The codes in MISC, where a sentence has them, in place of its tags."""
    codes = [
        next((item for item in misc.split("|") if item.startswith(CODE_KEY)), NO_VALUE)
        for misc in sentence.column(conll.MISC)
    ]
    return replace(sentence, tags=codes) if set(codes) - {NO_VALUE} else sentence


def _aligned(sentences: Iterable[Sentence], gold: Corpus, source: str) -> Iterator[Sentence]:
    """The sentences, once each is known to match gold in length and, if it has them, in words."""
    expected, number = iter(gold), 0
    for number, sentence in enumerate(sentences, 1):
        words, problem = next(expected, None), None
        if words is None:
            problem = f"the gold corpus has only {len(gold):,} sentences"
        elif len(words) != len(sentence.words):
            problem = (
                f"{len(sentence.words)} tags do not line up with the {len(words)} words "
                f"of gold sentence {number}"
            )
        elif sentence.tags and sentence.words != words:
            for found, wanted in zip(sentence.words, words, strict=True):
                if without_spaces(normalise(found)) != without_spaces(wanted):
                    problem = problem or f"found {found!r} where the gold corpus has {wanted!r}"
        if problem:
            raise malformed(source, sentence.line, f"{problem}. {_SAME_TEXT}")
        yield sentence
    if number < len(gold):
        raise MitagsError(
            f"{source} has {number:,} sentences and the gold corpus {len(gold):,}, "
            f"so they do not line up. {_SAME_TEXT}"
        )


def _rows(lines: Iterable[str], width: int, source: str) -> Iterator[list[str]]:
    for number, text in enumerate(map(content, lines), 1):
        if not text:
            continue
        row = [field.strip() for field in text.split("\t")]
        if len(row) != width:
            problem = f"found {len(row)} tab-separated fields, not {width}. Mend the line."
            raise malformed(source, number, problem)
        yield row


def _look_up(entries: list[tuple[str, str]], gold: Corpus, source: str) -> np.ndarray:
    """Each gold token's class, from a class for each word type, or for each token in order."""
    words = [normalise(word) for word, _ in entries]
    classes = np.unique([name for _, name in entries], return_inverse=True)[1]
    if np.array_equal(Vocabulary(gold.vocabulary).find(words), gold.ids):
        return classes
    # Other tools keep apart the spellings that `normalise` joins; only exact repeats are a fault.
    first_class: dict[str, str] = {}
    for word, name in entries:
        if first_class.setdefault(word, name) != name:
            raise MitagsError(
                f"{source} gives {word!r} two classes, and its lines do not line up with the gold "
                "words. Give one line per word type, or one per token in order."
            )
    rows = Vocabulary(words).find(gold.vocabulary)[gold.ids]
    if (rows < 0).all():
        raise MitagsError(f"{source} has none of the gold corpus's words. {_SAME_TEXT}")
    if missing := np.count_nonzero(rows < 0):
        logger.warning("%s lacks %d of the gold words; they share one more class.", source, missing)
    return np.where(rows < 0, len(entries), classes[rows])
