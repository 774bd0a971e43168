"""Runs one query, in a child process. Nothing that it imports may load MeshAgent.

It gives two answers. The first only says that the tables are loaded, and starts the statement's
own time. The second has the rows, or an error.
"""

import gc
import itertools
import json
import re
import sqlite3
import unicodedata
from collections.abc import Iterator
from typing import Any

from ..._base.digest import HANDLE
from ..._base.measure import sendable
from ..._json.parse import NUMBERS
from ..._tables.columns import Column
from ..._tables.named import tables_in
from ..._tables.reading import Reading, read
from ..._tables.records import lines_of
from .query_functions import add_functions
from .query_notes import notes_on
from .query_rows import written

STATEMENT_MEMORY = 600_000_000  # bytes that SQLite may take beyond the tables
MAX_VALUE = 200_000_000  # bytes
MAX_REASON = 200  # characters of SQLite's own error
INTEGER_BITS = 63
MAX_TABLES = 30  # the largest ones

NO_SUCH_RESULT = "That handle is unknown in this conversation, is no longer stored, or has no table"

_MISSING_HANDLE = re.compile(f"no such table: {HANDLE}")
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}


def answers(
    text: str, joined: dict[str, str], sql: str, length: int, lines: int
) -> Iterator[dict[str, str]]:
    """Answers a statement about a text. `joined` has the other texts that it names, by handle."""
    gc.disable()  # the collector would go through millions of cells again and again, in vain
    database = _Database(text)
    database.load(joined, named_in=sql.lower())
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
        self._tables: dict[str, Reading] = {}  # by name; the largest is there as `rows` too
        self._largest: dict[str, str] = {}  # by its name: a note, if a text has other tables too
        self._read: set[tuple[str, str]] = set()  # tables and columns; "" if it only counts rows
        add_functions(self._connection)
        # Or a misspelt "column" would be read as a string, and add up to 0.
        self._connection.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        # The first use of these is a write.
        self._connection.execute("SELECT * FROM json_each('1'), json_tree('1')")

    def load(self, joined: dict[str, str], named_in: str) -> None:
        """Creates the tables, and fills those that the statement names. It can read no others."""
        self._connection.execute("CREATE TABLE lines (number INTEGER PRIMARY KEY, text TEXT)")
        if "lines" in named_in:
            lines = (line.removesuffix("\n").removesuffix("\r") for line in lines_of(self._text))
            self._insert("INSERT INTO lines VALUES (?, ?)", enumerate(lines, 1))
        self._find_tables()
        for handle, text in joined.items():
            self._join(handle, text)
        for name, reading in self._tables.items():
            columns = _named_columns(reading)
            fields = [f"{_quoted(key)} {_type_of(column)}" for key, column in columns.items()]
            self._connection.execute(f"CREATE TABLE {_quoted(name)} ({', '.join(fields)})")
            if name.lower().replace('"', '""') in named_in:
                places = ", ".join("?" * len(columns))
                rows = zip(*map(_cells, columns.values()), strict=True)
                self._insert(f"INSERT INTO {_quoted(name)} VALUES ({places})", rows)

    def _find_tables(self) -> None:
        found = tables_in(self._text)[:MAX_TABLES]
        if not found:
            return
        readings = [read(table) for _, table in found]
        keys = [(key or "table").replace("sqlite_", "sqlite ") for key, _ in found]
        if found[0][0].lower() in ("", "rows"):  # the largest needs no second name
            keys, named = keys[1:], readings[1:]
        else:
            named = readings
        names = _distinct(["lines", "rows", *keys])[2:]
        self._tables = {"rows": readings[0], **dict(zip(names, named, strict=True))}
        if len(found) > 1:
            own = f"{_quoted(names.pop(0))}, " if named is readings else ""
            others = ", ".join(names)
            self._largest["rows"] = f"rows is {own}the largest table. The others: {others}."

    def _join(self, handle: str, text: str) -> None:
        """Adds the largest table of another text, under that text's handle."""
        found = tables_in(text)
        if found:
            key, table = found[0]
            self._tables[handle] = read(table)
        if len(found) > 1:
            self._largest[handle] = f"{handle} is {_quoted(key)}, the largest table of its result."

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
        if "lines" not in sql.lower():  # the cells are in this form, and the lines as they were
            sql = unicodedata.normalize("NFC", sql)
        cursor = self._connection.execute(sql)
        if cursor.description is None:
            raise sqlite3.DatabaseError("not authorized")
        notes = []
        is_a_join = len({table for table, _ in self._read}.intersection(self._tables)) > 1
        for table, reading in self._tables.items():
            names = {name for read_from, name in self._read if read_from == table.lower()}
            if names:
                used = {
                    name: each for name, each in _named_columns(reading).items() if name in names
                }
                whose = f"{table}: " if self._largest or is_a_join else ""
                notes += [whose + note for note in notes_on(reading, used)]
            if names and table in self._largest:
                notes.insert(0, self._largest[table])
        ending = "".join(f"\n[{note}]" for note in notes)
        return written(cursor, length - len(ending.encode()), lines - len(notes)) + ending

    def tables(self) -> str:
        tables = ["lines(number, text)"]
        for name, reading in self._tables.items():
            shown = name if name.isidentifier() else _quoted(name)
            tables.append(f"{shown}({', '.join(map(_quoted, _named_columns(reading)))})")
        return ", ".join(tables)

    def _insert(self, statement: str, rows: Iterator[Any]) -> None:
        self._connection.execute("BEGIN")
        self._connection.executemany(statement, rows)
        self._connection.execute("COMMIT")

    def _authorize(self, action: int, table: str | None, name: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ and table:
            self._read.add((table.lower(), name or ""))
        is_function = action == sqlite3.SQLITE_FUNCTION and name != "load_extension"
        return sqlite3.SQLITE_OK if action in _READING or is_function else sqlite3.SQLITE_DENY


def _reason(error: Exception) -> str:
    reason = " ".join(str(error).split())[:MAX_REASON].rstrip(".")
    if "authoriz" in reason:
        return "only a SELECT statement is allowed"
    if "user-defined function" in reason:
        return "the pattern for REGEXP is not valid in Python's re"
    if "user-defined aggregate" in reason:
        return "median and stddev take only numbers"
    if _MISSING_HANDLE.fullmatch(reason):
        return f"{reason}. {NO_SUCH_RESULT}"
    return reason


def _named_columns(reading: Reading) -> dict[str, Column]:
    names = _distinct([column.name for column in reading.columns])
    return dict(zip(names, reading.columns, strict=True))


def _distinct(names: list[str]) -> list[str]:
    """Numbers the names that repeat an earlier one, from _2 on. SQLite ignores their case."""
    names = [sendable(name).replace("\0", "") or "column" for name in names]
    given = set(map(str.lower, names))
    distinct: dict[str, str] = {}
    for name in names:
        numbered = (f"{name}_{number}" for number in itertools.count(2))
        if name.lower() in distinct:
            name = next(new for new in numbered if new.lower() not in given)
            given.add(name.lower())
        distinct[name.lower()] = name
    return list(distinct.values())


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _type_of(column: Column) -> str:
    """With a type, SQLite compares `n = '10'` as numbers, and `code = 10` as text."""
    kinds = column.kinds - {type(None)}
    if column.figures and not _fits_an_integer(column) and kinds == {int}:
        return ""  # long integers go as text, which keeps every digit
    if kinds <= {int, bool}:
        return "INTEGER"
    if kinds <= NUMBERS:
        return "REAL"
    return "TEXT COLLATE RTRIM" if kinds == {str} else ""


def _fits_an_integer(column: Column) -> bool:
    return bool(column.figures and max(map(abs, column.figures[:2])) < 1 << INTEGER_BITS)


def _cells(column: Column) -> list[Any]:
    """Gives a column's cells in types that SQLite takes."""
    if column.kinds <= {int, type(None)} and _fits_an_integer(column):
        return column.cells
    if column.kinds <= {str, type(None)} and all(map(str.isascii, filter(None, column.cells))):
        return column.cells
    if column.kinds == {float} and _fits_an_integer(column):
        return list(map(float, column.cells))
    return list(map(_cell, column.cells))


def _cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return sendable(cell)
    if isinstance(cell, float):
        return float(cell)
    is_too_long = isinstance(cell, int) and cell.bit_length() > INTEGER_BITS
    if is_too_long or isinstance(cell, dict | list):
        return sendable(json.dumps(cell, ensure_ascii=False, separators=(",", ":")))
    return cell
