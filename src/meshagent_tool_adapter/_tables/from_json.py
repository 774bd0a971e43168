"""Reads an array of records or rows, or an object of records, as a table."""

import contextlib
from itertools import chain
from operator import itemgetter
from typing import Any

from .._json.encode import Encoder
from .._json.values import ARRAYS, OBJECTS
from .table import Table, is_too_large

BATCH = 2048  # rows that are made at a time, from a data frame or from models


def column_names(fields: dict[Any, Any], encoder: Encoder) -> list[str] | None:
    """Those that an object gives for the rows beside them."""
    for key in ("columns", "headers", "header", "fields"):
        if type(names := fields.get(key)) is list and 0 < len(names) <= BATCH:
            return [encoder.key(n.get("name", n) if type(n) is dict else n) for n in names]
    return None


def read_table(value: Any, encoder: Encoder, names: list[str] | None = None) -> Table | None:
    """`value` is one of OBJECTS or ARRAYS."""
    items = list(value.values()) if type(value) in OBJECTS else value
    first = [encoder.open(item) for item in items[:8]]
    kinds = set(map(type, first))
    if not first or is_too_large(len(items), 1):
        return None
    if kinds <= OBJECTS:
        # An object's values are records only if they have a field in common.
        is_table = items is value or set(first[0]).intersection(*first)
        return _of_records(items, encoder) if is_table else None
    widths = set(map(len, first)) if kinds <= ARRAYS and items is value else set()
    if len(widths) != 1 or is_too_large(len(items), width := widths.pop()):
        return None
    if names is None or len(names) != width:
        names = [f"column {number}" for number in range(1, width + 1)] if width > 1 else []
    return _of_rows(items, encoder, names) if names else None


def _of_records(items: Any, encoder: Encoder) -> Table | None:
    columns: dict[Any, list[Any]] = {}
    for start in range(0, len(items), BATCH):
        rows = items[start : start + BATCH]
        if set(map(type, rows)) != {dict}:
            rows = [row if type(row) in OBJECTS else {} for row in map(encoder.open, rows)]
        if (cells := _cells_of(rows, len(items))) is None:
            return None
        for key in {**columns, **cells}:
            if key not in columns:
                columns[key] = [None] * start
            columns[key] += cells.get(key) or [None] * len(rows)
        if is_too_large(len(items), len(columns)):
            return None
    return Table(list(map(encoder.key, columns)), list(columns.values())) if columns else None


def _cells_of(rows: list[Any], total: int) -> dict[Any, list[Any]] | None:
    if type(rows[0]) is dict and sum(map(len, rows)) == len(rows) * len(rows[0]):
        with contextlib.suppress(KeyError):
            return {key: list(map(itemgetter(key), rows)) for key in rows[0]}
    keys = dict.fromkeys(chain.from_iterable(rows))
    if is_too_large(total, len(keys)):
        return None
    return {key: [row.get(key) for row in rows] for key in keys}


def _of_rows(items: Any, encoder: Encoder, names: list[str]) -> Table:
    columns: list[list[Any]] = [[] for _ in names]
    blank = [None] * len(names)
    for start in range(0, len(items), BATCH):
        opened = map(encoder.open, items[start : start + BATCH])
        rows = [[*row[: len(names)], *blank] if type(row) in ARRAYS else blank for row in opened]
        for number, column in enumerate(columns):
            column += map(itemgetter(number), rows)
    return Table(names, columns)
