"""Reading any tool's output: tagged or parsed text, lines of tags, or a list of word classes."""

import logging
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from mitags.corpus.corpus import UNLABELLED, Corpus, Labels, build_corpus
from mitags.corpus.given import TAG_KEYS
from mitags.corpus.sentence import NO_VALUE, Sentence, malformed
from mitags.corpus.vocabulary import normalise, number_values
from mitags.errors import MitagsError, check_choice
from mitags.escaping import unescaped_tags
from mitags.formats import conll, json_lines, plain
from mitags.formats.choices import ReadingChoice
from mitags.formats.columns import ColumnReader
from mitags.formats.detecting import guess_format, head_of
from mitags.formats.files import PathLike, content, sample_of, source_name
from mitags.formats.layouts import Layout
from mitags.formats.pipes import Stream
from mitags.formats.reading import Reader, empty
from mitags.formats.tables import SPACES, TAB, Table
from mitags.formats.titles import WORD_COLUMNS, bare_title, places_of
from mitags.formats.treebanks import arcs_of, build_treebank
from mitags.formats.writing import CODE_KEY, code_key, without_spaces
from mitags.metrics.alignment import SAME_TEXT, spell_one_text
from mitags.runs.predictions import Predictions, annotated
from mitags.storage.results import check_if_of_run, read_clusters

logger = logging.getLogger(__name__)

_TAG_LINES = "lines of tags"
_CLUSTERS = "a run's clusters.tsv"
_PATHS = "wcluster's paths"
_TABLE = "a table of words and their tags or classes"

_PATHS_LINE = re.compile(r"([01]*)\t([^\t]+)\t\d+\s*")
_CLUSTERS_HEADER = "word\tcode\tcount\tconfidence"
_PREDICTED_TITLES = ("predicted", "prediction", "predictions", "pred", "predicted tag", "pred tag")
_NAME_IT = "Name the predictions with `predicted_column`."


def read_predictions(
    path: PathLike,
    words: Corpus,
    encoding: str = "utf-8",
    column: str | int | None = None,
    gold_column: str = "upos",
) -> Predictions:
    """Returns what a file predicts.

    Args:
        words: Those that were tagged, for the formats that do not hold their own.
        column: Where the predictions are: a title or a key, or a column's number from 1.
        gold_column: Where a CoNLL file has them, if nothing else says.
    """
    check_if_of_run(path)
    source, stream = source_name(path), Stream(path, encoding, "`predicted_encoding`")
    head, lines = head_of(stream.head()), stream.lines()
    if not sample_of(head):
        raise empty(path)
    # Other tools keep apart words that differ by a no-break space.
    table = Table(head, source, WORD_COLUMNS, padding=" \t\r\n\ufeff")
    format = _TABLE if isinstance(column, int) else _format(head, table, words)
    logger.info("Read %s as %s.", source, format)
    if format == _TABLE:
        return _from_table(table, lines, column, words)
    if format == "conllu":
        return _from_conll(lines, source, column, gold_column, words)
    if format == "jsonl":
        return _from_json_lines(list(lines), source, column)
    if column:
        raise MitagsError(f"{source} has no columns. Drop `predicted_column`.")
    if format == _TAG_LINES:
        return _from_tag_lines(list(plain.read_tags(lines, source)), words, source)
    if format == _CLUSTERS:
        entries = [(word, str(codes[0].code)) for word, codes in read_clusters(lines).items()]
        return _from_list(entries, words, source)
    if format == _PATHS:
        return _from_list(list(_paths(lines, source)), words, source)
    return _from_sentences(Reader().parse(lines, source, format), source)


def _format(head: list[str], table: Table, words: Corpus) -> str:
    """Returns one of the kinds above, or a format of corpora."""
    sample = sample_of(head)
    if sample[0] == _CLUSTERS_HEADER:
        return _CLUSTERS
    if all(_PATHS_LINE.fullmatch(line.lstrip("\ufeff")) for line in head if content(line)):
        return _PATHS
    # Ten codes on a line could pass for a CoNLL row with spaces for tabs.
    if table.separator == SPACES and all(re.fullmatch(r"[\d ]+", line) for line in sample):
        return _TAG_LINES
    format = guess_format(head, table.source, is_raw=True)
    lines_up = [len(line.split()) for line in sample] == words.lengths[: len(sample)].tolist()
    has_words = sample[0].startswith(words[0][0])  # A tag may have a slash of its own.
    if lines_up and table.separator != TAB and (format in ("text", "columns") or not has_words):
        return _TAG_LINES
    if format not in ("text", "columns"):
        return format
    is_regular = 3 * sum(len(row) == table.width for row in table.rows) > 2 * len(table.rows)
    is_table = format == "columns" or table.separator != SPACES or is_regular
    return _TABLE if is_table and table.width > 1 else _TAG_LINES


