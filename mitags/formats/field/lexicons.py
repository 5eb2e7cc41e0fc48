"""Lexicons: LIFT, Toolbox's dictionaries, CLDF's entries, and any table of headwords."""

import logging
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mitags.corpus.sentence import NO_VALUE
from mitags.corpus.vocabulary import normalise
from mitags.errors import MitagsError
from mitags.formats.choices import ReadingChoice
from mitags.formats.field import markup
from mitags.formats.field.document import label, unclear, whole_text
from mitags.formats.field.markers import read_fields, values_by_marker
from mitags.formats.field.morphemes import JOINERS
from mitags.formats.field.names import role_of
from mitags.formats.files import PathLike, lines_of, read_lines, source_name
from mitags.formats.sheets import read_word_list

logger = logging.getLogger(__name__)

# LIFT gives an affix's kind as a trait, and need not write its hyphen.
_SHAPES = {
    "prefix": "{}-",
    "suffix": "-{}",
    "infix": "-{}-",
    "proclitic": "{}=",
    "enclitic": "={}",
}
_OTHER_FORMS = ("a", "lc", "va")  # These mark an allomorph, a citation form and a variant.
_BETWEEN_VALUES = re.compile(r"(?<=\S)\s*[,;|]\s*(?=\S)")


class Entry(NamedTuple):
    headword: str  # An affix keeps its hyphen, as in `ta-` and `-im`.
    category: str  # It may hold spaces, as in `Transitive verb`.


class _Article(NamedTuple):
    forms: list[str]
    categories: list[str]


def read_lexicon(
    path: PathLike, lines: Iterable[str] | None = None, choice: ReadingChoice | None = None
) -> list[Entry]:
    """Returns each form of each headword with each of its categories, once.

    Args:
        lines: The file's lines, if it is already open or is not UTF-8.
        choice: The columns of a table, where its shape does not show them.
    """
    source = source_name(path)
    text = whole_text(read_lines(path) if lines is None else lines, source)
    start = text.lstrip("\ufeff \t\r\n")[:1000]
    if re.match(r"<(\?xml|!|lift\b)", start):
        kind, articles = "a LIFT lexicon", list(_from_lift(text, source))
    elif start.startswith("\\"):
        kind, articles = "a Toolbox dictionary", _from_toolbox(text, source)
    else:
        rows = read_word_list(path, choice, lines_of(text))
        kind, articles = "a table", [_Article(cells[:1], _parted(cells[1:])) for _, cells in rows]
    entries = [
        Entry(normalise(form), normalise(category))
        for forms, categories in articles
        for form in filter(None, dict.fromkeys(forms))
        for category in dict.fromkeys(map(label, categories))
        if category != NO_VALUE
    ]
    if not entries:
        raise MitagsError(f"{source} gives no headword a category. Give a lexicon that has both.")
    without = sum(set(map(label, article.categories)) <= {NO_VALUE} for article in articles)
    counts = f"{len(articles):,} entries"
    if without:
        counts += f", {without:,} with no category"
    logger.info("Read %s as %s, with %s.", source, kind, counts)
    return list(dict.fromkeys(entries))


def _parted(cells: Iterable[str]) -> list[str]:
    return [value for cell in cells for value in _BETWEEN_VALUES.split(cell)]


def _from_lift(text: str, source: str) -> Iterator[_Article]:
    for entry in markup.parse(text, source, "lift").iterchildren("entry"):
        if entry.get("dateDeleted"):
            continue
        traits = entry.iterfind("trait[@name='morph-type']")
        shape = next((_SHAPES.get(trait.get("value", ""), "{}") for trait in traits), "{}")
        forms = [
            markup.text_of(form.find("text"))
            for holder in entry.iterchildren("lexical-unit", "citation", "variant")
            for form in holder.iterchildren("form")
            if "audio" not in form.get("lang", "")
        ]
        bare = [form for form in forms if form and form.strip(JOINERS) == form]
        shaped = [*map(shape.format, bare), *(form for form in forms if form not in bare)]
        senses = entry.iter("sense", "subsense")
        found = (info for sense in senses for info in sense.iterchildren("grammatical-info"))
        yield _Article(shaped, [info.get("value", "") for info in found])


def _from_toolbox(text: str, source: str) -> list[_Article]:
    """An entry starts at `\\lx`, or else at the file's first marker. `\\se` is a subentry."""
    fields = read_fields(lines_of(text))
    values = values_by_marker(fields)
    tagging = [marker for marker in values if role_of(marker) == "tag" and any(values[marker])]
    if not tagging:
        remedy = "Rename the marker of the categories to \\ps."
        raise unclear(source, "has no marker for parts of speech", values, remedy)
    if "lx" not in values and any(role_of(marker) == "text" for marker in values):
        raise MitagsError(f"{source} is a text, with no \\lx for headwords. Give a dictionary.")
    category = max(tagging, key=lambda marker: (marker[0] == "p", len(values[marker])))
    headword = "lx" if "lx" in values else fields[0].marker
    articles: list[_Article] = []
    for field in fields:
        if field.marker in (headword, "se"):
            articles.append(_Article([field.text], []))
        elif articles and field.marker in _OTHER_FORMS:
            articles[-1].forms.extend(_parted([field.text]))
        elif articles and field.marker == category:
            articles[-1].categories.extend(_parted([field.text]))
    return articles
