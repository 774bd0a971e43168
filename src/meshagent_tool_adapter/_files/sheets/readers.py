"""Opens a workbook with the library that is safe for its format."""

import datetime
import functools
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from .. import archive, office
from ..kinds import Unusable
from . import sheet_limits

# A program that writes formulas does not work them out, so their cells have no value.
_UNCALCULATED = re.compile(rb'(<c r="\w+"(?: s="\d+")?)><f>([^<]+)</f>(?:<v ?/>|<v></v>)?</c>')
_AS_TEXT = rb'\1 t="str"><v>=\2</v></c>'


class Sheet(NamedTuple):
    name: str
    hidden: bool
    height: int
    rows: Callable[[], Iterable[Sequence[object]]]


def sheets_of(data: bytes, extension: str) -> Iterator[Sheet]:
    try:
        yield from _old(data) if extension == "xls" else _zipped(data, extension)
    except Unusable:
        raise
    except Exception as error:
        locked = "password" in str(error).lower() or "encrypted" in str(error)
        raise Unusable(office.LOCKED if locked else office.DAMAGED) from error


def _zipped(data: bytes, extension: str) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    members = {name: _without_blanks(xml) for name, xml in archive.unpacked(data).items()}
    data = archive.packed(sheet_limits.made_safe(members))
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        for index, about in enumerate(book.sheets_metadata):
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_index(index)
                hidden = about.visible != SheetVisibleEnum.Visible
                rows = sheet.iter_rows if sheet.height else list
                yield Sheet(about.name, hidden, sheet.height, rows)


def _without_blanks(xml: bytes) -> bytes:
    """Calamine gives #DIV/0!, and a formula without a value, as an empty cell."""
    if b"<office:spreadsheet" in xml:
        xml = xml.replace(b' office:string-value=""', b"")
        return xml.replace(b' calcext:value-type="error"', b"")
    if b"<sheetData" not in xml:
        return xml
    xml = xml.replace(b' t="e"', b' t="str"')
    if b"</f>" not in xml:
        return xml
    return b"".join(_UNCALCULATED.sub(_AS_TEXT, piece) for piece in sheet_limits.in_pieces(xml))


def _old(data: bytes) -> Iterator[Sheet]:
    """By xlrd. Calamine sizes its grid from these files unchecked, and aborts if it cannot."""
    import xlrd

    _refuse_loops(data)
    with xlrd.open_workbook(
        file_contents=data,
        logfile=io.StringIO(),
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
    ) as book:
        for index in range(book.nsheets):
            sheet = book.sheet_by_index(index)
            rows = functools.partial(_old_rows, sheet, book.datemode)
            yield Sheet(sheet.name, bool(sheet.visibility), sheet.nrows, rows)
            book.unload_sheet(index)


class _ReadOnce(dict[int, int]):
    def __getitem__(self, sector: int) -> int:
        return self.pop(sector)


def _refuse_loops(data: bytes) -> None:
    """If damage links a small workbook's sectors in a ring, xlrd follows it for ever."""
    from xlrd.compdoc import CompDoc

    container = CompDoc(data, logfile=io.StringIO(), ignore_workbook_corruption=True)
    container.SSAT = _ReadOnce(enumerate(container.SSAT))
    for name in ("Workbook", "Book"):
        container.locate_named_stream(name)


def _old_rows(sheet: Any, datemode: int) -> Iterator[list[object]]:
    import xlrd

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_958_465:  # the year 9999
            moment: datetime.datetime = xlrd.xldate_as_datetime(cell.value, datemode)
            return moment.time() if cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#ERROR")
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    return ([value(cell) for cell in row] for row in sheet.get_rows())
