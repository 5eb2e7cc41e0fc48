"""The fields of a Toolbox file, each of which starts with a marker such as `\\tx`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mitags.formats.field.document import one_line

_MARKER = re.compile(r"\ufeff?\\(\S+)[ \t]?")


class Field(NamedTuple):
    marker: str  # This has no backslash.
    lines: list[str]  # These keep their spacing, which lines the words up.
    line: int  # The number of the first, counted from 1.

    @property
    def text(self) -> str:
        return one_line(" ".join(self.lines))


def read_fields(lines: Iterable[str]) -> list[Field]:
    """A line with no marker goes on the field above it."""
    fields: list[Field] = []
    for number, line in enumerate(lines, 1):
        line = line.rstrip("\r\n")
        if found := _MARKER.match(line):
            fields.append(Field(found[1], [line[found.end() :]], number))
        elif fields:
            fields[-1].lines.append(line)
    return [field for field in fields if not field.marker.startswith("_")]


def values_by_marker(fields: Iterable[Field]) -> dict[str, list[str]]:
    values = defaultdict(list)
    for field in fields:
        values[field.marker].append(field.text)
    return dict(values)
