"""Shows a formula that has no saved value. A program that writes one does not work it out."""

import bisect
import re
from typing import NamedTuple

from .model import column_number

# <c r="B7"><f>SUM(B1:B6)</f><v/></c>
_CELL = rb'<c r="([A-Z]+)(\d{1,9})"(?![^>]* t="[^n])[^>]*>'
_FORMULA = _CELL + rb"<f([^>]*?)(?:/>|>([^<]*)</f>)(?:<v ?/>|<v></v>%s)?</c>"
# An array formula, whose result spills over a range: <f t="array" ref="C1:C9">
_RANGE = re.compile(rb't="array" ref="([A-Z]{1,2})(\d{1,9}):([A-Z]{1,2})(\d{1,9})"')
_TEXT = b'<c r="%s%s" t="str"><v>=%s</v></c>'


class _Spill(NamedTuple):
    """The cells of one column that an array formula fills."""

    first_row: int
    last_row: int
    source: bytes  # the address of the formula's cell


def written_out(xml: bytes, is_stale: bool) -> bytes:
    """Rewrites each formula without a value as a cell of text, such as "=SUM(B1:B6)".

    `is_stale` is for a workbook that asks to be worked out on opening. Its 0 is no value either.
    """
    firsts: dict[bytes, bytes] = {}  # the first of the cells that share each formula
    spills: dict[int, list[_Spill]] = {}  # by column, each list from the top

    def formula(cell: re.Match[bytes]) -> bytes:
        column, row, attributes, text = cell.groups()
        shared = re.search(rb'si="\d+"', attributes)
        if shared:
            first = firsts.setdefault(shared[0], column + row)
            text = text or b"(the formula of %s, shifted)" % first
        area = _RANGE.search(attributes)
        if area:
            left, top, right, bottom = area.groups()
            for number in range(column_number(left), column_number(right) + 1):
                spills.setdefault(number, []).append(_Spill(int(top), int(bottom), column + row))
        if not text:
            return cell[0]
        as_typed = re.sub(rb"_xl(fn|ws|pm)\.", b"", text)  # A newer function is saved with these.
        return _TEXT % (column, row, as_typed)

    def spilled(cell: re.Match[bytes]) -> bytes:
        column, row = cell.groups()
        known = spills.get(column_number(column), [])
        above = bisect.bisect(known, int(row), key=lambda spill: spill.first_row)
        if not above or int(row) > known[above - 1].last_row:
            return cell[0]
        return _TEXT % (column, row, b"(a part of the result of %s)" % known[above - 1].source)

    pattern = re.compile(_FORMULA % (b"|<v>0</v>" if is_stale else b""))
    xml = pattern.sub(formula, xml)
    return re.sub(_CELL + rb"<v>0</v></c>", spilled, xml) if spills else xml
