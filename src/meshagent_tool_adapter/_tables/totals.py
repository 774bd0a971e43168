"""Finds total rows. It takes two signs to leave a row out: its label or place, and its arithmetic.

Arithmetic alone is no proof, since a sparse column meets it by chance.
"""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.measure import sendable
from .columns import Column
from .table import sample_of

MIN_PARTS = 20  # non-zero values that a first or last row without a label must add up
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


class Totals(NamedTuple):
    rows: list[int]  # to leave out
    only_labelled: list[int]  # they do not add up, and stay in


def find_totals(columns: Sequence[Column]) -> Totals:
    measures = [column for column in columns if column.figures]
    if not measures:
        return Totals([], [])
    labels = [label for column in columns for label in _labels_in(column)]
    labelled = {row for row, _ in labels}
    bare = {row for row, words in labels if _BARE_LABEL.match(words)}  # unlike "Total Wine"
    for rows in (bare, labelled):
        if rows and any(_add_up(rows, column) for column in measures):
            return Totals(sorted(rows), sorted(labelled - rows))
    ends = {row for column in measures for row in (0, len(column.cells) - 1) if _sums(row, column)}
    return Totals(sorted(ends), sorted(labelled - ends))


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


def _add_up(rows: set[int], column: Column) -> bool:
    """Whether these rows together equal the rest; or twice that, as subtotals and a total do."""
    totals = [column.cells[row] for row in rows if column.cells[row]]
    parts = [cell for row, cell in enumerate(column.cells) if cell and row not in rows]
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
    # Small numbers of both signs add up to one of them by chance. In 1, 1, 2, 4, 8, each is a sum.
    is_ordinary = value in parts or (value / 2 in parts and value / 4 in parts)
    return len(parts) >= MIN_PARTS and not is_ordinary and _is_sum(value, rest, parts)


def _is_sum(value: float, added: float, parts: list[Any]) -> bool:
    """Whether a number is a sum, as nearly as rounding its parts allows."""
    rounding = _unit_of(parts) * math.sqrt(len(parts))
    return bool(added) and math.isclose(value, added, abs_tol=min(rounding, ROUNDING * abs(value)))


def _unit_of(numbers: list[Any]) -> float:
    """Gives the value of the last decimal place that some numbers use."""
    sample = sample_of(numbers, SAMPLED)
    for decimals in range(MAX_DECIMALS):
        if all(round(number, decimals) == number for number in sample):
            return 10.0**-decimals
    return 10.0**-MAX_DECIMALS
