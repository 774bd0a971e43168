"""Reads a table's columns, with numbers as numbers."""

import contextlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from .._json.types import ARRAYS, NUMBERS, OBJECTS, SCALARS
from . import spelling
from .spelling import BLANKS, Mark, Spelling
from .table import Table

LARGEST = 1e300  # a greater number cannot be added up or written out

type Simplify = Callable[[Any], Any]  # gives the JSON type for a cell of any other

_JSON_TYPES = SCALARS | OBJECTS | ARRAYS | {str}


class Figures(NamedTuple):
    least: float
    greatest: float
    total: float


class Column(NamedTuple):
    name: str
    cells: list[Any]  # None is a cell that is missing, or is no number in a column of numbers
    kinds: set[type]  # of the cells
    figures: Figures | None = None  # only a column of numbers has them
    unit: str = ""  # that its numbers were written with
    odd_cells: dict[int, Any] = {}  # noqa: RUF012  (by row: what stood where a number belongs)
    is_ambiguous: bool = False  # it is text, since "1,234" could be a thousand or one


def read_columns(table: Table, simplify: Simplify) -> list[Column]:
    """Reads a table's columns, with the numbers that their texts spell."""
    columns = [
        _as_it_is(name, cells, simplify)
        for name, cells in zip(table.names, table.columns, strict=True)
    ]
    texts = [_texts_of(column) for column in columns]
    spellings = [spelling.spelling_of(cells) if cells else None for cells in texts]
    sure_marks = {
        mark for each in spellings if each and len(each.marks) == 1 for mark in each.marks
    }
    for number, (column, cells, written) in enumerate(zip(columns, texts, spellings, strict=True)):
        if written:
            mark = spelling.mark_for(written, cells, table.separator, sure_marks)
            column = _spelled(column, cells, written, mark)
        if column.figures is None:
            column = _of_mixed_types(column)
        columns[number] = column
    return columns


def _as_it_is(name: str, cells: list[Any], simplify: Simplify) -> Column:
    """Gives a column with JSON's types, in which no text has been read as a number yet."""
    figures = _figures(cells)  # a sum is the quickest way to learn that all are numbers
    if figures:
        return Column(name, cells, {type(figures.total)}, figures)
    kinds = set(map(type, cells))
    if not kinds <= _JSON_TYPES:
        cells = list(map(simplify, cells))
        kinds = set(map(type, cells))
    if kinds & NUMBERS - {int}:
        cells = [None if isinstance(c, float) and not math.isfinite(c) else c for c in cells]
        kinds = set(map(type, cells))
    return Column(name, cells, kinds)


def _texts_of(column: Column) -> list[str]:
    """Gives a column's cells as text, if it has text that may spell numbers."""
    if str not in column.kinds or column.kinds & (OBJECTS | ARRAYS):
        return []
    if column.kinds == {str}:
        return column.cells
    return [cell if type(cell) is str else "" for cell in column.cells]


def _spelled(column: Column, texts: list[str], written: Spelling, mark: Mark | None) -> Column:
    """Reads the numbers that a column's text spells. Any other cell stays as it is."""
    if mark is None:
        return column._replace(is_ambiguous=True)
    if written.is_plain and mark == ".":
        are_whole = all(shape.lstrip("+-").isdigit() for shape in written.shapes)
        numbers: list[Any] = list(map(int if are_whole else float, texts))
        return _as_it_is(column.name, numbers, lambda cell: cell)
    cells = [
        cell if number is None else number
        for cell, number in zip(
            column.cells, map(spelling.reader(written, mark), texts), strict=True
        )
    ]
    return _as_it_is(column.name, cells, lambda cell: cell)._replace(unit=written.unit)


def _of_mixed_types(column: Column) -> Column:
    """Makes it a column of numbers if most of its cells are, and sets the others aside."""
    if not column.kinds & NUMBERS:
        return column
    numbers, cells, odd_cells = [], [], {}
    for row, cell in enumerate(column.cells):
        if type(cell) in NUMBERS:
            numbers.append(cell)
            cells.append(cell)
            continue
        cells.append(None)
        if cell is not None and not (type(cell) is str and cell.strip() in BLANKS):
            odd_cells[row] = cell
    figures = _figures(numbers)
    if figures is None or len(odd_cells) > len(numbers):
        return column
    kinds = set(map(type, cells))
    return column._replace(cells=cells, kinds=kinds, figures=figures, odd_cells=odd_cells)


def _figures(cells: list[Any]) -> Figures | None:
    """Gives None unless all the cells are ordinary numbers."""
    with contextlib.suppress(Exception):  # a tool's object may raise anything
        total = sum(cells) if cells and type(cells[0]) in NUMBERS else None
        if total is not None and type(total) in NUMBERS:
            figures = Figures(min(cells), max(cells), total)
            if all(abs(figure) < LARGEST for figure in figures):
                return figures
    return None