def _from_sentences(sentences: Iterable[Sentence], source: str) -> Predictions:
    lines, has_heads = array("q"), False

    def watched() -> Iterator[Sentence]:
        nonlocal has_heads
        for sentence in sentences:
            lines.append(sentence.line)
            has_heads = has_heads or bool(set(arcs_of(sentence)[0]) - {NO_VALUE})
            yield sentence

    corpus = build_treebank(watched())
    return Predictions(corpus, source=source, lines=lines, has_heads=has_heads)


def _from_conll(
    lines: Iterable[str], source: str, column: str | int | None, gold_column: str, words: Corpus
) -> Predictions:
    """Unless `column` says otherwise, codes come first, and then the one column that can be."""
    check_choice("column of CoNLL-U", column or gold_column, conll.GOLD_COLUMNS)
    sentences = list(Reader(gold_column=str(column or gold_column)).parse(lines, source, "conllu"))
    found = _from_sentences(sentences, source)
    if column:
        return found
    codes = [replace(s, tags=list(map(_code, s.column(conll.MISC)))) for s in sentences]
    if any(set(sentence.tags or ()) - {NO_VALUE} for sentence in codes):
        return replace(_from_sentences(codes, source), has_codes=True)
    # A tagger with tags of its own writes them to XPOS, wherever the gold has them.
    other = conll.XPOS if gold_column == "upos" else conll.UPOS
    others = [replace(s, tags=unescaped_tags(s.column(other))) for s in sentences]
    tags = build_corpus(others).gold
    if tags and words.gold and set(tags.names) & set(words.gold.names):
        if not found.corpus.gold:
            return _from_sentences(others, source)
        is_same_set = set(tags.names) <= set(words.gold.names)
        if is_same_set and _is_gold(found.corpus.gold, words) and not _is_gold(tags, words):
            raise MitagsError(f"{source} could have its predictions in UPOS or XPOS. {_NAME_IT}")
    return found


def _code(misc: str) -> str:
    code = conll.misc_value(misc, code_key(misc))
    return f"{CODE_KEY}={code}" if code.isdecimal() else NO_VALUE


def _is_gold(tags: Labels | None, words: Corpus) -> bool:
    return bool(tags and words.gold and np.array_equal(tags.spelled(), words.gold.spelled()))


def _from_json_lines(lines: list[str], source: str, column: str | int | None) -> Predictions:
    _, row = next(json_lines.read_rows(lines, source))
    keys = [key for key in row if bare_title(key).removesuffix("s") in _PREDICTED_TITLES]
    keys = [str(column)] if column else keys or [key for key in row if key in TAG_KEYS]
    if len(keys) > 1:
        raise MitagsError(f"{source} could have its predictions in {' or '.join(keys)}. {_NAME_IT}")
    return _from_sentences(json_lines.read_json_lines(lines, source, *keys), source)


