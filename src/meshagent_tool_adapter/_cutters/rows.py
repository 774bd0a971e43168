"""A text as rows, which are what a cut keeps or leaves out, and a kind's ranking of them.

A row is a line, or a piece of a long line. So a long line needs no rule of its own: to clip it is
to keep its first row.
"""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from .._base.measure import Budget, newline_of
from .terminal import as_on_a_terminal, has_codes

START = 2 / 3  # the share of a budget that goes to an unbroken start
LONGEST_ROW = 500  # characters
MIN_ROWS = 4  # The budget must hold this many rows, so a tiny one has shorter rows.
SCAN_LIMIT = 17_000_000  # characters in which failures, rare lines and headings are sought
SAMPLED_PLACES, SAMPLED_RUN = 16, 4  # A sample is so many runs of so many rows.
SAMPLED_LENGTH = 200  # A sample keeps this many characters of each row.


class Ranking(NamedTuple):
    """What a kind of text says about its rows. Each is given by its index."""

    order: Iterable[int] = ()  # rows that stand out, the most important first; one may come twice
    # The rows in reading order. The first get `start_share` of the budget, and any room left over.
    start: Sequence[int] = ()
    start_share: float = START
    sections: Iterable[range] = ()  # runs of rows that stand out, each kept whole or not at all
    names: Sequence[int] = ()  # one row for each file, kept first whatever its marker costs
    noun: str = ""  # what the names stand for, such as "files"
    # Lines that do not fit the format, such as an error at the end. The last ones are kept.
    strays: Sequence[int] = ()
    headings: Sequence[Sequence[int]] = ()  # a list for each level, the outermost first
    description: Sequence[str] = ()  # sentences for the first marker
    most_gaps: int | None = None  # by default, as many as a small share of the budget pays for


class Rows:
    def __init__(self, text: str, hint: str, budget: Budget) -> None:
        self.text = text
        self.hint = hint  # the extension that the text has as a file, if one is known
        self.budget = budget
        self.newline = newline_of(text)
        # The rows are as the tool wrote them, without their line ends.
        self.raw = text.split(self.newline)
        self._is_noisy = has_codes(text) or (self.newline == "\n" and "\r" in text)
        self.shown = self._cleaned(self.raw)
        self.unended: list[int] = []  # the rows after which no line ends

        longest = max(1, min(LONGEST_ROW, budget.length // MIN_ROWS))
        if max(map(len, self.shown)) > longest:
            self._split_long_lines(longest)
        if self.raw[-1]:
            self.unended.append(len(self.raw) - 1)
        else:  # Nothing follows the last line's end.
            self.raw.pop()
            del self.shown[len(self.raw) :]  # The two may be the same list.
        self._unended = set(self.unended)

    def __len__(self) -> int:
        return len(self.raw)

    def written(self, row: int) -> str:
        """Gives a row as it is shown, with its line's end if it has that."""
        return self.shown[row] if row in self._unended else self.shown[row] + self.newline

    def starts_a_line(self, row: int) -> bool:
        return row - 1 not in self._unended

    def line_of(self, row: int) -> int:
        """Counts the line ends before a row."""
        return row - bisect.bisect_left(self.unended, row)

    def first_of(self, line: int) -> int:
        """Gives the first row of a line, which is counted from 0."""
        return bisect.bisect_left(range(len(self)), line, key=self.line_of)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Gives each row that starts a line and is not blank, after its index."""
        for row, words in enumerate(self.shown):
            if words.strip() and row - 1 not in self._unended:
                yield row, words

    def filling(self, share: float, rows: Iterable[int]) -> Iterator[int]:
        """Gives rows until they have filled a share of the budget."""
        length, lines = share * self.budget.length, share * self.budget.lines
        for row in rows:
            yield row
            length -= self.budget.cost(self.shown[row]) + 1
            lines -= row not in self._unended
            if length <= 0 or lines <= 0:
                return

    @cached_property
    def sample(self) -> list[str]:
        """The starts of some lines from all over the text."""
        step = max(SAMPLED_RUN, len(self) // SAMPLED_PLACES)
        rows = [start + n for start in range(0, len(self), step) for n in range(SAMPLED_RUN)]
        lines = [self.shown[row] for row in rows if row < len(self) and self.starts_a_line(row)]
        if len(lines) < len(rows) // 2:  # A few long lines have taken most of the places.
            lines = [words for _, words in self.lines()]
            lines = lines[:: 1 + len(lines) // len(rows)]
        return [line[:SAMPLED_LENGTH] for line in lines if line.strip()]

    def share_like(self, pattern: re.Pattern[str]) -> float:
        """Estimates the share of the lines that begin with a pattern."""
        return sum(map(bool, map(pattern.match, self.sample))) / max(1, len(self.sample))

    @cached_property
    def _scanned(self) -> Sequence[int]:
        """The rows that have shapes: all of them, or those at the two ends of a huge text."""
        if len(self.text) <= SCAN_LIMIT:
            return range(len(self))
        half = len(self) * SCAN_LIMIT // len(self.text) // 2
        return [*range(half), *range(len(self) - half, len(self))]

    @cached_property
    def shapes(self) -> dict[bytes, list[int]]:
        """The rows, by their text without digits. A log repeats itself, so it has few shapes."""
        is_all = len(self._scanned) == len(self)
        lines = self.shown if is_all else [self.shown[row] for row in self._scanned]
        data = "\n".join(lines).encode(errors="replace").translate(None, b"0123456789")
        shapes = defaultdict(list)
        for row, shape in zip(self._scanned, data.split(b"\n"), strict=False):
            shapes[shape].append(row)
        return shapes

    def with_shape(self, shapes: set[bytes]) -> list[tuple[int, bytes]]:
        """Finds the rows that have one of these shapes, and gives each with its own."""
        return sorted((row, shape) for shape in shapes for row in self.shapes.get(shape, ()))

    def shaped_like(self, pattern: re.Pattern[bytes]) -> list[int]:
        """Finds the lines whose shape begins with a pattern."""
        found = self.with_shape(set(filter(pattern.match, self.shapes)))
        return [row for row, _ in found if self.starts_a_line(row)]

    def _cleaned(self, rows: list[str]) -> list[str]:
        return [as_on_a_terminal(row) for row in rows] if self._is_noisy else rows

    def _split_long_lines(self, longest: int) -> None:
        raw: list[str] = []
        shown: list[str] = []
        for line, words in zip(self.raw, self.shown, strict=True):
            if len(words) <= longest:
                raw.append(line)
                shown.append(words)
                continue
            pieces = list(_pieces_of(line, longest))
            self.unended += range(len(raw), len(raw) + len(pieces) - 1)
            raw += pieces
            shown += self._cleaned(pieces)
        self.raw, self.shown = raw, shown


def _pieces_of(line: str, longest: int) -> Iterator[str]:
    """Splits a line, after a space if there is one in a piece's second half."""
    start = 0
    while len(line) - start > longest:
        end = start + longest
        end = line.rfind(" ", start + longest // 2, end) + 1 or end
        yield line[start:end]
        start = end
    yield line[start:]
