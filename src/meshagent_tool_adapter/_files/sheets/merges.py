"""Gives text that is merged down to each of its rows, as a reader of the sheet does."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ..._tables.header import find_header
from ..._tables.records import SAMPLE
from ..._tables.spelling import is_number
from .model import Sheet

MAX_REPEATED = 200  # characters; a longer text is a remark, and its copies would fill the memory

type Row = tuple[int, list[str]]  # its number, and its cells as they are shown


class Filler:
    """Fills the rows below a sheet's header. A number is not repeated, so that it counts once."""

    def __init__(self, sheet: Sheet) -> None:
        # By its first row: the place of each merged cell, and its last row.
        self._starts: dict[int, dict[int, int]] = {}
        for column, first_row, last_row in sheet.merges:
            if last_row > first_row and column >= sheet.first_column:
                self._starts.setdefault(first_row, {})[column - sheet.first_column] = last_row
        self.has_filled = False

    def filled(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Gives the rows, with merged text in each."""
        rows = iter(rows)
        first = list(islice(rows, SAMPLE))
        header = _header_number(first) if self._starts else 0
        merged: dict[int, tuple[str, int]] = {}  # by place: the text, and its last row
        for number, cells in chain(first, rows):
            merged = {place: each for place, each in merged.items() if number <= each[1]}
            for place, (text, _) in merged.items():
                cells += [""] * (place + 1 - len(cells))
                cells[place] = cells[place] or text
                self.has_filled = True
            for place, last_row in self._starts.get(number, {}).items():
                text = cells[place] if place < len(cells) else ""
                if number > header and 0 < len(text) <= MAX_REPEATED and not is_number(text):
                    merged[place] = text, last_row
            yield number, cells


def _header_number(rows: list[Row]) -> int:
    """Gives the number of the row that names the columns, or 0 if there is none."""
    if not rows:
        return 0
    width = max(len(cells) for _, cells in rows)
    header = find_header([cells + [""] * (width - len(cells)) for _, cells in rows], width)
    return 0 if header.place is None else rows[header.place][0]
