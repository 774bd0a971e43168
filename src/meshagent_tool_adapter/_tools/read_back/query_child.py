"""Runs one query, in a child process. Nothing that it imports may load MeshAgent.

It gives two answers. The first only says that the tables are loaded, and starts the statement's
own time. The second has the rows, or an error.
"""

import gc
import sqlite3
import unicodedata
from collections.abc import Iterator
from typing import Any

from ..._base.measure import size
from ..._tables.named import tables_in
from ..._tables.reading import Reading, read
from ..._tables.records import lines_of
from ..._tables.table import Table
from .query_dates import DateReader
from .query_errors import explained
from .query_functions import add_functions
from .query_notes import notes_on
from .query_rows import written
from .query_tables import (
    SqlTable,
    cells_of,
    data_table,
    distinct_names,
    quoted,
    totals_table,
    type_of,
)

STATEMENT_MEMORY = 600_000_000  # bytes that SQLite may take beyond the tables
MAX_VALUE = 200_000_000  # bytes
ROOM_FOR_MISFITS = 160  # bytes for the note on dates, which is known only after the rows
MAX_TABLES = 30  # The outermost are kept.

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}


def answers(
    text: str, joined: dict[str, str], sql: str, length: int, lines: int
) -> Iterator[dict[str, str]]:
    """Answers a statement about a text. `joined` has the other texts that it names, by handle."""
    gc.disable()  # The collector would go through millions of cells again and again, in vain.
    database = _Database(text, sql)
    database.load(joined)
    database.lock_down()
    yield {}
    try:
        yield {"rows": database.run(length, lines)}
    except (sqlite3.Error, ValueError) as error:
        yield {"error": database.explain(error)}


