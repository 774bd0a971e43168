"""Looks at how far a workbook's cells reach, before calamine opens it.

Calamine fills the whole rectangle around a sheet's values, at 32 bytes a cell, and aborts the
process if it cannot. So empty stretches are closed up where the format allows, and a workbook
that is still too large is refused.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..kinds import Unusable
from . import binary
from .model import column_letters, column_number

MAX_CELLS = 10_000_000  # in the rectangles of all sheets
CELLS_PER_VALUE = 8  # which a rectangle may have
MAX_EMPTY = 1_000_000  # cells that it may have beyond those
MAX_STRINGS = 500_000_000  # bytes of text, counted for each cell that shows it
MIN_CELL = 20  # bytes of XML in a cell that shows a shared string
PIECE = 1 << 19  # bytes that are searched at once, since a search holds the GIL

# As Excel writes a cell with a value: <c r="B7" t="s">
_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')
# As any program may write a row or a cell, and its address: <x:c t='s' r = 'b7'>
_ELEMENT = re.compile(rb"<((?:\w+:)?(?:row|c))(?=[\s>/])([^>]*)>")
_PLACE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d*)["']""")
_SHARED = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d{1,9})<')
_MAY_BE_LONG = re.compile(rb">[^<]{1000}|</r>")  # a long string, or one made of several runs
# In OpenDocument: <table:table-row table:number-rows-repeated="1048000">
_OPEN_ELEMENT = re.compile(
    rb"<(/?)table:(table|table-row|(?:covered-)?table-cell)(?=[\s>/])([^>]*)>"
)
_REPEATS = re.compile(rb"""-repeated\s*=\s*["'](\d+)["']""")


class Numbers(NamedTuple):
    """The numbers that a sheet's rows and columns have in the workbook."""

    rows: Sequence[int]
    columns: Sequence[int]


class _Cell(NamedTuple):
    start: int  # of its opening tag
    end: int
    row: int
    column: int


@dataclass
class _Extent:
    """The rectangle around a sheet's values."""

    rows: int = 0
    columns: int = 0
    values: int = 0

    @property
    def is_sparse(self) -> bool:
        return self.rows * self.columns > CELLS_PER_VALUE * self.values + MAX_EMPTY

    def checked(self) -> int:
        """Counts the cells. Raises if nearly all are empty."""
        if self.is_sparse:
            spread = f"{self.values} values lie across {self.rows} rows and {self.columns} columns"
            raise Unusable(f"a sheet is too large: {spread}")
        return self.rows * self.columns


def make_safe(members: dict[str, bytes]) -> dict[str, Numbers]:
    """Closes up the sheets in place, or raises. Returns the former numbers of xlsx sheets."""
    cells = 0
    closed_up = {}
    for name, content in members.items():
        if name.lower() == "content.xml":
            members[name], count = _OpenDocument(content).closed_up()
        elif name.lower().endswith(".bin"):
            count = _binary_cells(content) if content.startswith(binary.SIGNATURE) else 0
        elif b"sheetData" in content:
            count = _usual_cells(content)
            if not count:
                members[name], count, closed_up[name] = _closed_up(content)
            _check_shared_strings(members, content)
        else:
            continue
        cells += count
        if cells > MAX_CELLS:
            limit = f"{MAX_CELLS // 10**6} million cells"
            raise Unusable(f"the workbook is too large (the limit is {limit})")
    return closed_up


def in_pieces(xml: bytes) -> Iterator[bytes]:
    """Splits a sheet between its rows."""
    start = 0
    while start < len(xml):
        row_end = xml.find(b"row>", start + PIECE)
        end = len(xml) if row_end < 0 else row_end + 1
        yield xml[start:end]
        start = end


def _usual_cells(xml: bytes) -> int:
    """Counts the cells of an xlsx sheet's rectangle quickly; 0 if it is sparse or unusual."""
    if b":sheetData" in xml:
        return 0
    extent = _Extent()
    letters = {b"A"}
    for piece in in_pieces(xml):
        found = _CELL.findall(piece)
        all_have_addresses = len(re.findall(rb"<c[\s>]", piece)) == piece.count(b'<c r="')
        if not all_have_addresses or len(found) != piece.count(b"</c>"):
            return 0
        letters.update(column for column, _ in found)
        extent.rows = max([extent.rows, *(int(row) for _, row in found)])
        extent.values += len(found)
    extent.columns = max(map(column_number, letters))
    return 0 if extent.is_sparse else extent.checked()


def _closed_up(xml: bytes) -> tuple[bytes, int, Numbers]:
    """Numbers anew the rows and columns that hold values. Gives the sheet, its cells, and those."""
    cells = list(_placed(xml))
    rows = sorted({cell.row for cell in cells})
    columns = sorted({cell.column for cell in cells})
    count = _Extent(len(rows), len(columns), len(cells)).checked()
    new_rows = {old: new for new, old in enumerate(rows, 1)}
    new_columns = {old: column_letters(new) for new, old in enumerate(columns, 1)}
    pieces, done = [], 0
    for cell in cells:
        tag = _PLACE.sub(b"", xml[cell.start : cell.end - 1])
        address = b' r="%s%d">' % (new_columns[cell.column], new_rows[cell.row])
        pieces += [xml[done : cell.start], tag, address]
        done = cell.end
    return b"".join([*pieces, xml[done:]]), count, Numbers(rows, columns)


