"""Reads an array of records or rows, or an object of records, as a table."""

import contextlib
from itertools import chain
from operator import itemgetter
from typing import Any

from .._json.parse import CONTAINERS
from .table import MAX_COLUMNS, Table, check_size

SAMPLED = 8  # items at the start, by which a table is known
BATCH = 1024  # records that are read at a time, which stay in the processor's cache


def column_names(fields: dict[Any, Any]) -> list[str] | None:
    """Gives the names that an object has for the rows beside them."""
    for key in ("columns", "headers", "header", "fields"):
        names = fields.get(key)
        if type(names) is list and 0 < len(names) <= MAX_COLUMNS:
            return [str(name.get("name", name) if type(name) is dict else name) for name in names]
    return None


def read_table(value: Any, names: list[str] | None = None) -> Table | None:
    """Reads a plain array or object as a table, if it is one. Raises `TooLarge`."""
    is_array = type(value) is not dict
    items = value if is_array else list(value.values())
    first = items[:SAMPLED]
    kinds = set(map(type, first))
    if kinds == {dict}:
        # An object's values are records only if they have a plain field in common.
        common = set(first[0]).intersection(*first)
        is_table = is_array or any(type(first[0][key]) is not dict for key in common)
        columns = by_field(items) if is_table else None
        return Table(list(map(str, columns)), list(columns.values())) if columns else None
    if not is_array or not kinds or not kinds <= {list, tuple}:
        return None
    width = len(first[0])
    if any(len(row) != width for row in first):
        return None
    check_size(len(items), width)
    if names is not None and len(names) == width:
        return _of_rows(items, names)
    if width > 1:
        return _of_rows(items, [f"column {number}" for number in range(1, width + 1)])
    return None


def by_field(records: list[Any]) -> dict[Any, list[Any]]:
    """Gives a column for each field of some objects. Raises `TooLarge`."""
    with contextlib.suppress(LookupError, TypeError):  # The records may differ after all.
        fields = records[0].keys() if type(records[0]) is dict else ()
        are_alike = sum(map(len, records)) == len(records) * len(fields)
        if are_alike:
            check_size(len(records), len(fields))
            columns: dict[Any, list[Any]] = {key: [] for key in fields}
            for start in range(0, len(records), BATCH):
                batch = records[start : start + BATCH]
                for key, column in columns.items():
                    column += map(itemgetter(key), batch)
            return columns
    records = [record if type(record) is dict else {} for record in records]
    keys = dict.fromkeys(chain.from_iterable(records))
    check_size(len(records), len(keys))
    return {key: [record.get(key) for record in records] for key in keys}


def _of_rows(items: Any, names: list[str]) -> Table:
    blank = [None] * len(names)
    rows = [[*row, *blank] if type(row) in CONTAINERS - {dict} else blank for row in items]
    return Table(names, [list(map(itemgetter(number), rows)) for number in range(len(names))])
