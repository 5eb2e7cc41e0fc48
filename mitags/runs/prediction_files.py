"""Reading any tool's output: tagged or parsed text, lines of tags, or a list of word classes."""

import logging
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from mitags.corpus.corpus import Corpus, Labels, build_corpus
from mitags.corpus.sentence import NO_VALUE, Sentence, malformed
from mitags.corpus.vocabulary import Vocabulary, normalise, number_values
from mitags.errors import MitagsError
from mitags.formats import conll, plain
from mitags.formats.detecting import guess_format
from mitags.formats.files import PathLike, content, source_name
from mitags.formats.layouts import Table
from mitags.formats.reading import Reader, empty, sample_lines
from mitags.formats.sheets import DECORATION, TAG_TITLES, WORD_TITLES, read_sheet
from mitags.formats.treebanks import build_treebank
from mitags.formats.writing import CODE_KEY, without_spaces
from mitags.metrics.alignment import SAME_TEXT, spell_one_text
from mitags.runs.predictions import Predictions
from mitags.storage.results import check_if_of_run, read_clusters

logger = logging.getLogger(__name__)

_TAG_LINES = "lines of tags"
_CLUSTERS = "a run's clusters.tsv"
_PATHS = "wcluster's paths"
_PAIRS = "lines of word, tab, class"
_SHEET = "a table of words and classes"

_CELL = re.compile(r"[^\s,;]+")
_PATHS_LINE = re.compile(r"[01]*\t[^\t]+\t\d+")
_CLUSTERS_HEADER = "word\tcode\tcount\tconfidence"


def read_predictions(path: PathLike, words: Corpus, reader: Reader) -> Predictions:
    """`words` are those that were tagged, for the formats that do not hold their own."""
    check_if_of_run(path)
    sample, lines = sample_lines(path, reader.encoding, "`predicted_encoding`")
    if not sample:
        raise empty(path)
    source, format = source_name(path), _format(sample, words, source_name(path))
    logger.info("Read %s as %s.", source, format)
    if format == _TAG_LINES:
        tags = build_corpus(_one_for_each(plain.read_text(lines, source), words, source))
        return _tagged(words, Labels(tags.ids, tags.vocabulary), source)
    if format == _CLUSTERS:
        entries = [(word, str(own[0].code)) for word, own in read_clusters(lines).items()]
    elif format == _PATHS:
        entries = [(word, bits) for bits, word, _ in _rows(lines, 3, source)]
    elif format == _PAIRS:
        entries = [(word, name) for word, name in _rows(lines, 2, source)]
    elif format == _SHEET:
        rows = read_sheet(path, {"word": WORD_TITLES, "class": TAG_TITLES}, lines=lines)
        entries = [(word, name) for _, (word, name), _ in rows if name]
    else:
        return _from_sentences(reader.parse(lines, source, format), source)
    return _from_list(entries, words, source)


def _format(sample: list[str], words: Corpus, source: str) -> str:
    """One of the kinds above, or a format of corpora."""
    if sample[0] == _CLUSTERS_HEADER:
        return _CLUSTERS
    has_header = Table(sample).titles and not conll.plus_titles(sample)
    if (has_header and not conll.looks_like_conll(sample)) or DECORATION.fullmatch(sample[0]):
        return _SHEET
    if all(map(_PATHS_LINE.fullmatch, sample)):
        return _PATHS
    if all(line.count("\t") == 1 for line in sample):
        return _SHEET if all(line.startswith('"') for line in sample) else _PAIRS
    # Ten codes on a line could pass for a CoNLL row with spaces for tabs.
    if all(re.fullmatch(r"[\d ]+", line) for line in sample):
        return _TAG_LINES
    format = guess_format(sample, source, is_raw=True).format
    if format not in ("text", "columns"):
        return format
    if [len(line.split()) for line in sample] == words.lengths[: len(sample)].tolist():
        return _TAG_LINES
    ((width, rows),) = Counter(len(_CELL.findall(line)) for line in sample).most_common(1)
    if format == "columns":
        return _SHEET if width == 2 else format
    return _SHEET if width > 1 and 3 * rows > 2 * len(sample) else _TAG_LINES


def _tagged(words: Corpus, tags: Labels, source: str) -> Predictions:
    return Predictions(replace(words, gold=tags, trees=None), source=source)


def _from_sentences(sentences: Iterable[Sentence], source: str) -> Predictions:
    """The codes in MISC, where a sentence has them, stand in place of its tags."""
    lines, has_heads, has_codes = array("q"), False, False

    def watched() -> Iterator[Sentence]:
        nonlocal has_heads, has_codes
        for sentence in sentences:
            lines.append(sentence.line)
            has_heads = has_heads or bool(set(sentence.column(conll.HEAD)) - {NO_VALUE})
            codes = list(map(_code, sentence.column(conll.MISC)))
            if set(codes) - {NO_VALUE}:
                sentence.tags, has_codes = codes, True
            yield sentence

    corpus = build_treebank(watched())
    return Predictions(corpus, source=source, lines=lines, has_heads=has_heads, has_codes=has_codes)


def _code(misc: str) -> str:
    return next((item for item in misc.split("|") if item.startswith(CODE_KEY)), NO_VALUE)


def _one_for_each(tags: Iterable[Sentence], words: Corpus, source: str) -> Iterator[Sentence]:
    """The lines of tags, once each is known to be as long as its sentence."""
    remedy = f"{SAME_TEXT} If it was tokenised otherwise than the gold, name it with `text`."
    lengths, number = words.lengths.tolist(), 0
    for number, line in enumerate(tags, 1):
        if number > len(words):
            problem = f"the gold corpus has only {len(words):,} sentences. {remedy}"
            raise malformed(source, line.line, problem)
        if len(line.words) != lengths[number - 1]:
            problem = (
                f"{len(line.words)} tags do not line up with the {lengths[number - 1]} words "
                f"of sentence {number}. {remedy}"
            )
            raise malformed(source, line.line, problem)
        yield line
    if number < len(words):
        raise MitagsError(
            f"{source} has {number:,} sentences and the gold corpus {len(words):,}, "
            f"so they do not line up. {remedy}"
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


def _from_list(entries: list[tuple[str, str]], words: Corpus, source: str) -> Predictions:
    """From a class for each word type, or for each token of the text in order."""
    forms = [normalise(word) for word, _ in entries]
    classes, names = number_values(name for _, name in entries)
    ids, vocabulary = number_values(forms)
    as_text = Corpus(ids, np.array([0, len(ids)]), vocabulary, Labels(classes, names))
    if spell_one_text(as_text, words):
        return Predictions(as_text, source=source)
    # Other tools keep apart the spellings that `normalise` joins; only exact repeats are a fault.
    first_class: dict[str, str] = {}
    for word, name in entries:
        if first_class.setdefault(word, name) != name:
            raise MitagsError(
                f"{source} gives {word!r} two classes, and its lines do not line up with the gold "
                "words. Give one line per word type, or one per token in order."
            )
    listed = Vocabulary(forms)
    exact, joined = (
        listed.find(words.vocabulary),
        listed.find(map(without_spaces, words.vocabulary)),
    )
    rows = np.where(exact < 0, joined, exact)[words.ids]
    if (rows < 0).all():
        raise MitagsError(f"{source} has none of the gold corpus's words. {SAME_TEXT}")
    if missing := np.count_nonzero(rows < 0):
        logger.warning("%s lacks %d of the gold words; they share one more class.", source, missing)
    return _tagged(words, Labels(np.where(rows < 0, rows, classes[rows]), names), source)
