"""Spends a budget on a ranking: one loop adds rows to a set until no more fit."""

import bisect
import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from .._base.measure import Budget
from .rows import Ranking, Rows

MARKER_SHARE = 0.15  # The markers after the first may take this share of the budget.
LAST_STRAYS, STRAY_SHARE = 10, 0.15
INSIDE_A_LINE = len(" characters in 99999")  # bytes by which such a gap's marker is longer

_FILE_HEADING = re.compile(rb"==> .* <==")  # `head` and `tail` print such a heading.


def gaps_between(kept: Iterable[int], count: int) -> list[range]:
    """Lists the runs of rows that are not kept."""
    edges = pairwise(sorted({-1, *kept, count}))
    return [range(before + 1, after) for before, after in edges if after > before + 1]


def select(rows: Rows, ranking: Ranking, budget: Budget, marker_size: int) -> set[int]:
    """Chooses the rows to keep. `marker_size` is what each gap costs."""
    selection = _Selection(rows, ranking, budget, marker_size)
    last_words = rows.filling(STRAY_SHARE, reversed(ranking.strays[-LAST_STRAYS:]))
    selection.take([0, len(rows) - 1])
    selection.take(last_words)
    selection.take(ranking.names)
    # A table's description has been paid for, so the start gets its share of what is left.
    start_share = ranking.start_share * budget.length / rows.budget.length
    selection.take(rows.filling(start_share, ranking.start))
    affordable = 1 + int(MARKER_SHARE * budget.length / marker_size)
    selection.take(ranking.order, ranking.most_gaps or affordable)
    selection.take_whole(ranking.sections)
    selection.take(ranking.start)
    selection.lengthen_runs()
    return selection.kept - {-1, len(rows)}


class _Selection:
    def __init__(self, rows: Rows, ranking: Ranking, budget: Budget, marker_size: int) -> None:
        self._rows = rows
        self._unended = set(rows.unended)
        self._budget = budget
        self._marker_size = marker_size
        self._headings = list(filter(None, ranking.headings))
        if ">" in rows.text and "==> " in rows.text:  # One character is sought faster.
            self._headings.insert(0, rows.shaped_like(_FILE_HEADING))
        self.kept = {-1, len(rows)}  # The places beyond both ends count as kept.
        self._gaps = 1
        self._length = marker_size
        self._lines = 0  # the lines of the kept rows

    def take(self, order: Iterable[int], most_gaps: int | None = None) -> None:
        """Keeps rows until one does not fit. One that would open a gap too many is passed over."""
        for row in order:
            if row in self.kept:
                continue
            new = self._with_headings(row) if self._headings else [row]
            more_gaps = self._more_gaps(new)
            if most_gaps and more_gaps > 0 and self._gaps + more_gaps > most_gaps:
                continue
            if not self._keep(new, more_gaps):
                return

    def take_whole(self, sections: Iterable[range]) -> None:
        """Keeps runs of rows until one does not fit."""
        for section in sections:
            new = set(section) - self.kept
            if not self._keep(new, self._more_gaps(new)):
                return

    def lengthen_runs(self) -> None:
        """Gives the room that is left to the rows below those that are kept, in turn."""
        waiting = [gap.start for gap in gaps_between(self.kept, len(self._rows))]
        for row in waiting:  # The list grows as rows are kept.
            if row not in self.kept and self._keep([row], self._more_gaps([row])):
                waiting.append(row + 1)

    def _with_headings(self, row: int) -> list[int]:
        """Lists a row and the headings that it stands under, apart from those that are kept."""
        new = [row]
        if row - 1 in self.kept:
            return new
        outer = -1
        for level in self._headings:
            index = bisect.bisect_right(level, row) - 1
            if index >= 0 and level[index] > outer:
                outer = level[index]
                if outer not in self.kept and outer != row:
                    new.append(outer)
        return new

    def _more_gaps(self, new: Collection[int]) -> int:
        """Counts the gaps that these rows would add. Each splits one, unless it has a neighbour."""
        more = 0
        for row in new:
            more += 1 - (row - 1 in self.kept or row - 1 in new) - (row + 1 in self.kept)
        return more

    def _keep(self, new: Collection[int], more_gaps: int) -> bool:
        """Keeps the rows, if there is room for all of them."""
        length = self._length + more_gaps * self._marker_size
        lines = self._lines
        for row in new:
            length += self._budget.cost(self._rows.shown[row]) + len("\n")
            lines += row not in self._unended or row == len(self._rows) - 1
            if row in self._unended or row - 1 in self._unended:
                length += self._more_inside_a_line(row)
        marker_lines = max(0, self._gaps + more_gaps - 1)  # The first marker's line is free.
        if length > self._budget.length or lines + marker_lines > self._budget.lines:
            return False
        self.kept.update(new)
        self._gaps += more_gaps
        self._length, self._lines = length, lines
        return True

    def _more_inside_a_line(self, row: int) -> int:
        """Counts what a piece of a line adds to the markers. One beside it has paid already."""
        follows_one = row - 1 in self.kept and row - 1 in self._unended
        precedes_one = row + 1 in self.kept and row in self._unended
        return 0 if follows_one or precedes_one else 2 * INSIDE_A_LINE
