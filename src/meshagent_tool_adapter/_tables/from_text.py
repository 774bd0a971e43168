"""Finds a table in a text: JSON Lines, a Markdown table, or values with a separator.

Every line of a table is its header, a title above that, a row, or counted in a note.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import orjson

from .._base.counting import counted
from .from_json import read_table
from .header import Header, find_header
from .records import SAMPLE, Record, lines_of, markdown_cells, separated, separator_of
from .table import Table, TooLarge, check_size, places

OBJECT_SHARE = 0.8  # In JSON Lines, this share of the first lines are objects.
STRAY_SHARE, FEW_STRAYS = 0.1, 5  # More lines that are no rows make it no table.
SHORT_SHARE = 0.05  # With more short rows than this, leaving out empty cells is the file's habit.
BATCH = 4096  # rows that are turned into columns at a time

# The line below a header: "| --- | :--- |"
_RULE = re.compile(r"(?=.*---)[-+|: ]+\s*")
_SHEET = re.compile(r"## .* \(\d+ rows?, \d+ columns?")  # how our own text of a sheet is headed
_LETTERS = re.compile(r"\| row(?: \| (?:\[hidden column\] )?[A-Z]{1,3})+ \|\s*")


class TextTable(NamedTuple):
    """A table, and where it stands in a text. Lines are counted from 1."""

    table: Table
    lines: list[str]  # all lines of the text, with their ends
    last_lines: "array[int]"  # each row's last line; its first is in `table.lines`
    header: tuple[int, int] | None  # its first and last line
    has_sure_header: bool
    strays: list[int]  # lines that are no rows, such as a title or an error


def find_table(text: str) -> TextTable | None:
    """Reads the table that a text is, unless that is past a limit."""
    try:
        return read_text(text)
    except TooLarge:
        return None


def is_a_sheet(text: str) -> bool:
    """Whether a text is a workbook's sheet with values, as this package writes one."""
    return bool(_SHEET.match(text))


def read_text(text: str) -> TextTable | None:
    """Reads the table that a text is, or its largest Markdown table. Raises `TooLarge`."""
    first = list(islice(lines_of(text), 2 * SAMPLE))
    if _are_objects(first):
        return _json_lines(_all_lines(text))
    has_rule = "|" in text and any(rule in text for rule in ("-|", "- |", ":|", ": |", "-+-"))
    found = _markdown(_all_lines(text)) if has_rule else None
    if found:
        return found
    separator = separator_of(first)
    if separator is None:
        return None
    lines = _all_lines(text)
    return _from_records(lines, separated(lines, separator), separator)


def _all_lines(text: str) -> list[str]:
    lines = list(lines_of(text))
    if lines[0].startswith("\ufeff"):  # A space keeps the line's length, and readers skip it.
        lines[0] = f" {lines[0][1:]}"
    return lines


def _are_objects(lines: list[str]) -> bool:
    filled = [line.strip() for line in lines if line.strip()]
    return sum(line[0] + line[-1] == "{}" for line in filled) > OBJECT_SHARE * len(filled)


def _json_lines(lines: list[str]) -> TextTable | None:
    """Makes a table of lines that are JSON objects. Other lines are counted as unread."""
    check_size(len(lines) - SAMPLE, 1)  # A few lines may be no rows.
    records, numbers, strays = [], array("q"), []
    for number, line in enumerate(lines, 1):
        try:
            record = orjson.loads(line)
        except ValueError:
            record = None
        if type(record) is dict:
            records.append(record)
            numbers.append(number)
        elif line.strip():
            strays.append(number)
    table = read_table(records)
    if table is None:
        return None
    table = table._replace(lines=numbers, notes=_on_unread(strays))
    return TextTable(table, lines, numbers, None, False, strays)


def _markdown(lines: list[str]) -> TextTable | None:
    """Reads the longest Markdown table in a text."""
    tables = list(_markdown_tables(lines))
    if not tables:
        return None
    body = max(tables, key=len)
    top = body.start - 2
    records: Iterator[Record] = ((n, n + 1, markdown_cells(lines[n])) for n in chain([top], body))
    is_sheet = top > 0 and is_a_sheet(lines[top - 1])
    # The sheet's column letters and row numbers are no cells.
    if is_sheet and _LETTERS.fullmatch(lines[top]):
        records = ((n, n + 1, markdown_cells(lines[n])[1:]) for n in body)
    # A sheet's first row stands in the header's place, whatever it is.
    found = _from_records(lines, records, "", is_header_stated=not is_sheet)
    if found and len(tables) > 1:
        note = f"This is the largest of {len(tables)} tables; it starts on line {top + 1}."
        return found._replace(table=found.table._replace(notes=[*found.table.notes, note]))
    return found


def _markdown_tables(lines: list[str]) -> Iterator[range]:
    """Gives the indices of the lines below each table's rule."""
    index = 1
    while index < len(lines):
        if "|" in lines[index - 1] and _RULE.fullmatch(lines[index]):
            start = index = index + 1
            while index < len(lines) and "|" in lines[index]:
                index += 1
            yield range(start, index)
        index += 1


