"""Words, each with the tags that it may have."""

import logging
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

from mitags.corpus.sentence import NO_VALUE, malformed
from mitags.corpus.vocabulary import normalise
from mitags.errors import MitagsError
from mitags.formats.choices import ReadingChoice
from mitags.formats.files import PathLike, source_name
from mitags.formats.sheets import read_word_list

logger = logging.getLogger(__name__)

Dictionary: TypeAlias = dict[str, list[str]]
Entries: TypeAlias = Mapping[str, str | Iterable[str]]

# A mark parts two tags only between letters, since `,` and `|` are tags too.
_BETWEEN_TAGS = re.compile(r"(?<=[\w.$])\s*[,;|/]\s*(?=\w)|(?<=\w)[,;]$")


def read_dictionary(
    path: PathLike,
    known_tags: Collection[str] = (),
    choice: ReadingChoice | None = None,
    lines: Iterable[str] | None = None,
) -> tuple[Dictionary, dict[str, str]]:
    """Returns the entries, and the place where each tag first stands.

    Several tags may stand in one cell, in further cells, or in further rows. A cell that is one of
    `known_tags` is never split.
    """
    source, untagged = source_name(path), []
    entries: Dictionary = {}
    places: dict[str, str] = {}
    for line, (word, *cells) in read_word_list(path, choice, lines):
        tags = [tag for cell in cells for tag in _tags_in(cell, known_tags, source, line)]
        if tags:
            add_entry(entries, word, tags)
        else:
            untagged.append(line)
        for tag in tags:
            places.setdefault(tag, f"{source}, line {line}")
    if not entries:
        raise MitagsError(f"{source} gives no word a tag. Give rows of word and tag.")
    if untagged:
        logger.warning(
            "%s has %d words with no tag, the first on line %d. They are left out.",
            *(source, len(untagged), untagged[0]),
        )
    return entries, places


def _tags_in(cell: str, known_tags: Collection[str], source: str, line: int) -> list[str]:
    tags: list[str] = []
    for part in [cell] if cell in known_tags else _BETWEEN_TAGS.split(cell):
        if part in known_tags:
            tags.append(part)
        elif len(part.split()) > 1 and part != part.upper():
            problem = (
                f"{part!r} could be one tag or several. "
                "Declare it with `tags` if it is one, and else put commas between them."
            )
            raise malformed(source, line, problem)
        else:
            tags += part.split()
    return [tag for tag in tags if tag != NO_VALUE]


def add_entry(dictionary: Dictionary, word: str, tags: Iterable[str]) -> None:
    dictionary[word] = list(dict.fromkeys([*dictionary.get(word, []), *tags]))


def merged(dictionaries: Iterable[Dictionary]) -> Dictionary:
    """Each word has all the tags that any of them gives it."""
    entries: Dictionary = {}
    for dictionary in dictionaries:
        for word, tags in dictionary.items():
            add_entry(entries, word, tags)
    return entries


def as_dictionary(given: Entries, argument: str) -> Dictionary:
    """`argument` names what was given, for messages."""
    entries: Dictionary = {}
    for word, value in given.items():
        is_several = isinstance(value, Iterable) and not isinstance(value, str)
        tags = list(value) if is_several else [value]
        if not isinstance(word, str) or not word or not tags:
            raise MitagsError(
                f"`{argument}` has {word!r}: {value!r}. Give each word a tag or more."
            )
        add_entry(entries, normalise(word), map(checked_tag, tags))
    return entries


def checked_tag(tag: object) -> str:
    if not isinstance(tag, str) or tag.strip() in ("", NO_VALUE) or re.search(r"[\t\r\n]", tag):
        raise MitagsError(f"{tag!r} is not a tag. Give one line of text, such as 'NOUN'.")
    return normalise(tag)


def optional_tag(tag: object) -> str:
    """Returns `_` for no tag, which a program may also give as None."""
    return NO_VALUE if tag in (None, NO_VALUE) else checked_tag(tag)


def headword(dictionary: Dictionary, word: str) -> str:
    """Returns the spelling under which a word is listed, or the word itself if it is unlisted.

    `cat` covers `Cat` and `CAT`, unless they are listed too.
    """
    if word in dictionary or word.islower():
        return word
    in_turkish = word.replace("İ", "i").replace("I", "ı").lower()
    spellings = word.capitalize(), word.lower(), in_turkish
    return next((spelling for spelling in spellings if spelling in dictionary), word)


def listed_tags(dictionary: Dictionary, word: str) -> Sequence[str]:
    """Returns no tags for an unlisted word."""
    return dictionary.get(headword(dictionary, word), ())
