"""Looks at how far a workbook's cells reach, before calamine opens it.

Calamine fills the whole rectangle around a sheet's values, at 32 bytes a cell, and aborts the
process if it cannot. So empty stretches are closed up where the format allows, and a workbook
that is still too large is refused.
"""

import re
from collections.abc import Iterator, Sequence

from ..kinds import Unusable
from .model import column_letters, column_number

MAX_CELLS = 10_000_000  # in the rectangles of all sheets
MAX_EMPTY = 1_000_000  # cells of a rectangle, beyond eight for each value
MAX_STRINGS = 500_000_000  # bytes of text, counted for each cell that shows it
PIECE = 1 << 19

_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')
_ELEMENT = re.compile(rb"<((?:\w+:)?(?:row|c))(?=[\s>/])([^>]*)>")
_PLACE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d*)["']""")
_SHARED = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d{1,9})<')
_OPEN_ELEMENT = re.compile(
    rb"<(/?)table:(table|table-row|(?:covered-)?table-cell)(?=[\s>/])([^>]*)>"
)
_REPEATS = re.compile(rb"""-repeated\s*=\s*["'](\d+)["']""")


type Numbers = tuple[Sequence[int], Sequence[int]]  # of a sheet's rows, and of its columns


def make_safe(members: dict[str, bytes]) -> dict[str, Numbers]:
    """Returns the former numbers in each xlsx sheet that was closed up."""
    cells, closed_up = 0, {}
    for name, content in members.items():
        if name.lower() == "content.xml":
            members[name], extent = _open_document(content)
        elif name.lower().endswith(".bin"):
            extent = _binary(content) if content.startswith(b"\x81\x01") else 0
        elif b"sheetData" in content:
            if not (extent := _usual_extent(content)):
                members[name], extent, closed_up[name] = _closed_up(content)
            _check_shared_strings(members, content)
        else:
            continue
        if (cells := cells + extent) > MAX_CELLS:
            limit = f"{MAX_CELLS // 10**6} million cells"
            raise Unusable(f"the workbook is too large (the limit is {limit})")
    return closed_up


def _is_sparse(extent: int, values: int) -> bool:
    return extent > 8 * values + MAX_EMPTY


def _checked(rows: int, columns: int, values: int) -> int:
    if _is_sparse(rows * columns, values):
        spread = f"{values} values lie across {rows} rows and {columns} columns"
        raise Unusable(f"a sheet is too large: {spread}")
    return rows * columns


def _usual_extent(xml: bytes) -> int:
    """0 for a sheet that is sparse, or written in an unusual way."""
    letters, last, values, usual = {b"A"}, 0, 0, b":sheetData" not in xml
    for piece in in_pieces(xml):
        if found := _CELL.findall(piece):
            letters.update(column for column, _ in found)
            last, values = max(last, *(int(row) for _, row in found)), values + len(found)
        usual &= len(re.findall(rb"<c[\s>]", piece)) == piece.count(b'<c r="')
        usual &= len(found) == piece.count(b"</c>")
    extent = last * max(map(column_number, letters))
    return extent if usual and not _is_sparse(extent, values) else 0


def _closed_up(xml: bytes) -> tuple[bytes, int, Numbers]:
    """Numbers the rows and columns that hold values anew, without gaps."""
    cells = list(_placed(xml))
    rows = {row: new for new, row in enumerate(sorted({row for _, _, row, _ in cells}), 1)}
    columns = {old: column_letters(new) for new, old in enumerate(sorted({c[3] for c in cells}), 1)}
    extent = _checked(len(rows), len(columns), len(cells))
    pieces, done = [], 0
    for start, end, row, column in cells:
        tag = _PLACE.sub(b"", xml[start : end - 1])
        pieces += [xml[done:start], tag, b' r="%s%d">' % (columns[column], rows[row])]
        done = end
    return b"".join([*pieces, xml[done:]]), extent, (list(rows), list(columns))