class _Database:
    """The tables for one statement."""

    def __init__(self, text: str, sql: str) -> None:
        self._text = text
        self._sql = sql
        self._connection = sqlite3.connect(":memory:", isolation_level=None)
        self._tables: dict[str, SqlTable] = {}  # by name; the main one is there as `rows` too
        self._choice_by_name: dict[str, str] = {}  # which of a text's tables a name stands for
        # The columns that the statement reads, in its order. A count of rows reads the column "".
        self._columns_by_table: dict[str, dict[str, None]] = {}
        self._functions: set[str] = set()  # those that the statement calls
        self._past_limits: list[str] = []  # sentences on the tables that were not loaded
        self._dates = DateReader()
        add_functions(self._connection, sql, self._dates)
        # By default, a misspelt "column" would be read as a string, and add up to 0.
        self._connection.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        # The first use of these is a write.
        self._connection.execute("SELECT * FROM json_each('1'), json_tree('1')")

    def load(self, joined: dict[str, str]) -> None:
        """Creates the tables, and fills those that the statement names. It can read no others."""
        self._connection.execute("CREATE TABLE lines (number INTEGER PRIMARY KEY, text TEXT)")
        if self._names("lines"):
            lines = (line.removesuffix("\n").removesuffix("\r") for line in lines_of(self._text))
            self._insert("INSERT INTO lines VALUES (?, ?)", enumerate(lines, 1))
        readings = self._own_readings()
        for handle, text in joined.items():
            readings |= self._joined_reading(handle, text)
        self._lay_out(readings)
        for name, table in self._tables.items():
            columns = table.columns
            fields = [f"{quoted(key)} {type_of(columns[key])}" for key in columns]
            self._connection.execute(f"CREATE TABLE {quoted(name)} ({', '.join(fields)})")
            if self._names(name):
                places = ", ".join("?" * len(columns))
                rows = zip(*map(cells_of, columns.values()), strict=True)
                self._insert(f"INSERT INTO {quoted(name)} VALUES ({places})", rows)

    def _names(self, word: str) -> bool:
        """Whether a word stands anywhere in the statement."""
        return word.lower().replace('"', '""') in self._sql.lower()

    def _tables_in(self, text: str) -> list[tuple[str, Table]]:
        found = tables_in(text)
        if found.past_a_limit:
            self._past_limits.append(found.past_a_limit)
        return found.tables

    def _own_readings(self) -> dict[str, Reading]:
        """Reads the tables of the text at hand, and gives them by their names."""
        found = self._tables_in(self._text)[:MAX_TABLES]
        if not found:
            return {}
        readings = [read(table) for _, table in found]
        keys = [(key or "table").replace("sqlite_", "sqlite ") for key, _ in found]
        if found[0][0].lower() in ("", "rows"):  # The main table needs no second name.
            keys, named = keys[1:], readings[1:]
        else:
            named = readings
        names = distinct_names(["lines", "rows", *keys])[2:]
        by_name = {"rows": readings[0], **dict(zip(names, named, strict=True))}
        if len(found) > 1:
            own = f"{quoted(names.pop(0))}, " if named is readings else ""
            others = ", ".join(names)
            self._choice_by_name["rows"] = f"rows is {own}the main table. The others: {others}."
        return by_name

    def _joined_reading(self, handle: str, text: str) -> dict[str, Reading]:
        """Reads the main table of another text, and gives it under that text's handle."""
        found = self._tables_in(text)
        if not found:
            return {}
        key, table = found[0]
        if len(found) > 1:
            self._choice_by_name[handle] = f"{handle} is {quoted(key)}, its result's main table."
        return {handle: read(table)}

    def _lay_out(self, readings: dict[str, Reading]) -> None:
        """Makes a table of each reading's data, and another of its summaries."""
        wanted = ["totals" if name == "rows" else f"{name}_totals" for name in readings]
        # A key of the result's own keeps its name.
        totals_names = distinct_names([*readings, *wanted])[len(readings) :]
        for (name, reading), totals_name in zip(readings.items(), totals_names, strict=True):
            self._tables[name] = data_table(reading, totals_name)
            if reading.summaries:
                self._tables[totals_name] = totals_table(self._tables[name])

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

    def run(self, length: int, lines: int) -> str:
        """Runs the statement, and writes its rows and the notes on them within the budget."""
        sql = self._sql
        if not self._names("lines"):  # The cells are in this form, and the lines as they were.
            sql = unicodedata.normalize("NFC", sql)
        cursor = self._connection.execute(sql)
        if cursor.description is None:
            raise sqlite3.DatabaseError("not authorized")
        notes = self._notes()
        length -= sum(size(f"\n[{note}]") for note in notes)
        lines -= len(notes)
        if "strptime" in self._functions:
            length -= ROOM_FOR_MISFITS
            lines -= 1
        rows = written(cursor, length, lines)
        return rows + "".join(f"\n[{note}]" for note in [*self._dates.notes(), *notes])

    def _notes(self) -> list[str]:
        """Lists the notes on the tables and columns that the statement reads."""
        tables_read = self._columns_by_table
        used = {name: table for name, table in self._tables.items() if name.lower() in tables_read}
        notes = [self._choice_by_name[name] for name in used if name in self._choice_by_name]
        if "rows" in used:  # The table that was not loaded may be the largest.
            notes += self._past_limits
        for name, table in used.items():
            columns = list(tables_read[name.lower()])
            whose = f"{name}: " if self._choice_by_name or len(used) > 1 else ""
            notes += [whose + note for note in notes_on(table, columns, self._sql, self._functions)]
        return notes

    def explain(self, error: Exception) -> str:
        reason = self._dates.fault or str(error)
        return explained(reason, self._sql, self._tables, self._past_limits)

    def _insert(self, statement: str, rows: Iterator[Any]) -> None:
        self._connection.execute("BEGIN")
        self._connection.executemany(statement, rows)
        self._connection.execute("COMMIT")

    def _authorize(self, action: int, table: str | None, name: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ and table:
            self._columns_by_table.setdefault(table.lower(), {})[name or ""] = None
        if action == sqlite3.SQLITE_FUNCTION and name:
            self._functions.add(name.lower())
        is_function = action == sqlite3.SQLITE_FUNCTION and name != "load_extension"
        return sqlite3.SQLITE_OK if action in _READING or is_function else sqlite3.SQLITE_DENY
