import io
import random
import zipfile

import openpyxl
import pytest
from field_files import damaged, shown
from odf import opendocument, table, text

from mitags import MitagsError, read_corpus
from mitags.formats import workbooks
from mitags.formats.field.lexicons import read_lexicon
from mitags.formats.tag_maps import read_tag_map


def xlsx(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(data := io.BytesIO())
    return data.getvalue()


def ods(*sheets, repeats=1):
    book = opendocument.OpenDocumentSpreadsheet()
    for number, rows in enumerate(sheets):
        book.spreadsheet.addElement(sheet := table.Table(name=f"Sheet{number or ''}"))
        for values in rows:
            sheet.addElement(row := table.TableRow(numberrowsrepeated=repeats))
            for value in values:
                row.addElement(cell := table.TableCell(numbercolumnsrepeated=repeats))
                cell.addElement(text.P(text=str(value)))
            row.addElement(table.TableCell(numbercolumnsrepeated=16_000))
        sheet.addElement(row := table.TableRow(numberrowsrepeated=1_000_000))
        row.addElement(table.TableCell(numbercolumnsrepeated=16_000))
    book.write(data := io.BytesIO())
    return data.getvalue()


def changed(data, name, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old:
        members = {member: old.read(member) for member in old.namelist()}
    with zipfile.ZipFile(result := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for member, content in members.items():
            new.writestr(member, change(content) if member == name else content)
    return result.getvalue()


both = pytest.mark.parametrize("book", [xlsx, ods])


@both
def test_a_word_in_each_row(write, book):
    words = ['"', "=a", "'=a", 7, "a b", "é", '"so"', "a,b"]
    rows = [["word", "pos"], *([word, "X"] for word in words), [], ["su"], ["mi", "PRON"]]
    corpus = read_corpus(write("a", book(rows)), encoding="cp1252")
    assert list(corpus) == [list(map(str, words)), ["su", "mi"]]
    assert corpus.gold.names == ["X", "PRON"]


@both
def test_a_sentence_in_each_row(write, book):
    rows = [["Qaa", "English"], ['"mi\nsu"', "I sleep"]]
    assert shown(write("a", book(rows)), text_column="Qaa") == ['" mi su "']
    assert shown(write("b", book([['" mi su "'], ["- su"]]))) == ['" mi su "', "- su"]


def test_excels_escape_for_a_carriage_return_is_a_line_break(write):
    book = xlsx([["Text", "English"], ["mi_x000D_\nsu", "I sleep"]])
    assert shown(write("a", book)) == ["mi su"]


@both
def test_small_tables(write, book):
    path = write("a", book([["su", "v"], ["-m", "sfx"]]))
    assert read_lexicon(path) == [("su", "v"), ("-m", "sfx")]
    assert read_tag_map(path)["-m"] == "sfx"


@both
def test_a_fault_has_the_number_of_its_row(write, book):
    with pytest.raises(MitagsError, match="line 4"):
        read_tag_map(write("a", book([["n", "N"], [], [], ["n", "V"]])))


@both
def test_other_sheets_are_named(write, book, caplog):
    assert shown(write("a", book([], [["mi su"]], [["notes"]], []))) == ["mi su"]
    assert "'Sheet1' is read, and these are not: Sheet2." in caplog.text


def test_a_zip_bomb_is_refused(write, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_BYTES", 10**6)
    bomb = changed(xlsx([["a"]]), "xl/worksheets/sheet1.xml", lambda xml: xml + b" " * 10**6)
    assert len(bomb) < 10**4
    with pytest.raises(MitagsError, match="limit"):
        read_corpus(write("a", bomb))


def test_repeats_and_far_cells_are_refused(write):
    with pytest.raises(MitagsError, match="limit"):
        read_corpus(write("a", ods([["a"]], repeats=10**9)))
    far = changed(
        xlsx([["a"], ["b"]]),
        "xl/worksheets/sheet1.xml",
        lambda xml: xml.replace(b'r="2"', b'r="9999"').replace(b'"A2"', b'"XFD9999"'),
    )
    with pytest.raises(MitagsError, match="limit"):
        read_corpus(write("b", far))


def test_entities_are_refused(write):
    declared = b'<!DOCTYPE a [<!ENTITY b "c">]>'
    bomb = changed(xlsx([["a"]]), "xl/worksheets/sheet1.xml", lambda xml: declared + xml)
    with pytest.raises(MitagsError, match="entities"):
        read_corpus(write("a", bomb))


@both
def test_a_damaged_workbook_is_named(write, book):
    with pytest.raises(MitagsError, match="damaged"):
        read_corpus(write("a", book([["a"]])[:-40]))


@pytest.mark.parametrize(
    ("book", "member"), [(xlsx, "xl/worksheets/sheet1.xml"), (ods, "content.xml")]
)
def test_a_damaged_sheet_is_read_or_refused(write, book, member):
    data, outcomes = book([["word", "pos"], ["su", "v"], [1.5, "num"]]), set()
    for rng in map(random.Random, range(40)):
        path = write("a", changed(data, member, lambda xml: damaged(xml.decode(), rng)))  # noqa: B023
        try:
            outcomes.add(bool(read_corpus(path)))
        except MitagsError:
            outcomes.add(False)
    assert outcomes == {True, False}
