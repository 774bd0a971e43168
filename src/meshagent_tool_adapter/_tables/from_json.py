"""Reads an array of records or rows, or an object of records, as a table."""

import contextlib
from itertools import chain
from operator import itemgetter
from typing import Any, Protocol

from .._json.types import ARRAYS, OBJECTS
from .table import Table, is_too_large

BATCH = 2048  # rows that are made at a time, from a data frame or from models
SAMPLED = 8  # items at the start, by which a table is known


class Values(Protocol):
    """Says what JSON a tool's value stands for, as `Encoder` does."""

    def open(self, value: Any) -> Any: ...

    def key(self, key: object) -> str: ...


class _Parsed:
    """For values that came from JSON text, and so are JSON already."""

    def open(self, value: Any) -> Any:
        return value

    def key(self, key: object) -> str:
        return str(key)


PARSED: Values = _Parsed()


def column_names(fields: dict[Any, Any], values: Values) -> list[str] | None:
    """Gives the names that an object has for the rows beside them."""
    for key in ("columns", "headers", "header", "fields"):
        names = fields.get(key)
        if type(names) is list and 0 < len(names) <= BATCH:
            return [values.key(n.get("name", n) if type(n) is dict else n) for n in names]
    return None


def read_table(value: Any, values: Values, names: list[str] | None = None) -> Table | None:
    """Reads one of OBJECTS or ARRAYS as a table, if it is one."""
    is_array = type(value) in ARRAYS
    items = value if is_array else list(value.values())
    first = [values.open(item) for item in items[:SAMPLED]]
    kinds = set(map(type, first))
    if not first or is_too_large(len(items), 1):
        return None
    if kinds <= OBJECTS:
        # An object's values are records only if they have a field in common.
        is_table = is_array or set(first[0]).intersection(*first)
        return _of_records(items, values) if is_table else None
    if not is_array or not kinds <= ARRAYS:
        return None
    width = len(first[0])
    if any(len(row) != width for row in first) or is_too_large(len(items), width):
        return None
    if names is not None and len(names) == width:
        return _of_rows(items, values, names)
    if width > 1:
        return _of_rows(items, values, [f"column {number}" for number in range(1, width + 1)])
    return None


def _of_records(items: Any, values: Values) -> Table | None:
    """Makes a table of a list of objects, with a column for each key."""
    columns: dict[Any, list[Any]] = {}
    for start in range(0, len(items), BATCH):
        rows = items[start : start + BATCH]
        if set(map(type, rows)) != {dict}:
            rows = [row if type(row) in OBJECTS else {} for row in map(values.open, rows)]
        cells = _cells_of(rows, len(items))
        if cells is None:
            return None
        for key in {**columns, **cells}:
            if key not in columns:
                columns[key] = [None] * start
            columns[key] += cells.get(key) or [None] * len(rows)
        if is_too_large(len(items), len(columns)):
            return None
    return Table(list(map(values.key, columns)), list(columns.values())) if columns else None


def _cells_of(rows: list[Any], total: int) -> dict[Any, list[Any]] | None:
    """Gives a batch of records by column. None if `total` of them would be too many cells."""
    have_equal_lengths = sum(map(len, rows)) == len(rows) * len(rows[0])
    if type(rows[0]) is dict and have_equal_lengths:
        with contextlib.suppress(KeyError):  # they have different keys after all
            return {key: list(map(itemgetter(key), rows)) for key in rows[0]}
    keys = dict.fromkeys(chain.from_iterable(rows))
    if is_too_large(total, len(keys)):
        return None
    return {key: [row.get(key) for row in rows] for key in keys}


def _of_rows(items: Any, values: Values, names: list[str]) -> Table:
    columns: list[list[Any]] = [[] for _ in names]
    blank = [None] * len(names)
    for start in range(0, len(items), BATCH):
        opened = map(values.open, items[start : start + BATCH])
        rows = [[*row[: len(names)], *blank] if type(row) in ARRAYS else blank for row in opened]
        for number, column in enumerate(columns):
            column += map(itemgetter(number), rows)
    return Table(names, columns)