def _placed(xml: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Each cell's opening tag, row and column. One without an address follows the last."""
    row = column = count = 0
    for element in _ELEMENT.finditer(xml):
        place = _PLACE.search(element[2])
        if element[1].endswith(b"row"):
            row, column = int(place[2] or 0) if place else row + 1, 0
            continue
        column = column_number(place[1].upper()) if place else column + 1
        if not element[2].endswith(b"/") and (count := count + 1) <= MAX_CELLS + 1:
            yield *element.span(), int(place[2] or 0) if place else row, column


def _check_shared_strings(members: dict[str, bytes], xml: bytes) -> None:
    """Calamine copies a shared string into each cell that refers to it."""
    table = next((xml for name, xml in members.items() if "sharedstrings.xml" in name.lower()), b"")
    if len(table) * (len(xml) // 20) > MAX_STRINGS and re.search(rb">[^<]{1000}|</r>", table):
        lengths = dict(enumerate(map(len, table.split(b"si>")[1::2])))
        used = (int(number) for piece in in_pieces(xml) for number in _SHARED.findall(piece))
        _check_strings(sum(lengths.get(number, 0) for number in used))


def _check_strings(total: int) -> None:
    if total > MAX_STRINGS:
        raise Unusable(f"a sheet is too large (the limit is {MAX_STRINGS // 10**6} MB of text)")


def _open_document(xml: bytes) -> tuple[bytes, int]:
    """Empty rows are written once, with a count; that count is set to 1."""
    pieces, done, cells, strings = [], 0, 0, 0
    rows = columns = values = column = repeats = filled = cell_start = cell_count = 0
    row_tag = None
    for element in _OPEN_ELEMENT.finditer(xml):
        closing, name, attributes = element.groups()
        count = int(found[1]) if (found := _REPEATS.search(attributes)) else 1
        if name == b"table":
            cells += _checked(rows, columns, values)
            rows = columns = values = 0
        elif name != b"table-row" and closing:
            strings += (element.start() - cell_start) * cell_count
        elif name != b"table-row":
            column, cell_start, cell_count = column + count, element.end(), count * repeats
            if b"value" in attributes or b"formula" in attributes or not attributes.endswith(b"/"):
                columns, filled = max(columns, column), filled + count
        else:
            if not closing:
                row_tag, repeats, column, filled = element, count, 0, 0
            if (closing or attributes.endswith(b"/")) and row_tag:
                rows, values = rows + (repeats if filled else 1), values + filled * repeats
                if repeats > 1 and not filled:
                    once = _REPEATS.sub(b'-repeated="1"', row_tag[0])
                    pieces += [xml[done : row_tag.start()], once]
                    done = row_tag.end()
                row_tag = None
    _check_strings(strings)
    return b"".join([*pieces, xml[done:]]), cells + _checked(rows, columns, values)


def _binary(sheet: bytes) -> int:
    """An XLSB sheet, in which a record of type 0 starts a row, and 2 to 11 are values."""
    row = rows = columns = values = 0
    for kind, body in records(sheet):
        number = int.from_bytes(body[:4], "little")
        if kind == 0:
            row = number + 1
        elif 2 <= kind <= 11:
            rows, columns, values = max(rows, row), max(columns, number + 1), values + 1
    return _checked(rows, columns, values)


def records(sheet: bytes) -> Iterator[tuple[int, bytes]]:
    """The type and the body of each of an XLSB sheet's records."""
    position = 0
    while position < len(sheet):
        kind, position = _varint(sheet, position)
        length, position = _varint(sheet, position)
        yield kind, sheet[position : position + length]
        position += length


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 28, 7):
        value, position = value | (data[position] & 127) << shift, position + 1
        if data[position - 1] < 128:
            break
    return value, position


def in_pieces(xml: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(xml):
        end = xml.find(b"row>", start + PIECE) + 1 or len(xml)
        yield xml[start:end]
        start = end
