"""The one reading of a table, from which both its description and its queries are made."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.counting import counted
from .columns import Column, read_columns
from .doubts import Doubt, doubt_about, unlabelled_total
from .summaries import Summaries, find_summaries
from .table import Table


class Reading(NamedTuple):
    table: Table
    columns: list[Column]  # These leave the summaries out.
    rows: Sequence[int]  # For each cell of those columns, this has its row in the table.
    summaries: Sequence[int]  # the rows of the table that were set aside
    with_summaries: list[Column]  # the same columns, with every row
    doubts: list[Doubt | None]  # the doubt about each column's sum, if there is one

    def notes(self, totals_table: str) -> list[str]:
        """Lists the sentences that must go with any figure. The summaries are in that table."""
        if not self.summaries:
            return list(self.table.notes)
        count = counted(len(self.summaries), "summary row")
        place = self.table.place_of(self.summaries)
        return [*self.table.notes, f"Set aside in {totals_table}: {count} ({place})."]


def read(table: Table) -> Reading:
    """Reads a table's numbers, sets its summaries aside, and judges each column's sum."""
    whole = columns = read_columns(table)
    rows: Sequence[int] = range(table.length)
    summaries = find_summaries(whole)
    if summaries.rows:
        rows = sorted(set(rows).difference(summaries.rows))
        # Read again, since a label such as "Total" may have kept a column from being numbers.
        data = [[cells[row] for row in rows] for cells in table.columns]
        columns = read_columns(table._replace(columns=data))
        whole = _matched(columns, whole)
    doubts = [_doubt(*pair, summaries, rows) for pair in zip(columns, whole, strict=True)]
    return Reading(table, columns, rows, summaries.rows, whole, doubts)


def read_as_text(table: Table) -> Reading:
    """Takes every cell as text, so that there are no figures and no summaries."""
    pairs = zip(table.names, table.columns, strict=True)
    columns = [Column(name, cells, {str}) for name, cells in pairs]
    return Reading(table, columns, range(table.length), (), columns, [None] * len(columns))


def _matched(columns: list[Column], whole: list[Column]) -> list[Column]:
    """Finds each column among those with every row. A summary may have nested fields of its own."""
    if len(columns) == len(whole):
        return whole
    by_name = {column.name: column for column in whole}
    blank = [None] * len(whole[0].cells)
    return [by_name.get(column.name, Column(column.name, blank, set())) for column in columns]


def _doubt(column: Column, whole: Column, found: Summaries, rows: Sequence[int]) -> Doubt | None:
    """Judges the sum of a column of data. `whole` is that column with every row."""
    if column.figures is None:
        return None
    totals = _values_in(whole, found.totals)
    doubt = doubt_about(column, totals, _values_in(whole, found.named_total))
    if doubt or totals:
        return doubt
    place = unlabelled_total(column)
    return None if place is None else Doubt(rows[place], column.cells[place])


def _values_in(column: Column, rows: Sequence[int]) -> dict[int, Any]:
    """Gives a column's numbers in some rows. A total of zero was often never worked out."""
    return {row: column.cells[row] for row in rows if column.figures and column.cells[row]}
