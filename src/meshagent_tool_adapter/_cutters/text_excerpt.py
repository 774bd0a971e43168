"""An excerpt of a text: runs that are kept, and gaps that say which lines they stand for."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._base.measure import fits, newline_of, size
from .._base.model import Budget
from .excerpt import Excerpt
from .gaps import MarkerSize, Parts
from .notices import CLEANED, NOTICE_SIZE, OWN_LINES, Markers, Offer, within
from .ranking import Ranking, Span
from .selection import Selection
from .shown import Removals, Shown
from .terminal import as_on_a_terminal

REMARK = 50  # bytes of one such as "12 of 300 files are not shown."
COUNTED_AT_ONCE = 1 << 20  # characters; between two such steps the event loop can run

_NOTHING = Budget(0, 0)


class Run(NamedTuple):
    """Unbroken text that is kept."""

    start: int  # in the text as it is shown
    text: str
    offset: int  # where it starts and ends in the whole text
    end_offset: int
    line: int = 1  # the number of the line in which it starts
    starts_line: bool = True


@dataclass(frozen=True)
class TextExcerpt(Excerpt):
    runs: list[Run]  # the first starts the text and the last ends it, even if they are empty
    ranking: Ranking  # with the names and picks that were kept
    removals: Removals
    newline: str
    was_cleaned: bool  # of colour codes or redrawn lines
    size_of: Callable[[str], int]
    used: Budget = _NOTHING

    @classmethod
    def whole(
        cls, text: Shown, ranking: Ranking, offer: Offer, size_of: Callable[[str], int] = size
    ) -> "TextExcerpt":
        """Makes an excerpt that still has all of a text, ready for `filled`."""
        runs = [Run(0, text.text, 0, text.whole_length)]
        ranking = ranking._replace(name_count=ranking.name_count or len(ranking.names))
        was_cleaned = len(text.text) < text.whole_length
        return cls(offer, runs, ranking, text.removals, newline_of(text.text), was_cleaned, size_of)

    def shorter(self, budget: Budget) -> "TextExcerpt":
        if self.used.length <= budget.length and self.used.lines <= budget.lines:
            return self
        return self.filled(budget)

    def filled(self, budget: Budget) -> "TextExcerpt":
        """Keeps what the ranking puts first, of the text that this excerpt has."""
        description = within(self.ranking.description, budget.length)
        paid = min(budget.length, self._paid_for_remarks(description))
        room = Budget(budget.length - paid, budget.lines)
        # The start's share is one of the whole budget, and the description comes out of the rest.
        start = min(1, self.ranking.start * budget.length / max(1, room.length))
        selection = Selection(self._parts(), room, self._marker_size(), self.size_of)
        ranking = selection.fill(self.ranking._replace(start=start))
        used = selection.gaps.used
        return replace(
            self.only(selection.gaps.kept()),
            ranking=ranking._replace(start=self.ranking.start, description=description),
            used=Budget(used.length + paid, used.lines),
        )

    def only(self, spans: Sequence[Span]) -> "TextExcerpt":
        """Keeps these spans. The first starts the text and the last ends it, even if empty."""
        parts, runs = self._parts(), []
        for (start, end), line in zip(spans, self._lines_at(spans), strict=True):
            text = parts.read(start, end)
            runs.append(Run(start, text, self._offset(start), self._offset(end), *line))
        return replace(self, runs=runs, removals=self.removals.within(spans))

    def render(self) -> str:
        if len(self.runs) == 1 and self.was_cleaned:
            text = self.runs[0].text
            return f"{text}{_line_break(text)}[{CLEANED}]"
        return self.write(Markers(self.offer))

    def write(
        self,
        markers: Markers,
        offsets: Mapping[int, int] | None = None,
        *,
        is_in_json: bool = False,
    ) -> str:
        """Writes the runs and the gaps. `offsets` places each gap in stored JSON."""
        written = [self.runs[0].text]
        remarks = self._remarks(markers)
        has_one_gap = len(self.runs) == 2
        for before, after in itertools.pairwise(self.runs):
            offset = self._gap_offset(before, offsets)
            marker = markers.write(self._omitted(before, after), offset, remarks)
            remarks = []
            # In a JSON string that is cut in mid-line, a line break would be one that it never had.
            if not is_in_json or after.starts_line or not has_one_gap:
                ending = "\n" if after.text or has_one_gap else ""
                marker = f"{_line_break(before.text)}{marker}{ending}"
            written += [marker, after.text]
        if len(self.runs) == 1 and self.was_cleaned:
            removed = self.runs[0].end_offset - len(self.runs[0].text)
            written.append(markers.write(f"{removed} characters omitted", None, [CLEANED]))
        return "".join(written)

    def _gap_offset(self, before: Run, offsets: Mapping[int, int] | None) -> int | None:
        """Gives the offset from which the model can read the gap that follows a run."""
        if self.offer.paging and self.offer.paging.line_offsets:
            found_from = self.offer.paging.line_offsets
            return found_from[min(self._line_after(before), len(found_from)) - 1]
        return before.end_offset if offsets is None else offsets.get(before.end_offset)

    def _line_after(self, run: Run) -> int:
        return run.line + run.text.count(self.newline)

    def _omitted(self, before: Run, after: Run) -> str:
        """Says what lies between two runs."""
        first = self._line_after(before)
        last = after.line - 1 if after.starts_line else after.line
        starts_with_a_line = before.text[-1:] in ("", self.newline)
        ends_with_a_line = after.starts_line or not after.text
        if starts_with_a_line and ends_with_a_line:
            return f"lines {first}-{last} omitted"
        where = f" in lines {first}-{last}" if last > first else ""
        return f"{after.offset - before.end_offset} characters omitted{where}"

    def _remarks(self, markers: Markers) -> list[str]:
        """Lists the sentences for the first marker."""
        remarks = list(self.ranking.description)
        if self.was_cleaned:
            remarks.append(CLEANED)
        count = self.ranking.name_count
        missing = count - len(self.ranking.names)
        if missing:
            remarks.append(f"{missing} of {count} {self.ranking.noun} are not shown.")
        gaps = itertools.starmap(self._omitted, itertools.pairwise(self.runs))
        if markers.has_full_notice and any("lines" in gap for gap in gaps):
            remarks.append(OWN_LINES)
        return remarks

    def _paid_for_remarks(self, description: Sequence[str]) -> int:
        """Only a full notice has its remarks for free, and none has a table's description so."""
        paid = sum(self.size_of(sentence) + 1 for sentence in description)
        if self.offer.is_brief and self.was_cleaned:
            paid += REMARK
        if self.offer.is_brief and self.ranking.name_count:
            paid += REMARK
        return paid

    def _marker_size(self) -> MarkerSize:
        """Gives the most that a marker takes: no number in it is longer than the text's length."""
        number = str(self.runs[-1].end_offset)
        plain = f"[lines {number}-{number} omitted]\n"
        if self.offer.offsets:
            plain += f" from offset {number}"
        return MarkerSize(len(plain), len(f"\n{number} characters in "))

    def _parts(self) -> Parts:
        last = self.runs[-1]
        return Parts({run.start: run.text for run in self.runs}, last.start + len(last.text))

    def _lines_at(self, spans: Sequence[Span]) -> Iterator[tuple[int, bool]]:
        """Gives the line in which each span starts, and whether it starts that line."""
        counting, line, done = None, 1, 0
        for position, _ in spans:
            run = self._run_at(position)
            if run is not counting:
                counting, line, done = run, run.line, 0
            place = position - run.start
            for start in range(done, place, COUNTED_AT_ONCE):
                line += run.text.count(self.newline, start, min(place, start + COUNTED_AT_ONCE))
            done = place
            starts_line = run.text[place - 1] == self.newline if place else run.starts_line
            yield line, starts_line

    def _run_at(self, position: int) -> Run:
        return self.runs[bisect.bisect_right(self.runs, position, key=lambda run: run.start) - 1]

    def _offset(self, position: int) -> int:
        """Gives the place in the whole text of a position in the shown one."""
        last = self.runs[-1]
        if position and position == last.start + len(last.text):
            return last.end_offset
        return position + self.removals.before(position)


@dataclass(frozen=True)
class Rewritten(Excerpt):
    """A cut text that a host has changed since, so that nothing is known of its gaps."""

    text: str

    def shorter(self, budget: Budget) -> Excerpt:
        with_its_notices = Budget(budget.length + 2 * NOTICE_SIZE, budget.lines + 2)
        if fits(self.text, with_its_notices):
            return self
        return TextExcerpt.whole(as_on_a_terminal(self.text), Ranking(), self.offer).filled(budget)

    def render(self) -> str:
        return self.text


def _line_break(before: str) -> str:
    """Gives what must follow a text for a marker to start a line."""
    return "" if before[-1:] in ("", "\n", "\r") else "\n"
