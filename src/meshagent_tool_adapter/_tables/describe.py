"""What all of a table's rows say in a few words, and which rows stand out.

No sum is stated. Rows may overlap, as "World" does with the countries, and no rule can know which.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from .._base.ordering import in_turn
from .._json.parse import CONTAINERS, NUMBERS
from .columns import Column
from .reading import Reading
from .table import as_text

FEW = 100  # distinct values in a column
FIRST_LOOK = 1000  # Most columns show too many values within this many cells.
LISTED = 20  # List every value if there are at most this many.
COMMONEST = 5  # With more values, list only this many.
RARE = 0.05  # Rows stand out if they are at most this share of all.
RARE_VALUE = 0.25  # A value is rare at this fraction of an even share among its column's values.
MAX_VALUE = 200  # characters; a longer value is no category
SHOWN = 60  # characters of a name or a value
MAX_NOTABLE = 2000  # rows
DIGITS = 15  # A float holds this many for sure.


class Description(NamedTuple):
    sentences: list[str]  # The first counts the rows, and has the notes that any figure needs.
    notable: list[int]  # rows, the most notable first


class _Group(NamedTuple):
    """Rows that stand out in the same way. The fewer they are, the more they do."""

    size: int
    rows: Iterator[int]


def describe(reading: Reading, totals_table: str = "the table totals") -> Description:
    """Describes a table. `totals_table` says where a query finds its summaries."""
    opening = [f"{len(reading.rows)} rows in all.", *reading.notes(totals_table)]
    sentences = [" ".join(opening)]
    groups: list[_Group] = []
    extremes: list[int] = []
    # An API's nested objects are many, and say less than its plain fields.
    plain = set(reading.table.names)
    for column in sorted(reading.columns, key=lambda column: column.name not in plain):
        facts = _Facts(column)
        said = [*facts.figures(), *facts.counts(), *facts.gaps()]
        if said:
            sentences.append(f"{clipped(column.name)}: {'; '.join(said)}.")
        groups += facts.groups
        extremes += facts.extremes
    groups.sort(key=lambda group: group.size)
    # Every column of numbers has two extremes, which must not crowd out one failed row.
    rare = in_turn(group.rows for group in groups)
    standing_out = (reading.rows[row] for row in in_turn([rare, extremes]))
    notable = islice(in_turn([standing_out, reversed(reading.summaries)]), MAX_NOTABLE)
    return Description(sentences, list(dict.fromkeys(notable)))


class _Facts:
    """States facts about a column. Each kind also notes the rows that stand out by it."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self._cells = column.cells
        self._blanks: list[Any] = [None] if type(None) in column.kinds else []
        if str in column.kinds:
            self._blanks.append("")
        self._without_a_value = sum(map(column.cells.count, self._blanks))
        self.groups: list[_Group] = []
        self.extremes: list[int] = []  # the rows of the greatest and the least number

    def figures(self) -> list[str]:
        column = self._column
        if column.figures is None:
            return []
        least, greatest, _ = column.figures
        if least < greatest:
            self.extremes = [self._cells.index(greatest), self._cells.index(least)]
        facts = [f"min {_number(least)}, max {_number(greatest)}"]
        if column.unit:
            facts.append(f"in {column.unit}")
        if column.odd_cells:
            self.groups.append(_Group(len(column.odd_cells), iter(column.odd_cells)))
            facts.append(f"{len(column.odd_cells)} not numbers")
        return facts

    def counts(self) -> list[str]:
        counts = self._categories()
        even_share = counts.total() / max(1, len(counts))
        for value, count in counts.items():
            if count <= RARE_VALUE * even_share:
                self._note(count, lambda cell, value=value: cell == value)  # type: ignore[misc]
        if not counts or (len(counts) > LISTED and self._column.figures):
            return []
        shown = counts.most_common(LISTED if len(counts) <= LISTED else COMMONEST)
        listed = [f"{clipped(value)} ({count})" for value, count in shown]
        if len(shown) < len(counts):
            listed.append(f"{len(counts) - len(shown)} other values")
        return [", ".join(listed)]

    def gaps(self) -> list[str]:
        filled = len(self._cells) - self._without_a_value
        self._note(filled, lambda cell: cell not in self._blanks)
        self._note(self._without_a_value, lambda cell: cell in self._blanks)
        empty = self._without_a_value - len(self._column.odd_cells)
        return [f"{empty} empty"] if empty else []

    def _categories(self) -> Counter[Any]:
        """Counts the column's values, if they are few and short and each is repeated."""
        cells, kinds = self._cells, self._column.kinds
        if kinds & CONTAINERS or len(set(cells[:FIRST_LOOK])) > FEW + len(self._blanks):
            return Counter()
        if kinds == {bool}:  # A sum is quicker than counting.
            true = sum(cells)
            return +Counter({True: true, False: len(cells) - true})
        counts = Counter(cells)
        del counts[None], counts[""]
        are_long = any(type(value) is str and len(value) > MAX_VALUE for value in counts)
        return Counter() if are_long or len(counts) > min(FEW, counts.total() // 2) else counts

    def _note(self, count: int, belongs: Callable[[Any], bool]) -> None:
        if 0 < count <= max(1, RARE * len(self._cells)):
            rows = (row for row, cell in enumerate(self._cells) if belongs(cell))
            self.groups.append(_Group(count, islice(rows, count)))


def clipped(value: Any) -> str:
    """Writes a name or a cell briefly, on one line."""
    if type(value) in NUMBERS:
        return _number(value)
    words = " ".join(as_text(value).split()) or '""'
    return words if len(words) <= SHOWN else f"{words[: SHOWN - len('...')]}..."


def _number(number: float) -> str:
    return str(number) if type(number) is int else f"{number:.{DIGITS}g}"
