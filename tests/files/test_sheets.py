"""Workbooks say nothing false, and name what they leave out."""

import io
import sys
import zipfile

import pytest
import xlsxwriter
import xlwt

from documents import edited, saved_document, text_of, xls
from samples import file, zipped
from support import send


def written(fill):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        fill(book.add_worksheet("A & B"))
    return buffer.getvalue()


def rows_of(data):
    return [line for line in text_of(data).splitlines() if line[:1] == "|" and "---" not in line]


def test_a_formula_stands_for_its_placeholder_with_addresses_to_follow():
    data = written(lambda sheet: sheet.write_column("C3", [120, None, 80, "=SUM(C3:C5)"]))
    assert rows_of(data) == ["| row | C |", "| 3 | 120 |", "| 5 | 80 |", "| 6 | =SUM(C3:C5) |"]


def test_the_rest_of_an_array_formula_is_no_zero():
    data = written(lambda sheet: sheet.write_array_formula("A1:A2", "{=B1:B2}"))
    assert rows_of(data)[1:] == ["| 1 | =B1:B2 |", "| 2 | =(a part of the result of A1) |"]


def test_a_value_that_was_worked_out_is_kept():
    given = written(lambda sheet: sheet.write_formula("A1", "=1+1", None, 2))
    zero = written(lambda sheet: sheet.write("A1", "=1-1"))
    assert rows_of(given) == ["| 2 |"]
    assert rows_of(edited(zero, "xl/workbook.xml", b' fullCalcOnLoad="1"', b"")) == ["| 0 |"]


@pytest.mark.parametrize(
    ("days", "number_format", "expected"),
    [
        (37.5 / 24, "[h]:mm", "37:30:00"),
        (0.5, "[mm]:ss", "12:00:00"),
        (1.5, "h:mm", "36:00:00"),
        (0.75, "h:mm AM/PM", "18:00:00"),
        (46389.5, "d mmm yy h:mm", "2027-01-02 12:00:00"),
        (46389, '0 "days"', "46389"),
    ],
)
def test_times_in_an_old_workbook(days, number_format, expected):
    book = xlwt.Workbook()
    book.add_sheet("S").write(0, 0, days, xlwt.easyxf(num_format_str=number_format))
    assert rows_of(saved_document(book)) == [f"| {expected} |"]


def new_with_hidden_cells():
    def fill(sheet):
        sheet.write_row("B2", ["item", "cost"])
        sheet.write_row("B4", ["tea", 3])
        sheet.set_row(3, options={"hidden": True})
        sheet.set_column("C:D", options={"hidden": True})

    return written(fill)


def old_with_hidden_cells():
    sheet = (book := xlwt.Workbook()).add_sheet("S")
    for row, column, value in [(1, 0, "item"), (1, 1, "cost"), (3, 0, "tea"), (3, 1, 3)]:
        sheet.write(row, column, value)
    sheet.row(3).hidden = sheet.col(1).hidden = True
    return saved_document(book)


@pytest.mark.parametrize("build", [new_with_hidden_cells, old_with_hidden_cells])
def test_hidden_rows_and_columns_are_marked(build):
    assert rows_of(build()) == ["| item | [hidden column] cost |", "| [hidden row] tea | 3 |"]


@pytest.mark.parametrize(
    ("add", "named"),
    [
        (lambda sheet: None, ""),
        (lambda sheet: sheet.write_comment("A1", "Is it?"), "comments, "),
        (lambda sheet: sheet.insert_textbox("B2", "Draft"), "text boxes, "),
        (lambda sheet: sheet.write_url("B1", "https://a.example", string="a"), "link targets, "),
        (lambda sheet: sheet.set_footer("Draft"), "headers or footers, "),
        (lambda sheet: sheet.write("A3", 1), "empty rows, "),
    ],
)
def test_the_note_names_only_what_the_workbook_has(add, named):
    data = written(lambda sheet: (sheet.write("A1", 1), add(sheet)))
    assert text_of(data).endswith(f"no files. Left out: {named}layout.]")


@pytest.mark.parametrize(("value", "shown"), [(0, "| 0 |"), (False, "| FALSE |")])
def test_zero_and_false_are_values(value, shown):
    assert rows_of(xls({(0, 0): value})) == [shown]


@pytest.mark.parametrize(("last", "is_attached"), [("A1000", True), ("A1001", False)])
def test_a_workbook_is_attached_only_if_all_its_rows_are_read(last, is_attached):
    data = written(lambda sheet: (sheet.write("A1", 1), sheet.write(last, 2)))
    assert bool(send(file(data, "a.xlsx")).files) is is_attached


def test_a_short_workbook_needs_no_child(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    sent = send(file(written(lambda sheet: sheet.write("A1", 1)), "a.xlsx"))
    assert (len(sent.files), sent.text) == (1, "")


def merged_down(label):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["region", "sales"])
        sheet.merge_range("A2:A3", label)
        sheet.write_column(1, 1, [100, 200])
    return buffer.getvalue()


def test_a_long_merged_remark_stands_once():
    remark = "These shops were counted by hand." * 9
    assert text_of(merged_down(remark)).count(remark) == 1


def test_a_merge_that_is_written_with_dollar_signs_is_read():
    with zipfile.ZipFile(io.BytesIO(merged_down("North $1"))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    parts = {name: xml.replace(b'"A2:A3"', b'"$A$2:$A$3"') for name, xml in parts.items()}
    assert text_of(zipped(parts)).count("North $1") == 2
