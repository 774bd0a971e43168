"""Reads what calamine does not tell of an xlsb sheet, which is a row of typed records."""

from collections.abc import Iterator
from typing import NamedTuple

ROW = 0  # the type of record that starts a row
FORMULAS = range(8, 12)
COLUMNS = 60  # the type of record that describes some columns

# For each type of record that can say so: the byte and the bit that mean "hidden".
_HIDDEN_FLAGS = {ROW: (11, 0x10), COLUMNS: (16, 0x01)}
# A type or a length has seven bits in each of up to four bytes. The eighth says that more follow.
_SHIFTS = (0, 7, 14, 21)
_MORE = 0x80


class Record(NamedTuple):
    kind: int
    body: bytes

    @property
    def hides(self) -> bool:
        """Whether it marks a row or some columns as hidden."""
        if self.kind not in _HIDDEN_FLAGS:
            return False
        place, bit = _HIDDEN_FLAGS[self.kind]
        return len(self.body) > place and bool(self.body[place] & bit)


def records(sheet: bytes) -> Iterator[Record]:
    position = 0
    while position < len(sheet):
        kind, position = _number_at(sheet, position)
        length, position = _number_at(sheet, position)
        yield Record(kind, sheet[position : position + length])
        position += length


def _number_at(data: bytes, position: int) -> tuple[int, int]:
    """Reads a type or a length, and gives the position after it too."""
    value = 0
    for shift in _SHIFTS:
        byte = data[position]
        position += 1
        value |= (byte & ~_MORE) << shift
        if not byte & _MORE:
            break
    return value, position
