"""Opens an xlsx, xlsb or ods workbook, by calamine."""

import functools
import html
import io
import itertools
import re
from collections.abc import Iterator

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .. import archive, omissions
from . import binary, formulas
from .model import Extras, Merge, Sheet

MAX_COLUMN = 16_384
MAX_HIDDEN_SPANS = 1000  # the most spans of hidden columns that are read

_HIDDEN = rb' hidden="(?:1|true)"'
# <row r="7" hidden="1"> and <col min="2" max="4" hidden="1"/>
_HIDDEN_ROW = rb'<(?:\w+:)?row(?=[^>]*%s)[^>]* r="(\d{1,9})"' % _HIDDEN
_HIDDEN_COLUMNS = (
    rb'<(?:\w+:)?col(?=[^>]*%s)(?=[^>]* min="(\d{1,9})")[^>]* max="(\d{1,9})"' % _HIDDEN
)
# A style that shows money or a percentage: a built-in one, or a code with %, $ or the euro sign.
_FORMATTED = rb'<xf numFmtId="([5-9]|10)"|formatCode="[^"]*(%|\[\$[^-]|\$[^-]|\xe2\x82\xac)'
_MERGE = re.compile(rb"mergeCell ref=[^<>]*")
_OPEN_FORMATTED = rb'value-type="(percentage|currency)"'


class Workbook:
    """A workbook whose parts have been rewritten, so that calamine reads them truly."""

    def __init__(self, data: bytes) -> None:
        self._parts = archive.unpacked(data)
        is_stale = omissions.has(self._parts, "xl/workbook.xml", rb'fullCalcOnLoad="(1|true)"')
        self.shows_formulas = False
        for name, xml in self._parts.items():
            xml = _with_plain_merges(_with_errors(xml))
            self._parts[name] = xml
            if b"<sheetData" in xml and b"</f>" in xml:
                self._parts[name] = formulas.written_out(xml, is_stale)
                self.shows_formulas |= self._parts[name] != xml
        self._places = _places(self._parts)
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(archive.packed(self._parts)))
        self._about = {about.name: about for about in self._book.sheets_metadata}

    def names(self) -> list[str]:
        return [name for name, about in self._about.items() if about.typ == SheetTypeEnum.WorkSheet]

    def sheet(self, name: str) -> Sheet:
        has_ranges = "content.xml" not in self._parts  # Calamine gives none for ODS.
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=has_ranges)
        ranges = sheet.merged_cell_ranges if has_ranges else []
        hidden_rows, hidden_columns = _hidden(self._parts.get(self._places.get(name, ""), b""))
        return Sheet(
            name=name,
            hidden=self._about[name].visible != SheetVisibleEnum.Visible,
            height=sheet.height,
            rows=lambda: enumerate(sheet.iter_rows() if sheet.height else (), 1),
            first_column=sheet.start[1] + 1 if sheet.start else 1,  # Calamine skips empty ones.
            hidden_rows=hidden_rows,
            hidden_columns=hidden_columns,
            merges=[Merge(left + 1, top + 1, bottom + 1) for (top, left), (bottom, _) in ranges],
        )

    def extras(self) -> Extras:
        has = functools.partial(omissions.has, self._parts)
        missing = omissions.left_out(self._parts)
        if has("xl/styles.xml", _FORMATTED) or has("content.xml", _OPEN_FORMATTED):
            missing.append("number formats (25% reads 0.25)")
        has_formulas = has("xl/worksheets/.*xml|content.xml", rb"</f>|table:formula=")
        hides_cells = has("content.xml", rb'table:visibility="(collapse|filter)"')
        for name, part in self._parts.items():
            if re.search(r"sheet\d*\.bin$", name):
                for record in binary.records(part):
                    has_formulas |= record.kind in binary.FORMULAS
                    hides_cells |= record.hides
        return Extras(missing, has_formulas, hides_cells)


def _with_errors(xml: bytes) -> bytes:
    """Rewrites error cells as text. Calamine gives #DIV/0! as an empty cell."""
    if b"<office:spreadsheet" in xml:
        xml = xml.replace(b' office:string-value=""', b"")
        return xml.replace(b' calcext:value-type="error"', b"")
    return xml.replace(b' t="e"', b' t="str"') if b"<sheetData" in xml else xml


def _with_plain_merges(xml: bytes) -> bytes:
    """Rewrites a merge such as "$A$2:$A$3", which calamine cannot read."""
    return _MERGE.sub(lambda merge: merge[0].replace(b"$", b""), xml) if b"$" in xml else xml


def _places(parts: dict[str, bytes]) -> dict[str, str]:
    """Finds the part that holds each sheet of an xlsx file."""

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
    """Gives the numbers of an xlsx sheet's hidden rows, and of its hidden columns."""
    if b' hidden="' not in xml:
        return set(), set()
    rows = {int(number) for number in re.findall(_HIDDEN_ROW, xml)}
    found = re.findall(_HIDDEN_COLUMNS, xml)
    spans = {(int(first), min(int(last), MAX_COLUMN)) for first, last in found}
    columns: set[int] = set()
    for first, last in itertools.islice(spans, MAX_HIDDEN_SPANS):
        columns.update(range(first, last + 1))
    return rows, columns
