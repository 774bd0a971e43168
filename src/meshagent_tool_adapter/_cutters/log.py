"""Logs, and texts of no known kind: failures and the lines around them, then rare lines.

Each failure and each rare line is a seed, and so are the two ends. A seed grows outwards by a line
at a time, and a line is worth less the further it lies from its seed. The most valuable line of
all comes next, so a grave failure gets its whole traceback before a warning gets a second line.
"""

import heapq
import re
from collections.abc import Iterator
from typing import NamedTuple

from .._base.measure import head, tail
from .failures import Failure
from .ranking import FAIR_START, Pick, Ranking, Span
from .rare_lines import find_rare_lines
from .source import Source, stray
from .text_kind import log_likeness

# The shares of the budget that the two ends are sure to get.
START = {"surely": 0.04, "a little": 0.25, "not": FAIR_START}
END = 0.10
REST_TO_START = 0.25  # if there is nothing to keep between them
FEW = 20  # failures

RARE = 2.4  # what a rare line weighs, while there are few; a failure weighs more
BYTES_PER_RARE_LINE = 400  # of the budget; with more of them than that, each weighs less
RARE_REACH = 20  # characters
START_WEIGHT, START_REACH = 1.0, 1 / 30  # the reach is a share of the budget
END_WEIGHT, END_REACH = 3.0, 1 / 12

SHORTEST_CLIP, LONGEST_CLIP, CLIP_SHARE = 300, 2000, 1 / 12  # how much of one line is kept
CONTEXT_PARTS = 3  # a neighbour, or what stands before a failure's word, gets one part of a clip
INDENT_DISCOUNT = 3  # an indented line counts as so many times shorter
STEP, LONGEST_STEP = 60, 200  # characters: the least distance to a line, and the most across one
INDENT_WITHIN = 36  # characters, so that a timestamp may stand before the indent
MAX_ABOVE = 200  # lines between a diagnostic and the name of its file

UP, BOTH, DOWN = -1, 0, 1

# rustc and ruff give a diagnostic's place on the line below its rule: " --> src/a.py:4:20"
_PLACE = re.compile(r"(?:\S+)? +--> \S")
# ESLint gives it on a line above all of that file's: "  12:5  error  'a' is unused  no-unused-vars"
_UNDER_A_FILE = re.compile(r"(?:\S+)? +\d+:\d+ +(?:error|warning|✖|⚠) ")


class _Step(NamedTuple):
    """A line that a seed may take next. As tuples, the most valuable sorts first."""

    negated_value: float
    position: int
    direction: int
    distance: int  # from the seed, in characters
    seed: Failure


def rank(source: Source) -> Ranking | None:
    """Ranks any text but prose and source, by its failures and its rare lines."""
    if source.kind == "writing":
        return None
    text, budget, failures = source.text, source.budget, source.failures
    start = START["surely" if source.hint == "log" else log_likeness(source.sample)]
    low = len(head(text, budget.share(start)))
    high = len(text) - len(tail(text, budget.share(END)))
    rare = [line for line in find_rare_lines(text, source.newline) if low <= line < high]
    if not rare and not failures:
        return Ranking()
    if not rare and not any(low <= failure.position < high for failure in failures):
        # The two ends hold them all. They are picked for the sake of a second, shorter cut.
        gravest = heapq.nlargest(FEW, failures, key=lambda failure: failure.weight)
        picks = [(stray(source.line_at(failure.position)),) for failure in gravest]
        return Ranking(start, END, picks=picks, rest_to_start=REST_TO_START)

    weight = RARE / max(1, BYTES_PER_RARE_LINE * len(rare) / budget.length)
    seeds = [(Failure(line, weight, RARE_REACH, RARE_REACH), BOTH) for line in rare]
    seeds += [(failure, BOTH) for failure in failures]
    seeds.append((Failure(low, START_WEIGHT, 0, int(START_REACH * budget.length)), DOWN))
    seeds.append((Failure(high - 1, END_WEIGHT, int(END_REACH * budget.length), 0), UP))
    first = [_Step(-seed.weight, seed.position, direction, 0, seed) for seed, direction in seeds]
    return Ranking(start, END, picks=_outwards(source, first, (low - 1, high)), rest_to_start=0)


def _outwards(source: Source, queue: list[_Step], edges: tuple[int, int]) -> Iterator[Pick]:
    """Grows each seed by a line at a time. `edges` are the innermost lines of the two ends."""
    for edge in edges:
        companions = _companions(source, source.line_at(max(0, edge)))
        if companions:
            yield companions
    furthest: dict[tuple[int, int], float] = {}  # the greatest reach that has passed a line
    heapq.heapify(queue)
    while queue:
        step = heapq.heappop(queue)
        if not 0 <= step.position < len(source.text):
            continue
        line = source.line_at(step.position)
        span = _part_of(line, step, source.budget.length)
        reach = step.seed.weight * (step.seed.before if step.direction == UP else step.seed.after)
        if furthest.get((span[0], step.direction), -1) >= reach:
            continue  # another has come this way, and will go further than this one
        furthest[span[0], step.direction] = reach
        yield (span, *_companions(source, line))
        for following in _next_steps(source.text, line, step):
            heapq.heappush(queue, following)


def _part_of(line: Span, step: _Step, budget: int) -> Span:
    """Gives a line; or of a long one, what surrounds the seed, or else its start."""
    start, end = line
    longest = min(LONGEST_CLIP, max(SHORTEST_CLIP, int(CLIP_SHARE * budget)))
    if end - start <= longest:
        return line
    if step.direction != BOTH:
        return start, start + longest // CONTEXT_PARTS
    left = max(start, step.position - longest // CONTEXT_PARTS)
    return left, min(end, left + longest)


def _next_steps(text: str, line: Span, step: _Step) -> Iterator[_Step]:
    start, end = line
    seed, distance = step.seed, step.distance
    if step.direction != BOTH:
        across = min(end - start, LONGEST_STEP)
        # A stack frame or a quoted source line is indented, and belongs to what it follows.
        is_indented = "   " in text[start : start + INDENT_WITHIN]
        distance += across // INDENT_DISCOUNT if is_indented else across
    for direction, position, half in ((UP, start - 1, seed.before), (DOWN, end, seed.after)):
        if step.direction in (BOTH, direction):
            value = seed.weight / (1 + (distance + STEP) / max(1, half))
            yield _Step(-value, position, direction, distance, seed)


def _companions(source: Source, line: Span) -> Pick:
    """Gives the line without which a diagnostic would lack its rule or its place, if any."""
    text = source.text
    start, end = line
    if _PLACE.match(text, end, end + LONGEST_STEP):
        return (stray(source.line_at(end)),)
    if start and _PLACE.match(text, start, start + LONGEST_STEP):
        return (stray(source.line_at(start - 1)),)
    for _ in range(MAX_ABOVE):
        if not start or not _UNDER_A_FILE.match(text, start, start + LONGEST_STEP):
            return () if start == line[0] else (stray(source.line_at(start)),)
        start = source.line_at(start - 1)[0]
    return ()
