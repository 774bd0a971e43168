"""A table's cells, as they were written."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

MIN_ROWS = 20  # Fewer need no description.
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
MAX_CELLS = 10_000_000

LISTED = 5  # places that a note names


class Table(NamedTuple):
    names: list[str]
    # The columns are of equal length. None or "" is a cell that is missing.
    columns: list[list[Any]]
    separator: str = ""  # The file's separator says something about how its numbers are written.
    notes: Sequence[str] = ()  # sentences on what could not be read, or was guessed
    # In a text, the number of the line on which each row starts.
    lines: Sequence[int] = ()
    has_empty_strings: bool = True  # JSON has them. In CSV, "" is how a missing cell is written.

    @property
    def length(self) -> int:
        return len(self.columns[0])

    def place_of(self, rows: Sequence[int]) -> str:
        """Says where some rows are: "line 602" in a text, and "items 7, 9" in JSON."""
        if self.lines:
            return places("line", [self.lines[row] for row in rows[: LISTED + 1]])
        return places("item", [row + 1 for row in rows[: LISTED + 1]])


class TooLarge(Exception):
    """A table is past a limit. The words say which."""


def check_size(rows: int, columns: int) -> None:
    """Raises for a table that is too large to be read."""
    if rows > MAX_ROWS:
        raise TooLarge(f"more than {MAX_ROWS:,} rows")
    if columns > MAX_COLUMNS:
        raise TooLarge(f"more than {MAX_COLUMNS} columns")
    if rows * columns > MAX_CELLS:
        raise TooLarge(f"more than {MAX_CELLS:,} cells")


def places(noun: str, numbers: Sequence[int]) -> str:
    """Writes "line 7", or "lines 7, 9, 12, 40, 41 and more"."""
    listed = ", ".join(map(str, numbers[:LISTED]))
    if len(numbers) > LISTED:
        listed += " and more"
    return f"{noun} {listed}" if len(numbers) == 1 else f"{noun}s {listed}"


def as_text(cell: Any) -> str:
    """Writes a cell as a query finds it: a text as it is, and any other value as compact JSON."""
    if isinstance(cell, str):
        return cell
    return json.dumps(cell, ensure_ascii=False, separators=(",", ":"))


def sample_of[T](cells: Sequence[T], count: int) -> Sequence[T]:
    """Takes about so many cells from all over a column."""
    step = len(cells) // count + 1
    return cells[:: step | 1]  # An odd step does not fall in with rows that alternate.
