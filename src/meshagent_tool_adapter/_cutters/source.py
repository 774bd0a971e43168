"""A text that is to be cut, and what several cutters ask about it."""

import re
from collections.abc import Iterator
from functools import cached_property

from .._base.measure import newline_of
from .._base.model import Budget
from .failures import Failure, find_failures
from .ranking import Span
from .text_kind import TextKind, kind_of_lines, sample_of

BLOCK = 1 << 18  # one regular expression over more would keep the event loop from the GIL


class Source:
    def __init__(self, text: str, hint: str, budget: Budget) -> None:
        self.text, self.budget = text, budget
        self.hint = hint  # the extension that the text has as a file, if one is known
        self.newline = newline_of(text)

    @cached_property
    def sample(self) -> list[str]:
        """The starts of some lines from all over the text."""
        return sample_of(self.text)

    @cached_property
    def kind(self) -> TextKind:
        return "log" if self.hint == "log" else kind_of_lines(self.sample)

    @cached_property
    def failures(self) -> list[Failure]:
        return find_failures(self.text, self.kind)

    def share_like(self, pattern: re.Pattern[str]) -> float:
        lines = self.sample[:: 1 + len(self.sample) // 64]
        return sum(map(bool, map(pattern.match, lines))) / max(1, len(lines))

    def line_at(self, position: int) -> Span:
        end = self.text.find(self.newline, position) + 1 or len(self.text)
        return self.text.rfind(self.newline, 0, position) + 1, end

    def lines_like(self, pattern: str) -> Iterator[tuple[int, re.Match[str]]]:
        """The start of each line that begins with the pattern, and the match."""
        search, start = re.compile(rf"\n(?={pattern})", re.MULTILINE).finditer, 0
        while start < len(self.text):
            end = self.text.find(self.newline, start + BLOCK) + 1 or len(self.text)
            block = "\n" + self.text[start:end].replace(self.newline, "\n")
            yield from [(start + found.start(), found) for found in search(block)]
            start = end


def clipped(span: Span, length: int) -> Span:
    """A line's start, if that saves more than the gap costs."""
    return span if span[1] - span[0] <= length + 60 else (span[0], span[0] + length)
