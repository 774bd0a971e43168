"""Finds the secrets in JSON rows that are arrays, as databases and spreadsheets give them."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from .._json.parse import parse_at
from .._tables.table import MAX_COLUMNS
from .keys import SecretKeys, is_a_name, is_a_value_label
from .next_word import looks_random

PAIR = 2  # cells: a name and its value

_ITEM_START = re.compile(r"\s*[\[,]\s*(?=[^\]\s])")


class _Columns(NamedTuple):
    secret: set[int]
    values: list[int]  # the value columns, in a table of names and values


def secret_cells(
    text: str, table: int, name_lists: list[list[Any]], keys: SecretKeys
) -> Iterator[int]:
    """Gives where each secret cell starts, in the array of rows that starts at `table`.

    The columns get their names from the lists beside the table, or else from its first row.
    """
    rows = [(start, row) for start, row in _items_of(text, table) if type(row) is list]
    # A sheet may have a title, or an empty row, above its header.
    top = next((number for number, (_, row) in enumerate(rows) if len(row) >= PAIR), 0)
    _, first = rows[top]
    fitting = [names for names in name_lists if min(PAIR, len(first)) <= len(names) <= MAX_COLUMNS]
    columns = _columns_of(fitting, keys)
    has_a_header = not (columns.secret or columns.values) and _is_a_header(first)
    if has_a_header:
        columns = _columns_of([first], keys)

    for number, (start, row) in enumerate(rows):
        # A first row of two names may also be a secret's name and its value.
        hidden = set() if has_a_header and number <= top else columns.secret
        is_a_pair = len(row) == PAIR and isinstance(row[1], str)
        values = columns.values or ([1] if is_a_pair else [])
        named = keys.values_named(row[: max(values, default=0)], values)
        yield from _starts_of(text, start, hidden.union(named))


def _items_of(text: str, start: int) -> Iterator[tuple[int, Any]]:
    """Gives each item of the array that starts here, after the place where the item starts."""
    opening = _ITEM_START.match(text, start)
    while opening:
        item, end = parse_at(text, opening.end())
        yield opening.end(), item
        opening = _ITEM_START.match(text, end)


def _starts_of(text: str, row: int, columns: set[int]) -> list[int]:
    cells = islice(_items_of(text, row), max(columns, default=-1) + 1)
    return [start for number, (start, _) in enumerate(cells) if number in columns]


def _is_a_header(row: list[Any]) -> bool:
    """Whether a first row may name the columns. A name beside a random value does not."""
    if len(row) == PAIR:
        return is_a_name(row[1]) and not looks_random(row[1])
    return all(isinstance(cell, str) for cell in row)


def _columns_of(name_lists: list[list[Any]], keys: SecretKeys) -> _Columns:
    """Finds the columns that any of these lists names as secrets, or as the values."""
    secret, values = set(), []
    for number, name in (each for names in name_lists for each in enumerate(names)):
        words = _words_of(name)
        if any(map(keys.is_secret, words)):
            secret.add(number)
        if any(map(is_a_value_label, words)):
            values.append(number)
    return _Columns(secret, values)


def _words_of(name: Any) -> list[str]:
    """Lists the strings that may be a column's name, as in {"name": "id"} or ["id", 23]."""
    if isinstance(name, dict):
        name = list(name.values())
    parts = name if isinstance(name, list) else [name]
    return [part for part in parts if isinstance(part, str)]