def _from_records(
    lines: list[str], records: Iterator[Record], separator: str, is_header_stated: bool = False
) -> TextTable | None:
    """Finds the header among a text's records, and makes a table of the rows below it."""
    filled = (record for record in records if record[2] is None or any(record[2]))
    first = list(islice(filled, SAMPLE))
    cells = [record[2] or [] for record in first]
    width = _width_of(cells, is_ragged=not separator)
    if not width:
        return None
    check_size(1, width)
    if is_header_stated:
        header = Header(0, is_sure=True)
    else:
        header = find_header([(row + [""] * width)[:width] for row in cells], width)

    notes = []
    names: list[str] = []
    header_lines = None
    if header.place is None:  # A title may still stand above its rows.
        start = next((n for n, row in enumerate(cells) if sum(map(bool, row)) > 1), 0)
    else:
        start = header.place + 1
        names = [name.strip() for name in cells[header.place]]
        header_lines = (first[header.place][0] + 1, first[header.place][1])
        if not header.is_sure:
            notes.append(f"Line {header_lines[0]} was taken for the header, and may be a row.")
        if separator and len(names) == width - 1 and all(row[-1:] != [""] for row in cells[start:]):
            names.insert(0, "")  # R writes no header for the names of its rows.
            notes.append("The header has a name too few, which was taken to be the first.")
    while len(names) > width and not names[-1]:
        names.pop()

    rows = _Rows(names, max(width, len(names)), is_ragged=not separator)
    if not rows.add_all(chain(first[start:], filled)):
        return None
    titles = [record[0] + 1 for record in first[: start if header.place is None else header.place]]
    table = rows.as_table()._replace(separator=separator, notes=[*notes, *rows.notes()])
    has_sure_header = header.is_sure and header_lines is not None
    return TextTable(
        table, lines, rows.last_lines, header_lines, has_sure_header, titles + rows.unread
    )


def _width_of(records: list[list[str]], is_ragged: bool) -> int:
    """Gives the usual number of cells. A Markdown row may leave out those at its end."""
    if is_ragged:
        return max(map(len, records), default=0) if len(records) > 1 else 0
    widths = Counter(len(cells) for cells in records if sum(map(bool, cells)) > 1)
    return widths.most_common(1)[0][0] if widths else 0


class _Rows:
    """Gathers a table's rows into columns, and keeps account of the lines that are none."""

    def __init__(self, names: list[str], width: int, is_ragged: bool) -> None:
        self._names = (names + [""] * width)[:width]
        self._width = width
        self._is_ragged = is_ragged
        self._columns: list[list[Any]] = [[] for _ in range(width)]
        self._first_lines, self.last_lines = array("q"), array("q")
        self._short: list[int] = []
        self.unread: list[int] = []

    def add_all(self, records: Iterable[Record]) -> bool:
        """Gives False if they make no table."""
        batch: list[list[str]] = []
        for start, end, cells in records:
            if cells is None or len(cells) != self._width or cells == self._names:
                cells = self._mended(cells, start + 1)
            if cells is None:
                self.unread += range(start + 1, end + 1)
                continue
            batch.append(cells)
            self._first_lines.append(start + 1)
            self.last_lines.append(end)
            if len(batch) == BATCH:
                self._flush(batch)
        self._flush(batch)
        self._drop_footnotes()
        count = len(self.last_lines)
        return count > 0 and len(self.unread) <= FEW_STRAYS + STRAY_SHARE * count

    def as_table(self) -> Table:
        names, columns = list(self._names), self._columns
        while len(names) > 1 and not names[-1] and not any(columns[-1]):
            names.pop()  # Each line ended in a separator.
            columns.pop()
        names = [name or f"column {number}" for number, name in enumerate(names, 1)]
        return Table(names, columns, lines=self._first_lines, has_empty_strings=False)

    def notes(self) -> list[str]:
        notes = _on_unread(sorted(self.unread))
        if self._short and len(self._short) <= max(1, SHORT_SHARE * len(self.last_lines)):
            notes.append(
                f"Read with empty cells at the end: {counted(len(self._short), 'short row')} "
                f"({places('line', self._short)})."
            )
        return notes

    def _mended(self, cells: list[str] | None, line: int) -> list[str] | None:
        """Gives a record the table's width, or gives None if it is no row."""
        if cells is None or cells == self._names:  # Joined files repeat their header.
            return None
        if len(cells) > self._width:
            return None if any(cells[self._width :]) else cells[: self._width]
        if not self._is_ragged:
            if len(cells) < 2 or 2 * len(cells) < self._width:
                return None
            self._short.append(line)
        return cells + [""] * (self._width - len(cells))

    def _flush(self, batch: list[list[str]]) -> None:
        for column, cells in zip(self._columns, zip(*batch, strict=True), strict=False):
            column += cells
        batch.clear()
        check_size(len(self.last_lines), self._width)

    def _drop_footnotes(self) -> None:
        """Takes the last rows away if they are only some words, as in "Source: the census"."""
        first, *others = self._columns
        count = len(first)
        while count and " " in first[count - 1] and not any(c[count - 1] for c in others):
            count -= 1
        if others and count and len(first) - count <= FEW_STRAYS + SHORT_SHARE * count:
            self.unread += self._first_lines[count:]
            for cells in (*self._columns, self._first_lines, self.last_lines):
                del cells[count:]


def _on_unread(lines: list[int]) -> list[str]:
    if not lines:
        return []
    count = counted(len(lines), "line")
    return [f"Left out: {count} that could not be read as a row ({places('line', lines)})."]
