"""The one reading of a table, from which both its description and its `rows` are made."""

from collections.abc import Sequence
from typing import NamedTuple

from .columns import Column, Simplify, read_columns
from .table import Table, counted
from .totals import find_totals


class Reading(NamedTuple):
    table: Table
    columns: list[Column]  # without the total rows
    rows: Sequence[int]  # for each of their cells, its row in the table
    totals: list[int]  # the rows of the table that are totals, or may be
    notes: list[str]  # sentences that must go with any figure


def read(table: Table, simplify: Simplify = lambda cell: cell) -> Reading:
    """Reads a table's numbers, and sets its total rows aside."""
    columns = read_columns(table, simplify)
    rows: Sequence[int] = range(table.length)
    notes = list(table.notes)
    found = find_totals(columns)
    totals, doubtful = sorted(found.rows), sorted(found.doubtful)
    if totals:
        rows = [row for row in rows if row not in found.rows]
        # Read again, since a label such as "Total" may have kept a column from being numbers.
        data = [[cells[row] for row in rows] for cells in table.columns]
        columns = read_columns(table._replace(columns=data), simplify)
        notes.append(
            f"Left out as the sum of other rows: {counted(len(totals), 'total row')} "
            f"({table.place_of(totals)})."
        )
    if doubtful:
        notes.append(
            f"Counted, but perhaps a total of other rows, so that sums may be too high: "
            f"{table.place_of(doubtful)}."
        )
    return Reading(table, columns, rows, [*reversed(totals), *doubtful], notes)
