"""Each format by its name, and which of them a file has."""

import re
from collections.abc import Callable, Iterable

from mitags.formats import foreign
from mitags.formats.choices import ReadingChoice
from mitags.formats.field.document import Document, whole_text
from mitags.formats.field.names import role_of
from mitags.formats.field.row_headers import has_sentences_in_rows
from mitags.formats.files import sample_of


def guess_format(head: list[str], source: str, choice: ReadingChoice) -> str | None:
    """Returns one of `FIELD_FORMATS`, by a file's first lines, or None for any other file."""
    sample = sample_of(head)
    start = "\n".join(sample[:200])
    if start.startswith("<"):
        if re.search(r"<ANNOTATION_DOCUMENT\b", start):
            return "elan"
        if re.search(r"<interlinear-text\b", start):
            return "flex"
    if foreign.has_markers(sample):
        # A dictionary is a text only for the examples in it, whose marker is like `\xv`.
        wants_examples = choice.tier and role_of(choice.tier) not in ("text", "word")
        is_dictionary = foreign.has_headwords(sample) and not wants_examples
        return None if is_dictionary or foreign.is_other_markup(sample) else "toolbox"
    return "table" if has_sentences_in_rows(head, source, choice) else None


def open_document(
    format: str, lines: Iterable[str], source: str, choice: ReadingChoice
) -> Document:
    # lxml is imported only for the files that need it.
    from mitags.formats.field import elan, flex, rows, toolbox

    kinds: dict[str, Callable[[str, str, ReadingChoice], Document]] = {
        "elan": elan.Elan,
        "flex": flex.Flex,
        "toolbox": toolbox.Toolbox,
        "table": rows.Rows,
    }
    return kinds[format](whole_text(lines, source), source, choice)
