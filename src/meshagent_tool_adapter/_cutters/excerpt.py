"""What a cut yields: kept text and gaps, as data. A second cut starts from it."""

import bisect
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._base.measure import fits, head, size
from .._base.model import Budget
from .notices import CLEANED, NOTICE_SIZE, Markers, Offer, page_footer
from .ranking import Ranking
from .selection import Selection
from .terminal import TerminalText


@dataclass(frozen=True)
class Excerpt(ABC):
    offer: Offer

    @abstractmethod
    def render(self) -> str: ...

    @abstractmethod
    def shorter(self, budget: Budget) -> "Excerpt":
        """Itself, if it fits. Its gaps still count from the whole text."""


class Run(NamedTuple):
    """Unbroken text that is kept."""

    start: int  # in the text without colour codes
    text: str
    offset: int  # where it starts and ends in the whole text
    end_offset: int


@dataclass(frozen=True)
class TextExcerpt(Excerpt):
    runs: list[Run]  # the first starts the text and the last ends it, even if they are empty
    ranking: Ranking  # with the picks that were kept
    used: Budget
    was_cleaned: bool
    size_of: Callable[[str], int] = size

    @classmethod
    def of(
        cls,
        text: TerminalText,
        ranking: Ranking,
        budget: Budget,
        offer: Offer,
        size_of: Callable[[str], int] = size,
    ) -> "TextExcerpt":
        whole = Run(0, text.shown, 0, len(text.raw))
        uncut = cls(offer, [whole], ranking, Budget(0, 0), text.was_cleaned, size_of)
        return uncut._filled(budget, text.offset)

    def shorter(self, budget: Budget) -> "TextExcerpt":
        if self.used.length <= budget.length and self.used.lines <= budget.lines:
            return self
        return self._filled(budget, self._offset)

    def render(self) -> str:
        if len(self.runs) == 1 and self.was_cleaned:
            return f"{self.runs[0].text}{_line_break(self.runs[0].text)}[{CLEANED}]"
        return self.write(Markers(self.offer))

    def write(self, markers: Markers, offsets: Mapping[int, int] | None = None) -> str:
        """Inside JSON, `offsets` says where each gap starts in the stored text."""
        written = [self.runs[0].text]
        remark = CLEANED if self.was_cleaned else ""
        for before, after in itertools.pairwise(self.runs):
            offset = before.end_offset if offsets is None else offsets.get(before.end_offset)
            omitted = f"{after.offset - before.end_offset} characters omitted"
            marker, remark = markers.write(omitted, offset, remark), ""
            if offsets is None or self.ranking.picks:
                marker = f"{_line_break(before.text)}{marker}\n"
            written += [marker, after.text]
        if remark:
            removed = self.runs[0].end_offset - len(self.runs[0].text)
            written.append(markers.write(f"{removed} characters omitted", None, remark))
        return "".join(written)

    def _filled(self, budget: Budget, offset_of: Callable[[int], int]) -> "TextExcerpt":
        last = self.runs[-1]
        digits = len(str(last.end_offset))
        gap_size = 25 + digits + self.offer.offsets * (13 + digits)
        parts = {run.start: run.text for run in self.runs}
        selection = Selection(parts, last.start + len(last.text), gap_size, self.size_of)
        selection.fill(self.ranking, budget)
        runs = [
            Run(start, selection.read(start, end), offset_of(start), offset_of(end))
            for start, end in selection.spans
        ]
        ranking = self.ranking._replace(picks=selection.picks)
        return replace(self, runs=runs, ranking=ranking, used=selection.used)

    def _offset(self, position: int) -> int:
        """Where colour codes were removed it is a little early, so that nothing is skipped."""
        run = self.runs[bisect.bisect_right(self.runs, position, key=lambda run: run.start) - 1]
        is_end = position == run.start + len(run.text)
        return run.end_offset if is_end else run.offset + position - run.start


@dataclass(frozen=True)
class Rewritten(Excerpt):
    """A cut text that a host has changed since, so that nothing is known of its gaps."""

    text: str

    def shorter(self, budget: Budget) -> Excerpt:
        if fits(self.text, Budget(budget.length + 2 * NOTICE_SIZE, budget.lines + 2)):
            return self
        return TextExcerpt.of(TerminalText(self.text), Ranking(), budget, self.offer)

    def render(self) -> str:
        return self.text


@dataclass(frozen=True)
class Page(Excerpt):
    """One run of a text, which says where the next starts."""

    text: str
    start: int
    total: int

    @classmethod
    def of(cls, text: str, start: int, budget: Budget) -> "Page":
        # Less room for the footer, which a tiny budget cannot spare.
        length, lines = budget
        room = Budget(length - min(NOTICE_SIZE, length // 2), lines - min(2, lines // 2))
        return cls(Offer(), text[start : start + length + 1], start, len(text)).shorter(room)

    def shorter(self, budget: Budget) -> "Page":
        if fits(self.text, budget):
            return self
        # At least one character, so that paging always moves on.
        return replace(self, text=head(self.text, budget) or self.text[:1])

    def render(self) -> str:
        return self.text + page_footer(self.start, self.start + len(self.text), self.total)


def _line_break(before: str) -> str:
    return "" if before[-1:] in ("", "\n", "\r") else "\n"