def _from_table(
    table: Table, lines: Iterable[str], column: str | int | None, words: Corpus
) -> Predictions:
    """Takes a row for each token in order, or for each word type."""
    layout, vocabulary = Layout(table), set(words.vocabulary)
    # The words are in the first column that has many of the gold ones.
    known = [sum(map(vocabulary.__contains__, values)) for values in layout.values]
    free = [at for at in range(table.width) if at + 1 != column]
    most = max((known[at] for at in free), default=0)
    word = table.places.get("word", next((at for at in free if 2 * known[at] >= most), 0))
    if isinstance(column, int):
        tags = [column - 1] if column <= len(layout.values) else []
    else:
        tags = places_of(table.header, [bare_title(column)] if column else _PREDICTED_TITLES)
    is_guess = not (column or tags)
    if is_guess:
        tags = layout.tag_columns(word) or [at for at in free if at != word]
    if len(tags) != 1:
        raise table.unclear("has no one column that must hold the predictions", _NAME_IT)
    choice = ReadingChoice(word_column=word + 1, tag_column=tags[0] + 1, skip_rows=0)
    sentences = list(ColumnReader(table, choice).read(lines))
    tokens = _from_sentences(sentences, table.source)
    has_others = table.width > 2 and not table.is_output
    if is_guess and has_others and _is_gold(tokens.corpus.gold, words):
        raise table.unclear(f"has the gold tags in column {tags[0] + 1}", _NAME_IT)
    has_repeats = len(tokens.corpus.vocabulary) < 0.8 * len(tokens.corpus.ids)
    if (has_repeats and len(sentences) > 1) or spell_one_text(tokens.corpus, words):
        return tokens
    pairs = chain.from_iterable(zip(s.words, s.tags or [], strict=True) for s in sentences)
    return _from_list([pair for pair in pairs if pair[1] != NO_VALUE], words, table.source)


def _from_tag_lines(lines: list[Sentence], words: Corpus, source: str) -> Predictions:
    """Takes a line of tags for each sentence, or a line for each word."""
    if not (len(lines) == len(words.ids) and all(len(line.words) == 1 for line in lines)):
        _check_lengths(lines, words, source)
    tags = build_corpus(lines)
    # Anything would score well as a class if it held the word itself.
    pairs = zip(words.ids[:1000].tolist(), tags.ids.tolist(), strict=False)
    spelled = [(words.vocabulary[word], tags.vocabulary[tag]) for word, tag in pairs]
    with_words = [tag for word, tag in spelled if word in tag and not tag.isdecimal()]
    if len(with_words) > 0.8 * len(spelled):
        raise MitagsError(
            f"{source} has the gold words themselves, as in {with_words[0]}. "
            "Give tags alone, word/TAG, or a word and its tag on each line."
        )
    return Predictions(annotated(words, Labels(tags.ids, tags.vocabulary)), source=source)


def _check_lengths(lines: list[Sentence], words: Corpus, source: str) -> None:
    remedy = f"{SAME_TEXT} If it was tokenised otherwise than the gold, name it with `text`."
    for number, (line, length) in enumerate(zip(lines, words.lengths, strict=False), 1):
        if len(line.words) != length:
            problem = f"{len(line.words)} tags do not line up with the {length} words"
            raise malformed(source, line.line, f"{problem} of sentence {number}. {remedy}")
    if len(lines) != len(words):
        raise MitagsError(
            f"{source} has {len(lines):,} sentences and the gold corpus {len(words):,}, "
            f"so they do not line up. {remedy}"
        )


def _paths(lines: Iterable[str], source: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(lines, 1):
        if found := _PATHS_LINE.fullmatch(line.lstrip("\ufeff")):
            yield found[2].strip(" "), found[1]
        elif content(line):
            raise malformed(source, number, "this is not bits, word and count. Mend the line.")


def _from_list(entries: list[tuple[str, str]], words: Corpus, source: str) -> Predictions:
    """Takes a class for each word type. The exact spelling comes before any that is like it."""
    exact: dict[str, str] = {}
    for word, name in entries:
        if exact.setdefault(word, name) != name:
            raise MitagsError(
                f"{source} gives {word!r} two classes, and its lines do not line up with the gold "
                "words. Give one line per word type, or one per token in order."
            )
    classes = {normalise(word): name for word, name in exact.items()} | exact
    listed = [classes.get(word, classes.get(without_spaces(word))) for word in words.vocabulary]
    ids, names = number_values(name for name in listed if name is not None)
    if not names:
        raise MitagsError(f"{source} has none of the gold corpus's words. {SAME_TEXT}")
    by_word = np.full(len(listed), UNLABELLED, np.int32)
    by_word[[name is not None for name in listed]] = ids
    tags = by_word[words.ids]
    if missing := np.count_nonzero(tags == UNLABELLED):
        logger.warning("%s lacks %d of the gold words; they share one more class.", source, missing)
    return Predictions(annotated(words, Labels(tags, names)), source=source)
