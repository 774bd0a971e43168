"""Finds the lines of a log that report a failure, and weighs each."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from .terminal import blocks
from .text_kind import TextKind

MAX_COPIES = 200  # of one message that are remembered, beside its last

# A line is worth reading if it holds one of these, in any case.
_SUSPECT = (
    r"error|\berr\b|fail|fatal|panic|traceback|exception|warn|critical|severe|assert|abort|crash"
    r"|denied|refused|not found|no such|no \w+ found|cannot|can't|could not|couldn't|unable to"
    r"|timed? ?out|segmentation|sig(?:segv|kill|bus|ill)|killed|core dumped|out of memory|no space"
    r"|undefined|unresolved|not ok|exit (?:code|status)|exited|non-zero|sanitizer|data race"
    r"|deadlock|conflict|caused by|\*\*\* |\bE {3}|\b[EF]\d{4} \d|\.\w+:\d+:\d+|✗|✘|✕|✖|❌|●"
)
_PASSED = re.compile(
    r"\b(?:PASS(?:ED)?|SKIP(?:PED)?|XFAIL|XPASS)\b|\.\.\. ?(?:ok|skipped|ignored|expected failure)"
    r"|(?<!not )\bok +\d+ |^\s*ok\s|[✓✔√]|\[ +(?:OK|RUN) +\]|=== (?:RUN|CONT|PAUSE)|\.Passed\b"
    r"|^\s*Passed "
)
_NOTHING_FAILED = re.compile(
    r"\b(?:0|no|zero|without) (?:tests? )?(?:errors?|fail\w*|warnings?)\b"
    r"|(?:errors?|fail\w*|warnings?)\"?\s*[:=]\s*(?:0\b(?![.x])|null|false|none|<?nil|\"\"|\[\])",
    re.IGNORECASE,
)
_LOW_LEVEL = re.compile(
    r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING)\b|(?i:level\"?[=:] ?\"?(?:debug|info|warn))"
    r"|\b(?:\w*[wW]arning|note)(?:\[[\w-]+\]| \w+\d)?[:\]]|\bnpm warn|\becho "
)
# A word on its own: not part of a name, a path or a command-line flag.
_START, _END = r"(?<![\w/\\.-])", r"(?![\w/\\-]|\.\w)"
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

SEVERE, DOUBTFUL, WARNING = 10.0, 2.5, 0.8


class Failure(NamedTuple):
    position: int  # of the word that marks it
    weight: float
    before: int  # the distance, in characters, at which the lines before it are worth half
    after: int


def find_failures(text: str, text_kind: TextKind) -> list[Failure]:
    """Of a text that may be no log, only if one of them is severe."""
    copies: dict[bytes, list[int]] = {}
    rated: dict[bytes, tuple[Failure, str]] = {}
    for position, line in _suspects(text):
        # Copies of a message differ in their times and counts; but "0 failed" is no "1 failed".
        shape = line.replace(b" 0", b" o").replace(b"=0", b"=o").translate(None, b"0123456789")
        if (seen := copies.get(shape)) is not None:
            seen[MAX_COPIES:] = [position]
        elif rating := _rate(line.decode(errors="replace")):
            copies[shape], rated[shape] = [position], rating
    if text_kind != "log" and not any(failure.weight == SEVERE for failure, _ in rated.values()):
        return []
    return _ranked(rated, copies)


def _ranked(
    rated: dict[bytes, tuple[Failure, str]], copies: dict[bytes, list[int]]
) -> list[Failure]:
    """Repeats weigh less, so that a rare message is shown before the tenth of a common kind."""
    kinds = Counter(kind for _, kind in rated.values())
    met: dict[str, int] = defaultdict(int)
    failures = []
    for shape, (failure, kind) in rated.items():
        place = min(met[kind], 2 * (kinds[kind] - 1 - met[kind]) + 1)  # from the nearer end
        met[kind] += 1
        first, *others = copies[shape]
        for copy, position in enumerate([first, *others[-1:], *others[:-1]]):
            weight = failure.weight / (1 + place / 3) / (1 + 1.5 * copy)
            failures.append(failure._replace(position=position, weight=weight))
    return failures


def _rate(line: str) -> tuple[Failure, str] | None:
    """The line's weight and reach, and the kind of message that it is."""
    line = _NOTHING_FAILED.sub("", line)
    severe, passed = _SEVERE.search(line), _PASSED.search(line)
    if passed and not (severe and (severe.start() < passed.start() or severe[0][0].isdigit())):
        return None
    word = severe or _DOUBTFUL.search(line) or _WARNING.search(line)
    if not word:
        return None
    low = _LOW_LEVEL.search(line)
    if severe:
        weight = DOUBTFUL if low and low.start() < severe.start() else SEVERE
    else:
        weight = WARNING if low or word.re is _WARNING else DOUBTFUL
    before = 1000 if _EXIT.search(line) else 120 if weight == SEVERE else 50
    after = 120 if weight < SEVERE else 800 if _TRACE.search(line) else 300
    following = _NEXT_WORD.match(line, word.end())
    kind = f"{weight} {word[0].strip('0123456789')} {following and following[1]}"
    return Failure(0, weight, before, after), kind


def _suspects(text: str) -> Iterator[tuple[int, bytes]]:
    """Each line that may matter, with the position of the word that says so."""
    search = _scanner().search
    for offset, end in blocks(text, 1 << 18):
        data = text[offset:end].encode(errors="replace")
        if b"\r" in data:
            data = data.replace(b"\r", b"\n")
        is_ascii, done, next_line = len(data) == end - offset, 0, 0
        while found := search(data, next_line):
            word = found.start()
            # A very long line is read in stretches.
            start = data.rfind(b"\n", max(0, word - 300), word) + 1 or max(0, word - 300)
            end_of_line = data.find(b"\n", word, word + 500) + 1
            next_line = end_of_line or min(word + 400, len(data))
            offset += word - done if is_ascii else len(data[done:word].decode(errors="ignore"))
            done = word
            yield offset, data[start : end_of_line or word + 500].rstrip()


@functools.cache
def _scanner() -> Any:
    """RE2 reads 500 MB a second however many words it seeks, and leaves the GIL while it does."""
    import re2

    options = re2.Options()
    options.encoding, options.case_sensitive = re2.Options.Encoding.LATIN1, False
    options.never_capture = True
    return re2.compile(_SUSPECT.encode(), options)
