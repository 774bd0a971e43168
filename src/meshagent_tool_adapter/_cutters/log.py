"""Logs: failures and the lines around them, then rare lines, between a short start and the end."""

import heapq
from collections.abc import Iterator

from .._base.measure import head, tail
from .failures import Failure
from .ranking import Pick, Ranking
from .rare_lines import find_rare_lines
from .source import Source

START, END = 0.04, 0.10  # the shares of the budget that the two ends are sure to get
RARE = 2.4  # what a rare line weighs, while there are few; a failure weighs more


def rank(source: Source) -> Ranking | None:
    if source.kind == "writing":
        return None
    text, budget, failures = source.text, source.budget, source.failures
    low = len(head(text, budget.share(START)))
    high = len(text) - len(tail(text, budget.share(END)))
    rare = [start for start in find_rare_lines(text, source.newline) if low <= start < high]
    if not rare and not any(low <= failure.position < high for failure in failures):
        return Ranking(rest_to_start=0.25 if failures and failures[0].position >= low else 0.5)
    weight = RARE / max(1, 400 * len(rare) / budget.length)
    seeds = [(start, 0, Failure(start, weight, 20, 20)) for start in rare]
    seeds += [(failure.position, 0, failure) for failure in failures]
    seeds.append((low, 1, Failure(0, 1.0, 0, budget.length // 30)))
    seeds.append((high - 1, -1, Failure(0, 3.0, budget.length // 12, 0)))
    return Ranking(_outwards(source, seeds), START, END, rest_to_start=0)


def _outwards(source: Source, seeds: list[tuple[int, int, Failure]]) -> Iterator[Pick]:
    """Grows each seed by a line at a time, in its direction or both, the most valuable first."""
    text, longest = source.text, min(2000, max(300, source.budget.length // 12))
    reached: dict[tuple[int, int], float] = {}
    queue = [(-origin.weight, position, way, 0, origin) for position, way, origin in seeds]
    heapq.heapify(queue)
    while queue:
        _, position, direction, distance, origin = heapq.heappop(queue)
        if not 0 <= position < len(text):
            continue
        start, end = span = source.line_at(position)
        if end - start > longest:
            left = start if direction else max(start, position - longest // 3)
            span = left, min(end, left + longest // (3 if direction else 1))
        reach = origin.weight * (origin.before if direction < 0 else origin.after)
        if reached.get((span[0], direction), -1) >= reach:
            continue  # another has come this way, and will go further than this one
        reached[span[0], direction] = reach
        yield (span,)
        if direction:
            # A stack frame or a quoted source line is indented, and belongs to what it follows.
            distance += min(end - start, 200) // (3 if "   " in text[start : start + 36] else 1)
        for way, place, half in ((-1, start - 1, origin.before), (1, end, origin.after)):
            if direction in (0, way):
                value = origin.weight / (1 + (distance + 60) / max(1, half))
                heapq.heappush(queue, (-value, place, way, distance, origin))
