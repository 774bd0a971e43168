"""The one reading of a table, from which both its description and its queries are made."""

from collections.abc import Sequence
from typing import NamedTuple

from .._base.counting import counted
from .columns import Column, read_columns
from .summaries import find_summaries
from .table import Table


class Reading(NamedTuple):
    table: Table
    columns: list[Column]  # without the summaries
    rows: Sequence[int]  # the table's row for each cell of those columns
    summaries: Sequence[int]  # the rows of the table that were set aside
    with_summaries: list[Column]  # the same columns, with every row

    def notes(self, totals_table: str) -> list[str]:
        """Lists the sentences that must go with any figure. The summaries are in that table."""
        if not self.summaries:
            return list(self.table.notes)
        count = counted(len(self.summaries), "total row")
        place = self.table.place_of(self.summaries)
        return [*self.table.notes, f"Set aside in {totals_table}: {count} ({place})."]


def read(table: Table) -> Reading:
    """Reads a table's numbers, and sets its summaries aside."""
    whole = columns = read_columns(table)
    rows: Sequence[int] = range(table.length)
    summaries = find_summaries(whole)
    if summaries:
        rows = sorted(set(rows).difference(summaries))
        # Read again, since a label such as "Total" may have kept a column from being numbers.
        data = [[cells[row] for row in rows] for cells in table.columns]
        columns = read_columns(table._replace(columns=data))
        whole = _matched(columns, whole)
    return Reading(table, columns, rows, summaries, whole)


def read_as_text(table: Table) -> Reading:
    """Takes every cell as text, so that there are no figures and no summaries."""
    pairs = zip(table.names, table.columns, strict=True)
    columns = [Column(name, cells, {str}) for name, cells in pairs]
    return Reading(table, columns, range(table.length), (), columns)


def _matched(columns: list[Column], whole: list[Column]) -> list[Column]:
    """Finds each column among those with every row. A summary may have nested fields of its own."""
    if len(columns) == len(whole):
        return whole
    by_name = {column.name: column for column in whole}
    blank = [None] * len(whole[0].cells)
    return [by_name.get(column.name, Column(column.name, blank, set())) for column in columns]
