"""Writes a query's rows as CSV, within a budget."""

import csv
import io
import sqlite3
from collections.abc import Iterable
from typing import Any

from ..._base.counting import counted

FOOTER = 120  # bytes that are left for the last line
HEADER_SHARE, MIN_HEADER = 8, 20  # The names get an eighth of the budget, and a little more.


def written(cursor: sqlite3.Cursor, length: int, lines: int) -> str:
    """Writes the names, as many rows as fit, and a last line that says whether any are missing."""
    length = max(0, length - min(FOOTER, length // 2))
    names = _row(column[0] for column in cursor.description)
    text = names[: length // HEADER_SHARE + MIN_HEADER].rstrip() + "\n"
    length -= len(text.encode())
    lines -= 2  # The names and the last line take two.
    count = 0
    for cells in cursor:
        row = _row(_start_of(cell, length + 1) for cell in cells)
        data, height = row.encode(), len(row.splitlines())
        if len(data) > length or height > lines:
            if count:
                return f"{text}[Only the first {count} rows fit; more are missing.]"
            start = data[: max(0, length)].decode(errors="ignore")
            text += "\n".join(start.splitlines()[: max(1, lines)])
            return f"{text}\n[The first row is cut short, and any others are missing.]"
        text += row
        length -= len(data)
        lines -= height
        count += 1
    return f"{text}[{counted(count, 'row')}]"


def _start_of(cell: Any, length: int) -> Any:
    return cell[:length] if isinstance(cell, str | bytes) else cell


def _row(cells: Iterable[Any]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerow(map(_shown, cells))
    return buffer.getvalue()


def _shown(cell: Any) -> Any:
    match cell:
        case None:
            return "NULL"
        case float():
            return f"{cell:.15g}"
        case bytes():
            return cell.hex()
    return cell
