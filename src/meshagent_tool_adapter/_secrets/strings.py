"""Finds the string literals of a text, line by line."""

import bisect
import re
from typing import NamedTuple

# The quote does not follow a word (5" disk), a backslash, or the start of Rust's lifetime (&'a).
_LITERAL = re.compile(
    r"""(?<![\w\\])(?P<prefix>[rbfuRBFUL$@]{0,2})(?P<quote>"{3}|'{3}|["`]|(?<![&<])')"""
    r"(?P<inside>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)"
)
_FIELD = re.compile(r"[$#]\{|\\\(")  # "${name}", "#{name}", "\(name)"


class Literal(NamedTuple):
    opening: int  # where its prefix or quote starts
    start: int  # where its inside starts
    end: int
    is_template: bool  # Names or calls stand in it.


class Line:
    """One line of a text, and the literals on it."""

    def __init__(self, text: str, position: int) -> None:
        self.start = text.rfind("\n", 0, position) + 1
        line_feed = text.find("\n", position)
        self.end = len(text) if line_feed < 0 else line_feed
        if text.endswith("\r", position, self.end):
            self.end -= 1
        line = text[self.start : self.end]
        self.indent = len(line) - len(line.lstrip(" \t-"))  # A YAML list's dash counts as a space.
        has_quotes = '"' in line or "'" in line or "`" in line
        found = _LITERAL.finditer(text, self.start, self.end) if has_quotes else ()
        self._literals = [_literal(each) for each in found]

    def literal_around(self, position: int) -> Literal | None:
        """Gives the literal that holds this position, which may be that of its closing quote."""
        index = bisect.bisect_right(self._literals, position, key=lambda each: each.start) - 1
        if index >= 0 and position <= self._literals[index].end:
            return self._literals[index]
        return None

    def literals_between(self, start: int, end: int) -> list[Literal]:
        """Gives those that open in this range."""
        first = bisect.bisect_left(self._literals, start, key=lambda each: each.opening)
        last = bisect.bisect_left(self._literals, end, key=lambda each: each.opening)
        return self._literals[first:last]


def _literal(found: re.Match[str]) -> Literal:
    is_formatted = any(mark in found["prefix"] for mark in "fF$") and "{" in found["inside"]
    is_template = is_formatted or bool(_FIELD.search(found["inside"]))
    return Literal(found.start(), *found.span("inside"), is_template)
