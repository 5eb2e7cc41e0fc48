"""A workbook (`.xlsx` or `.ods`) as tab-separated text, with a line for each row of its sheet."""

import datetime
import io
import logging
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, TypeAlias

from lxml import etree

from mitags.errors import MitagsError
from mitags.escaping import spreadsheet
from mitags.formats.foreign import refuse_binary

logger = logging.getLogger(__name__)

MAX_BYTES = 2**27  # This holds for the file, for what it unpacks to, and for its text.
MAX_CELLS = 5_000_000
_MAX_ROWS = 2**20  # Excel has no more.

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"

# A sheet's name, and its rows. A row and a cell each come after how many times they repeat.
_Rows: TypeAlias = Iterator[tuple[int, list[tuple[int, str]]]]
_Sheet: TypeAlias = tuple[str, _Rows]


def workbook_text(stream: IO[bytes], source: str) -> str:
    """Returns the first visible sheet that has any text. Any other zip archive is refused."""
    data = stream.read(MAX_BYTES + 1)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns of styles that it cannot keep.
            is_ods = _is_ods(archive)
            if not is_ods and "xl/workbook.xml" not in archive.namelist():
                refuse_binary(data[: 2**16], source)
            _check_contents(archive, source)
            return _first_text(_ods_sheets(archive) if is_ods else _xlsx_sheets(data), source)
    except (MitagsError, MemoryError):
        raise
    except Exception as error:  # A damaged workbook makes openpyxl raise almost anything.
        if len(data) > MAX_BYTES:
            raise _too_large(source) from None
        raise MitagsError(
            f"{source} is a damaged workbook or zip archive ({error}). Save it again."
        ) from None


def _is_ods(archive: zipfile.ZipFile) -> bool:
    if "mimetype" not in archive.namelist():
        return False
    with archive.open("mimetype") as file:
        return b"opendocument.spreadsheet" in file.read(100)


def _too_large(source: str) -> MitagsError:
    return MitagsError(
        f"{source} is over a workbook's limit of {MAX_BYTES:,} bytes unpacked, or of "
        f"{MAX_CELLS:,} cells. Save its sheet as CSV."
    )


def _check_contents(archive: zipfile.ZipFile, source: str) -> None:
    """`zipfile` gives no more of a member than the size that is checked here."""
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise _too_large(source)
    tags = 0
    for member in (member for member in members if member.filename.endswith((".xml", ".rels"))):
        with archive.open(member) as file:
            content = file.read(member.file_size).replace(b"\0", b"")
        if b"<!ENTITY" in content:
            raise MitagsError(f"{source} declares XML entities. Save it again from its program.")
        if (tags := tags + content.count(b"<")) > MAX_CELLS:
            raise _too_large(source)


def _first_text(sheets: Iterable[_Sheet], source: str) -> str:
    chosen, others = "", []
    rows: list[list[str]] = []
    for name, sheet in sheets:
        if not rows:
            chosen, rows = name, _expanded(sheet, source)
        elif any(text for _, cells in sheet for _, text in cells):
            others.append(name)
    if others:
        message = "%s has several sheets. %r is read, and these are not: %s."
        logger.warning(message, source, chosen, ", ".join(others))
    width = max(map(len, rows), default=0)
    if width * len(rows) > 4 * MAX_CELLS:
        raise _too_large(source)
    if width == 1:  # This may be a sentence in each row, and text has no quoting.
        return "".join(f"{''.join(row)}\n" for row in rows)
    return spreadsheet((row + [""] * (width - len(row)) for row in rows), "\t")


def _expanded(sheet: _Rows, source: str) -> list[list[str]]:
    """Returns the rows. The empty cells and rows at the end, often millions, are left out."""
    rows: list[list[str]] = []
    blank_rows, cell_count, characters = 0, 0, 0
    for times, cells in sheet:
        cell_count += len(cells)
        while cells and not cells[-1][1]:
            cells.pop()
        if cells:
            cell_count += blank_rows + times * sum(repeats for repeats, _ in cells) - len(cells)
            characters += times * sum(repeats * len(text) for repeats, text in cells)
        if cell_count > MAX_CELLS or characters > MAX_BYTES:
            raise _too_large(source)
        if cells:
            row = [text for repeats, text in cells for _ in range(repeats)]
            rows += [[]] * blank_rows + [row] * times
        blank_rows = 0 if cells else blank_rows + times
    return rows


def _one_line(text: str) -> str:
    return " ".join(text.replace("\t", " ").splitlines()).strip(" ")


def _xlsx_sheets(data: bytes) -> Iterator[_Sheet]:
    from openpyxl import load_workbook

    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # Some programs state a sheet's size wrongly.
            rows = islice(sheet.iter_rows(values_only=True), _MAX_ROWS)
            yield sheet.title, ((1, [(1, _spelled(value)) for value in row]) for row in rows)


def _spelled(value: object) -> str:
    """Returns a cell as a spreadsheet shows it: 3 and not 3.0, and TRUE in capitals."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    # Excel writes a carriage return so, and openpyxl leaves it.
    return "" if value is None else _one_line(str(value).replace("_x000D_", "\r"))


def _ods_sheets(archive: zipfile.ZipFile) -> Iterator[_Sheet]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    with archive.open("content.xml") as file:
        root = etree.parse(file, parser).getroot()
    for space in root.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        space.text = " "
    hiding = root.iterfind(f".//*[@{_TABLE}display='false']/..")
    hidden = {name for style in hiding for name in style.values()}
    for table in root.iter(f"{_TABLE}table"):
        if table.get(f"{_TABLE}style-name") not in hidden:
            yield table.get(f"{_TABLE}name", ""), map(_ods_row, table.iter(f"{_TABLE}table-row"))


def _ods_row(row: etree._Element) -> tuple[int, list[tuple[int, str]]]:
    cells = []
    for cell in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
        paragraphs = ("".join(map(str, at.itertext())) for at in cell.iterchildren(f"{_TEXT}p"))
        cells.append((_repeats(cell, "columns"), _one_line(" ".join(paragraphs))))
    return _repeats(row, "rows"), cells


def _repeats(element: etree._Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}-repeated", "1")))
