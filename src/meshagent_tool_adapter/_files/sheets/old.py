"""Opens an xls workbook, by xlrd, which unlike calamine tells of hidden rows and error cells."""

import functools
import io
import struct
from collections.abc import Iterator
from typing import Any

import xlrd

from .. import office
from .model import Extras, Merge, Sheet
from .values import dated

# A record opens with its type and length. In a drawn object's, the kind of shape follows.
_RECORD = struct.Struct("<HH4xH")
_OPENING = 4  # bytes
_EMPTY = 3  # bytes; an empty header or footer takes no more
_FORMULA = 0x06
# By the type of a record that is not empty.
_LEFT_OUT = {
    0x14: "headers or footers",
    0x15: "headers or footers",
    0x1C: "comments",
    0x1B8: "link targets",
    0x1002: "charts",
}
_OBJECT = 0x5D
_SHAPES = {6: "text boxes", 8: "pictures", 11: "form controls"}


class Workbook:
    shows_formulas = False

    def __init__(self, data: bytes) -> None:
        self._records = office.stream(data, "Workbook") or office.stream(data, "Book")
        self._formats: set[str] = set()
        self._book = xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),
            on_demand=True,
            ragged_rows=True,
            formatting_info=True,
            ignore_workbook_corruption=True,
        )

    def names(self) -> list[str]:
        return list(self._book.sheet_names())

    def sheet(self, name: str) -> Sheet:
        sheet = self._book.sheet_by_name(name)
        filled = (n for n in range(sheet.nrows, 0, -1) if set(sheet.row_values(n - 1)) - {""})
        merges = [Merge(left + 1, top + 1, bottom) for top, bottom, left, _ in sheet.merged_cells]
        return Sheet(
            name=name,
            hidden=bool(sheet.visibility),
            height=next(filled, 0),
            rows=functools.partial(self._rows, self._book, sheet),
            hidden_rows=_hidden(sheet.rowinfo_map),
            hidden_columns=_hidden(sheet.colinfo_map),
            merges=merges,
        )

    def extras(self) -> Extras:
        """Goes through the file's records. The formats are those of the rows read so far."""
        missing = []
        has_formulas = False
        position = 0
        while position + _RECORD.size <= len(self._records):
            kind, length, shape = _RECORD.unpack_from(self._records, position)
            position += _OPENING + length
            has_formulas |= kind == _FORMULA
            what = _SHAPES.get(shape) if kind == _OBJECT else _LEFT_OUT.get(kind)
            if what and length > _EMPTY:
                missing.append(what)
        codes = [code.replace("[$-", "") for code in self._formats]  # "[$-409]" is a language
        if any(sign in code for code in codes for sign in "%$€"):
            missing.append("number formats (25% reads 0.25)")
        return Extras(missing, has_formulas)

    def _rows(self, book: Any, sheet: Any) -> Iterator[tuple[int, list[object]]]:
        """Gives each row's number and values, and notes the formats that they use."""

        @functools.cache
        def format_of(style: int) -> str:
            code: str = book.format_map[book.xf_list[style].format_key].format_str or "yyyy"
            self._formats.add(code)
            return code

        def value(cell: Any) -> object:
            if cell.ctype in (xlrd.XL_CELL_DATE, xlrd.XL_CELL_NUMBER):
                code = format_of(cell.xf_index)
                is_dated = cell.ctype == xlrd.XL_CELL_DATE or code.startswith(("[h", "[m", "[s"))
                return dated(cell.value, code, book.datemode) if is_dated else cell.value
            if cell.ctype == xlrd.XL_CELL_ERROR:
                return xlrd.error_text_from_code.get(cell.value, "#ERROR")
            return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

        return enumerate(([value(cell) for cell in row] for row in sheet.get_rows()), 1)


def _hidden(rows_or_columns: dict[int, Any]) -> set[int]:
    return {index + 1 for index, about in rows_or_columns.items() if about.hidden}
