"""Reads a table's columns, with numbers as numbers."""

import contextlib
import math
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._json.parse import CONTAINERS, NUMBERS
from . import spelling
from .from_json import by_field
from .spelling import BLANKS, Mark, Spelling
from .table import Table, TooLarge, check_size

LARGEST = 1e300  # A greater number cannot be added up or written out.


class Figures(NamedTuple):
    least: float
    greatest: float
    total: float


class Column(NamedTuple):
    name: str
    cells: list[Any]  # None is a cell that is missing, or is no number in a column of numbers
    kinds: set[type]  # the types of the cells
    figures: Figures | None = None  # Only a column of numbers has them.
    unit: str = ""  # the unit that its numbers were written with
    # What stood where a number belongs, by row.
    odd_cells: dict[int, Any] = {}  # noqa: RUF012
    written: Sequence[Any] = ()  # every cell as it was written, if there are odd ones
    is_ambiguous: bool = False  # True if it stays text, as "1,234" could be a thousand or one.

    @property
    def texts(self) -> list[str]:
        """Its cells as text, with "" for any other. Empty if it has no text, or has containers."""
        if str not in self.kinds or self.kinds & CONTAINERS:
            return []
        if self.kinds == {str}:
            return self.cells
        return [cell if type(cell) is str else "" for cell in self.cells]


def read_columns(table: Table) -> list[Column]:
    """Reads a table's columns, with nested fields as columns and the numbers that texts spell."""
    columns = _flattened(table)
    texts = [column.texts for column in columns]
    spellings = [spelling.spelling_of(cells) if cells else None for cells in texts]
    sure_marks = {
        mark for each in spellings if each and len(each.marks) == 1 for mark in each.marks
    }
    for number, (column, cells, written) in enumerate(zip(columns, texts, spellings, strict=True)):
        as_written = column.cells
        if written:
            mark = spelling.mark_for(written, cells, table.separator, sure_marks)
            column = _with_numbers_read(column, cells, written, mark)
        if column.figures is None:
            column = _of_mixed_types(column)
        if column.odd_cells:
            column = column._replace(written=as_written)
        columns[number] = column if table.has_empty_strings else _with_nulls(column)
    return columns


def _flattened(table: Table) -> list[Column]:
    """Gives the columns, with one such as `total.amount` for each field of the objects in one."""
    columns: list[Column] = []
    waiting = list(zip(table.names, table.columns, strict=True))[::-1]
    while waiting:
        column = _typed_column(*waiting.pop())
        fields = _fields_of(column, beside=len(columns) + len(waiting))
        if not fields or column.kinds - {dict, type(None)}:
            columns.append(column)
        if fields:
            waiting += [(f"{column.name}.{key}", fields[key]) for key in reversed(fields)]
    return columns


def _fields_of(column: Column, beside: int) -> dict[Any, list[Any]]:
    """Gives the fields of a column's objects, if they fit beside so many other columns."""
    if dict not in column.kinds:
        return {}
    try:
        fields = by_field(column.cells)
        check_size(len(column.cells), beside + len(fields))
    except TooLarge:  # Objects with too many different keys use them as data, such as ids.
        return {}
    return fields


def _typed_column(name: str, cells: list[Any]) -> Column:
    """Gives a column with JSON's types, in which no text has been read as a number yet."""
    figures = _figures(cells)  # A sum is the quickest way to learn that all are numbers.
    if figures and not _has_flags(cells, figures):
        return Column(name, cells, {type(figures.total)}, figures)
    with contextlib.suppress(TypeError):  # A join is the quickest way to learn that all are texts.
        if cells and "".join(cells).isascii():
            return Column(name, list(map(str.strip, cells)), {str})
    kinds = set(map(type, cells))
    if kinds - CONTAINERS - {bool}:
        cells = list(map(_tidied, cells))
        kinds = set(map(type, cells))
    return Column(name, cells, kinds)


def _has_flags(cells: list[Any], figures: Figures) -> bool:
    """Whether true or false stands among the numbers. A sum takes them for 1 and 0."""
    may_have = figures.least <= 1 and figures.greatest >= 0
    return may_have and bool in set(map(type, cells))


def _tidied(cell: Any) -> Any:
    """Gives a cell in the one form in which equal values are equal."""
    if type(cell) is str:
        return unicodedata.normalize("NFC", cell.strip())
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    return cell


def _with_numbers_read(
    column: Column, texts: list[str], written: Spelling, mark: Mark | None
) -> Column:
    """Reads the numbers that a column's text spells. Any other cell stays as it is."""
    if mark is None:
        return column._replace(is_ambiguous=True)
    if written.is_plain and mark == ".":
        are_whole = all(shape.lstrip("+-").isdigit() for shape in written.shapes)
        return _typed_column(column.name, list(map(int if are_whole else float, texts)))
    pairs = zip(column.cells, map(spelling.reader(written, mark), texts), strict=True)
    cells = [cell if number is None else number for cell, number in pairs]
    return _typed_column(column.name, cells)._replace(unit=written.unit)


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
        if cell is not None and not (type(cell) is str and cell in BLANKS):
            odd_cells[row] = cell
    figures = _figures(numbers)
    # Some APIs write false for a missing number, so it does not count against the column.
    words = sum(cell is not False for cell in odd_cells.values())
    if figures is None or words > len(numbers):
        return column
    kinds = set(map(type, cells))
    return column._replace(cells=cells, kinds=kinds, figures=figures, odd_cells=odd_cells)


def _with_nulls(column: Column) -> Column:
    """Makes each empty text a missing cell, as pandas and DuckDB do."""
    if str not in column.kinds or "" not in column.cells:
        return column
    cells = [None if cell == "" else cell for cell in column.cells]
    return column._replace(cells=cells, kinds=set(map(type, cells)))


def _figures(cells: list[Any]) -> Figures | None:
    """Gives None unless all the cells are ordinary numbers."""
    with contextlib.suppress(TypeError, OverflowError):
        total = sum(cells) if cells and type(cells[0]) in NUMBERS else None
        if total is not None and type(total) in NUMBERS:
            figures = Figures(min(cells), max(cells), total)
            if all(abs(figure) < LARGEST for figure in figures):
                return figures
    return None
