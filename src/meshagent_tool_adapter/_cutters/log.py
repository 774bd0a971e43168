"""Logs: the failures and the lines around them, between a short start and the end."""

import heapq
from collections.abc import Iterator

from .._base.measure import head, tail
from .._base.model import Budget
from .failures import Failure, find_failures
from .ranking import Pick, Ranking

START, END = 0.04, 0.10  # the shares of the budget that the two ends are sure to get


def rank(text: str, budget: Budget) -> Ranking | None:
    if not (failures := find_failures(text)):
        return None
    low = len(head(text, budget.share(START)))
    high = len(text) - len(tail(text, budget.share(END)))
    if not any(low <= failure.position < high for failure in failures):
        return Ranking(rest_to_start=0.5 if failures[0].position < low else 0.25)
    ends = [
        (low, 1, Failure(0, 1.0, 0, budget.length // 30)),
        (high - 1, -1, Failure(0, 3.0, budget.length // 12, 0)),
    ]
    seeds = [(failure.position, 0, failure) for failure in failures] + ends
    longest = min(2000, max(300, budget.length // 12))
    return Ranking(_outwards(text, seeds, longest), START, END, rest_to_start=0)


def _outwards(text: str, seeds: list[tuple[int, int, Failure]], longest: int) -> Iterator[Pick]:
    """Grows each seed by a line at a time, in its direction or both, the most valuable first."""
    newline = "\n" if text.count("\n", 0, 1 << 16) > 1 or "\r" not in text else "\r"
    reached: dict[tuple[int, int], float] = {}
    queue = [(-origin.weight, position, way, 0, origin) for position, way, origin in seeds]
    heapq.heapify(queue)
    while queue:
        _, position, direction, distance, origin = heapq.heappop(queue)
        if not 0 <= position < len(text):
            continue
        start = text.rfind(newline, 0, position) + 1
        end = text.find(newline, position) + 1 or len(text)
        reach = origin.weight * (origin.before if direction < 0 else origin.after)
        if reached.get((start, direction), -1) >= reach:
            continue  # another has come this way, and will go further than this one
        reached[start, direction] = reach
        if end - start <= longest:
            yield ((start, end),)
        else:
            left = start if direction else max(start, position - longest // 3)
            yield ((left, min(end, left + longest // (3 if direction else 1))),)
        if direction:
            # A stack frame or a quoted source line is indented, and belongs to what it follows.
            distance += min(end - start, 200) // (3 if "   " in text[start : start + 36] else 1)
        for way, place, half in ((-1, start - 1, origin.before), (1, end, origin.after)):
            if direction in (0, way):
                value = origin.weight / (1 + (distance + 60) / max(1, half))
                heapq.heappush(queue, (-value, place, way, distance, origin))
