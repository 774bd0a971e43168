"""Finds the lines of a log that report a failure, and weighs each.

One fast scan finds the lines that hold a suspect word. Copies of a message are then rated once, as
severe, doubtful, a warning or nothing. Last, a message weighs less the more of its kind there are.
"""

import functools
import re
import string
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from .terminal import blocks
from .text_kind import TextKind

MAX_COPIES = 200  # of one message that are remembered, beside its last
BLOCK = 1 << 18  # characters that are scanned at once
# A very long line is read in stretches around a suspect word, which overlap a little.
READ_BEFORE, READ_AFTER, STRETCH = 300, 500, 400

SEVERE, DOUBTFUL, WARNING = 10.0, 2.5, 0.8  # weights
SIMILAR_TO_HALVE = 3  # messages of one kind after which the next weighs half
COPY_PENALTY = 1.5  # the second copy of a message weighs 1 / (1 + this) of the first

# The distance, in characters, at which the lines around a failure are worth half.
BEFORE_AN_EXIT, BEFORE_SEVERE, BEFORE_OTHERS = 1000, 120, 50  # an exit's cause is above it
AFTER_A_TRACE, AFTER_SEVERE, AFTER_OTHERS = 800, 300, 120

# A line is worth reading if it holds one of these, in any case.
_SUSPECT = (
    r"error|\berr\b|fail|fatal|panic|traceback|exception|warn|critical|severe|assert|abort|crash"
    r"|denied|refused|not found|no such|no \w+ found|cannot|can't|could not|couldn't|unable to"
    r"|timed? ?out|segmentation|sig(?:segv|kill|bus|ill)|killed|core dumped|out of memory|no space"
    r"|undefined|unresolved|not ok|exit (?:code|status)|exited|non-zero|sanitizer|data race"
    r"|deadlock|conflict|caused by|\*\*\* |\bE {3}|\b[EF]\d{4} \d|\.\w+:\d+:\d+|✗|✘|✕|✖|❌|●"
)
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
    r"|(?:^|Z )(?:E {3}|[EF]\d{4} \d)|[✗✘✕✖❌●] |\.{3} ?Failed|: \*\*\* |Failure/Error"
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
    position: int  # of the word that marks it
    weight: float
    before: int  # the distance, in characters, at which the lines before it are worth half
    after: int


class _Message(NamedTuple):
    """A line that reports a failure, with its copies."""

    failure: Failure  # without a position
    kind: str  # the same for messages that begin alike
    positions: list[int]


def find_failures(text: str, text_kind: TextKind) -> list[Failure]:
    """Finds the failures. A text that may be no log has some only if one of them is severe."""
    by_shape: dict[bytes, _Message] = {}
    for position, line in _suspects(text):
        # Copies of a message differ in their times and counts; but "0 failed" is no "1 failed".
        shape = line.replace(b" 0", b" o").replace(b"=0", b"=o").translate(None, b"0123456789")
        message = by_shape.get(shape) or _rate(line.decode(errors="replace"))
        if message:
            message.positions[MAX_COPIES:] = [position]  # appends, or else replaces the last
            by_shape[shape] = message
    messages = list(by_shape.values())
    if text_kind != "log" and not any(message.failure.weight == SEVERE for message in messages):
        return []
    return _weighed(messages)


def _weighed(messages: list[_Message]) -> list[Failure]:
    """Weighs repeats less, so that a rare message is shown before the tenth of a common kind."""
    totals = Counter(message.kind for message in messages)
    met: Counter[str] = Counter()
    failures = []
    for failure, kind, positions in messages:
        # The first of a kind counts most, and the last nearly as much.
        still_to_come = totals[kind] - 1 - met[kind]
        place = min(met[kind], 2 * still_to_come + 1)
        met[kind] += 1
        weight = failure.weight / (1 + place / SIMILAR_TO_HALVE)
        first, *others = positions
        for copy, position in enumerate([first, *others[-1:], *others[:-1]]):  # the last is second
            own_weight = weight / (1 + COPY_PENALTY * copy)
            failures.append(failure._replace(position=position, weight=own_weight))
    return failures


def _rate(line: str) -> _Message | None:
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
    return _Message(Failure(0, weight, before, after), kind, positions=[])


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


def _suspects(text: str) -> Iterator[tuple[int, bytes]]:
    """Gives each line that may matter, after the position of the word that says so."""
    search = _scanner().search
    for position, end in blocks(text, BLOCK):
        data = text[position:end].encode(errors="replace")
        if b"\r" in data:
            data = data.replace(b"\r", b"\n")
        is_ascii = len(data) == end - position
        last_word = next_line = 0  # in bytes, whereas `position` is in characters
        while True:
            found = search(data, next_line)
            if not found:
                break
            word = found.start()
            if is_ascii:
                position += word - last_word
            else:
                position += len(data[last_word:word].decode(errors="ignore"))
            last_word = word
            earliest, latest = max(0, word - READ_BEFORE), word + READ_AFTER
            line_start = data.rfind(b"\n", earliest, word) + 1 or earliest
            line_end = data.find(b"\n", word, latest) + 1
            next_line = line_end or min(word + STRETCH, len(data))
            yield position, data[line_start : line_end or latest].rstrip()


@functools.cache
def _scanner() -> Any:
    """Compiles the scan. RE2 reads 500 MB a second however many words it seeks, without the GIL."""
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.case_sensitive = False
    options.never_capture = True
    return re2.compile(_SUSPECT.encode(), options)
