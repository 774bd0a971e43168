"""A command's table, as kubectl, docker and ps print one: its start, and then its odd rows.

Spaces are no sure way to tell cells apart, so no figure is stated.
"""

import re
from itertools import islice

from .._base.ordering import in_turn
from .._tables.describe import describe
from .._tables.reading import read_as_text
from .._tables.table import MIN_ROWS, Table
from .failures import SEVERE, find_failures
from .rows import SCAN_LIMIT, Ranking, Rows

# The start's share of the budget. At two thirds, a real listing lost 10 of its 12 failing pods.
START = 1 / 3
HEADER_WITHIN = 10  # lines from the top
SAMPLED = 100  # lines below the header
ALIGNED = 0.9  # the least share of the sampled lines that have a space between two columns

# Capitals with a wide gap, and no number: "NAME   READY", "PID %CPU  RSS", "NAME  CPU(cores)"
_HEADER = re.compile(r"(?=.*\S  +\S)(?!.* \d) *+[%#]?[A-Z](?:\([\w%]+\)|[-A-Z\d_/%+.: ])*+")
_GAP = re.compile(r"(?<=\S) +(?=\S)")
_WIDE_GAP = re.compile(r"  +")
# "Up 3 hours" and "Up 5 hours" are one state.
_AMOUNT = re.compile(r"\b\d+(?= ?[a-z])")


def rank(rows: Rows) -> Ranking | None:
    """Ranks a table whose header is in capitals, over columns that spaces align."""
    lines = rows.lines()
    header = next((line for _, line in islice(lines, HEADER_WITHIN) if _HEADER.fullmatch(line)), "")
    if not header or len(rows.text) > SCAN_LIMIT:
        return None
    body = dict(lines)
    edges = _edges(header, list(islice(body.values(), SAMPLED)))
    if len(body) < MIN_ROWS or not edges:
        return None

    records = (_cells(line, edges) for line in body.values())
    columns = [list(map(_state, cells)) for cells in zip(*records, strict=True)]
    table = Table(_cells(header, edges), columns)
    places = list(body)
    notable = [places[record] for record in describe(read_as_text(table)).notable]
    severe = [failure.row for failure in find_failures(rows) if failure.gravity == SEVERE]
    return Ranking(in_turn([notable, severe]), start=range(len(rows)), start_share=START)


def _edges(header: str, lines: list[str]) -> list[int]:
    """Finds the places between the header's names at which nearly all lines have a space."""

    def spaces_at(place: int) -> int:
        return sum(line[place : place + 1] == " " for line in lines)

    best = (max(reversed(range(*gap.span())), key=spaces_at) for gap in _GAP.finditer(header))
    return [place for place in best if spaces_at(place) >= ALIGNED * len(lines)]


def _cells(line: str, edges: list[int]) -> list[str]:
    """Splits a line at the edges, or at its own gaps if a wide value has shifted it."""
    count = len(edges) + 1
    if not any(line[edge : edge + 1].strip() for edge in edges):
        return [line[start:end] for start, end in zip([0, *edges], [*edges, None], strict=True)]
    cells = _WIDE_GAP.split(line.strip())
    if len(cells) != count:
        cells = line.split(maxsplit=len(edges))
    return cells + [""] * (count - len(cells))


def _state(cell: str) -> str:
    return _AMOUNT.sub("0", cell.strip())
