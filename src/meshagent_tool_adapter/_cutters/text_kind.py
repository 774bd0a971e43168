"""Tells a log from source code and prose, which speak of errors without reporting any.

It goes by a sample of the lines. A few lines that a program would log make a text "log", and then
its failures are sought. It takes much more for the text to give up its start: see `log_likeness`.
"""

import itertools
import re
from typing import Literal

PLACES, STRETCH = 16, 1200  # how many samples are read, and their length in characters
SAMPLED = 200  # characters of each line

MIN_LINES = 4  # fewer are a line or two of data
LOGGED_SHARE = 0.04  # of the lines; more that look logged make a log
SURE_SHARE = 0.5  # and more than this make it sure
CODE_SHARE = 0.2
PROSE_SHARE = 0.3  # of the characters, in lines that read as sentences
IN_ORDER = 0.7  # of a log's times are no earlier than the one before
REPETITIVE_WORDS, REPEATS = 300, 10  # so many words, each used so often, are a program's

# "2026-03-01 10:15:02", "Mar  1 10:15:02", "[10:15:02" or "E0301 10:15:02", at a line's start.
_TIME = r"\W{0,3}((?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d |[IWEF]\d{4} )?\d\d:\d\d:\d\d)"
# A CI job's and step's names, or a container's, may stand before it: "web-1  | 10:15:02".
_TIMED = re.compile(rf"(?:[^\t]*\t[^\t]*\t|\S+ +\| )?{_TIME}")
_REPORT = "|".join(
    [
        r"\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|PASS|FAIL|FAILED)\b(?! ?=)",
        r"\S+:\d+(?::\d+)?: (?:error|warning|note|in |\w+Error)",  # a.c:4:9: error
        r"(?:error|warning)(?:\[\w+\])?: ",  # error[E0382]: borrow
        r"\S+::\S+ (?:PASSED|FAILED)|\s*[✓✔✕✗✖]",  # tests/a.py::test_sum PASSED
        r"\[ *\d+(?:/\d+|%)\] \w|make(?:\[\d+\])?: |#\d+ \d+\.\d+ ",  # [ 12%] Building
        r"\s*(?:Compiling|Collecting|Downloading|Unpacking|Linking) \S",
    ]
)
# What stands in a report of a failure, and in texts that only quote one.
_QUOTED = "|".join(
    [
        r"E {3}|[_=]{3,} \S",  # ____ test_sum ____
        r"\s+at \S+ ?\(.*\)$|\s+File \".+\", line \d+, in (?!\?)",  # a stack frame
        r"\s*\d* +\| ",  # a source line under a diagnostic: "  4 |   f(x);"
    ]
)
_TIME_INSIDE = r"[^\s#/'\"]{0,40}\s.{0,80}\d\d:\d\d:\d\d[.,]\d"  # `ls --full-time` has one too
_REPORTED = re.compile(_REPORT)
_REPORTED_OR_QUOTED = re.compile(f"{_REPORT}|{_QUOTED}")
_LOGGED = re.compile(f"{_TIME}|{_TIME_INSIDE}|{_REPORT}|{_QUOTED}")

# "def f():", "}", "// note", "<div>", "a = 1", "f(a);"
_CODE = re.compile(
    r"\s*(?:(?:def|class|import|from|return|raise|throw|if|elif|else|for|while|try|except|catch"
    r"|func|fn|function|let|const|var|pub|public|private|static|end|fi|done|echo|SELECT|INSERT)\b"
    r"(?! \w+ \w+ \w+ \w+ \w)|[}\])]|//|/?\*[ */]|#include|#define|</?\w[^>]*>|\| "
    r"|[\w.\[\]]+ [-+:|]?= )|.*[;{]\s*$|\s+[\w.]+\(.*[,()]$"
)
_SMALL_WORDS = re.compile(
    r"\b(?:the|a|an|of|and|to|that|is|was|it|with|as|but|you|he|she|we|they|this|are|be"
    r"|der|die|das|und|le|la|les|de|et|el|que|en)\b|[。、，]",
    re.IGNORECASE,
)
_DIGITS = str.maketrans("", "", "0123456789")

type TextKind = Literal["log", "writing", "unknown"]
type LogLikeness = Literal["surely", "a little", "not"]


def kind_of_lines(lines: list[str]) -> TextKind:
    if len(lines) < MIN_LINES:
        return "writing"
    if _more_than(LOGGED_SHARE, _LOGGED, lines):
        return "log"
    if sum(bool(_CODE.match(line)) for line in lines) >= CODE_SHARE * len(lines):
        return "writing"
    # A program that reports in sentences repeats itself, and a writer does not.
    sentences = {line.translate(_DIGITS) for line in lines if len(_SMALL_WORDS.findall(line)) >= 2}
    words = " ".join(sentences).split()
    if len(words) > REPETITIVE_WORDS and len(set(words)) < len(words) / REPEATS:
        return "unknown"
    is_prose = sum(map(len, sentences)) >= PROSE_SHARE * sum(map(len, lines))
    return "writing" if is_prose else "unknown"


def log_likeness(lines: list[str]) -> LogLikeness:
    """Says how sure it is that a text was written as things happened, the oldest first."""
    times = [found[1] for found in map(_TIMED.match, lines) if found]
    if len(times) > SURE_SHARE * len(lines):
        # `git log` and `journalctl -r` have times too, and put the newest first.
        steps = [(one, other) for one, other in itertools.pairwise(times) if one != other]
        forwards = sum(one < other for one, other in steps)
        return "surely" if forwards >= IN_ORDER * len(steps) else "not"
    if _more_than(SURE_SHARE, _REPORTED, lines):
        return "surely"
    has_times = len(times) > LOGGED_SHARE * len(lines)
    if has_times or _more_than(LOGGED_SHARE, _REPORTED_OR_QUOTED, lines):
        return "a little"
    return "not"


def sample_of(text: str, newline: str) -> list[str]:
    """Takes the starts of some lines from all over a text. A very long line counts once."""
    lines: list[str] = []
    start = 0
    for places_left in range(PLACES, 0, -1):
        lines += text[start : start + STRETCH].splitlines()
        step = max(STRETCH, (len(text) - start) // places_left)
        start = text.find(newline, start + step - 1) + 1
        if not start:
            break
    if len(lines) < PLACES:  # it is a few long lines, so pieces of them must serve
        step = max(STRETCH, len(text) // PLACES)
        pieces = (text[start : start + STRETCH] for start in range(0, len(text), step))
        lines = [line for piece in pieces for line in piece.splitlines()]
    return [line[:SAMPLED] for line in lines if line.strip()]


def _more_than(share: float, pattern: re.Pattern[str], lines: list[str]) -> bool:
    """Whether over this share of the lines match. It stops as soon as they do."""
    matching = filter(pattern.match, lines)
    return next(itertools.islice(matching, int(share * len(lines)), None), None) is not None
