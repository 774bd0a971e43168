"""Explains a statement's error briefly, with the names that the model needs to try again."""

import re
from collections.abc import Mapping, Sequence

from ..._base.digest import HANDLE
from ..._base.measure import Budget
from .query_tables import SqlTable, as_written_in_sql, quoted

MAX_REASON = 200  # characters of SQLite's own error
MAX_ERROR = Budget(length=1350, lines=1350)

NO_SUCH_RESULT = "That handle is unknown in this conversation, is no longer stored, or has no table"
MORE_COLUMNS = "... SELECT * with LIMIT 1 shows more columns."

_MISSING_HANDLE = re.compile(f"no such table: {HANDLE}")


def explained(error: str, sql: str, tables: Mapping[str, SqlTable], notes: Sequence[str]) -> str:
    """Writes the reason, any advice, the tables, and as many of their columns as fit."""
    names = ", ".join(["lines", *map(as_written_in_sql, tables)])
    sentences = [f"{_reason(error)}.", *_on_dots(sql, tables), *notes, f"The tables are: {names}."]
    columns = ["lines(number, text)"]
    for name in sorted(tables, key=lambda name: name.lower() not in sql.lower()):
        columns.append(f"{as_written_in_sql(name)}({', '.join(map(quoted, tables[name].columns))})")
    text = " ".join([*sentences, f"Their columns: {', '.join(columns)}."])
    return text if MAX_ERROR.holds(text) else MAX_ERROR.head(text) + MORE_COLUMNS


def _reason(error: str) -> str:
    reason = " ".join(error.split())[:MAX_REASON].rstrip(".")
    if "authoriz" in reason:
        return "only a SELECT statement is allowed"
    if "user-defined function" in reason:
        return "the pattern for REGEXP is not valid in Python's re"
    if "user-defined aggregate" in reason:
        return "median and stddev take only numbers"
    if _MISSING_HANDLE.fullmatch(reason):
        return f"{reason}. {NO_SUCH_RESULT}"
    return reason


def _on_dots(sql: str, tables: Mapping[str, SqlTable]) -> list[str]:
    """Says to quote a nested field's name, if the statement has one without quotes."""
    dotted = (name for table in tables.values() for name in table.columns if "." in name)
    bare = [name for name in dotted if name.lower() in sql.lower() and quoted(name) not in sql]
    if not bare:
        return []
    return [f"A name with a dot needs double quotes, as in {quoted(max(bare, key=len))}."]
