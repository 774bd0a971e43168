"""Finds a table's header among its first records, or finds that it has none.

The later records show what each column holds. A cell that is unlike its column speaks for a header,
such as a word above numbers. One that is like it speaks for a row, such as a value that turns up
again further down. The header is the first wide record for which more speaks than against.
"""

import re
from collections import Counter
from itertools import pairwise
from typing import Literal, NamedTuple

from .spelling import BLANKS, is_number

MAX_ABOVE = 30  # records above a header
MOST = 0.7  # A column has a kind if this share of its cells have it.
FEW = 0.2
MAX_DIGITS = 8  # A number that names a column, such as a year or a day, has at most this many.

# What one cell says. A positive vote is for a header.
STRONG, WEAK = 2, 1
SURE = 3  # A header below records that look like rows, such as "Year:,2024", needs this many votes.

type _Kind = Literal["number", "date", "address", "words with digits", "words"]

_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?:\d\d")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DIGIT = re.compile(r"\d")


class Header(NamedTuple):
    place: int | None  # The place is an index into the records, or None if there is no header.
    is_sure: bool  # False if nothing spoke against the header, and nothing for it.


class _Profile:
    """What one column holds, further down."""

    def __init__(self, cells: list[str]) -> None:
        cells = [cell for cell in cells if cell not in BLANKS]
        self._values = Counter(cells)
        kinds = Counter(map(_kind_of, cells))
        self._kind = next((kind for kind in kinds if kinds[kind] >= MOST * len(cells)), None)
        self._has_years = sum(map(bool, map(_YEAR.fullmatch, cells))) > FEW * len(cells)
        self._has_categories = 0 < len(self._values) <= FEW * len(cells)

    def vote(self, cell: str) -> int:
        if cell in BLANKS or not self._values:
            return 0
        kind = _kind_of(cell)
        if self._kind in ("number", "date", "address"):
            if self._kind == "number" and _YEAR.fullmatch(cell) and not self._has_years:
                return WEAK
            return -STRONG if kind == self._kind else STRONG
        if self._values[cell]:
            return -STRONG
        if self._kind == "words with digits":
            return WEAK if kind == "words" else -WEAK
        return WEAK if self._has_categories else 0


def find_header(records: list[list[str]], width: int) -> Header:
    """Looks at the first records of a table, each with `width` cells."""
    usual = _usual_filled(records)
    wide = [n for n, cells in enumerate(records[:MAX_ABOVE]) if 2 * _filled(cells) > usual]
    if not wide:
        return Header(None, is_sure=True)

    def votes_for(index: int) -> list[int]:
        # A header that is repeated further down must not speak against itself.
        below = [cells for cells in records[index + 1 :] if cells != records[index]]
        profiles = (_Profile([cells[column].strip() for cells in below]) for column in range(width))
        return [
            each.vote(cell.strip()) for each, cell in zip(profiles, records[index], strict=True)
        ]

    first, *later = wide
    votes = votes_for(first)
    if _speak_for_a_header(votes) or _counts_up(records[first]) or _has_corner(records[first:]):
        # A title may be wide too, or a line that groups the columns. The fuller line names them.
        for index in later:
            if not _speak_for_a_header(votes_for(index)):
                break
            first = index if _filled(records[index]) > _filled(records[first]) else first
        return Header(first, is_sure=True)
    for index in later:
        if _filled(records[index]) >= usual and not any(map(_DIGIT.search, records[index])):
            below = votes_for(index)
            if sum(below) >= SURE and min(below) >= 0:
                return Header(index, is_sure=True)
    return Header(None, is_sure=True) if sum(votes) < 0 else Header(first, is_sure=False)


def _speak_for_a_header(votes: list[int]) -> bool:
    # One word above numbers is enough, since the other columns may be named 1, 2, 3.
    return sum(votes) > 0 or (votes[0] >= STRONG and -WEAK not in votes)


def _counts_up(cells: list[str]) -> bool:
    """Whether it names its columns by number, as in ",0,1,2" or "age,2021,2022,2023"."""
    names = [cell.strip() for cell in cells[1:]]
    if len(names) < SURE or is_number(cells[0]) or not all(map(str.isdecimal, names)):
        return False
    pairs = pairwise(names)
    return all(
        len(earlier) <= MAX_DIGITS and str(int(earlier) + 1) == later for earlier, later in pairs
    )


def _has_corner(records: list[list[str]]) -> bool:
    """Whether the first record alone lacks a first cell, as above the names of a matrix's rows."""
    (corner, *names), *below = records
    return not corner.strip() and all(names) and all(cells[0] for cells in below)


def _usual_filled(records: list[list[str]]) -> int:
    counts = sorted(map(_filled, records))
    return max(2, counts[len(counts) // 2])


def _filled(cells: list[str]) -> int:
    """Counts the cells with a value. A data frame leaves the corner of its header empty."""
    count = sum(bool(cell.strip()) for cell in cells)
    return count + 1 if count == len(cells) - 1 and not cells[0].strip() else count


def _kind_of(cell: str) -> _Kind:
    if is_number(cell):
        return "number"
    if _DATE.match(cell):
        return "date"
    if "://" in cell:
        return "address"
    return "words with digits" if _DIGIT.search(cell) else "words"
