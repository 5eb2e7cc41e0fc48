"""Sentences as Python programs hold them.

They are lists of words, the `conllu` library's sentences, or rows with `tokens`, as Hugging Face
data sets and JSON Lines have them.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from numbers import Integral
from typing import Any

from mitags.corpus.sentence import NO_VALUE, Notes, Sentence
from mitags.errors import MitagsError

# The keys that a row may have for each list, the likeliest first.
WORD_KEYS = ("tokens", "words", "forms", "sentence")
TAG_KEYS = ("upos", "pos_tags", "pos", "tags", "xpos", "labels", "ner_tags")
_HEAD_KEYS = ("heads", "head")
_RELATION_KEYS = ("relations", "deprel", "deprels")
_GLOSS_KEYS = ("glosses",)


def given_sentences(text: Iterable[Any]) -> Iterator[Sentence]:
    """Returns the sentences of lists of words, of rows, or of a mapping from keys to columns."""
    if isinstance(text, Mapping):
        # A slice of a data set has a list for each key, where the data set has a row for each.
        count = len(text[_word_key(text)])
        lists = {key: cells for key, cells in text.items() if _is_list(cells)}
        lists = {key: cells for key, cells in lists.items() if len(cells) == count}
        text = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if not isinstance(text, Iterable):
        raise _not_a_sentence()
    return map(_sentence, text, repeat(names_of_numbers(text) or {}))


def names_of_numbers(text: object) -> dict[str, Sequence[str]] | None:
    """Returns the names of a data set's numbered tags, by their key. Other text gives None."""
    features = getattr(text, "features", None)
    if not isinstance(features, Mapping):
        return None
    items = {key: getattr(kind, "feature", None) for key, kind in features.items()}
    return {key: getattr(item, "names", ()) for key, item in items.items()}


def _sentence(given: Any, names: Mapping[str, Sequence[str]]) -> Sentence:
    if isinstance(given, Mapping):
        return sentence_of_row(given, names)
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise _not_a_sentence()
    items = list(given)
    if not (items and all(isinstance(item, Mapping) and "form" in item for item in items)):
        return Sentence(_checked_words(items))
    tokens = list(filter(is_conllu_word, items))
    keys = ("upos", "head", "deprel")
    row = {key: [token.get(key) for token in tokens] for key in keys}
    row["tokens"] = [token["form"] for token in tokens]
    row["glosses"] = [(token.get("misc") or {}).get("Gloss") for token in tokens]
    return sentence_of_row(row)


def sentence_of_row(
    row: Mapping[str, Any], names: Mapping[str, Sequence[str]] | None = None, tag_key: str = ""
) -> Sentence:
    """Returns a row's words, with whatever else it has of them.

    Args:
        names: For a key whose values are numbers, the name of each number.
        tag_key: The key of the tags. By default it is the first usual one that the row has.
    """
    words = _checked_words(list(row[_word_key(row)]))

    def values(keys: Sequence[str]) -> list[str] | None:
        if (key := _key(row, keys)) is None:
            return None
        if len(row[key]) != len(words):
            raise MitagsError(
                f"The sentence {' '.join(words[:6])!r} has {len(words)} words and "
                f"{len(row[key])} of {key!r}. Give one for each word, or None."
            )
        return [_spelled(value, (names or {}).get(key, ())) for value in row[key]]

    if tag_key and not _key(row, [tag_key]):
        raise MitagsError(f"This row has no list under {tag_key!r}. Its keys are: {_listed(row)}.")
    sentence = Sentence(words, values([tag_key] if tag_key else TAG_KEYS))
    sentence.glosses = values(_GLOSS_KEYS)
    if (heads := values(_HEAD_KEYS)) is not None and (set(heads) - {NO_VALUE} or not words):
        sentence.arcs = heads, values(_RELATION_KEYS) or [NO_VALUE] * len(words)
    notes = Notes(*(_text(row.get(key)) for key in Notes._fields))
    sentence.notes = notes if any(notes) else None
    return sentence


def is_conllu_word(token: Mapping[str, Any]) -> bool:
    """Ranges and empty nodes have tuples for IDs."""
    return not isinstance(token.get("id"), tuple)


def _word_key(row: Mapping[str, object]) -> str:
    if (key := _key(row, WORD_KEYS)) is None:
        keys = _listed(row)
        raise MitagsError(f"A row needs a list of words under 'tokens'. Its keys are: {keys}.")
    return key


def _listed(row: Mapping[str, object]) -> str:
    return ", ".join(map(str, row)) or "none"


def _key(row: Mapping[str, Any], keys: Iterable[str]) -> str | None:
    return next((key for key in keys if _is_list(row.get(key))), None)


def _is_list(value: object) -> bool:
    is_sized = hasattr(value, "__len__") and isinstance(value, Iterable)
    return is_sized and not isinstance(value, str | bytes | Mapping)


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _spelled(value: object, names: Sequence[str]) -> str:
    if isinstance(value, Integral) and (names or int(value) < 0):
        # Data sets give -1 or -100 to a word that has no tag.
        return names[int(value)] if 0 <= int(value) < len(names) else NO_VALUE
    if _is_list(value) or isinstance(value, Mapping):
        raise MitagsError(
            f"{value!r} is not a tag or a head. Give a string or a number for each word."
        )
    # pandas has NaN for what is missing.
    is_missing = value is None or (isinstance(value, float) and math.isnan(value))
    return NO_VALUE if is_missing else str(value) or NO_VALUE


def _checked_words(items: list[Any]) -> list[str]:
    for item in items:
        if not isinstance(item, str) or not item:
            raise MitagsError(f"{item!r} is not a word. Give each sentence as a list of strings.")
    return list(map(str, items))


def _not_a_sentence() -> MitagsError:
    return MitagsError(
        "A sentence is a list of words, not a single value. Pass [['a', 'dog', 'runs'], ...], "
        "or read a file with mitags.read_corpus."
    )
