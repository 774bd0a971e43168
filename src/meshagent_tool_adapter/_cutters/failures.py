"""Finds the rows of a text that report a failure, and weighs each.

One fast scan finds the shapes that hold a suspect word. Copies of a message are then rated once, as
severe, doubtful, a warning or nothing. Last, a message weighs less the more of its kind there are.
"""

import functools
import re
import string
from collections import Counter
from typing import Any, NamedTuple

from .rows import Rows

SEVERE, DOUBTFUL, WARNING = 10.0, 2.5, 0.8  # weights
SIMILAR_TO_HALVE = 3  # After this many messages of one kind, the next weighs half.
COPY_PENALTY = 1.5  # The second copy of a message weighs 1 / (1 + this) of the first.
MAX_COPIES = 200  # the most copies of one message that are remembered, beside its last

# The distance, in rows, at which the rows around a failure are worth half.
BEFORE_AN_EXIT, BEFORE_SEVERE, BEFORE_OTHERS = 12.0, 1.5, 0.6  # An exit's cause is above it.
AFTER_A_TRACE, AFTER_SEVERE, AFTER_OTHERS = 16.0, 5.0, 1.5

# A shape is worth reading if it holds one of these, in any case. Shapes have no digits.
_SUSPECT = (
    r"error|\berr\b|fail|fatal|panic|traceback|exception|warn|critical|severe|assert|abort|crash"
    r"|denied|refused|not found|no such|no \w+ found|cannot|can't|could not|couldn't|unable to"
    r"|timed? ?out|segmentation|sig(?:segv|kill|bus|ill)|killed|core dumped|out of memory|no space"
    r"|undefined|unresolved|not ok|exit (?:code|status)|exited|non-zero|sanitizer|data race"
    r"|deadlock|conflict|caused by|\*\*\* |\bE {3}|\b[EF] ::|\.\w+::(?:\W|$)|✗|✘|✕|✖|❌|●"
)
# Copies of a message differ in their times and counts; but "0 failed" is no "1 failed".
_NUMBER = re.compile(r"(?<![ =])\d+|[1-9]\d*")
# A test that passed, whatever its name holds: "test_error ... ok", "✓ fails politely"
_PASSED = re.compile(
    r"\b(?:PASS(?:ED)?|SKIP(?:PED)?|XFAIL|XPASS)\b|\.\.\. ?(?:ok|skipped|ignored|expected failure)"
    r"|(?<!not )\bok +\d+ |^\s*ok\s|[✓✔√]|\[ +(?:OK|RUN) +\]|=== (?:RUN|CONT|PAUSE)|\.Passed\b"
    r"|^\s*Passed "
)
# "0 errors", "error: null"
_NOTHING_FAILED = re.compile(
    r"\b(?:0|no|zero|without) (?:tests? )?(?:errors?|fail\w*|warnings?)\b"
    r"|(?:errors?|fail\w*|warnings?)\"?\s*[:=]\s*(?:0\b(?![.x])|null|false|none|<?nil|\"\"|\[\])",
    re.IGNORECASE,
)
# What makes a later "error" on its line a quotation: "INFO", "level=debug", "echo "
_LOW_LEVEL = re.compile(
    r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING)\b|(?i:level\"?[=:] ?\"?(?:debug|info|warn))"
    r"|\b(?:\w*[wW]arning|note)(?:\[[\w-]+\]| \w+\d)?[:\]]|\bnpm warn|\becho "
)
# A word on its own: not part of a name, a path or a command-line flag.
_START, _END = r"(?<![\w/\\.-])", r"(?![\w/\\-]|\.\w)"
# "ERROR", "error[E0308]:", "level=fatal", "KeyError: 3", "Segmentation fault", "2 failed"
_SEVERE = re.compile(
    rf"{_START}(?:ERROR|ERR!?|FAIL(?:ED|URES?)?|FATAL|PANIC|CRITICAL|SEVERE|CONFLICT){_END}"
    rf"|{_START}(?i:error|fatal|panic|failure)(?: ?\[[\w-]+\]| [A-Z]+\d+|\(\w+\))?(?::(?!:)|\])"
    r"|(?i:(?:level|severity)\"?[=:] ?\"?(?:error|fatal|crit|panic))|\d+:\d+ +error "
    r"|\b[A-Z]\w*(?:Error|Exception)(?::(?!:)| \[|$)|Exception in thread|Caused by:"
    r"|Traceback \(most"
    r"|panicked at|Segmentation fault|\bSIG(?:SEGV|ABRT|KILL|BUS|ILL)\b|core dumped|Sanitizer:"
    r"|(?i:out of memory|no space left|fatal \w* ?error|assertion\b.*\bfailed|unhandled exception)"
    r"|undefined reference|(?:command|:) not found|DATA RACE|\bKilled$|OOMKilled|\bnot ok\b"
    r"|(?:^|Z )(?:E {3}|[EF]\d+ \d)|[✗✘✕✖❌●] |\.{3} ?Failed|: \*\*\* |Failure/Error"
    r"|\b[1-9]\d* (?:\w+ )?(?:failed|failing|failures?|errors?)\b"
)
# "could not open", "connection refused", "src/a.c:12:3: expected"
_DOUBTFUL = re.compile(
    rf"{_START}(?:errors?|fail(?:ed|ure|ing)|fatal|exception|aborted|crashed|denied|refused|killed"
    r"|not found|no such|no \w+ found|cannot|can't|could not|couldn't|unable to|timed out|deadlock"
    rf"|unresolved|non-zero|exit(?:ed)? (?:with )?(?:code|status):? [1-9]\d*){_END}"
    r"|\.\w+:\d+:\d+:? [-A-Za-z]|--> \S+:\d+:\d+",
    re.IGNORECASE,
)
_WARNING = re.compile(r"warn(?:ing)?\b", re.IGNORECASE)
_EXIT = re.compile(r"exit(?:ed|ing)? (?:with )?(?:code|status)|\*\*\* .*Error \d", re.IGNORECASE)
_TRACE = re.compile(r"Traceback|Exception|panic|Fatal Python|Sanitizer|DATA RACE|FAILURES|●")
_NEXT_WORD = re.compile(r"\W*([A-Za-z]*)")


