"""Logs: both ends, the failures with the lines around them, and lines of a rare shape.

Each failure and each rare line has a score, which spreads to its neighbours and fades with their
distance. So a grave failure gets its whole traceback before a warning gets a second line.
"""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, count, pairwise

from .._base.ordering import in_turn
from .failures import Failure, find_failures
from .rows import Ranking, Rows

START, END = 0.04, 0.1  # shares of the budget that the two ends are sure to get
END_WEIGHT, END_REACH = 3.0, 1 / 1000  # The reach is in rows for each byte of the budget.
# A row below the first score is not worth a place. One above the second is near a failure.
FAINT, CLOSE = 0.15, 2.5
MAX_SEEDS = 400

SURE_SHARE = 0.5  # In a log, this share of the lines have times, or read as a program's reports.
# Quoted source counts too, if at least this share of the lines are reports.
DIAGNOSTIC_SHARE = 0.05
IN_ORDER = 0.7  # the least share of a log's times that are no earlier than the one before
VERDICT_WITHIN = 12  # rows from the end

# A shape is rare up to the first count of lines, and a word is common from the second.
RARE, COMMON = 3, 8
# The weight and the reach of a rare line, while such lines are few. A failure weighs more.
RARE_WEIGHT, RARE_REACH = 2.4, 0.2
BYTES_PER_RARE_LINE = 400  # If each rare line has less of the budget than this, each weighs less.
MAX_RARE_SHARE = 0.25  # If more than this share of all lines are rare, being rare says nothing.
MAX_SHAPES = 100_000

# "2026-03-01 10:15:02", "Mar  1 10:15:02", "[10:15:02" or "E0301 10:15:02", at a line's start. A
# CI job's and step's names, or a container's, may stand before it: "web-1  | 10:15:02".
_TIMED = re.compile(
    r"(?:[^\t]*\t[^\t]*\t|\S+ +\| )?\W{0,3}"
    r"((?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d |[IWEF]\d{4} )?\d\d:\d\d:\d\d)"
)
_REPORT = re.compile(
    r"\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|PASS|FAIL|FAILED)\b(?! ?=)"
    r"|\S+:\d+(?::\d+)?: (?:error|warning|note|in |\w+Error)"  # a.c:4:9: error
    r"|(?:error|warning)(?:\[\w+\])?: |\s*--> "  # a diagnostic, and its place
    r"|\S+::\S+ (?:PASSED|FAILED)|\s*[✓✔✕✗✖]"
    r"|.* \.\.\. (?:ok|FAIL|ERROR)|=== RUN|\s*--- (?:PASS|FAIL)"
    r"|\[ *\d+(?:/\d+|%)\] \w|make(?:\[\d+\])?: |#\d+ \d+\.\d+ "  # [ 12%] Building
    r"|\s*(?:Compiling|Collecting|Downloading|Unpacking|Linking) \S"
    r"|\s+at \S+ ?\(.*\)$|\s+\d+:\d+ +(?:error|warning) "  # a stack frame; ESLint
)
# The source under a diagnostic: "12 | a = b", "   | ^^^". Help texts have such lines too.
_QUOTED_SOURCE = re.compile(r"\s*\d* +\| ")
# How a test run or a build ends: "=== 2 failed, 9 passed in 3.1s ===", "Ran 9 tests in 0.1s"
_VERDICT = re.compile(
    r"=* ?\d+ (?:failed|passed|errors?)\b.* in [\d.]+s|Ran \d+ tests? in |test result: "
    r"|Tests?:? +\d+ (?:failed|passed)|BUILD (?:FAIL|SUCCESS)|\d+ (?:examples|runs), \d+ "
)
# A shape has no digits, so the next two patterns allow for what is left of a timestamp.
# "=== name ===", "____ test_sum ____", "## Name", "> Task :build", "TASK [copy] ***"
_SECTION = re.compile(
    rb"(?:\S*Z )?(?:[-=_*#]{3,} ?[^-=_*#\s].*[-=_*#]{3,}\s*$|#{2,6} \S|> Task |TASK \[)"
)
_PATH = re.compile(rb"(?:\S*Z )?\S*[/\\]\S*\.\w+\s*$")
_UNDER_A_PATH = re.compile(r"(?:\S+)? +\d+:\d+ ")  # "  12:5  error  'a' is unused"


