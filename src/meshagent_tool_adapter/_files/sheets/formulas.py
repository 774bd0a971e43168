"""A program that writes formulas does not work them out, so their cells get the formula."""

import bisect
import re

from .model import column_number
from .sheet_limits import in_pieces

_CELL = rb'<c r="([A-Z]+)(\d{1,9})"(?![^>]* t="[^n])[^>]*>'
_FORMULA = _CELL + rb"<f([^>]*?)(?:/>|>([^<]*)</f>)(?:<v ?/>|<v></v>%s)?</c>"
_RANGE = re.compile(rb't="array" ref="([A-Z]{1,2})(\d{1,9}):([A-Z]{1,2})(\d{1,9})"')
_TEXT = b'<c r="%s%s" t="str"><v>=%s</v></c>'


def written_out(xml: bytes, is_stale: bool) -> bytes:
    """In a workbook that asks to be worked out on opening, a formula's 0 is only a placeholder."""
    firsts: dict[bytes, bytes] = {}  # of the cells that share a formula
    arrays: dict[int, list[tuple[int, int, bytes]]] = {}  # by column: rows, and the formula's cell

    def formula(cell: re.Match[bytes]) -> bytes:
        column, row, attributes, text = cell.groups()
        if shared := re.search(rb'si="\d+"', attributes):
            first = firsts.setdefault(shared[0], column + row)
            text = text or b"(the formula of %s, shifted)" % first
        if area := _RANGE.search(attributes):
            for number in range(column_number(area[1]), column_number(area[3]) + 1):
                arrays.setdefault(number, []).append((int(area[2]), int(area[4]), column + row))
        return _TEXT % (column, row, re.sub(rb"_xl(fn|ws|pm)\.", b"", text)) if text else cell[0]

    def spilled(cell: re.Match[bytes]) -> bytes:
        areas, row = arrays.get(column_number(cell[1]), []), int(cell[2])
        index = bisect.bisect(areas, row, key=lambda area: area[0])
        if not index or row > areas[index - 1][1]:
            return cell[0]
        return _TEXT % (cell[1], cell[2], b"(a part of the result of %s)" % areas[index - 1][2])

    pattern = re.compile(_FORMULA % (b"|<v>0</v>" * is_stale))
    xml = b"".join(pattern.sub(formula, piece) for piece in in_pieces(xml))
    return re.sub(_CELL + rb"<v>0</v></c>", spilled, xml) if arrays else xml
