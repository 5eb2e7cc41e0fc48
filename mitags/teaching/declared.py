"""A tag set that the user has declared."""

import csv
from collections.abc import Iterable
from pathlib import Path

from mitags.errors import MitagsError
from mitags.formats.files import PathLike, read_lines, source_name
from mitags.teaching.dictionary import checked_tag
from mitags.teaching.lessons import Lessons

_TITLES = ("tag", "tags", "pos", "part of speech", "category", "label")


def read_tags(path: PathLike, lines: Iterable[str] | None = None) -> tuple[str, ...]:
    """Returns the first cell of each row. A single line holds tags between commas or spaces."""
    texts = [line.strip("\ufeff \r\n") for line in lines or read_lines(path) if line.strip()]
    if len(texts) == 1 and "\t" not in texts[0]:
        cells = texts[0].split("," if "," in texts[0].strip(",") else None)
    elif Path(path).suffix.lower() == ".csv":
        separator = ";" if all(";" in text for text in texts) else ","
        cells = [row[0] for row in csv.reader(texts, delimiter=separator) if row]
    else:
        cells = [text.partition("\t")[0] for text in texts]
    # A tag set may well have the tags POS and TAG, so a title is not in capitals.
    if cells and cells[0].lower() in _TITLES and not cells[0].isupper():
        del cells[0]
    if not (tags := declared(filter(str.strip, cells))):
        raise MitagsError(f"{source_name(path)} declares no tags. Give one on each line.")
    return tags


def declared(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(checked_tag, tags)))


def check_declared(lessons: Lessons) -> None:
    """Refuses a tag outside the declared tag set."""
    for tag in lessons.tags:
        if lessons.declared and tag not in lessons.declared:
            raise MitagsError(
                f"{lessons.place_of(tag)}: {tag!r} is not one of the declared tags. "
                "Correct it, add it to `tags`, or rename it with `tag_map`."
            )
