"""Judges whether a report bears out the sum of a column. If it does not, no sum is stated."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from .arithmetic import MIN_PARTS, is_sum
from .columns import Column

LEVELS = (1, 2, 3)  # Subtotals on each level add up to the data once.
MULTIPLES = (2, 3, 4, 5)  # With unlabelled subtotals, a column adds up to so many grand totals.
TIMES_THE_DATA = 2  # A row that is called a total raises doubt above this many times any other.


class Doubt(NamedTuple):
    """The report's own figure for a column, which speaks against our sum."""

    row: int  # the figure's row in the table
    figure: float
    is_a_rate: bool = False  # The column is not meant to be added up, so nothing is amiss.


def doubt_about(
    column: Column, totals: Mapping[int, float], named_total: Mapping[int, float]
) -> Doubt | None:
    """Gives the reason not to state the sum of a column of data, if there is one.

    `totals` has the column's values in the totals that were set aside, by row. `named_total` has
    those in the rows that have a word for total and stayed in.
    """
    assert column.figures is not None
    least, greatest, added = column.figures
    if totals:
        parts = [cell for cell in column.cells if cell]
        claims = [*totals.values(), *(sum(totals.values()) / levels for levels in LEVELS)]
        if any(is_sum(claim, added, parts) for claim in claims):
            return None
        row, figure = _largest(totals)
        is_in_range = all(least <= total <= greatest for total in totals.values())
        # Gross profit may repeat the total income, which is then in range and yet no rate.
        is_repeated = figure == greatest and figure > added / max(MULTIPLES)
        return Doubt(row, figure, is_a_rate=is_in_range and not is_repeated)
    if named_total:
        row, figure = _largest(named_total)
        if _stands_out(figure, column, named_total):
            return Doubt(row, figure)
    return None


def unlabelled_total(column: Column) -> int | None:
    """Gives the place of a value that seems to add up the others, as in a pivot table."""
    assert column.figures is not None
    _, greatest, added = column.figures
    if not any(math.isclose(times * greatest, added, rel_tol=1e-12) for times in MULTIPLES):
        return None
    is_varied = len(set(column.cells) - {None}) >= MIN_PARTS
    return column.cells.index(greatest) if greatest and is_varied else None


def _largest(values: Mapping[int, float]) -> tuple[int, float]:
    return max(values.items(), key=lambda entry: abs(entry[1]))


def _stands_out(figure: float, column: Column, named_total: Mapping[int, float]) -> bool:
    """Whether a figure is far above those of all rows that have no word for total."""
    half = abs(figure) / TIMES_THE_DATA
    large = sum(1 for cell in column.cells if cell and abs(cell) >= half)
    return large == sum(abs(value) >= half for value in named_total.values())
