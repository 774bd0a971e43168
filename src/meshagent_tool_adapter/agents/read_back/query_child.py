"""Runs one query, in a child process. It imports nothing of this package."""

import csv
import functools
import io
import pickle
import sqlite3
from collections.abc import Iterator
from typing import Any

import re2

FOOTER = 120  # bytes

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}


def answers(
    text: str,
    newline: str,
    names: list[str],
    columns: list[bytes],
    sql: str,
    length: int,
    lines: int,
) -> Iterator[dict[str, str]]:
    database = sqlite3.connect(":memory:", isolation_level=None)
    tables = _load(database, text, newline, names, list(map(pickle.loads, columns)))
    _lock_down(database)
    try:
        cursor = database.execute(sql)
        if cursor.description is None:
            raise sqlite3.DatabaseError("not authorized")
        yield {"rows": _written(cursor, length, lines)}
    except (sqlite3.Error, ValueError) as error:
        why = " ".join(str(error).split())[:200].rstrip(".")
        if "authoriz" in why:
            why = "only a SELECT statement is allowed"
        elif "user-defined function" in why:
            why = "the pattern for REGEXP is not valid in RE2"
        yield {"error": f"{why}. The tables are: {tables}."}


def _load(
    database: sqlite3.Connection,
    text: str,
    newline: str,
    names: list[str],
    columns: list[list[Any]],
) -> str:
    """Returns the tables and their columns."""
    database.execute("BEGIN")
    database.execute("CREATE TABLE lines (number INTEGER PRIMARY KEY, text TEXT)")
    lines = (line.removesuffix("\r") for line in text.removesuffix(newline).split(newline))
    database.executemany("INSERT INTO lines VALUES (?, ?)", enumerate(lines, 1))
    quoted = ['"{}"'.format(name.replace('"', '""')) for name in names]
    if names:
        fields = (f"{name} {_type_of(cells)}" for name, cells in zip(quoted, columns, strict=True))
        database.execute(f"CREATE TABLE rows ({', '.join(fields)})")
        places = ", ".join("?" * len(names))
        database.executemany(f"INSERT INTO rows VALUES ({places})", zip(*columns, strict=True))
    database.execute("COMMIT")
    return "lines(number, text)" + (f", rows({', '.join(quoted)})" if names else "")


def _type_of(cells: list[Any]) -> str:
    kinds = set(map(type, cells)) - {type(None)}
    return "INTEGER" if kinds <= {int, bool} else "REAL" if kinds <= {int, float} else ""


def _lock_down(database: sqlite3.Connection) -> None:
    compiled = functools.lru_cache(32)(re2.compile)

    def regexp(pattern: str, value: object) -> bool | None:
        return None if value is None else bool(compiled(pattern).search(str(value)))

    def authorize(action: int, _: str | None, name: str | None, *rest: str | None) -> int:
        is_function = action == sqlite3.SQLITE_FUNCTION and name != "load_extension"
        return sqlite3.SQLITE_OK if action in _READING or is_function else sqlite3.SQLITE_DENY

    database.create_function("regexp", 2, regexp, deterministic=True)
    database.execute("SELECT * FROM json_each('1'), json_tree('1')")  # their first use is a write
    database.execute("PRAGMA temp_store = MEMORY")
    database.execute("PRAGMA hard_heap_limit = 600000000")
    database.execute("PRAGMA query_only = ON")
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 200_000_000)
    # Or a misspelt "column" would be read as a string, and add up to 0.
    database.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
    database.set_authorizer(authorize)


def _written(cursor: sqlite3.Cursor, length: int, lines: int) -> str:
    """As CSV, within the budget."""
    length, lines = length - min(FOOTER, length // 2), lines - 1
    written = _row([column[0] for column in cursor.description])[: length // 8 + 20].rstrip() + "\n"
    length, lines, count = length - len(written.encode()), lines - 1, 0
    for count, cells in enumerate(cursor, 1):
        row = _row(
            [cell[: length + 1] if isinstance(cell, str | bytes) else cell for cell in cells]
        )
        data, height = row.encode(), len(row.splitlines())
        if len(data) > length or height > lines:
            if count > 1:
                return f"{written}[Only the first {count - 1} rows fit; more are missing.]"
            start = data[: max(0, length)].decode(errors="ignore").splitlines()[: max(1, lines)]
            written += "\n".join(start)
            return f"{written}\n[The first row is cut short, and any others are missing.]"
        written, length, lines = written + row, length - len(data), lines - height
    return f"{written}[{count} row{'' if count == 1 else 's'}]"


def _row(cells: list[Any]) -> str:
    shown = (
        "NULL"
        if c is None
        else f"{c:.15g}"
        if isinstance(c, float)
        else c.hex()
        if isinstance(c, bytes)
        else c
        for c in cells
    )
    csv.writer(buffer := io.StringIO(), lineterminator="\n").writerow(shown)
    return buffer.getvalue()
