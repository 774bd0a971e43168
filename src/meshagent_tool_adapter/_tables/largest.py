"""Finds the largest table anywhere in a text, in JSON and in its strings too."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._json.parse import label_of, parse, resembles_json
from .from_json import PARSED, column_names, read_table
from .from_text import find_table
from .table import Table

MIN_STRING = 200  # characters; a shorter string inside JSON is not looked into


class _Candidate(NamedTuple):
    most_rows: int
    value: Any  # a text, an array or an object
    names: list[str] | None  # of the columns, if the object around it gives them


def largest_table(text: str) -> Table | None:
    largest = None
    for candidate in sorted(_candidates(text), key=lambda each: -each.most_rows):
        if largest and candidate.most_rows <= largest.length:
            break
        table = _table_of(candidate)
        if table and (not largest or table.length > largest.length):
            largest = table
    return largest


def _table_of(candidate: _Candidate) -> Table | None:
    _, value, names = candidate
    if isinstance(value, str):
        found = find_table(value)
        return found.table if found else None
    table = read_table(value, PARSED, names)
    if table and isinstance(value, dict):
        return Table(["key", *table.names], [list(value), *table.columns])
    return table


def _candidates(text: str) -> Iterator[_Candidate]:
    """Gives each text, array and object in a text, at any depth."""
    pending: list[tuple[Any, list[str] | None]] = [(text, None)]
    while pending:
        value, names = pending.pop()
        if isinstance(value, str):
            parsed = _json_in(value)
            if parsed is None:
                yield _Candidate(max(value.count("\n"), value.count("\r")) + 1, value, None)
            else:
                pending.append((parsed, None))
            continue
        yield _Candidate(len(value), value, names)
        names = column_names(value, PARSED) if isinstance(value, dict) else None
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, dict | list) or (isinstance(item, str) and len(item) > MIN_STRING):
                pending.append((item, names))


def _json_in(text: str) -> Any:
    start = len(label_of(text))
    try:
        return parse(text[start:]) if resembles_json(text, start) else None
    except ValueError:
        return None
