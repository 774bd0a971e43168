"""An excerpt of a text: runs that are kept, and gaps that say which lines they stand for."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._base.measure import fits, newline_of, size
from .._base.model import Budget
from .excerpt import Excerpt
from .notices import CLEANED, NOTICE_SIZE, Markers, Offer, within
from .ranking import Ranking, Span
from .selection import GapSize, Selection
from .terminal import TerminalText


class Run(NamedTuple):
    """Unbroken text that is kept."""

    start: int  # in the text without colour codes
    text: str
    offset: int  # where it starts and ends in the whole text
    end_offset: int
    line: int = 1  # the number of the line in which it starts
    starts_line: bool = True


@dataclass(frozen=True)
class TextExcerpt(Excerpt):
    runs: list[Run]  # the first starts the text and the last ends it, even if they are empty
    ranking: Ranking  # with the names and picks that were kept
    newline: str
    was_cleaned: bool
    size_of: Callable[[str], int]
    used: Budget = Budget(0, 0)  # noqa: RUF009

    @classmethod
    def of(
        cls,
        text: TerminalText,
        ranking: Ranking,
        budget: Budget,
        offer: Offer,
        size_of: Callable[[str], int] = size,
    ) -> "TextExcerpt":
        whole, newline = [Run(0, text.shown, 0, len(text.raw))], newline_of(text.shown)
        ranking = ranking._replace(name_count=ranking.name_count or len(ranking.names))
        uncut = cls(offer, whole, ranking, newline, text.was_cleaned, size_of)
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
        written, remarks = [self.runs[0].text], self._remarks()
        for before, after in itertools.pairwise(self.runs):
            offset = before.end_offset if offsets is None else offsets.get(before.end_offset)
            if self.offer.paging and (found_from := self.offer.paging.line_offsets):
                line = before.line + before.text.count(self.newline)
                offset = found_from[min(line, len(found_from)) - 1]
            marker, remarks = markers.write(self._omitted(before, after), offset, remarks), []
            if offsets is None or after.starts_line or len(self.runs) > 2:
                marker = f"{_line_break(before.text)}{marker}\n"
            written += [marker if after.text or len(self.runs) == 2 else marker[:-1], after.text]
        if len(self.runs) == 1 and self.was_cleaned:
            removed = self.runs[0].end_offset - len(self.runs[0].text)
            written.append(markers.write(f"{removed} characters omitted", None, [CLEANED]))
        return "".join(written)

    def _omitted(self, before: Run, after: Run) -> str:
        first, last = before.line + before.text.count(self.newline), after.line - after.starts_line
        if before.text[-1:] in ("", self.newline) and (after.starts_line or not after.text):
            return f"lines {first}-{last} omitted"
        where = f" in lines {first}-{last}" if last > first else ""
        return f"{after.offset - before.end_offset} characters omitted{where}"

    def _remarks(self) -> list[str]:
        remarks = [*self.ranking.description, *[CLEANED] * self.was_cleaned]
        if missing := self.ranking.name_count - len(self.ranking.names):
            remarks.append(
                f"{missing} of {self.ranking.name_count} {self.ranking.noun} are not shown."
            )
        return remarks

    def _filled(self, budget: Budget, offset_of: Callable[[int], int]) -> "TextExcerpt":
        last, ranking = self.runs[-1], self.ranking
        digits = len(str(last.end_offset))
        gap = GapSize(18 + 2 * digits + self.offer.offsets * (13 + digits), 16 + digits)
        ranking = ranking._replace(description=within(ranking.description, budget.length))
        # Only a full notice has its remarks for free, and none a table's description.
        paid = sum(self.size_of(sentence) + 1 for sentence in ranking.description)
        paid += self.offer.is_brief * 50 * (self.was_cleaned + bool(self.ranking.name_count))
        parts = {run.start: run.text for run in self.runs}
        selection = Selection(parts, last.start + len(last.text), gap, self.size_of)
        ranking = selection.fill(ranking, budget._replace(length=max(0, budget.length - paid)))
        runs = [
            Run(start, selection.read(start, end), offset_of(start), offset_of(end), *line)
            for (start, end), line in zip(
                selection.spans, self._lines_at(selection.spans), strict=True
            )
        ]
        used = selection.used._replace(length=selection.used.length + min(paid, budget.length))
        return replace(self, runs=runs, ranking=ranking, used=used)

    def _lines_at(self, spans: list[Span]) -> Iterator[tuple[int, bool]]:
        """The line in which each span starts, and whether it starts that line."""
        counting, line, done = None, 1, 0
        for position, _ in spans:
            if (run := self._run_at(position)) is not counting:
                counting, line, done = run, run.line, 0
            place = position - run.start
            for start in range(done, place, 1 << 20):  # in steps, between which the loop can run
                line += run.text.count(self.newline, start, min(place, start + (1 << 20)))
            yield line, run.text[place - 1] == self.newline if place else run.starts_line
            done = place

    def _run_at(self, position: int) -> Run:
        return self.runs[bisect.bisect_right(self.runs, position, key=lambda run: run.start) - 1]

    def _offset(self, position: int) -> int:
        """Where colour codes were removed it is a little early, so that nothing is skipped."""
        run = self._run_at(position)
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


def _line_break(before: str) -> str:
    return "" if before[-1:] in ("", "\n", "\r") else "\n"
