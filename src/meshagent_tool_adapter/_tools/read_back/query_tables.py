"""Lays a reading out for SQLite: its columns' names, their types, and their cells."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..._base.measure import sendable
from ..._json.parse import NUMBERS
from ..._tables.columns import Column
from ..._tables.reading import Reading
from ..._tables.table import as_text

INTEGER_BITS = 63


class SqlTable(NamedTuple):
    """The data of a reading, or its summaries."""

    reading: Reading
    columns: dict[str, Column]  # by their names in SQL
    text_names: dict[str, str]  # the sibling of each column of numbers with words in it
    # The name of the table that has the summaries. None in that table itself.
    totals_name: str | None


def data_table(reading: Reading, totals_name: str) -> SqlTable:
    """Lays out a table's data. A column of numbers with words in it gets a sibling of text."""
    odd = _odd_places(reading)
    names = [column.name for column in reading.columns]
    names = distinct_names([*names, *(f"{names[place]}_text" for place in odd)])
    siblings = [_text_column(reading.columns[place].written) for place in odd]
    columns = dict(zip(names, [*reading.columns, *siblings], strict=True))
    sibling_names = names[len(reading.columns) :]
    text_names = {names[place]: name for place, name in zip(odd, sibling_names, strict=True)}
    return SqlTable(reading, columns, text_names, totals_name)


def totals_table(data: SqlTable) -> SqlTable:
    """Lays out a table's summaries, under the same columns as its data."""
    reading = data.reading
    columns, siblings = [], []
    for own, whole in zip(reading.columns, reading.with_summaries, strict=True):
        # A label may stand in a column of numbers, and SQLite takes it there.
        cells = [whole.odd_cells.get(row, whole.cells[row]) for row in reading.summaries]
        columns.append(own._replace(cells=cells, kinds=set(map(type, cells))))
        if own.odd_cells:
            siblings.append(_text_column(cells))
    return SqlTable(reading, dict(zip(data.columns, columns + siblings, strict=True)), {}, None)


def _odd_places(reading: Reading) -> list[int]:
    return [place for place, column in enumerate(reading.columns) if column.odd_cells]


def _text_column(cells: Sequence[Any]) -> Column:
    """Makes a column of text. An empty cell is NULL, and JSON's other values are written out."""
    texts = list(map(_text_of, cells))
    return Column("", texts, set(map(type, texts)))


def _text_of(cell: Any) -> str | None:
    if cell is None or cell == "":
        return None
    return as_text(cell)


def distinct_names(names: list[str]) -> list[str]:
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


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def as_written_in_sql(name: str) -> str:
    """Gives a name in quotes only if it needs them."""
    return name if name.isidentifier() else quoted(name)


def type_of(column: Column) -> str:
    """Declares a column. With a type, SQLite compares `n = '10'` as numbers."""
    kinds = column.kinds - {type(None)}
    if column.figures and not _fits_an_integer(column) and kinds == {int}:
        return ""  # Long integers go as text, which keeps every digit.
    if kinds <= {int, bool}:
        return "INTEGER"
    if kinds <= NUMBERS:
        return "REAL"
    return "TEXT COLLATE RTRIM" if kinds == {str} else ""


def _fits_an_integer(column: Column) -> bool:
    return bool(column.figures and max(map(abs, column.figures[:2])) < 1 << INTEGER_BITS)


def cells_of(column: Column) -> list[Any]:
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
        return sendable(as_text(cell))
    return cell
