"""Each format by its name, and which of them a file has."""

import re
from collections.abc import Callable, Iterable

from mitags.formats.choices import ReadingChoice
from mitags.formats.field.document import Document, whole_text
from mitags.formats.field.names import role_of
from mitags.formats.field.row_headers import has_sentences_in_rows
from mitags.formats.files import content

_MARKED_LINE = re.compile(r"\\[\w-]+(\s|$)")
# Scripture, LaTeX and Toolbox's own settings have backslashes too.
_OTHER_MARKS = re.compile(
    r"\\(id [0-9A-Z]{3}\b.*^\\[cv] \d|\+)|.*^\\(documentclass|begin\{)", re.S | re.M
)


def guess_format(head: list[str], source: str, choice: ReadingChoice) -> str | None:
    """Returns one of `FIELD_FORMATS`, by a file's first lines, or None for any other file."""
    sample = list(filter(None, map(content, head)))
    start = "\n".join(sample[:200])
    if start.startswith("<"):
        if re.search(r"<ANNOTATION_DOCUMENT\b", start):
            return "elan"
        if re.search(r"<interlinear-text\b", start):
            return "flex"
    marked = sum(bool(_MARKED_LINE.match(line)) for line in sample)
    if start.startswith("\\_sh ") or (marked >= 2 and 3 * marked >= len(sample)):
        # A dictionary is a text only for the examples in it, whose marker is like `\xv`.
        wants_examples = choice.tier and role_of(choice.tier) not in ("text", "word")
        is_dictionary = re.search(r"^\\lx\s", start, re.MULTILINE) and not wants_examples
        return None if is_dictionary or _OTHER_MARKS.match(start) else "toolbox"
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
