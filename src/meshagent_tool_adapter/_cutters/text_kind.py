"""Tells a log from source code and prose, which speak of errors without reporting any."""

import re
from itertools import islice
from typing import Literal

PLACES, STRETCH = 16, 1200  # how many samples are read, and their length in characters

_LOGGED = re.compile(
    r"\W{0,3}(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d |[IWEF]\d{4} )?\d\d:\d\d:\d\d"
    r"|[^\s#/'\"]{0,40}\s.{0,80}\d\d:\d\d:\d\d[.,]\d"
    r"|\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|PASS|FAIL|FAILED)\b(?! ?=)"
    r"|\S+:\d+(?::\d+)?: (?:error|warning|note|in |\w+Error)|E {3}|[_=]{3,} \S"
    r"|\s+at \S+ ?\(.*\)$|\s+File \".+\", line \d+, in (?!\?)|\s*\d* +\| |\s*[✓✔✕✗✖]"
    r"|\S+::\S+ (?:PASSED|FAILED)|(?:error|warning)(?:\[\w+\])?: "
    r"|\[ *\d+(?:/\d+|%)\] \w|make(?:\[\d+\])?: |#\d+ \d+\.\d+ "
    r"|\s*(?:Compiling|Collecting|Downloading|Unpacking|Linking) \S"
)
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


def kind_of_lines(lines: list[str]) -> TextKind:
    if len(lines) < 4:  # a line or two of data
        return "writing"
    if next(islice(filter(_LOGGED.match, lines), len(lines) // 25, None), None):  # over 4%
        return "log"
    if sum(bool(_CODE.match(line)) for line in lines) >= 0.2 * len(lines):
        return "writing"
    # A program that reports in sentences repeats itself, and a writer does not.
    sentences = {line.translate(_DIGITS) for line in lines if len(_SMALL_WORDS.findall(line)) >= 2}
    words = " ".join(sentences).split()
    if len(words) > 300 and len(set(words)) < len(words) / 10:
        return "unknown"
    return "writing" if sum(map(len, sentences)) >= 0.3 * sum(map(len, lines)) else "unknown"


def sample_of(text: str) -> list[str]:
    lines: list[str] = []
    for start in range(0, len(text), max(STRETCH, len(text) // PLACES)):
        # The first is the rest of a line that began earlier, and serves only if it is all there is.
        found = text[start : start + STRETCH].splitlines()
        lines += found[1:] if start and found[1:] else found
    return [line[:200] for line in lines if line.strip()]