def _placed(xml: bytes) -> Iterator[_Cell]:
    """Finds each cell that is not empty. A row or a cell without an address follows the last."""
    row = column = count = 0
    for element in _ELEMENT.finditer(xml):
        name, attributes = element.groups()
        place = _PLACE.search(attributes)
        if name.endswith(b"row"):
            row = int(place[2] or 0) if place else row + 1
            column = 0
            continue
        column = column_number(place[1].upper()) if place else column + 1
        if attributes.endswith(b"/"):
            continue
        yield _Cell(*element.span(), int(place[2] or 0) if place else row, column)
        count += 1
        if count > MAX_CELLS:  # which is enough to refuse it
            return


def _check_shared_strings(members: dict[str, bytes], xml: bytes) -> None:
    """Raises if a sheet's text is too long. Calamine copies a shared string into each cell."""
    tables = (part for name, part in members.items() if "sharedstrings.xml" in name.lower())
    table = next(tables, b"")
    at_worst = len(table) * (len(xml) // MIN_CELL)
    if at_worst > MAX_STRINGS and _MAY_BE_LONG.search(table):
        strings = table.split(b"si>")[1::2]  # what lies between <si> and </si>
        lengths = dict(enumerate(map(len, strings)))
        used = (int(number) for piece in in_pieces(xml) for number in _SHARED.findall(piece))
        _check_strings(sum(lengths.get(number, 0) for number in used))


def _check_strings(total: int) -> None:
    if total > MAX_STRINGS:
        raise Unusable(f"a sheet is too large (the limit is {MAX_STRINGS // 10**6} MB of text)")


class _OpenDocument:
    """Goes through an ods file's tags. A row or a cell there may stand for a million equal ones."""

    def __init__(self, xml: bytes) -> None:
        self._xml = xml
        self._pieces: list[bytes] = []  # of the new XML
        self._done = 0
        self._cells = 0  # in the sheets that have ended
        self._strings = 0  # bytes
        self._sheet = _Extent()
        self._row: re.Match[bytes] | None = None  # the tag of the open row
        self._row_repeats = self._column = self._values_in_row = 0
        self._cell_start = self._cell_copies = 0

    def closed_up(self) -> tuple[bytes, int]:
        """Gives the XML with each run of empty rows as one row, and the number of cells."""
        for tag in _OPEN_ELEMENT.finditer(self._xml):
            closing, name, attributes = tag.groups()
            repeated = _REPEATS.search(attributes)
            count = int(repeated[1]) if repeated else 1
            if name == b"table":
                self._end_sheet()
            elif name == b"table-row":
                if not closing:
                    self._start_row(tag, count)
                if closing or attributes.endswith(b"/"):
                    self._end_row()
            elif closing:
                self._strings += (tag.start() - self._cell_start) * self._cell_copies
            else:
                self._start_cell(tag, attributes, count)
        _check_strings(self._strings)
        self._end_sheet()
        return b"".join([*self._pieces, self._xml[self._done :]]), self._cells

    def _end_sheet(self) -> None:
        self._cells += self._sheet.checked()
        self._sheet = _Extent()

    def _start_row(self, tag: re.Match[bytes], count: int) -> None:
        self._row = tag
        self._row_repeats = count
        self._column = self._values_in_row = 0

    def _end_row(self) -> None:
        if not self._row:
            return
        self._sheet.rows += self._row_repeats if self._values_in_row else 1
        self._sheet.values += self._values_in_row * self._row_repeats
        if self._row_repeats > 1 and not self._values_in_row:
            once = _REPEATS.sub(b'-repeated="1"', self._row[0])
            self._pieces += [self._xml[self._done : self._row.start()], once]
            self._done = self._row.end()
        self._row = None

    def _start_cell(self, tag: re.Match[bytes], attributes: bytes, count: int) -> None:
        self._column += count
        self._cell_start = tag.end()
        self._cell_copies = count * self._row_repeats
        if b"value" in attributes or b"formula" in attributes or not attributes.endswith(b"/"):
            self._sheet.columns = max(self._sheet.columns, self._column)
            self._values_in_row += count


def _binary_cells(sheet: bytes) -> int:
    """Counts the cells of an xlsb sheet's rectangle."""
    extent = _Extent()
    row = 0
    for record in binary.records(sheet):
        if record.kind == binary.ROW:
            row = record.number
        elif record.kind in binary.VALUES:
            extent.rows = max(extent.rows, row)
            extent.columns = max(extent.columns, record.number)
            extent.values += 1
    return extent.checked()
