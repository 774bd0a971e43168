"""What all of a table's rows say in a few words, and which rows stand out."""

import contextlib
import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from .._base.ordering import in_turn
from .._json.values import ARRAYS, OBJECTS, SCALARS
from .table import NUMBERS, Table, finite, with_numbers

FEW = 100  # distinct values in a column
LISTED = 20  # of which so many are counted in the description
RARE = 0.05  # of the rows
MAX_VALUE = 200  # characters; a longer value is no category

_NESTED = OBJECTS | ARRAYS


class Description(NamedTuple):
    sentences: list[str]  # the first counts the rows
    notable: list[int]  # rows, the most notable first


def describe(table: Table, simplify: Callable[[Any], Any] = lambda cell: cell) -> Description:
    """`simplify` gives the JSON type for a cell of any other."""
    sentences, groups = [f"{table.length} rows in all."], []
    for name, cells in zip(table.names, table.columns, strict=True):
        column = _Column(cells, simplify)
        if facts := [*column.range(), *column.counts(), *column.gaps()]:
            sentences.append(f"{_clipped(name)}: {'; '.join(facts)}.")
        groups += column.groups
    notable = in_turn(rows for _, rows in sorted(groups, key=lambda group: group[0]))
    return Description(sentences, list(dict.fromkeys(islice(notable, 2000))))


class _Column:
    """Each kind of fact also notes the groups of rows that stand out by it, with their sizes."""

    def __init__(self, cells: list[Any], simplify: Callable[[Any], Any]) -> None:
        self.total = _sum(cells)
        # A sum is the quickest way to learn that all of them are ordinary numbers.
        if self.total is not None:
            kinds: set[type] = {int}
        else:
            cells, kinds = _plain(cells, simplify)
        self.cells, self.kinds = cells, kinds
        self.missing = cells.count(None) if type(None) in kinds else 0
        self.groups: list[tuple[int, Iterator[int]]] = []

    def range(self) -> list[str]:
        cells = numbers = self.cells
        if self.kinds - NUMBERS:
            numbers = [c for c in cells if type(c) in NUMBERS] if self.kinds & NUMBERS else []
        others = len(cells) - self.missing - len(numbers)
        total = self.total if numbers is cells and self.total is not None else _sum(numbers)
        if not numbers or others > len(numbers) or total is None:
            return []
        least, greatest = min(numbers), max(numbers)
        if max(-least, greatest) > 1e300:
            return []
        if least < greatest:
            self.groups += [(1, iter([cells.index(number)])) for number in (least, greatest)]
        facts = [f"min {_number(least)}, max {_number(greatest)}, sum {_number(total)}"]
        if others:
            self._note(others, lambda cell: cell is not None and type(cell) not in NUMBERS)
        return [*facts, f"{others} not numbers"] if others else facts

    def counts(self) -> list[str]:
        cells, present = self.cells, len(self.cells) - self.missing
        if self.kinds & _NESTED or len(set(cells[: 10 * FEW])) > FEW + 1:
            return []
        counts: Counter[Any]
        if self.kinds == {bool}:
            counts = +Counter({True: (true := sum(cells)), False: len(cells) - true})
        else:
            counts = Counter(cells)
        del counts[None]
        if not 0 < len(counts) <= min(FEW, present // 2):
            return []
        if any(type(value) is str and len(value) > MAX_VALUE for value in counts):
            return []
        for value, count in counts.items():
            if count <= present / len(counts) / 4:
                self._note(count, lambda cell, value=value: cell == value)  # type: ignore[misc]
        if len(counts) > LISTED and self.kinds & NUMBERS:
            return []
        shown = counts.most_common(None if len(counts) <= LISTED else 5)
        listed = [f"{_clipped(value)} ({count})" for value, count in shown]
        return [", ".join(listed + [f"{len(counts) - 5} other values"] * (len(counts) > LISTED))]

    def gaps(self) -> list[str]:
        present = len(self.cells) - self.missing
        self._note(present, lambda cell: cell is not None)
        self._note(self.missing, lambda cell: cell is None)
        return [f"{self.missing} empty"] if self.missing else []

    def _note(self, count: int, belongs: Callable[[Any], bool]) -> None:
        if 0 < count <= max(1, RARE * len(self.cells)):
            rows = (row for row, cell in enumerate(self.cells) if belongs(cell))
            self.groups.append((count, islice(rows, count)))


def _plain(cells: list[Any], simplify: Callable[[Any], Any]) -> tuple[list[Any], set[type]]:
    """The cells as JSON has them, with numbers as numbers; and their types."""
    kinds = set(map(type, cells))
    if kinds - SCALARS - _NESTED - {str}:
        kinds = set(map(type, cells := list(map(simplify, cells))))
    if str in kinds and not kinds & _NESTED and (read := with_numbers(cells)) is not cells:
        kinds = set(map(type, cells := read))
    if kinds & NUMBERS - {int}:
        kinds = set(map(type, cells := finite(cells)))
    return cells, kinds


def _sum(cells: list[Any]) -> float | None:
    """None unless they are ordinary numbers that can be written out."""
    with contextlib.suppress(Exception):  # a tool's object may raise anything
        if cells and type(cells[0]) in NUMBERS and type(total := sum(cells)) in NUMBERS:
            return total if abs(total) < 1e300 else None
    return None


def _number(number: float) -> str:
    return str(number) if type(number) is int else f"{number:.15g}"


def _clipped(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value) if type(value) is bool else _number(value)  # type: ignore[arg-type]
    words = " ".join(value.split()) or '""'
    return words if len(words) <= 60 else f"{words[:57]}..."
