"""Proves by arithmetic that rows are totals. It also takes a label or a place to leave one out.

Arithmetic alone is no proof, since a sparse column meets it by chance. A total below its rows is
known by their running sum. Totals above or inside their groups are known by adding up to the rest.
"""

import bisect
import math
from collections import Counter
from collections.abc import Mapping, Set
from typing import Any, NamedTuple

from .columns import Column
from .labels import Label
from .table import sample_of

MIN_PARTS = 20  # non-zero values that a total must add up, if it has no label
MIN_RUNNING_PARTS = 2  # the values that one of a column's labelled totals must add up
ROUNDING = 0.001  # the share of a total by which its rounded parts may miss it
MAX_DECIMALS, SAMPLED = 6, 50


class _RunningSum(NamedTuple):
    """What the rows of data above some place add up to."""

    total: float
    parts: int  # values that are not zero


def running_totals(labels: Mapping[int, Label], no_data: Set[int], cells: list[Any]) -> set[int]:
    """Finds the labelled rows that add up the data since the start, or since a labelled row.

    The rows in `no_data` are never added, whether or not they turn out to be totals.
    """
    unit = _unit_of([cell for cell in cells if cell])
    # Where a sum may start: at the top, at the last labelled row, or where a total starts or ends.
    # The list is sorted, so that a place is found without going through all.
    starts = [_RunningSum(0, 0)]
    so_far, done = starts[0], 0
    most_parts = 0  # the most values that one total adds up
    found: set[int] = set()
    for row in sorted(labels):
        value, last = cells[row], so_far
        parts = [cell for cell in cells[done:row] if cell]
        so_far = _RunningSum(last.total + sum(parts), last.parts + len(parts))
        place = bisect.bisect_left(starts, _RunningSum(so_far.total - (value or 0), 0))
        near = [last, *starts[max(0, place - 1) : place + 1]]
        start = next((each for each in near if _adds_up_to(value, each, so_far, unit)), None)
        if start:
            most_parts = max(most_parts, so_far.parts - start.parts)
            found.add(row)
        if start and value:
            bisect.insort(starts, start)
            bisect.insort(starts, so_far)
        done = row + 1 if start or row in no_data else row  # "Total Wine" is data.

    if most_parts < MIN_RUNNING_PARTS:  # A column of years repeats itself.
        return set()
    # Among many rows with one label, a few add up by chance. Zeros prove nothing.
    every = Counter(labels[row] for row in labels if cells[row])
    proven = Counter(labels[row] for row in found if cells[row])
    return {row for row in found if 2 * proven[labels[row]] >= every[labels[row]]}


def _adds_up_to(value: float | None, start: _RunningSum, end: _RunningSum, unit: float) -> bool:
    """Whether the data between two places add up to a value."""
    count = end.parts - start.parts
    return value is not None and _is_close(value, end.total - start.total, unit, count)


def add_up_to_the_rest(rows: Set[int], cells: list[Any]) -> bool:
    """Whether these rows together equal the rest; or twice that, as subtotals and a total do."""
    totals = [cells[row] for row in rows if cells[row]]
    parts = [cell for row, cell in enumerate(cells) if cell and row not in rows]
    # With as many totals as parts, a column of years or ids would add up too.
    possible = [times for times in (1, 2) if 0 < len(totals) < times * len(parts)]
    return any(_is_sum(sum(totals) / times, sum(parts), parts) for times in possible)


def sums_the_rest(row: int, column: Column) -> bool:
    """Whether one row is the sum of many others."""
    value = column.cells[row]
    if not value or not column.figures:
        return False
    rest = column.figures.total - value
    if not math.isclose(value, rest, rel_tol=ROUNDING):
        return False
    parts = [cell for other, cell in enumerate(column.cells) if cell and other != row]
    return _may_prove(value, parts) and _is_sum(value, rest, parts)


def _may_prove(value: float, parts: list[Any]) -> bool:
    """Whether it would be more than chance if these numbers added up to this value."""
    # Small numbers of both signs add up to one of them by chance. In 1, 1, 2, 4, 8, each is a sum.
    is_ordinary = value in parts or (value / 2 in parts and value / 4 in parts)
    return len(parts) >= MIN_PARTS and not is_ordinary


def _is_sum(value: float, added: float, parts: list[Any]) -> bool:
    """Whether a number is a sum, as nearly as rounding its parts allows."""
    return bool(added) and _is_close(value, added, _unit_of(parts), len(parts))


def _is_close(value: float, added: float, unit: float, count: int) -> bool:
    """Whether a number is the sum of so many others, each rounded to this unit."""
    rounding = unit * (math.sqrt(count) + 1 / 2)  # The number itself was rounded too.
    return math.isclose(value, added, abs_tol=min(rounding, ROUNDING * abs(value)))


def _unit_of(numbers: list[Any]) -> float:
    """Gives the value of the last decimal place that some numbers use."""
    sample = sample_of(numbers, SAMPLED)
    for decimals in range(MAX_DECIMALS):
        if all(round(number, decimals) == number for number in sample):
            return 10.0**-decimals
    return 10.0**-MAX_DECIMALS
