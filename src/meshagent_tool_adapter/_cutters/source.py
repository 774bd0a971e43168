"""A text that is to be cut, and what several cutters ask about it."""

import re
from collections.abc import Iterator
from functools import cached_property

from .._base.measure import newline_of
from .._base.model import Budget
from .._tables.from_text import TextTable, find_table
from .failures import Failure, find_failures
from .ranking import Span
from .text_kind import TextKind, kind_of_lines, sample_of

BLOCK = 1 << 18  # one regular expression over more would keep the event loop from the GIL
MATCHED = 64  # lines of the sample that a pattern is tried on
LONGEST_STRAY = 400  # characters of a line that is not of the text's kind
CLIP_MARKER = 60  # characters that the marker after a clipped line takes


class Source:
    def __init__(self, text: str, hint: str, budget: Budget) -> None:
        self.text = text
        self.hint = hint  # the extension that the text has as a file, if one is known
        self.budget = budget
        self.newline = newline_of(text)

    @cached_property
    def sample(self) -> list[str]:
        """The starts of some lines from all over the text."""
        return sample_of(self.text, self.newline)

    @cached_property
    def kind(self) -> TextKind:
        return "log" if self.hint == "log" else kind_of_lines(self.sample)

    @cached_property
    def failures(self) -> list[Failure]:
        return find_failures(self.text, self.kind)

    @cached_property
    def table(self) -> TextTable | None:
        return find_table(self.text)

    def share_like(self, pattern: re.Pattern[str]) -> float:
        """Estimates the share of the lines that begin with a pattern."""
        lines = self.sample[:: 1 + len(self.sample) // MATCHED]
        return sum(map(bool, map(pattern.match, lines))) / max(1, len(lines))

    def line_at(self, position: int) -> Span:
        end = self.text.find(self.newline, position) + 1 or len(self.text)
        return self.text.rfind(self.newline, 0, position) + 1, end

    def last_lines(self, count: int) -> list[Span]:
        """Lists the text's last lines in order, each clipped as a stray is."""
        lines: list[Span] = []
        position = len(self.text)
        while position > 0 and len(lines) < count:
            line = self.line_at(position - 1)
            lines.insert(0, stray(line))
            position = line[0]
        return lines

    def lines_like(self, pattern: str) -> Iterator[tuple[int, re.Match[str]]]:
        """Gives the start of each line that begins with the pattern, and the match."""
        search = re.compile(rf"\n(?={pattern})", re.MULTILINE).finditer
        start = 0
        while start < len(self.text):
            end = self.text.find(self.newline, start + BLOCK) + 1 or len(self.text)
            block = "\n" + self.text[start:end].replace(self.newline, "\n")
            yield from [(start + found.start(), found) for found in search(block)]
            start = end


def clipped(line: Span, length: int) -> Span:
    """Gives only the start of a line, if that saves more than the marker costs."""
    start, end = line
    return line if end - start <= length + CLIP_MARKER else (start, start + length)


def stray(line: Span) -> Span:
    """Gives what is kept of a line that is not of the text's kind."""
    return clipped(line, LONGEST_STRAY)
