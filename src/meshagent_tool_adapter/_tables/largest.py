"""Finds the largest table anywhere in a text, in JSON and in its strings too."""

from collections.abc import Iterator
from typing import Any

from .._json.encode import Encoder
from .._json.parse import label_of, parse, resembles_json
from .from_json import column_names, read_table
from .from_text import find_table
from .table import Table


def largest_table(text: str) -> Table | None:
    largest = None
    for most, value, names in sorted(_candidates(text), key=lambda candidate: -candidate[0]):
        if largest and most <= largest.length:
            break
        if isinstance(value, str):
            table = found.table if (found := find_table(value)) else None
        elif (table := read_table(value, Encoder(), names)) and isinstance(value, dict):
            table = Table(["key", *table.names], [list(value), *table.columns])
        if table and (not largest or table.length > largest.length):
            largest = table
    return largest


def _candidates(text: str) -> Iterator[tuple[int, Any, list[str] | None]]:
    """Each text and container, after the most rows that it can have."""
    pending: list[tuple[Any, list[str] | None]] = [(text, None)]
    while pending:
        value, names = pending.pop()
        if isinstance(value, str):
            try:
                start = len(label_of(value))
                pending.append((parse(value[start:] if resembles_json(value, start) else ""), None))
            except ValueError:
                yield max(value.count("\n"), value.count("\r")) + 1, value, None
            continue
        yield len(value), value, names
        names = column_names(value, Encoder()) if isinstance(value, dict) else None
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, dict | list) or (isinstance(item, str) and len(item) > 200):
                pending.append((item, names))
