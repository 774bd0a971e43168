"""What a reader tells of a workbook."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple, Protocol

LETTERS = 26
MAX_LETTERS = 7  # A column's name is read up to this length. A real one has three letters at most.


class Merge(NamedTuple):
    """A cell that is merged with others, and the rows that it covers."""

    column: int
    first_row: int
    last_row: int


class Sheet(NamedTuple):
    """One sheet, whose rows are read on demand. Rows and columns are numbered from 1."""

    name: str
    hidden: bool
    height: int
    rows: Callable[[], Iterable[tuple[int, Sequence[object]]]]
    first_column: int = 1
    hidden_rows: Container[int] = ()
    hidden_columns: Container[int] = ()
    merges: Sequence[Merge] = ()


class Extras(NamedTuple):
    """What a workbook has beside its values."""

    left_out: list[str]
    has_saved_formulas: bool
    hides_unmarked_cells: bool = False


class Workbook(Protocol):
    # True if formulas stand in the place of values that were never worked out.
    shows_formulas: bool

    def names(self) -> list[str]: ...

    def sheet(self, name: str) -> Sheet: ...

    def extras(self) -> Extras: ...


def column_number(letters: bytes) -> int:
    """Gives 1 for A, and 27 for AA."""
    number = 0
    for letter in letters[:MAX_LETTERS]:
        number = number * LETTERS + letter - ord("A") + 1
    return number


def column_letters(column: int) -> bytes:
    """Gives A for 1, and AA for 27."""
    if not column:
        return b""
    before, last = divmod(column - 1, LETTERS)
    return column_letters(before) + bytes([ord("A") + last])
