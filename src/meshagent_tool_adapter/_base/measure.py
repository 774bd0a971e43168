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
    """The start that fits. It ends with a line, unless that would waste half the budget."""
    start = text[: budget.length]
    if not start.isascii():
        start = start[: len(_utf8(start)[: budget.length].decode(errors="ignore"))]
    if count_lines(start) > budget.lines:
        return "".join(_LINE.findall(start)[: budget.lines])
    edge = max(start.rfind("\n"), start.rfind("\r")) + 1
    whole = len(start) == len(text) or size(start[edge:]) > budget.length // 2
    return start if whole else start[:edge]


def tail(text: str, budget: Budget) -> str:
    """The mirror of `head`."""
    end = text[-budget.length :] if budget.lines > 0 and budget.length > 0 else ""
    if not end.isascii():
        end = end[len(end) - len(_utf8(end)[-budget.length :].decode(errors="ignore")) :]
    if end and count_lines(end) > budget.lines:
        return "".join(_LINE.findall(end)[-budget.lines :])
    first = _LINE.match(end) if len(end) < len(text) else None
    if not first or first[0] == end or text.endswith(("\n", "\r"), 0, len(text) - len(end)):
        return end
    return end if size(first[0]) > budget.length // 2 else end[first.end() :]


def fair_share(sizes: list[int], total: int) -> int:
    """The highest cap under which the sizes add up to no more than the total."""
    left = total
    for done, each in enumerate(sorted(sizes)):
        if each * (len(sizes) - done) > left:
            return max(1, left // (len(sizes) - done))
        left -= each
    return max(1, total)


def size(text: str) -> int:
    return len(text) if text.isascii() else len(_utf8(text))


def count_lines(text: str) -> int:
    count = text.count("\n")
    if "\r" in text:
        count += text.count("\r") - text.count("\r\n")
    return count + (text[-1:] not in ("", "\n", "\r"))


def newline_of(text: str) -> str:
    """What a shell counts lines by, unless the text has only carriage returns."""
    return "\r" if text.find("\n", 0, len(text) - 2) < 0 and "\r" in text[:-2] else "\n"


def lines_in(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its end, after its start."""
    newline, start = newline_of(text), 0
    while start < len(text):
        end = text.find(newline, start) + 1 or len(text)
        yield start, text[start:end]
        start = end


def _utf8(text: str) -> bytes:
    """One encoded character for each of the text's, so that offsets carry over."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text).encode()
