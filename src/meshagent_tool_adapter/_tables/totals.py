"""Finds total and subtotal rows by their arithmetic, and never by their labels.

A subtotal equals the run of rows before it, back to the last subtotal. Small numbers do that by
chance, so one match proves nothing: the runs must follow each other from one end of the column to
the other. That is tried from both ends, since a subtotal may head its rows. A total of subtotals is
a link in the same chain. What is left may hold a grand total, anywhere: a row that equals all the
rest. In each case, the sums must have enough digits or parts to rule out a coincidence.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .columns import Column, Figures
from .table import MIN_ROWS, sample_of

# Evidence is counted in digits: a coincidence gets about ten times less likely with each.
SURE, SUSPICIOUS = 2.5, 6  # for a whole chain, and for one that breaks off
PARTS_PER_DIGIT, MOST_FOR_PARTS = 5, 3  # a number that equals many others stands out by its size

LOOSE_ROWS = 3  # that may follow a chain, such as an average
MAX_OPEN = 8  # links from which a run is followed at one time
MAX_SINGLES = 5  # runs of one row after each other; more are just equal values
MAX_LEVEL = 1000  # subtotals that a higher one may add up, unless it adds up all
WANDERING = 10  # times the greatest number: how far a running sum with both signs may stray
ROUNDING = 0.001  # of a total: the most by which its rounded parts may miss it
NEARLY = 0.1  # and by which a row may miss the sum of the others, to be named as a possible total
MAX_BLOCK = 50  # rows at one end that together may repeat the rest
BLOCK_DIGITS = 5  # that a sum needs, for such a block to be no accident
NOISE_PARTS = 100  # adding floats may miss by one of so many parts of the last digit
MAX_DECIMALS, SAMPLED = 6, 50


class Totals(NamedTuple):
    rows: set[int]
    doubtful: set[int]  # they may be totals, and cannot be shown to be


class _Link(NamedTuple):
    """The place after a subtotal, from which the next run starts."""

    seen: int  # the numbers up to here, apart from zeros
    running: float  # their sum
    data: float  # their sum without the totals among them
    row: int | None = None  # of the subtotal; the two links at the start have none
    value: float = 0
    parts: int = 0  # the numbers in its run; a total of subtotals has none
    singles: int = 0  # runs of one number, counted back from this one
    before: "_Link | None" = None


def find_totals(columns: Sequence[Column]) -> Totals:
    totals = Totals(set(), set())
    for column in columns:
        if column.figures and column.figures.least < column.figures.greatest:
            found = _Search(column.cells, column.figures).run()
            totals.rows.update(found.rows)
            totals.doubtful.update(found.doubtful)
    return Totals(totals.rows, totals.doubtful - totals.rows)


class _Search:
    """Looks for the totals in one column."""

    def __init__(self, cells: list[Any], figures: Figures) -> None:
        self._cells = cells
        self._figures = figures
        self._extreme = max(figures.least, figures.greatest, key=abs)
        self._has_one_sign = figures.least >= 0 or figures.greatest <= 0
        self._unit = _unit_of(cells)

    def run(self) -> Totals:
        """Looks for totals below their parts, then above them, and then anywhere."""
        rows: set[int] = set()
        doubtful: set[int] = set()
        forwards = range(len(self._cells))
        for order, cells in ((forwards, self._cells), (forwards[::-1], reversed(self._cells))):
            numbers = ((row, cell) for row, cell in zip(order, cells, strict=True) if cell)
            links, is_whole = self._longest_chain(numbers)
            evidence = self._evidence(links)
            found = {link.row for link in links if link.row is not None}
            if is_whole and evidence >= SURE and not self._is_a_series(links):
                rows = found
                doubtful = set()
                break
            if evidence >= SUSPICIOUS and not is_whole:
                doubtful = found
        grand = self._grand_total(rows)
        return Totals(rows | grand.rows, doubtful | grand.doubtful | self._repeating_block(rows))

    def _longest_chain(self, numbers: Iterator[tuple[int, float]]) -> tuple[list[_Link], bool]:
        """Gives the links of the chain that gets furthest, and whether it gets to the end."""
        reach = abs(self._extreme) * (1 + 2 * ROUNDING if self._has_one_sign else WANDERING)
        last = _Link(0, 0, 0)
        open_links, seen, running = [last], 0, 0.0
        for row, value in numbers:
            link = self._link_at(open_links, seen, running, row, value)
            seen += 1
            running += value
            if seen == 1:  # the first number may be a grand total, and no part of a run
                open_links.append(_Link(seen, running, 0))
            if link:
                last = link
                open_links.append(link)
            if len(open_links) > MAX_OPEN:
                open_links.remove(min(open_links[:-1], key=_worth))
            open_links = [each for each in open_links if abs(running - each.running) <= reach]
            if not open_links:
                break
        loose = seen - last.seen + len(list(itertools.islice(numbers, LOOSE_ROWS + 1)))
        return list(_chain_to(last)), loose <= LOOSE_ROWS

    def _link_at(
        self, open_links: list[_Link], seen: int, running: float, row: int, value: float
    ) -> _Link | None:
        """Gives a new link, if this number is the sum of a run or of some subtotals."""
        for link in open_links:
            parts, run = seen - link.seen, running - link.running
            singles = link.singles + 1 if parts == 1 else 0
            if parts:
                matches = singles <= MAX_SINGLES and self._equals(value, run, parts)
            else:
                matches = self._adds_up_subtotals(link, value)
            if matches:
                data = link.data + run
                return _Link(seen + 1, running + value, data, row, value, parts, singles, link)
        return None

    def _adds_up_subtotals(self, link: _Link, value: float) -> bool:
        if link.row is None:
            return False
        if self._equals(value, link.data, link.seen):
            return link.value != value or link.parts > 1
        for earlier in itertools.islice(_chain_to(link), 2, MAX_LEVEL):
            since = link.data - earlier.data
            if self._equals(value, since, link.seen - earlier.seen):
                return True
            if self._has_one_sign and abs(since) > abs(value):
                break
        return False

    def _grand_total(self, subtotals: set[int]) -> Totals:
        """Finds the greatest of the other rows, if it equals the rest. It may stand twice."""
        cells, extreme, total = self._cells, self._extreme, self._figures.total
        if subtotals:
            cells = [None if row in subtotals else cell for row, cell in enumerate(cells)]
            extreme = max(filter(None, cells), key=abs, default=0)
            total = sum(filter(None, cells))
        copies = round(total / extreme) - 1 if extreme else 0
        if copies not in (1, 2):
            return Totals(set(), set())
        rows = {row for row, cell in enumerate(cells) if cell == extreme}
        parts = sum(map(bool, cells)) - len(rows)
        rest = total - len(rows) * extreme
        is_doubling = extreme / 2 in cells and extreme / 4 in cells  # as in 1, 1, 2, 4, 8
        if parts < 2 or is_doubling:
            return Totals(set(), set())
        if self._equals(extreme, rest, parts) and self._digits(extreme, parts) >= SURE:
            # With both signs, any row might be half of the sum. But then it is not the greatest.
            return Totals(rows, set())
        is_near = parts >= MIN_ROWS and abs(extreme - rest) <= NEARLY * abs(extreme)
        return Totals(set(), rows if is_near and self._has_one_sign else set())

    def _repeating_block(self, subtotals: set[int]) -> set[int]:
        """Finds rows at one end that add up to all the others, as a total for each region would."""
        count, total = len(self._cells), self._figures.total
        if subtotals or count < 2 * MAX_BLOCK or abs(total) < self._unit * 10**BLOCK_DIGITS:
            return set()
        for end in (range(MAX_BLOCK), range(count - 1, count - 1 - MAX_BLOCK, -1)):
            sums = itertools.accumulate(self._cells[row] or 0 for row in end)
            for length, block in enumerate(sums, 1):
                # It is half of the column's sum; or two thirds, if a grand total is among them.
                if length > 1 and any(
                    math.isclose(block, share * total) for share in (1 / 2, 2 / 3)
                ):
                    return {row for row in end[:length] if self._cells[row]}
        return set()

    def _equals(self, value: float, added: float, parts: int) -> bool:
        """Whether a number is a sum, as nearly as rounding its parts allows."""
        rounding = self._unit * math.sqrt(parts) if parts > 1 else 0
        allowed = min(rounding, ROUNDING * abs(value))
        return math.isclose(value, added, abs_tol=max(allowed, self._unit / NOISE_PARTS))

    def _evidence(self, links: list[_Link]) -> float:
        """Counts each sum once, since a column that runs 1, 2, 3, 1, 2, 3 repeats one accident."""
        sums = {link.value: link.parts for link in links if link.parts > 1}
        return sum(itertools.starmap(self._digits, sums.items()))

    def _digits(self, value: float, parts: int) -> float:
        significant = len(str(round(abs(value) / self._unit)).rstrip("0"))
        for_parts = min(MOST_FOR_PARTS, parts / PARTS_PER_DIGIT) if self._has_one_sign else 0
        return significant - 1 + for_parts

    def _is_a_series(self, links: list[_Link]) -> bool:
        """Whether each number just grows out of those before it, as in 1, 2, 4 or 1, 2, 3, 5, 8."""
        sums = [link.value for link in links if link.parts]
        if len(sums) == 1:
            return sums[0] / 2 in self._cells and sums[0] / 4 in self._cells
        numbers = list(filter(None, self._cells))
        return numbers in (sorted(numbers), sorted(numbers, reverse=True))


def _chain_to(link: _Link | None) -> Iterator[_Link]:
    while link:
        yield link
        link = link.before


def _worth(link: _Link) -> float:
    """A link after a long run is likely to be real, and so is the start of the column."""
    return math.inf if link.row is None else link.parts or 2


def _unit_of(cells: list[Any]) -> float:
    """Gives the value of the last decimal place that a column's numbers use."""
    sample = [cell for cell in sample_of(cells, SAMPLED) if cell]
    for decimals in range(MAX_DECIMALS):
        if all(round(number, decimals) == number for number in sample):
            return 10.0**-decimals
    return 10.0**-MAX_DECIMALS
