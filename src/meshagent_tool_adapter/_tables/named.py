"""Finds the tables anywhere in a text, in JSON and in its strings too, each under its key."""

import ast
import contextlib
import json
import re
from typing import Any, NamedTuple

from .._json.parse import container_in
from .from_json import column_names, read_table
from .from_text import read_text
from .table import MIN_ROWS, Table, TooLarge

MIN_STRING = 200  # characters; a shorter string inside JSON is not looked into
MAX_LITERAL = 5_000_000  # characters of a value as Python prints it, which is slow to read
MANY_RECORDS = 3  # With so many, a table inside one of them is a detail of that record.

_OPENING = re.compile(r"[\[{]")


class _Place(NamedTuple):
    key: str  # the nearest above the value; empty at the top
    value: Any  # a text, an array or an object
    names: list[str] | None = None  # the names of the columns, if the object around it gives them
    depth: int = 0  # how many tables of many records it lies inside


class Found(NamedTuple):
    tables: list[tuple[str, Table]]  # with their keys; the largest of the outermost is first
    past_a_limit: str  # a sentence on a table that was not read, if there is one


def tables_in(text: str) -> Found:
    """Finds a text's tables."""
    found = []
    past_a_limit = ""
    places = [_Place("", text)]
    for key, value, names, depth in places:  # The list grows as containers are opened.
        if isinstance(value, str):
            inner = _container_in(value)
            if inner is not None:
                places.append(_Place(key, inner, depth=depth))
                continue
        try:
            table = _table_of(value, names)
        except TooLarge as limit:
            table = None
            past_a_limit = f"A table was not loaded, because it has {limit}."
        if table:
            found.append((depth, key, table))
            depth += table.length >= MANY_RECORDS
        # What the rows of a long table hold is its cells.
        if not isinstance(value, str) and (table is None or table.length < MIN_ROWS):
            places += _places_in(key, value, depth)
    found.sort(key=lambda each: (each[0], -each[2].length))
    return Found([(key, table) for _, key, table in found], past_a_limit)


def _container_in(text: str) -> Any:
    """Gives the one array or object that makes up over half of a text, or None.

    It may be JSON, or a value as Python prints it, and may have words or a fence around it.
    """
    opening = _OPENING.search(text)
    end = max(text.rfind("]"), text.rfind("}")) + 1
    if not opening or 2 * (end - opening.start()) <= len(text):
        return None
    span = text[opening.start() : end]
    value = container_in(span)
    if value is None and len(span) <= MAX_LITERAL:
        with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            literal = ast.literal_eval(span)
            if not isinstance(literal, tuple):  # Two values with a comma between them make one.
                value = container_in(json.dumps(literal, default=str))
    return value


def _table_of(value: Any, names: list[str] | None) -> Table | None:
    if isinstance(value, str):
        found = read_text(value)
        return found.table if found else None
    if not isinstance(value, dict):
        return read_table(value, names)
    table = read_table(value) if len(value) >= MIN_ROWS else None
    return table and Table(["key", *table.names], [list(value), *table.columns])


def _places_in(key: str, container: Any, depth: int) -> list[_Place]:
    if isinstance(container, dict):
        names = column_names(container)
        places = [_Place(inner, item, names, depth) for inner, item in container.items()]
    else:
        places = [_Place(key, item, depth=depth) for item in container]
    return [place for place in places if _may_hold_a_table(place.value)]


def _may_hold_a_table(value: Any) -> bool:
    return isinstance(value, dict | list) or (isinstance(value, str) and len(value) > MIN_STRING)
