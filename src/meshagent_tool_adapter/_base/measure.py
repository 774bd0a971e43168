"""Measures text against a budget. Child processes import this, so it must not load MeshAgent."""

import math
import re
from typing import NamedTuple

BYTE_ORDER_MARK = "\ufeff"
PAGE_SLACK = 0.03  # the share of a budget that may stay unused, so that a page ends with a line

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")


class Unset(int):
    """A limit at its default, as against one that the host has set to the same number."""


class Budget(NamedTuple):
    """How much text may be sent. `length` counts UTF-8 bytes, unless it was `narrowed`."""

    length: int
    lines: int
    byte_cost: float = 1  # A character always costs at least 1.

    def cost(self, text: str) -> int:
        """Counts how much of the length a text takes."""
        if text.isascii():
            return len(text)
        return max(len(text), math.ceil(size(text) * self.byte_cost))

    def holds(self, text: str) -> bool:
        if len(text) > self.length or self.cost(text) > self.length:
            return False
        return len(text) <= self.lines or count_lines(text) <= self.lines

    def narrowed(self, characters: int) -> "Budget":
        """Adds a limit in characters. The one in bytes still holds."""
        if characters >= self.length:
            return self
        return Budget(characters, self.lines, self.byte_cost * characters / self.length)

    def less(self, length: int, lines: int = 0) -> "Budget":
        """Sets room aside for a notice. A tiny budget keeps half for the text all the same."""
        length = min(length, self.length // 2)
        lines = min(lines, self.lines // 2)
        return Budget(self.length - length, self.lines - lines, self.byte_cost)

    def head(self, text: str) -> str:
        """Gives the start of a text that fits. It ends with a line if that wastes little."""
        start = text[: self.length]
        while self.cost(start) > self.length:
            start = start[: len(start) * self.length // self.cost(start)]
        if count_lines(start) > self.lines:
            return "".join(_LINE.findall(start)[: self.lines])
        last_line = start.rfind(newline_of(start)) + 1
        if len(start) == len(text) or len(start) - last_line > PAGE_SLACK * self.length:
            return start
        return start[:last_line]


def sendable(text: str) -> str:
    """Replaces lone surrogates, which make the `openai` client raise."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def size(text: str) -> int:
    """Counts UTF-8 bytes."""
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def count_lines(text: str) -> int:
    count = text.count("\n")
    if "\r" in text:
        count += text.count("\r") - text.count("\r\n")
    if text and not text.endswith(("\n", "\r")):
        count += 1
    return count


def newline_of(text: str) -> str:
    """Gives the line feed, unless the text's lines end in carriage returns alone."""
    end = len(text) - len("\r\n")  # Whatever printed the text may have added one.
    has_only_returns = text.find("\n", 0, end) < 0 and text.find("\r", 0, max(0, end)) >= 0
    return "\r" if has_only_returns else "\n"


def fair_share(sizes: list[int], total: int) -> int:
    """Gives the highest cap under which the sizes add up to no more than the total."""
    left = total
    for done, each in enumerate(sorted(sizes)):
        waiting = len(sizes) - done
        if each * waiting > left:
            return max(1, left // waiting)
        left -= each
    return max(1, total)