def rank(rows: Rows) -> Ranking | None:
    if not is_a_log(rows):
        return None
    last = len(rows) - 1
    seeds = [*find_failures(rows)[:MAX_SEEDS], *_rare_lines(rows)[:MAX_SEEDS]]
    seeds.append(Failure(last, END_WEIGHT, before=END_REACH * rows.budget.length))
    start, end = range(len(rows)), range(len(rows))[::-1]
    ends = chain(rows.filling(START, start), rows.filling(END, end))
    order = chain(ends, around(seeds, len(rows), least=FAINT), in_turn([end, start]))
    return Ranking(order, headings=headings_of(rows))


def is_a_log(rows: Rows) -> bool:
    """Whether a text was surely written as things happened, the oldest first."""
    if rows.hint == "log":
        return True
    times = [found[1] for found in map(_TIMED.match, rows.sample) if found]
    if len(times) > SURE_SHARE * len(rows.sample):
        # `git log` and `journalctl -r` have times too, and put the newest first.
        steps = [earlier < later for earlier, later in pairwise(times) if earlier != later]
        return sum(steps) >= IN_ORDER * len(steps)
    has_verdict = any(map(_VERDICT.match, rows.shown[-VERDICT_WITHIN:]))
    reports = rows.share_like(_REPORT)
    if reports >= DIAGNOSTIC_SHARE:
        reports += rows.share_like(_QUOTED_SOURCE)
    return has_verdict or reports > SURE_SHARE


def headings_of(rows: Rows) -> list[list[int]]:
    """Finds the sections of a text, and the files under which a linter lists what it found."""
    paths = [row for row in rows.shaped_like(_PATH) if row + 1 < len(rows)]
    files = [row for row in paths if _UNDER_A_PATH.match(rows.shown[row + 1])]
    return [rows.shaped_like(_SECTION), files]


def around(seeds: Iterable[Failure], length: int, least: float) -> Iterator[int]:
    """Gives the seeds and their neighbours, the highest score first, down to the least."""

    def outwards(seed: Failure, step: int, reach: float) -> Iterator[tuple[float, int]]:
        """Scores the rows on one side. At `reach` rows from the seed, the score has halved."""
        for distance in count():
            row = seed.row + step * distance
            score = seed.weight / (1 + distance / reach)
            if not 0 <= row < length or (distance and score < least):
                return
            yield -score, row

    sides = []
    for seed in seeds:
        sides += [outwards(seed, -1, seed.before), outwards(seed, 1, seed.after)]
    return (row for _, row in heapq.merge(*sides))


def _rare_lines(rows: Rows) -> list[Failure]:
    """Finds the lines that are unlike the others, in any language, the rarest first.

    Words that are rare themselves, such as names and ids, all count as the same word.
    """
    if len(rows.shapes) > MAX_SHAPES:
        return []
    words: Counter[bytes] = Counter()
    for shape, copies in rows.shapes.items():
        words.update(shape.split() * min(len(copies), COMMON))
    patterns = {
        shape: tuple([word if words[word] >= COMMON else b"*" for word in shape.split()])
        for shape in rows.shapes
    }
    totals: Counter[tuple[bytes, ...]] = Counter()
    for shape, pattern in patterns.items():
        totals[pattern] += len(rows.shapes[shape])
    rare = {shape for shape, pattern in patterns.items() if pattern and totals[pattern] <= RARE}
    if not rare or len(rare) > MAX_RARE_SHARE * len(rows):
        return []
    found = sorted(rows.with_shape(rare), key=lambda each: totals[patterns[each[1]]])
    weight = RARE_WEIGHT / max(1, BYTES_PER_RARE_LINE * len(found) / rows.budget.length)
    return [Failure(row, weight, RARE_REACH, RARE_REACH) for row, _ in found]
