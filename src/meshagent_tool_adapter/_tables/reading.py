"""The one reading of a table, from which both its description and its queries are made."""

from collections.abc import Sequence
from typing import NamedTuple

from .columns import Column, read_columns
from .table import Table, counted
from .totals import find_totals


class Reading(NamedTuple):
    table: Table
    columns: list[Column]  # without the total rows
    rows: Sequence[int]  # for each of their cells, its row in the table
    totals: list[int]  # the rows of the table that were left out
    notes: list[str]  # sentences that must go with any figure


def read(table: Table) -> Reading:
    """Reads a table's numbers, and sets its total rows aside."""
    columns = read_columns(table)
    rows: Sequence[int] = range(table.length)
    notes = list(table.notes)
    totals, only_labelled, footer = find_totals(columns)
    if totals:
        rows = sorted(set(rows).difference(totals, footer))
        # Read again, since a label such as "Total" may have kept a column from being numbers.
        data = [[cells[row] for row in rows] for cells in table.columns]
        columns = read_columns(table._replace(columns=data))
        notes.append(
            f"Left out as the sum of other rows: {counted(len(totals), 'total row')} "
            f"({table.place_of(totals)})."
        )
    if footer:
        notes.append(
            f"Left out as the total's footer: {counted(len(footer), 'row')} "
            f"({table.place_of(footer)})."
        )
    if only_labelled:
        notes.append(
            f"Labelled as a total, but not the sum of the rest, and so counted: "
            f"{counted(len(only_labelled), 'row')} ({table.place_of(only_labelled)})."
        )
    return Reading(table, columns, rows, [*totals, *footer], notes)
