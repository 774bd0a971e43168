"""Measures text, and takes its ends."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a child process imports this module, and must not load MeshAgent
    from .model import Budget

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def sendable(text: str) -> str:
    """Replaces lone surrogates, which make the `openai` client raise."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def fits(text: str, budget: Budget) -> bool:
    if len(text) > budget.length or size(text) > budget.length:
        return False
    return len(text) <= budget.lines or count_lines(text) <= budget.lines


def head(text: str, budget: Budget) -> str:
    """Gives the start that fits. It ends with a line, unless that would waste half the budget."""
    start = text[: budget.length]
    if not start.isascii():
        start = start[: _characters_in(_utf8(start)[: budget.length])]
    if count_lines(start) > budget.lines:
        return "".join(_LINE.findall(start)[: budget.lines])
    if len(start) == len(text):
        return start
    last_line = max(start.rfind("\n"), start.rfind("\r")) + 1
    if size(start[last_line:]) > budget.length // 2:
        return start
    return start[:last_line]


def tail(text: str, budget: Budget) -> str:
    """Gives the end that fits. It starts with a line, unless that would waste half the budget."""
    if budget.lines <= 0 or budget.length <= 0:
        return ""
    end = text[-budget.length :]
    if not end.isascii():
        end = end[len(end) - _characters_in(_utf8(end)[-budget.length :]) :]
    if count_lines(end) > budget.lines:
        return "".join(_LINE.findall(end)[-budget.lines :])
    left_out = len(text) - len(end)
    if not left_out or text.endswith(("\n", "\r"), 0, left_out):
        return end
    broken_line = _LINE.match(end)
    if not broken_line or broken_line[0] == end or size(broken_line[0]) > budget.length // 2:
        return end
    return end[broken_line.end() :]


def fair_share(sizes: list[int], total: int) -> int:
    """Gives the highest cap under which the sizes add up to no more than the total."""
    left = total
    for done, each in enumerate(sorted(sizes)):
        waiting = len(sizes) - done
        if each * waiting > left:
            return max(1, left // waiting)
        left -= each
    return max(1, total)


def size(text: str) -> int:
    """Counts UTF-8 bytes."""
    return len(text) if text.isascii() else len(_utf8(text))


def count_lines(text: str) -> int:
    count = text.count("\n")
    if "\r" in text:
        count += text.count("\r") - text.count("\r\n")
    if text and not text.endswith(("\n", "\r")):
        count += 1
    return count


def newline_of(text: str) -> str:
    """Gives the line feed, unless the text's lines end in carriage returns alone."""
    end = len(text) - len("\r\n")  # whatever printed the text may have added one
    has_only_returns = text.find("\n", 0, end) < 0 and text.find("\r", 0, max(0, end)) >= 0
    return "\r" if has_only_returns else "\n"


def lines_in(text: str) -> Iterator[tuple[int, str]]:
    """Gives where each line starts, and the line with its end."""
    newline, start = newline_of(text), 0
    while start < len(text):
        end = text.find(newline, start) + 1 or len(text)
        yield start, text[start:end]
        start = end


def _characters_in(data: bytes) -> int:
    """Counts the whole characters in a slice of UTF-8."""
    return len(data.decode(errors="ignore"))


def _utf8(text: str) -> bytes:
    """Encodes one character for each of the text's, so that offsets carry over."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text).encode()
