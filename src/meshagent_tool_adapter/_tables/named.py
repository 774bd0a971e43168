"""Finds the tables anywhere in a text, in JSON and in its strings too, each under its key."""

from typing import Any, NamedTuple

from .._json.parse import container_in, label_of
from .from_json import column_names, read_table
from .from_text import read_text
from .table import MIN_ROWS, Table, TooLarge

MIN_STRING = 200  # characters; a shorter string inside JSON is not looked into


class _Place(NamedTuple):
    key: str  # the nearest above the value; empty at the top
    value: Any  # a text, an array or an object
    names: list[str] | None = None  # the names of the columns, if the object around it gives them


class Found(NamedTuple):
    tables: list[tuple[str, Table]]  # Each comes with its key, and the largest is first.
    past_a_limit: str  # a sentence on a table that was not read, if there is one


def tables_in(text: str) -> Found:
    """Finds a text's tables."""
    found = []
    past_a_limit = ""
    places = [_Place("", text)]
    for key, value, names in places:  # The list grows as containers are opened.
        if isinstance(value, str):
            inner = container_in(value[len(label_of(value)) :])
            if inner is not None:
                places.append(_Place(key, inner))
                continue
        try:
            table = _table_of(value, names)
        except TooLarge as limit:
            table = None
            past_a_limit = f"A table was not loaded, because it has {limit}."
        if table:
            found.append((key, table))
        # What the rows of a long table hold is its cells.
        if not isinstance(value, str) and (table is None or table.length < MIN_ROWS):
            places += _places_in(key, value)
    return Found(sorted(found, key=lambda each: -each[1].length), past_a_limit)


def _table_of(value: Any, names: list[str] | None) -> Table | None:
    if isinstance(value, str):
        found = read_text(value)
        return found.table if found else None
    if not isinstance(value, dict):
        return read_table(value, names)
    table = read_table(value) if len(value) >= MIN_ROWS else None
    return table and Table(["key", *table.names], [list(value), *table.columns])


def _places_in(key: str, container: Any) -> list[_Place]:
    if isinstance(container, dict):
        names = column_names(container)
        places = [_Place(inner, item, names) for inner, item in container.items()]
    else:
        places = [_Place(key, item) for item in container]
    return [place for place in places if _may_hold_a_table(place.value)]


def _may_hold_a_table(value: Any) -> bool:
    return isinstance(value, dict | list) or (isinstance(value, str) and len(value) > MIN_STRING)