class Failure(NamedTuple):
    row: int
    weight: float
    before: float = 1  # the distance, in rows, at which the rows above it are worth half
    after: float = 1
    gravity: float = 0  # its weight before any repeat made that less
    kind: str = ""  # Messages that begin alike have the same kind.


def find_failures(rows: Rows) -> list[Failure]:
    """Finds the failures, the weightiest first."""
    suspects = set(_scanner().findall(b"\n".join(rows.shapes)))
    copies: dict[str, list[int]] = {}
    for row, _ in rows.with_shape(suspects):
        known = copies.setdefault(_NUMBER.sub("1", rows.shown[row].rstrip()), [])
        known[MAX_COPIES:] = [row]  # A full list has its last row replaced.
    rated = [(_rate(message), places) for message, places in copies.items()]
    messages = [(failure, places) for failure, places in rated if failure]

    totals = Counter(failure.kind for failure, _ in messages)
    met: Counter[str] = Counter()
    failures = []
    for failure, (first, *others) in messages:
        # The first of a kind counts most, and the last nearly as much.
        still_to_come = totals[failure.kind] - 1 - met[failure.kind]
        place = min(met[failure.kind], 2 * still_to_come + 1)
        met[failure.kind] += 1
        weight = failure.weight / (1 + place / SIMILAR_TO_HALVE)
        # The last copy comes second.
        for copy, row in enumerate([first, *others[-1:], *others[:-1]]):
            failures.append(failure._replace(row=row, weight=weight / (1 + COPY_PENALTY * copy)))
    return sorted(failures, key=lambda failure: -failure.weight)


def _rate(line: str) -> Failure | None:
    """Gives a line its weight, reach and kind, or gives None if it reports no failure."""
    line = _NOTHING_FAILED.sub("", line)
    severe = _SEVERE.search(line)
    if _has_passed(line, severe):
        return None
    word = severe or _DOUBTFUL.search(line) or _WARNING.search(line)
    if not word:
        return None
    weight = _weight_of(line, word)

    if weight == SEVERE:
        before = BEFORE_SEVERE
        after = AFTER_A_TRACE if _TRACE.search(line) else AFTER_SEVERE
    else:
        before, after = BEFORE_OTHERS, AFTER_OTHERS
    if _EXIT.search(line):
        before = BEFORE_AN_EXIT
    following = _NEXT_WORD.match(line, word.end())
    kind = f"{weight} {word[0].strip(string.digits)} {following and following[1]}"
    return Failure(0, weight, before, after, weight, kind)


def _has_passed(line: str, severe: re.Match[str] | None) -> bool:
    """Whether a line says that a test passed, and no failure comes first or is counted in it."""
    passed = _PASSED.search(line)
    if not passed:
        return False
    return not severe or (severe.start() >= passed.start() and not severe[0][0].isdigit())


def _weight_of(line: str, word: re.Match[str]) -> float:
    low_level = _LOW_LEVEL.search(line)
    if word.re is _SEVERE:
        is_quoted = low_level and low_level.start() < word.start()
        return DOUBTFUL if is_quoted else SEVERE
    return WARNING if low_level or word.re is _WARNING else DOUBTFUL


@functools.cache
def _scanner() -> Any:
    """Compiles the scan. RE2 reads 500 MB a second however many words it seeks, without the GIL."""
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.case_sensitive = False
    options.never_capture = True
    return re2.compile(f"(?m)^.*(?:{_SUSPECT}).*$".encode(), options)
