"""Small tables that people edit: sheets of answers, names, tag maps and lists of words.

Each function takes the file's `lines` if it is already open, as a pipe is, or is not UTF-8.
"""

from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import NamedTuple

from mitags.corpus.sentence import malformed
from mitags.corpus.vocabulary import normalise
from mitags.formats.choices import ReadingChoice
from mitags.formats.columns import check_one_line
from mitags.formats.files import PathLike, read_lines, source_name, split_at_spaces
from mitags.formats.layouts import Layout, share
from mitags.formats.tables import HEAD_LINES, SPACES, TAB, Table
from mitags.formats.titles import WORD_COLUMNS, Columns


class SheetRow(NamedTuple):
    line: int
    cells: list[str]  # Any of them may be empty.


def read_sheet(
    path: PathLike,
    columns: Columns,
    *,
    optional: Columns | None = None,
    needs_header: bool = False,
    lines: Iterable[str] | None = None,
) -> list[SheetRow]:
    """Returns a cell for each of `columns`, and then of `optional`, from every row of data.

    A header says where each column is, and then other columns are ignored. Without one, the
    table must have just `columns`, in order.

    Args:
        optional: Columns that a header may lack. Their cells are then "".
        needs_header: Refuse a table with no header. A row's first cell may then be empty.
    """
    wanted = {**columns, **(optional or {})}
    table, rows = _open(path, wanted, lines)
    listed = " and ".join(", ".join(columns).rsplit(", ", 1))
    if set(columns) <= set(table.places):
        places = [table.places.get(name) for name in wanted]
    elif needs_header or table.header:
        remedy = f"Put a row with the titles {listed} at its top."
        raise table.unclear("has no header that names its columns", remedy)
    else:
        filled = [at for at, values in enumerate(Layout(table).values) if values]
        margin = min(filled, default=0)  # A table need not start in a spreadsheet's first column.
        places = [margin + at if name in columns else None for at, name in enumerate(wanted)]
    width = table.width if table.header else max(filter(None, places), default=0) + 1
    found = []
    for line, cells in rows:
        chosen = ["" if at is None or at >= len(cells) else cells[at] for at in places]
        check_one_line(table.source, line, *chosen)
        is_long = any(cells[width:]) and not (table.header and table.separator == TAB)
        is_short = not table.header and len(cells) < width
        if is_long or is_short or not (needs_header or chosen[0]):
            problem = (
                f"this row is not {listed}, in a cell each. Mend it, and put quotes round a cell "
                "that holds the separator."
            )
            raise malformed(table.source, line, problem)
        found.append(SheetRow(line, chosen))
    return found


def read_mapping(
    path: PathLike, columns: Columns, lines: Iterable[str] | None = None
) -> dict[str, str]:
    """Returns a table of two columns, in which each key has one value."""
    source, (_, value_name) = source_name(path), columns
    first_rows: dict[str, SheetRow] = {}
    for row in read_sheet(path, columns, lines=lines):
        key, value = row.cells
        if not value:
            raise malformed(source, row.line, f"{key!r} has no {value_name}. Fill it in.")
        first = first_rows.setdefault(key, row)
        if first.cells != row.cells:
            problem = (
                f"{key!r} has the {value_name} {value!r} here, and {first.cells[1]!r} "
                f"on line {first.line}. Keep one of the two."
            )
            raise malformed(source, row.line, problem)
    return {key: row.cells[1] for key, row in first_rows.items()}


def read_word_list(
    path: PathLike, choice: ReadingChoice | None = None, lines: Iterable[str] | None = None
) -> list[SheetRow]:
    """Returns each row of a dictionary as its word, and then its cells of tags, if it has any.

    Lemmas, counts and glosses are left out. A list whose columns are unclear is refused, with
    the settings of `choice` that settle it.
    """
    choice = choice or ReadingChoice()
    table, rows = _open(path, WORD_COLUMNS, lines, choice.skip_rows)
    layout = Layout(table, [cells for _, cells in rows])
    word, tag = layout.choose(choice)
    tags = [] if tag is None else [tag]
    if tag is not None and not choice.tag_column:
        if layout.kinds[tag] == "numbers" and not table.header:
            remedy = f"If they are the tags, say `tag_column={tag + 1}`."
            raise table.unclear("has numbers after its words", remedy)
        tags += _further_tag_columns(layout, word, tag)
    found = []
    for line, cells in rows:
        entry = [cells[at] if at < len(cells) else "" for at in (word, *tags)]
        check_one_line(table.source, line, *entry)
        is_long = table.header and table.separator != TAB and any(cells[table.width :])
        ends_with_tag = bool(tags) and tags[-1] >= len(cells) - 1
        if not entry[0] or (is_long and not ends_with_tag):
            problem = "this row is not a word and its tags. Quote a cell that holds the separator."
            raise malformed(table.source, line, problem)
        found.append(SheetRow(line, [entry[0], *filter(None, entry[1:])]))
    return found


def _further_tag_columns(layout: Layout, word: int, tag: int) -> Iterator[int]:
    """Yields the columns with a word's other tags: they share some, or only some rows have them."""
    tags, header, titled = layout.values[tag], layout.table.header, layout.tag_columns(word)
    for column, values in list(enumerate(layout.values))[tag + 1 :]:
        is_titled = any(header[column : column + 1])
        if column == word or not values or (is_titled and column not in titled):
            continue
        is_marked = is_titled or layout.kinds[column] in ("tags", "capitals")
        is_sparse = len(values) < len(tags) or len(values) == 1
        could_be_tags = layout.kinds[column] == layout.kinds[tag] == "text"
        if share(set(tags).__contains__, values) >= 0.5 or (is_marked and is_sparse):
            yield column
        elif (is_marked or could_be_tags) and not (header or layout.are_alike(word, column)):
            problem = f"could have its tags in column {tag + 1} or {column + 1}"
            raise layout.table.unclear(problem, "Name one with `tag_column`.")


def _open(
    path: PathLike, columns: Columns, lines: Iterable[str] | None, skip_rows: int | None = None
) -> tuple[Table, list[SheetRow]]:
    """Returns the table and its rows of data. A title has no value, so nothing goes with it."""
    texts = list(read_lines(path) if lines is None else lines)
    table = Table(texts[:HEAD_LINES], source_name(path), columns, skip_rows)
    data = [row for row in table.read(texts) if row.kind == "data"]
    if not table.header and table.separator != SPACES:
        data = list(dropwhile(lambda row: table.is_title(row.cells), data))
    rows = []
    for line, cells, _ in data:
        if table.separator == TAB and len(cells) == 1:
            cells = split_at_spaces(cells[0])  # One row may have been typed with spaces.
        rows.append(SheetRow(line, [normalise(cell).strip() for cell in cells]))
    return table, rows
