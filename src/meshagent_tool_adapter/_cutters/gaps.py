"""Keeps account of which parts of a text are left out, and of what the rest costs.

At first the whole text is one gap. Keeping a span takes it out of the gaps that it touches, which
may shorten, split or close them. The cost is the text that is kept, and a marker for each gap but
one: the first marker carries the notice, which the budget does not count.
"""

import bisect
from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

from .._base.measure import count_lines
from .._base.model import Budget
from .ranking import Pick, Span

FEW_LINES = 2  # so few are kept rather than marked as missing, if they are short


class MarkerSize(NamedTuple):
    plain: int  # bytes of a marker between whole lines
    inside_a_line: int  # how many more it takes otherwise


class Cost(NamedTuple):
    length: int = 0  # bytes, with those of the markers
    lines: int = 0
    markers: int = 0  # bytes of the markers alone


class Change(NamedTuple):
    """What keeping a pick would do: `gaps` would take the place of those from `low` to `high`."""

    low: int
    high: int
    gaps: list[Span]
    cost: Cost  # of all that is then kept


class Parts:
    """The stretches of a text that are at hand. After a first cut, that is only what it kept."""

    def __init__(self, parts: dict[int, str], length: int) -> None:
        self._parts = parts  # each under its start; the first starts at 0, even if it is empty
        self._starts = list(parts)
        self.length = length  # of the whole text

    def read(self, start: int, end: int) -> str:
        """Gives the text from the start, as far towards the end as it is at hand in one piece."""
        base = self._starts[bisect.bisect_right(self._starts, start) - 1]
        return self._parts[base][start - base : end - base]

    def within(self, gap: Span) -> list[Span]:
        """Lists the stretches of a gap that are at hand."""
        low, high = gap
        first = bisect.bisect_right(self._starts, low) - 1
        last = bisect.bisect_left(self._starts, high)
        stretches = []
        for base in self._starts[first:last]:
            start, end = max(low, base), min(high, base + len(self._parts[base]))
            if start < end:
                stretches.append((start, end))
        return stretches


class Gaps:
    def __init__(self, parts: Parts, marker: MarkerSize, size_of: Callable[[str], int]) -> None:
        self._parts = parts
        self._marker = marker
        self._size_of = size_of
        self.spans: list[Span] = [(0, parts.length)]
        self.cost = Cost()

    @property
    def used(self) -> Budget:
        return Budget(self.cost.length, self.cost.lines)

    def kept(self) -> list[Span]:
        """Lists what is kept. The first starts the text and the last ends it, even if empty."""
        edges = [0, *(edge for gap in self.spans for edge in gap), self._parts.length]
        return list(zip(edges[::2], edges[1::2], strict=True))

    def has(self, pick: Pick) -> bool:
        """Whether all of a pick is kept."""
        for start, end in pick:
            index = self._first_after(start)
            if index < len(self.spans) and self.spans[index][0] < end:
                return False
        return True

    def is_short(self, gap: Span, longest: int) -> bool:
        """Whether a gap is a line or two of at most so many characters, all at hand."""
        start, end = gap
        if end - start > longest:
            return False
        text = self._parts.read(start, end)
        return len(text) == end - start and count_lines(text) <= FEW_LINES

    def change_for(self, pick: Pick, absorbing: int) -> Change:
        """Works out what keeping a pick would do, with any short gap that it would leave."""
        low = self._first_after(min(start for start, _ in pick))
        high = bisect.bisect_left(self.spans, max(end for _, end in pick), key=itemgetter(0))
        change = Change(low, high, self.spans[low:high], self.cost)
        for span in pick:
            change = self._with(change, span, absorbing)
        return change

    def apply(self, change: Change) -> None:
        self.spans[change.low : change.high] = change.gaps
        self.cost = change.cost

    def _first_after(self, position: int) -> int:
        """Gives the index of the first gap that ends after a position."""
        return bisect.bisect_right(self.spans, position, key=itemgetter(1))

    def _with(self, change: Change, span: Span, absorbing: int) -> Change:
        """Extends a change by one more span."""
        start, end = span
        gaps, cost = list(change.gaps), change.cost
        elsewhere = len(self.spans) - (change.high - change.low)
        index = bisect.bisect_right(gaps, start, key=itemgetter(1))
        while start < end and index < len(gaps) and gaps[index][0] < end:
            left_over, cost = self._split(gaps[index], span, elsewhere + len(gaps), absorbing, cost)
            gaps[index : index + 1] = left_over
            index += len(left_over)
        return Change(change.low, change.high, gaps, cost)

    def _split(
        self, gap: Span, span: Span, gap_count: int, absorbing: int, cost: Cost
    ) -> tuple[list[Span], Cost]:
        """Takes a span out of one gap. Gives what is left of the gap, and the new cost."""
        low, high = gap
        start, end = max(low, span[0]), min(high, span[1])
        if gap_count > 1:  # closing the only gap saves nothing
            start = low if self.is_short((low, start), absorbing) else start
            end = high if self.is_short((end, high), absorbing) else end
        left_over = [(a, b) for a, b in ((low, start), (end, high)) if a < b]

        new_count = gap_count - 1 + len(left_over)
        more_markers = max(1, new_count) - gap_count
        marker_bytes = more_markers * self._marker.plain
        new_edges = {start, end} - {low, high}
        if new_count > 1 and any(map(self._is_inside_a_line, new_edges)):
            marker_bytes += self._marker.inside_a_line
        text = self._parts.read(start, end)
        return left_over, Cost(
            length=cost.length + self._size_of(text) + marker_bytes,
            lines=cost.lines + count_lines(text) + more_markers,
            markers=cost.markers + marker_bytes,
        )

    def _is_inside_a_line(self, position: int) -> bool:
        return self._parts.read(position - 1, position) not in ("\n", "\r")
