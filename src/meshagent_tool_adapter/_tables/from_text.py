"""Finds a table in a text: JSON Lines, a Markdown table, or values with a separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import orjson

from .._base.measure import lines_in
from .._json.encode import Encoder
from .from_json import read_table
from .table import MAX_ROWS, NUMBER, Table, is_too_large

SAMPLE = 60  # lines at the start, by which a table is known
SEPARATORS = "\t;|,"  # a comma comes last, since it also stands inside numbers and words

_RULE = re.compile(r"(?=.*---)[-+|: ]+\s*")  # below a header
_CELL_END = re.compile(r"(?<!\\)\|")
_YEAR = re.compile(r"(?:19|20)\d\d")
_TIME = re.compile(r"\d\d:\d\d|\d{4}-\d\d-\d\d")


class TextTable(NamedTuple):
    table: Table
    header: tuple[int, int] | None  # where it stands in the text
    starts: list[int]  # of each row
    ends: list[int]
    strays: list[tuple[int, int]]  # lines that are no rows, such as a title or an error


def find_table(text: str) -> TextTable | None:
    """Of several Markdown tables, the largest."""
    return _json_lines(text) or _markdown(text) or _separated(text)


def _json_lines(text: str) -> TextTable | None:
    first = [line.strip() for _, line in islice(lines_in(text), SAMPLE) if line.strip()]
    if sum(line[0] + line[-1] == "{}" for line in first) <= 0.8 * len(first):
        return None
    records, found = [], TextTable(Table([], []), None, [], [], [])
    for start, line in islice(lines_in(text), MAX_ROWS + SAMPLE):
        try:
            record = orjson.loads(line)
        except ValueError:
            record = None
        if type(record) is dict:
            records.append(record)
            found.starts.append(start)
            found.ends.append(start + len(line))
        elif line.strip():
            found.strays.append((start, start + len(line)))
    table = read_table(records, Encoder())
    return table and found._replace(table=table)


def _markdown(text: str) -> TextTable | None:
    if "|" not in text or not any(rule in text for rule in ("-|", "- |", ":|", ": |", "-+-")):
        return None
    largest, rows, previous = None, None, (0, "")
    for start, line in lines_in(text):
        if rows and "|" in line:
            rows.add(_cells(line), start, start + len(line))
        elif "|" in previous[1] and _RULE.fullmatch(line):
            rows = _Rows(_cells(previous[1]), (previous[0], start + len(line)))
        else:
            rows = None
        if rows and (not largest or len(rows.starts) > len(largest.starts)):
            largest = rows
        previous = start, line
    return largest.finished() if largest else None


def _cells(line: str) -> list[str]:
    line = line.strip()
    inner = line[1:].removesuffix("|") if line.startswith("|") else line
    return [cell.strip().replace("\\|", "|") for cell in _CELL_END.split(inner)]


def _separated(text: str) -> TextTable | None:
    for separator in SEPARATORS:
        first = [cells for cells, _, _ in islice(_records(text, separator), SAMPLE) if any(cells)]
        widths = Counter(len(cells) for cells in first if sum(map(bool, cells)) > 1)
        for width, count in widths.most_common(1):
            if count >= max(2, 0.7 * len(first)):
                return _read(text, separator, width)
    return None


def _read(text: str, separator: str, width: int) -> TextTable | None:
    rows, strays, end = None, [], 0
    for cells, start, end in _records(text, separator):
        if not any(cells):
            continue
        # A spreadsheet pads a title with separators.
        if len(cells) != width or (rows is None and 2 * sum(map(bool, cells)) <= width):
            if rows and 2 <= len(cells) < width and 2 * len(cells) >= width:
                rows.add(cells, start, end)  # its last cells are empty, and were left out
            else:
                strays.append((start, end))
        elif rows is None and _is_header(cells):
            rows = _Rows([cell.strip().lstrip("\ufeff") for cell in cells], (start, end))
        else:
            rows = rows or _Rows([""] * width, None)
            rows.add(cells, start, end)
    if rows is None or end < len(text) or len(strays) > 5 + len(rows.starts) // 10:
        return None
    found = rows.finished()
    return found and found._replace(strays=strays)


def _records(text: str, separator: str) -> Iterator[tuple[list[str], int, int]]:
    """Each with its start and end; a quoted cell may hold line breaks."""
    start = end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for position, line in lines_in(text):
            end = position + len(line)
            yield line

    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            yield cells, start, end
            start = end
    except csv.Error:
        return


def _is_header(cells: list[str]) -> bool:
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell.strip().replace(",", "."))]
    are_years = len(numbers) > 1 and all(map(_YEAR.fullmatch, numbers))
    return (are_years or not numbers) and not any(map(_TIME.search, cells))


class _Rows:
    def __init__(self, names: list[str], header: tuple[int, int] | None) -> None:
        self.names, self.header = names, header
        self.columns: list[list[Any]] = [[] for _ in names]
        self.starts: list[int] = []
        self.ends: list[int] = []

    def add(self, cells: list[str], start: int, end: int) -> None:
        if not is_too_large(len(self.starts), len(self.names)):
            for number, column in enumerate(self.columns):
                column.append(cells[number] or None if number < len(cells) else None)
            self.starts.append(start)
            self.ends.append(end)

    def finished(self) -> TextTable | None:
        if not self.starts or is_too_large(len(self.starts), len(self.names)):
            return None
        names = [name or f"column {number}" for number, name in enumerate(self.names, 1)]
        return TextTable(Table(names, self.columns), self.header, self.starts, self.ends, [])
