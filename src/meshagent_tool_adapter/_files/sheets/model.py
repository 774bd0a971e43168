"""What a reader tells of a workbook."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol


class Sheet(NamedTuple):
    """Rows and columns are numbered from 1, as in the workbook."""

    name: str
    hidden: bool
    height: int
    rows: Callable[[], Iterable[tuple[int, Sequence[object]]]]
    columns: Sequence[int]
    hidden_rows: Container[int] = ()
    hidden_columns: Container[int] = ()


class Extras(NamedTuple):
    left_out: list[str]
    has_saved_formulas: bool
    hides_unmarked_cells: bool = False


class Workbook(Protocol):
    shows_formulas: bool  # in the place of values that were never worked out

    def sheets(self) -> Iterator[Sheet]: ...

    def extras(self) -> Extras: ...


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:7])))


def column_letters(column: int) -> bytes:
    return column_letters((column - 1) // 26) + bytes([65 + (column - 1) % 26]) if column else b""
