"""Finds the rows that summarize others, such as totals and averages.

A real report's total often does not add up: it is stale, or covers rows that are not shown. So a
labelled row is first judged by its empty cells, then by its place, and only then by arithmetic.
"""

from collections.abc import Mapping, Sequence, Set
from itertools import takewhile
from typing import Any

from .arithmetic import add_up_to_the_rest, running_totals, sums_the_rest
from .columns import Column
from .labels import Label, find_labels

MAX_FOOTER = 5  # rows below a total

_EMPTY = (None, "", "-", "--", "–", "—")


def find_summaries(columns: Sequence[Column]) -> list[int]:
    """Finds a table's summaries. A table without numbers has none."""
    measures = [column for column in columns if column.figures]
    if not measures:
        return []
    labels = find_labels(columns)
    length = len(measures[0].cells)
    if len(labels) == length:
        labels = {}

    found: set[int] = set()
    if labels:
        found = _by_layout(labels, columns, length)
        found |= _by_arithmetic(labels, found, measures)
    if not found:
        ends = (0, length - 1)
        found = {row for column in measures for row in ends if sums_the_rest(row, column)}
    return sorted(found)


def _by_layout(labels: Mapping[int, Label], columns: Sequence[Column], length: int) -> set[int]:
    """Finds the labelled rows that lack what data has, or that stand at an end of the table."""
    footer = _footer(labels, length)
    labelled = {*labels, *footer}
    filled = _always_filled(columns, labelled)
    if footer and not _lacks_a_cell(footer[0], filled):  # The footer has no total after all.
        labelled = set(labels)
        filled = _always_filled(columns, labelled)
    found = {row for row in labelled if _lacks_a_cell(row, filled)}
    if len(filled) > 1:
        return found

    # The only such column may hold the labels, so no summary need be empty in it.
    def is_summary(row: int) -> bool:
        label = labels.get(row)
        return row in found or bool(label and label.is_plain and not label.recurs)

    top = takewhile(is_summary, range(length))
    bottom = takewhile(is_summary, reversed(range(length)))
    return {*found, *top, *bottom}


def _footer(labels: Mapping[int, Label], length: int) -> range:
    """Gives the last bare total and the rows below it, if those are few."""
    for row in reversed(range(length)[-1 - MAX_FOOTER :]):
        label = labels.get(row)
        if label and label.is_bare_total and not label.is_subtotal:
            return range(row, length)
    return range(0)


def _always_filled(columns: Sequence[Column], labelled: Set[int]) -> list[Column]:
    """Finds the text columns that every unlabelled row with a number fills."""
    measures = [column.cells for column in columns if column.figures]

    def is_data(row: int) -> bool:
        return row not in labelled and any(cells[row] is not None for cells in measures)

    def is_filled(column: Column) -> bool:
        empty_rows = (row for row, cell in enumerate(column.cells) if cell in _EMPTY)
        return not any(map(is_data, empty_rows))

    return [column for column in columns if str in column.kinds and is_filled(column)]


def _lacks_a_cell(row: int, columns: Sequence[Column]) -> bool:
    return any(column.cells[row] in _EMPTY for column in columns)


def _by_arithmetic(
    labels: Mapping[int, Label], known: Set[int], measures: Sequence[Column]
) -> set[int]:
    """Finds the labelled rows that add up others, and the statistics that stand beside them."""
    totals = {row: label for row, label in labels.items() if not label.is_statistic}
    if known >= totals.keys() | _beside(known, labels):
        return set()
    statistics = _beside(totals.keys(), labels) - known
    proven = _proven(totals, known, measures, aside=statistics)
    if not statistics:
        return proven
    # A person called Max is a part of the total below.
    with_them = _proven(totals, known, measures, aside=set())
    return with_them if len(with_them) > len(proven) else proven | _beside(proven, labels)


def _beside(rows: Set[int], labels: Mapping[int, Label]) -> set[int]:
    """Finds the runs of statistics that stand right above or below these rows."""
    statistics = {row for row, label in labels.items() if label.is_statistic}
    found = set()
    for row in rows:
        for step in (-1, 1):
            neighbour = row + step
            while neighbour in statistics:
                found.add(neighbour)
                neighbour += step
    return found


def _proven(
    totals: Mapping[int, Label], known: Set[int], measures: Sequence[Column], aside: Set[int]
) -> set[int]:
    """Gives the totals that some column proves. The known summaries are no part of any sum."""
    bare = {row for row, label in totals.items() if label.is_bare_total}
    columns = [_without(column.cells, aside | (known - totals.keys())) for column in measures]
    proven = max((running_totals(totals, bare | known, cells) for cells in columns), key=len)

    columns = [_without(cells, known) for cells in columns]
    for rows in (bare - known, totals.keys() - known):
        if rows and any(add_up_to_the_rest(rows, cells) for cells in columns):
            return max(proven, rows | (proven & known), key=len)
    return proven


def _without(cells: list[Any], rows: Set[int]) -> list[Any]:
    """Gives a copy of a column in which these rows are empty."""
    cells = list(cells)
    for row in rows:
        cells[row] = None
    return cells
