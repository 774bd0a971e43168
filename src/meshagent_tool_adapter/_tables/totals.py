"""Finds total rows. It takes two signs to leave a row out: its label or place, and its arithmetic.

Arithmetic alone is no proof, since a sparse column meets it by chance. A total below its rows is
known by their running sum. Totals above or inside their groups are known by adding up to the rest.
"""

import bisect
import functools
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.measure import sendable
from .columns import Column
from .table import sample_of

MIN_PARTS = 20  # non-zero values that a total must add up, if its label or its place is in doubt
MIN_RUNNING_PARTS = 2  # that one of a column's labelled totals must add up
MAX_FOOTER = 5  # rows
MAX_LABEL = 80  # bytes
ROUNDING = 0.001  # of a total: the most by which its rounded parts may miss it
MAX_DECIMALS, SAMPLED = 6, 50

# These may stand beside a name, as in "Total North". Each is also the start of its other forms.
_WORDS = (
    "total totaal gesamt summe summa razem ogółem celkem toplam jumlah yhteensä összesen tổng "
    "итог всего разом σύνολο المجموع إجمالي कुल"
).split()
_UNSPACED = "合计 总计 小计 合計 總計 総計 小計 합계 총계 소계".split()
_ALONE = "sum all overall somme suma soma".split()  # these are labels only by themselves

_WORD = rf"(?:grand[- ]?|sub-?|sous-|zwischen|ins)?(?:{'|'.join(_WORDS)})(?:e?s|[eiоa]|summe|t)?"
_LABEL = re.compile(rf"\W*{_WORD}\b|.*\b{_WORD}\W*$|.*(?:{'|'.join(_UNSPACED)})\W*$")
_BARE_LABEL = re.compile(rf"\W*(?:{'|'.join([_WORD, *_UNSPACED, *_ALONE])})\W*$")
_SUBTOTAL = re.compile("sub[- ]?total|sous-|zwischen|小计|小計|소계")


class Totals(NamedTuple):
    rows: list[int]  # to leave out
    only_labelled: list[int]  # they do not add up, and stay in
    footer: Sequence[int] = ()  # beside the grand total, such as an average; to leave out too


class _RunningSum(NamedTuple):
    """What the rows of data above some place add up to."""

    total: float
    parts: int  # values that are not zero


def find_totals(columns: Sequence[Column]) -> Totals:
    measures = [column for column in columns if column.figures]
    if not measures:
        return Totals([], [])
    found = [label for column in columns for label in _labels_in(column)]
    labels = dict(found)
    bare = {row for row, words in found if _BARE_LABEL.match(words)}  # not "Total Wine"
    length = end = len(measures[0].cells)

    running: dict[int, bool] = {}
    if labels:
        running = max((_running_totals(labels, bare, column) for column in measures), key=len)
    last = max(running, default=0)
    is_grand = running.get(last) and not _is_of_a_group(last, labels, columns)
    if is_grand and length - last - 1 <= MAX_FOOTER:
        end = last + 1

    labelled = {row for row in labels if row < end}
    totals = set(running)
    for rows in (bare & labelled, labelled):
        if rows and any(_add_up(rows, column.cells[:end]) for column in measures):
            totals = max(totals, rows, key=len)
            break
    if not totals:
        totals = {row for column in measures for row in (0, length - 1) if _sums(row, column)}

    # The footer may also start above the grand total, as in Average, Total.
    unproven = max(bare - totals, default=0)
    if end == length and unproven >= max(1, length - 1 - MAX_FOOTER):
        end = min(_end_of_parts(unproven, totals, column) for column in measures)
        if end < length:
            totals.add(unproven)
    footer = [row for row in range(end, length) if row not in totals]
    return Totals(sorted(totals), sorted(labelled.difference(totals, footer)), footer)


def _end_of_parts(total: int, others: set[int], column: Column) -> int:
    """Finds where the data ends that a grand total adds up, if its footer starts above it.

    `others` are the totals that are known. Gives the table's length if there is no such place.
    """
    value, length = column.cells[total], len(column.cells)
    parts = [cell for row, cell in enumerate(column.cells[:total]) if cell and row not in others]
    if not value or not _may_prove(value, parts):
        return length
    added = sum(parts)
    first = length - 1 - MAX_FOOTER  # the total stands among its footer's rows
    for row in reversed(range(first, total)):
        if row not in others:
            added -= column.cells[row] or 0
        if _is_sum(value, added, parts):
            return row
    return length


