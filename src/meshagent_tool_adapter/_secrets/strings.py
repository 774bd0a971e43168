"""Finds the string literals on a line."""

import bisect
import re
from typing import NamedTuple

from .lines import Line

# The quote does not follow a word (5" disk), a backslash, or the start of Rust's lifetime (&'a).
_LITERAL = re.compile(
    r"""(?<![\w\\])(?P<prefix>[rbfuRBFUL$@]{0,2})(?P<quote>"{3}|'{3}|["`]|(?<![&<])')"""
    r"(?P<inside>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)"
)
_FIELD = re.compile(r"[$#]\{|\\\(")  # "${name}", "#{name}", "\(name)"


class Literal(NamedTuple):
    opening: int  # where its prefix or quote starts
    start: int  # of its inside
    end: int
    is_template: bool  # names or calls stand in it


class Strings:
    """The literals on one line."""

    def __init__(self, text: str, line: Line) -> None:
        self.line = line
        self._all = [_literal(found) for found in _LITERAL.finditer(text, line.body, line.end)]

    def around(self, position: int) -> Literal | None:
        """Gives the literal that holds this position, which may be that of its closing quote."""
        index = bisect.bisect_right(self._all, position, key=lambda literal: literal.start) - 1
        if index >= 0 and position <= self._all[index].end:
            return self._all[index]
        return None

    def between(self, start: int, end: int) -> list[Literal]:
        """Gives those that open in this range."""
        first = bisect.bisect_left(self._all, start, key=lambda literal: literal.opening)
        last = bisect.bisect_left(self._all, end, key=lambda literal: literal.opening)
        return self._all[first:last]


def _literal(found: re.Match[str]) -> Literal:
    is_formatted = any(mark in found["prefix"] for mark in "fF$") and "{" in found["inside"]
    is_template = is_formatted or bool(_FIELD.search(found["inside"]))
    return Literal(found.start(), *found.span("inside"), is_template)
