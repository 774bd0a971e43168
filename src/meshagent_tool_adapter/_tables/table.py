"""A table's cells, with numbers as numbers."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from .._json.parse import Digits

MIN_ROWS = 20  # fewer need no description
MAX_ROWS = 1_000_000
MAX_COLUMNS = 500
MAX_CELLS = 10_000_000

NUMBERS = frozenset({int, float, Digits})

_BLANKS = frozenset({None, "", "-", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None"})
# A leading zero marks a code, and more than 18 digits an id.
_WHOLE = r"[-+]?(?:0|[1-9]\d{0,17})"
_GROUPS = r"[-+]?[1-9]\d{{0,2}}(?:{}\d{{3}}){{1,5}}"
_SPACE = "[ '\u00a0\u202f]"
NUMBER = re.compile(rf"(?:{_WHOLE}(?:\.\d*)?|[-+]?\.\d+)(?:[eE][-+]?\d{{1,2}})?", re.ASCII)
# Each way to write numbers, and the translation that makes it the plain way.
_SPELLINGS: tuple[tuple[re.Pattern[str], dict[int, Any]], ...] = (
    (NUMBER, {}),
    (
        re.compile(rf"(?:{_GROUPS.format(f'(?:,|{_SPACE})')}|{_WHOLE})(?:\.\d+)?", re.ASCII),
        str.maketrans("", "", ", '\u00a0\u202f"),
    ),
    (
        re.compile(rf"(?:{_GROUPS.format(rf'(?:\.|{_SPACE})')}|{_WHOLE})(?:,\d+)?", re.ASCII),
        str.maketrans(",", ".", ". '\u00a0\u202f"),
    ),
)
_CODE = re.compile(r"0\d")
_EITHER_WAY = re.compile(r"[-+]?\d{1,3},\d{3}|[-+]?\d+")  # 1,234 is a thousand or one


class Table(NamedTuple):
    names: list[str]
    columns: list[list[Any]]  # of equal length; None is a cell that is missing

    @property
    def length(self) -> int:
        return len(self.columns[0])


def is_too_large(rows: int, columns: int) -> bool:
    return rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS


def with_numbers(cells: list[Any]) -> list[Any]:
    """A column of text as numbers, if nearly all of it spells them in one way."""
    step = max(1, len(cells) // 100)
    sample = [cell.strip() for cell in cells[::step] if _is_filled(cell)]
    if any(map(_CODE.match, sample)):
        return cells
    counts = [sum(map(bool, map(pattern.fullmatch, sample))) for pattern, _ in _SPELLINGS]
    best = counts.index(max(counts))
    if max(counts) < 0.95 * len(sample) or (best and all(map(_EITHER_WAY.fullmatch, sample))):
        return cells
    if not sample:  # its few values lie between those of the sample
        filled = [cell for cell in cells if _is_filled(cell)]
        if not filled or with_numbers(filled) is filled:
            return cells
    return list(map(_reader(*_SPELLINGS[best]), cells))


def finite(cells: list[Any]) -> list[Any]:
    return [None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in cells]


def _is_filled(cell: Any) -> bool:
    return type(cell) is str and cell not in _BLANKS


def _reader(pattern: re.Pattern[str], plain: dict[int, Any]) -> Callable[[Any], Any]:
    def read(cell: Any) -> Any:
        if type(cell) is not str:
            return cell
        if not pattern.fullmatch(word := cell.strip()):
            return None if word in _BLANKS else cell
        word = word.translate(plain) if plain else word
        return int(word) if word.lstrip("+-").isdigit() else float(word)

    return read
