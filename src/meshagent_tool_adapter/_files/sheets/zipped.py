"""Opens an xlsx, xlsb or ods workbook, by calamine."""

import functools
import html
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .. import archive, omissions
from . import formulas, sheet_limits
from .model import Extras, Sheet

MAX_COLUMN = 16_384

_HIDDEN = rb' hidden="(?:1|true)"'
_FORMATTED = rb'<xf numFmtId="([5-9]|10)"|formatCode="[^"]*(%|\[\$[^-]|\$[^-]|\xe2\x82\xac)'
_OPEN_FORMATTED = rb'value-type="(percentage|currency)"'


class Workbook:
    def __init__(self, data: bytes) -> None:
        self._parts = archive.unpacked(data)
        is_stale = omissions.has(self._parts, "xl/workbook.xml", rb'fullCalcOnLoad="(1|true)"')
        self.shows_formulas = False
        for name, xml in self._parts.items():
            self._parts[name] = xml = _with_errors(xml)
            if b"<sheetData" in xml and b"</f>" in xml:
                self._parts[name] = formulas.written_out(xml, is_stale)
                self.shows_formulas |= self._parts[name] != xml
        self._closed_up = sheet_limits.make_safe(self._parts)

    def sheets(self) -> Iterator[Sheet]:
        places = _places(self._parts)
        with CalamineWorkbook.from_filelike(io.BytesIO(archive.packed(self._parts))) as book:
            for index, about in enumerate(book.sheets_metadata):
                if about.typ == SheetTypeEnum.WorkSheet:
                    sheet, place = book.get_sheet_by_index(index), places.get(about.name, "")
                    everywhere = range(1, 1 << 31)
                    rows, columns = self._closed_up.get(place, (everywhere, everywhere))
                    yield Sheet(
                        about.name,
                        about.visible != SheetVisibleEnum.Visible,
                        sheet.height,
                        functools.partial(_rows, sheet, rows),
                        columns[sheet.start[1] if sheet.start else 0 :],
                        *_hidden(self._parts.get(place, b"")),
                    )

    def extras(self) -> Extras:
        has = functools.partial(omissions.has, self._parts)
        missing = omissions.left_out(self._parts)
        if has("xl/styles.xml", _FORMATTED) or has("content.xml", _OPEN_FORMATTED):
            missing.append("number formats (25% reads 0.25)")
        binary = [part for name, part in self._parts.items() if re.search(r"sheet\d*\.bin$", name)]
        kinds = {_kind(*record) for part in binary for record in sheet_limits.records(part)}
        return Extras(
            missing,
            has("xl/worksheets/.*xml|content.xml", rb"</f>|table:formula=") or "formula" in kinds,
            has("content.xml", rb'table:visibility="(collapse|filter)"') or "hidden" in kinds,
        )


def _rows(sheet: Any, numbers: Sequence[int]) -> Iterator[tuple[int, Sequence[object]]]:
    return zip(numbers, sheet.iter_rows() if sheet.height else (), strict=False)


def _with_errors(xml: bytes) -> bytes:
    """Calamine gives #DIV/0! as an empty cell."""
    if b"<office:spreadsheet" in xml:
        xml = xml.replace(b' office:string-value=""', b"")
        return xml.replace(b' calcext:value-type="error"', b"")
    return xml.replace(b' t="e"', b' t="str"') if b"<sheetData" in xml else xml


def _places(parts: dict[str, bytes]) -> dict[str, str]:
    """The part that holds each sheet of an xlsx file."""

    def elements(part: str, tag: str) -> Iterator[dict[str, str]]:
        xml = parts.get(part, b"").decode(errors="replace")
        for attributes in re.findall(rf'<(?:\w+:)?{tag}((?:\s+[\w:]+="[^"]*")+)', xml):
            yield dict(re.findall(r'(\w+)="([^"]*)"', attributes))

    links = elements("xl/_rels/workbook.xml.rels", "Relationship")
    targets = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
    return {
        html.unescape(sheet.get("name", "")): f"xl/{targets.get(sheet.get('id'))}"
        for sheet in elements("xl/workbook.xml", "sheet")
    }


def _hidden(xml: bytes) -> tuple[set[int], set[int]]:
    """The numbers of an xlsx sheet's hidden rows, and of its hidden columns."""
    if b' hidden="' not in xml:
        return set(), set()
    rows = re.findall(rb'<(?:\w+:)?row(?=[^>]*%s)[^>]* r="(\d{1,9})"' % _HIDDEN, xml)
    columns = rb'<(?:\w+:)?col(?=[^>]*%s)(?=[^>]* min="(\d{1,9})")[^>]* max="(\d{1,9})"' % _HIDDEN
    spans = {(int(low), min(int(high), MAX_COLUMN)) for low, high in re.findall(columns, xml)}
    spread = (range(low, high + 1) for low, high in itertools.islice(spans, 1000))
    return set(map(int, rows)), set(itertools.chain.from_iterable(spread))


def _kind(kind: int, body: bytes) -> str:
    """Of an xlsb record: 0 starts a row, 60 describes columns, and 8 to 11 are formulas."""
    is_hidden = (kind == 0 and sum(body[11:12]) & 16) or (kind == 60 and sum(body[16:17]) & 1)
    return "hidden" if is_hidden else "formula" if 8 <= kind <= 11 else ""
