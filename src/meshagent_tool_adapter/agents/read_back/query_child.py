"""Runs one query, in a child process. Nothing that it imports may load MeshAgent.

It gives two answers. The first only says that the tables are loaded, and starts the statement's
own time. The second has the rows, or an error.
"""

import functools
import gc
import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from ..._base.measure import sendable
from ..._json.types import NUMBERS
from ..._tables.columns import Column
from ..._tables.largest import largest_table
from ..._tables.reading import Reading, read
from ..._tables.records import lines_of
from .query_notes import notes_on
from .query_rows import written

STATEMENT_MEMORY = 600_000_000  # bytes that SQLite may take beyond the tables
MAX_VALUE = 200_000_000  # bytes
MAX_REASON = 200  # characters of SQLite's own error
INTEGER_BITS = 63

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}


def answers(text: str, sql: str, length: int, lines: int) -> Iterator[dict[str, str]]:
    gc.disable()  # it would go through millions of cells again and again, and find nothing
    database = _Database(text)
    database.load_lines(fill="lines" in sql.lower())  # a statement can only read what it names
    database.load_rows()
    database.lock_down()
    yield {}
    try:
        yield {"rows": database.run(sql, length, lines)}
    except (sqlite3.Error, ValueError) as error:
        yield {"error": f"{_reason(error)}. The tables are: {database.tables()}."}


class _Database:
    def __init__(self, text: str) -> None:
        self._text = text
        self._connection = sqlite3.connect(":memory:", isolation_level=None)
        self._reading: Reading | None = None
        self._names: list[str] = []  # of the columns of `rows`
        self._read: set[str] = set()  # those that the statement reads; "" if it only counts rows
        self._connection.create_function("regexp", 2, _regexp, deterministic=True)
        # Or a misspelt "column" would be read as a string, and add up to 0.
        self._connection.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        # The first use of these is a write.
        self._connection.execute("SELECT * FROM json_each('1'), json_tree('1')")

    def load_lines(self, fill: bool) -> None:
        self._connection.execute("CREATE TABLE lines (number INTEGER PRIMARY KEY, text TEXT)")
        if fill:
            lines = (line.removesuffix("\n").removesuffix("\r") for line in lines_of(self._text))
            self._insert("INSERT INTO lines VALUES (?, ?)", enumerate(lines, 1))

    def load_rows(self) -> None:
        table = largest_table(self._text)
        if table is None:
            return
        self._reading = read(table)
        columns = self._reading.columns
        self._names = _distinct([column.name for column in columns])
        fields = map("{} {}".format, map(_quoted, self._names), map(_type_of, columns))
        self._connection.execute(f"CREATE TABLE rows ({', '.join(fields)})")
        places = ", ".join("?" * len(columns))
        self._insert(f"INSERT INTO rows VALUES ({places})", zip(*map(_cells, columns), strict=True))

    def lock_down(self) -> None:
        """Leaves the connection able only to read, within its memory."""
        connection = self._connection
        (pages,) = connection.execute("PRAGMA page_count").fetchone()
        (page_size,) = connection.execute("PRAGMA page_size").fetchone()
        connection.execute(f"PRAGMA hard_heap_limit = {2 * pages * page_size + STATEMENT_MEMORY}")
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute("PRAGMA query_only = ON")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE)
        connection.set_authorizer(self._authorize)

    def run(self, sql: str, length: int, lines: int) -> str:
        """Runs the statement, and writes its rows and the notes on them within the budget."""
        cursor = self._connection.execute(sql)
        if cursor.description is None:
            raise sqlite3.DatabaseError("not authorized")
        notes = []
        if self._reading and self._read:
            columns = dict(zip(self._names, self._reading.columns, strict=True))
            used = {name: column for name, column in columns.items() if name in self._read}
            notes = notes_on(sql, self._reading, used)
        ending = "".join(f"\n[{note}]" for note in notes)
        return written(cursor, length - len(ending.encode()), lines - len(notes)) + ending

    def tables(self) -> str:
        rows = f", rows({', '.join(map(_quoted, self._names))})" if self._names else ""
        return f"lines(number, text){rows}"

    def _insert(self, statement: str, rows: Iterator[Any]) -> None:
        self._connection.execute("BEGIN")
        self._connection.executemany(statement, rows)
        self._connection.execute("COMMIT")

    def _authorize(self, action: int, table: str | None, name: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ and table == "rows":
            self._read.add(name or "")
        is_function = action == sqlite3.SQLITE_FUNCTION and name != "load_extension"
        return sqlite3.SQLITE_OK if action in _READING or is_function else sqlite3.SQLITE_DENY


def _reason(error: Exception) -> str:
    reason = " ".join(str(error).split())[:MAX_REASON].rstrip(".")
    if "authoriz" in reason:
        return "only a SELECT statement is allowed"
    if "user-defined function" in reason:
        return "the pattern for REGEXP is not valid in RE2"
    return reason


def _regexp(pattern: str, value: object) -> bool | None:
    return None if value is None else bool(_compiled(pattern).search(str(value)))


@functools.lru_cache(32)  # it ends with the child
def _compiled(pattern: str) -> Any:
    import re2

    return re2.compile(pattern)


def _distinct(names: list[str]) -> list[str]:
    """Makes the names differ from each other. SQLite ignores their case."""
    distinct: dict[str, str] = {}
    for name in names:
        name = sendable(name).replace("\0", "") or "column"
        while name.lower() in distinct:
            name += "_2"
        distinct[name.lower()] = name
    return list(distinct.values())


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _type_of(column: Column) -> str:
    """With a type, SQLite compares `n = '10'` as numbers, and `code = 10` as text."""
    kinds = column.kinds - {type(None)}
    if column.figures and not _fits_an_integer(column) and kinds == {int}:
        return ""  # they go as text, which keeps every digit
    if kinds <= {int, bool}:
        return "INTEGER"
    if kinds <= NUMBERS:
        return "REAL"
    return "TEXT" if kinds == {str} else ""


def _fits_an_integer(column: Column) -> bool:
    return bool(column.figures and max(map(abs, column.figures[:2])) < 1 << INTEGER_BITS)


def _cells(column: Column) -> list[Any]:
    """Gives a column's cells in types that SQLite takes."""
    if column.kinds <= {int, type(None)} and _fits_an_integer(column):
        return column.cells
    if column.kinds == {str} and all(map(str.isascii, column.cells)):
        return [cell or None for cell in column.cells]
    if column.kinds == {float} and _fits_an_integer(column):
        return list(map(float, column.cells))
    return list(map(_cell, column.cells))


def _cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return sendable(cell) or None
    if isinstance(cell, float):
        return float(cell)
    is_too_long = isinstance(cell, int) and cell.bit_length() > INTEGER_BITS
    if is_too_long or isinstance(cell, dict | list):
        return sendable(json.dumps(cell, ensure_ascii=False, separators=(",", ":")))
    return cell
