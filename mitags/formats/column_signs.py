"""Whether a file has a word on each line, or is text whose lines happen to be short."""

from collections import Counter
from typing import Literal

from mitags.formats.columns import is_sentence_mark, sentence_ends
from mitags.formats.layouts import Layout, share
from mitags.formats.tables import SPACES, TAB, Table
from mitags.formats.titles import is_common_tag


def verdict_on(table: Table) -> Literal["columns", "maybe", "sentences", "text"]:
    """Returns `maybe` for columns or text, and `sentences` for sentences in a table's cells."""
    if "word" in table.places or any(row.cells[0].startswith("-DOCSTART-") for row in table.sample):
        return "columns"
    layout, rows = Layout(table), table.rows
    word = layout.likeliest_word()
    has_tags, is_tabbed = _has_tags(layout, word), table.separator == TAB
    divided = sum(len(row) > 1 for row in rows)
    are_long = share(lambda value: value.count(" ") > 2, layout.values[word]) > 0.5
    has_phrases = any(share(lambda value: " " in value, values) > 0.5 for values in layout.values)
    if are_long or (has_phrases and not has_tags):
        return "sentences" if is_tabbed and divided > max(1, len(rows) / 2) else "text"

    # Any two strong signs settle it. One needs rows of even width, and a weaker sign beside it.
    is_numbered = len(rows) > 1 and any(map(layout.numbers_words, range(word)))
    if sum([is_tabbed, is_numbered, has_tags]) > 1:
        return "columns"
    usual = sum(len(row) > 1 and len(row) == table.width for row in rows)
    if not rows or usual < 0.8 * divided:
        return "text"
    ends, _ = sentence_ends(table)
    if (has_tags and usual > 1) or (is_numbered and 0 < 2 * len(ends) < usual):
        return "columns"
    if _has_lone_marks(layout, word, ends) or _is_vertical(layout, word):
        return "columns"
    if divided < max(2, 0.8 * len(rows)):
        return "text"
    if is_tabbed:
        return "columns" if len(layout.tag_columns(word)) < 2 or ends else "maybe"
    return "maybe" if _could_be_pairs(layout, word, ends) else "text"


def _has_tags(layout: Layout, word: int) -> bool:
    columns = layout.tag_columns(word)
    if not any(layout.kinds[column] in ("tags", "spans", "capitals") for column in columns):
        return False
    if layout.table.separator != SPACES:
        return True
    # Capitals may be a headline's, and a few lines of text may have `I` or `a` in one place.
    tags = [tag for tag in layout.values[columns[0]] if tag not in ("A", "I", "a")]
    is_list = (bool(tags) and layout.table.width == 2) or 1 < len(set(tags)) < len(tags)
    is_headline = layout.kinds[word] == "capitals"
    return share(is_common_tag, tags) > 0.5 or (is_list and not is_headline)


def _has_lone_marks(layout: Layout, word: int, ends: list[int]) -> bool:
    """A full stop opens no line of text, and a list of words has each mark only once."""
    marks = Counter(filter(is_sentence_mark, layout.values[word]))
    closing = [layout.rows[at][word] for at in ends if word < len(layout.rows[at])]
    return max(marks.values(), default=0) > 1 or share(is_sentence_mark, closing) >= 0.5


def _is_vertical(layout: Layout, word: int) -> bool:
    """XML has elements on lines of their own too, but sentences or more elements between them."""
    table = layout.table
    has_sentences = table.separator == SPACES and table.width != 1
    has_elements = "</" in "".join(layout.values[word][:5])
    return table.is_vertical and not (has_sentences or has_elements)


def _could_be_pairs(layout: Layout, word: int, ends: list[int]) -> bool:
    """Returns whether there are two columns, and the second has numbers or repeats as tags do."""
    if layout.table.width != 2 or len(layout.rows) < 5:
        return False
    is_grouped = 0 < 2 * len(ends) < len(layout.rows) or layout.table.separator != SPACES
    do_repeat = 3 * len(set(layout.values[1])) <= 2 * len(set(layout.values[word]))
    return (is_grouped and do_repeat) or layout.kinds[1] == "numbers"