def _running_totals(labels: dict[int, str], bare: set[int], column: Column) -> dict[int, bool]:
    """Finds the labelled rows that add up the data since the start, or since a labelled row.

    Gives for each whether it adds up all the data above it.
    """
    unit = _unit_of([cell for cell in column.cells if cell])
    # Where a sum may start: at the top, at the last labelled row, or where a total starts or ends.
    # The list is sorted, so that a place is found without going through all.
    starts = [_RunningSum(0, 0)]
    so_far, done = starts[0], 0
    most_parts = 0  # that one total adds up
    found: dict[int, bool] = {}
    for row in sorted(labels):
        value, last = column.cells[row], so_far
        parts = [cell for cell in column.cells[done:row] if cell]
        so_far = _RunningSum(last.total + sum(parts), last.parts + len(parts))
        place = bisect.bisect_left(starts, _RunningSum(so_far.total - (value or 0), 0))
        near = [last, *starts[max(0, place - 1) : place + 1]]
        start = next((each for each in near if _adds_up_to(value, each, so_far, unit)), None)
        if start:
            most_parts = max(most_parts, so_far.parts - start.parts)
            found[row] = start.parts == 0
        if start and value:
            bisect.insort(starts, start)
            bisect.insort(starts, so_far)
        done = row + 1 if start or row in bare else row  # "Total Wine" is data

    if most_parts < MIN_RUNNING_PARTS:  # a column of years repeats itself
        return {}
    # Among many rows with one label, a few add up by chance. Zeros prove nothing.
    every = Counter(labels[row] for row in labels if column.cells[row])
    proven = Counter(labels[row] for row in found if column.cells[row])
    return {row: found[row] for row in found if 2 * proven[labels[row]] >= every[labels[row]]}


def _adds_up_to(value: float | None, start: _RunningSum, end: _RunningSum, unit: float) -> bool:
    """Whether the data between two places add up to a value."""
    count = end.parts - start.parts
    return value is not None and _is_close(value, end.total - start.total, unit, count)


def _is_of_a_group(row: int, labels: dict[int, str], columns: Sequence[Column]) -> bool:
    """Whether a total is called a subtotal, or after a cell above it, as "Total North" is."""
    label = labels[row]
    above = [] if row - 1 in labels else [column.cells[row - 1] for column in columns]
    names = [f" {cell.lower()} " for cell in above if type(cell) is str]
    return bool(_SUBTOTAL.search(label)) or any(name in f" {label} " for name in names)


def _labels_in(column: Column) -> list[tuple[int, str]]:
    """Finds the cells that call their row a total, and gives each in lower case after its row."""
    if column.figures:  # "Total" may stand in a column of years
        texts = [cell for cell in column.odd_cells.values() if type(cell) is str]
    else:
        texts = column.texts
    lines = _scanner().findall(sendable("\n".join(texts)).encode()) if texts else []
    short = {line.decode() for line in lines if len(line) <= MAX_LABEL}
    found = {
        text for text in short if _LABEL.match(text.lower()) or _BARE_LABEL.match(text.lower())
    }
    if not found:
        return []
    cells = column.odd_cells.items() if column.figures else enumerate(column.cells)
    return [(row, cell.lower()) for row, cell in cells if type(cell) is str and cell in found]


@functools.cache
def _scanner() -> Any:
    """Compiles the scan for lines that hold one of the words. RE2 is quick with many words."""
    import re2

    return re2.compile(f"(?im)^.*(?:{'|'.join([*_WORDS, *_UNSPACED, *_ALONE])}).*$".encode())


def _add_up(rows: set[int], cells: list[Any]) -> bool:
    """Whether these rows together equal the rest; or twice that, as subtotals and a total do."""
    totals = [cells[row] for row in rows if cells[row]]
    parts = [cell for row, cell in enumerate(cells) if cell and row not in rows]
    # With as many totals as parts, a column of years or ids would add up too.
    possible = [times for times in (1, 2) if 0 < len(totals) < times * len(parts)]
    return any(_is_sum(sum(totals) / times, sum(parts), parts) for times in possible)


def _sums(row: int, column: Column) -> bool:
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
    rounding = unit * (math.sqrt(count) + 1 / 2)  # the number itself was rounded too
    return math.isclose(value, added, abs_tol=min(rounding, ROUNDING * abs(value)))


def _unit_of(numbers: list[Any]) -> float:
    """Gives the value of the last decimal place that some numbers use."""
    sample = sample_of(numbers, SAMPLED)
    for decimals in range(MAX_DECIMALS):
        if all(round(number, decimals) == number for number in sample):
            return 10.0**-decimals
    return 10.0**-MAX_DECIMALS
