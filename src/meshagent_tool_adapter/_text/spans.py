"""Chooses which stretches of a text to keep."""

import heapq
import math

from .._model import Budget
from .failures import Failure
from .measure import count_lines, head, size, tail
from .notices import GAP_SIZE

type Span = tuple[int, int]

START, END = 0.04, 0.10  # the shares of the budget that a log's two ends are sure to get


def two_ends(text: str, budget: Budget, share: float = 0.5) -> list[Span]:
    """`share` of the budget goes to the start."""
    start = head(text, Budget(int(budget.length * share), math.ceil(budget.lines * share)))
    lines_left = budget.lines - count_lines(start) or int(not start.endswith(("\n", "\r")))
    end = tail(text, Budget(budget.length - size(start), lines_left))
    return [(0, len(start)), (max(len(start), len(text) - len(end)), len(text))]


def around_failures(text: str, failures: list[Failure], budget: Budget) -> list[Span]:
    """Grows the two ends and each failure by a line at a time, the most valuable line first."""
    first = head(text, Budget(int(budget.length * START), max(1, int(budget.lines * START))))
    last = tail(text, Budget(int(budget.length * END), max(1, int(budget.lines * END))))
    page = _Page(text, (len(first), len(text) - len(last)), budget)
    if not any(page.low <= failure.position < page.high for failure in failures):
        return two_ends(text, budget, 0.5 if failures[0].position < page.low else 0.25)
    page.length -= size(first + last)
    page.lines -= count_lines(first) + count_lines(last)

    # Each entry: minus its value, a position in its line, its direction, distance and origin.
    queue = [(-failure.weight, failure.position, 0, 0, failure) for failure in failures]
    queue.append((-1.0, page.low, 1, 0, Failure(0, 1.0, 0, budget.length // 30)))
    queue.append((-3.0, page.high - 1, -1, 0, Failure(0, 3.0, budget.length // 12, 0)))
    heapq.heapify(queue)
    while queue and page.length > GAP_SIZE and page.lines > 0:
        _, position, direction, distance, origin = heapq.heappop(queue)
        line = page.take(position, direction, origin)
        if line is None:
            continue
        start, end = line
        if direction:
            # A stack frame or a quoted source line is indented, and belongs to what it follows.
            distance += min(end - start, 200) // (3 if "   " in text[start : start + 36] else 1)
        for way, place, reach in ((-1, start - 1, origin.before), (1, end, origin.after)):
            if direction in (0, way):
                value = origin.weight / (1 + (distance + 60) / max(1, reach))
                heapq.heappush(queue, (-value, place, way, distance, origin))

    # What very long lines left unspent goes to the end.
    spare = Budget(size(last) + page.length, count_lines(last) + page.lines)
    ending = (len(text) - max(len(last), len(tail(text, spare))), len(text))
    return _merged([(0, len(first)), *page.kept.values(), ending])


class _Page:
    """The lines kept between the two ends, and what is left of the budget."""

    def __init__(self, text: str, bounds: Span, budget: Budget) -> None:
        self.text, (self.low, self.high) = text, bounds
        self.length, self.lines = budget.length, budget.lines
        self.longest = min(2000, max(300, budget.length // 12))  # of a longer line, a part is kept
        self.gap = GAP_SIZE if budget.handle else GAP_SIZE - 22
        self.newline = "\n" if text.count("\n", 0, 1 << 16) > 1 or "\r" not in text else "\r"
        self.kept: dict[int, Span] = {}  # by the start of its line
        self.edges = set(bounds)
        self.reached: dict[tuple[int, int], float] = {}

    def take(self, position: int, direction: int, origin: Failure) -> Span | None:
        """Keeps the line at a position. Returns it, unless there is no point in going on."""
        if not self.low <= position < self.high:
            return self._leave_end(position, direction)
        text = self.text
        start = text.rfind(self.newline, self.low, position) + 1 or self.low
        end = text.find(self.newline, position, self.high) + 1 or self.high
        # Another failure has come this way, and will go further than this one.
        reach = origin.weight * (origin.before if direction < 0 else origin.after)
        if self.reached.get((start, direction), -1) >= reach:
            return None
        self.reached[start, direction] = reach
        if start in self.kept:
            return start, end
        span = start, end
        if end - start > self.longest:
            left = start if direction else max(start, position - self.longest // 3)
            span = left, min(end, left + self.longest // (3 if direction else 1))
        gaps = 1 - (span[0] in self.edges) - (span[1] in self.edges)
        shown = text[span[0] : span[1]]
        length, lines = size(shown) + gaps * self.gap, count_lines(shown) + gaps
        if length > self.length or lines > self.lines:
            return None
        self.length, self.lines = self.length - length, self.lines - lines
        self.kept[start] = span
        self.edges.update(span)
        return start, end

    def _leave_end(self, position: int, direction: int) -> Span | None:
        """A failure inside one of the two ends still draws in the lines that border on it."""
        if direction or self.low >= self.high:
            return None
        return (self.high, len(self.text)) if position >= self.high else (0, self.low)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
