"""Cuts a text by its lines: its kind ranks them, `selection` chooses, and the gaps are marked."""

from .._base.measure import Budget
from . import aligned, diff, listing, log, plain, search, table
from .notices import CLEANED, Markers
from .rows import Ranking, Rows
from .selection import gaps_between, select

# The kinds, in the order in which they are asked. Each gives a `Ranking`, or None unless it is
# sure that the text is of its kind. None of them counts bytes or writes a marker.
KINDS = (diff.rank, table.rank, search.rank, listing.rank, log.rank, aligned.rank)

MIN_RANKED = Budget(450, 8)  # Less has no room for anything between the two ends.

# After `sed -n 9,99p`, they are not the file's.
OWN_LINES = "Line numbers count this output's lines."
MISSING_NAMES = 50  # bytes for the sentence that counts them


def ranking_of(rows: Rows, is_whole: bool) -> Ranking:
    """Ranks a text by its kind, or plainly if that is in doubt or the text was cut before."""
    if is_whole and _is_roomy(rows.budget):
        for rank in KINDS:
            ranking = rank(rows)
            if ranking:
                return ranking
    return plain.rank(rows)


def _is_roomy(budget: Budget) -> bool:
    return budget.length >= MIN_RANKED.length and budget.lines >= MIN_RANKED.lines


class Excerpt:
    """The rows of a text that fit the budget, which does not count the opening sentence."""

    def __init__(self, rows: Rows, ranking: Ranking, markers: Markers, has_offsets: bool) -> None:
        self._rows = rows
        self._has_true_line_numbers = is_whole = markers.has_true_line_numbers
        self._has_offsets = has_offsets and is_whole
        self.remarks = markers.description(ranking.description, rows.budget.length)
        self._is_cleaned = rows.shown is not rows.raw and rows.shown != rows.raw
        if self._is_cleaned:
            self.remarks.append(f"{CLEANED}.")
        if is_whole and len(rows.unended) < len(rows) - 1 and _is_roomy(rows.budget):
            self.remarks.append(OWN_LINES)

        aside = sum(rows.budget.cost(remark) + 1 for remark in self.remarks)
        if ranking.names:
            aside += MISSING_NAMES
        self.kept = select(rows, ranking, rows.budget.less(aside), self._marker_size())
        missing = sum(name not in self.kept for name in ranking.names)
        if missing:
            self.remarks.append(f"{missing} of {len(ranking.names)} {ranking.noun} are not shown.")

    def write(self, markers: Markers, handle: str | None = None) -> str:
        """Writes the kept rows, with a marker in each gap."""
        rows = self._rows
        pieces: list[str] = []
        remarks = self.remarks
        done = offset = 0
        gaps = gaps_between(self.kept, len(rows))
        for gap in gaps:
            pieces += map(rows.written, range(done, gap.start))
            offset += self._length_of(range(done, gap.start))
            if gap is gaps[-1]:  # What follows it is much quicker to measure.
                length = len(rows.text) - offset - self._length_of(range(gap.stop, len(rows)))
            else:
                length = self._length_of(gap)
            pieces.append(markers.write(self._words(gap, offset, length), remarks, handle))
            if rows.line_of(gap.stop) > rows.line_of(gap.start):
                pieces.append("\n")
            done, offset, remarks = gap.stop, offset + length, []
        pieces += map(rows.written, range(done, len(rows)))
        if not done and self._is_cleaned:  # Removing the codes made the text fit.
            if not rows.starts_a_line(len(rows)):
                pieces.append("\n")
            pieces.append(markers.write(CLEANED, handle=handle))
        return "".join(pieces)

    def _marker_size(self) -> int:
        """Gives the most bytes that the marker for a gap of whole lines can take."""
        count, length = len(self._rows), len(self._rows.text)
        if not self._has_true_line_numbers:
            return len(f"[at least {length} characters omitted]\n")
        offset = f" from offset {length}" if self._has_offsets else ""
        return len(f"[lines {count}-{count} omitted{offset}]\n")

    def _is_whole_lines(self, gap: range) -> bool:
        ends_a_line = gap.stop == len(self._rows) or self._rows.starts_a_line(gap.stop)
        return self._rows.starts_a_line(gap.start) and ends_a_line

    def _length_of(self, run: range) -> int:
        """Counts the characters of some rows, as the tool wrote them."""
        line_ends = self._rows.line_of(run.stop) - self._rows.line_of(run.start)
        return sum(map(len, self._rows.raw[run.start : run.stop])) + line_ends

    def _words(self, gap: range, offset: int, characters: int) -> str:
        """Says what a gap holds. It counts characters only if it is not made of whole lines."""
        if not self._has_true_line_numbers:
            return f"{characters} characters omitted"
        first = self._rows.line_of(gap.start) + 1
        last = self._rows.line_of(gap.stop - 1) + 1
        if self._is_whole_lines(gap):
            words = f"lines {first}-{last} omitted"
        elif first == last:
            words = f"{characters} characters omitted in line {first}"
        else:
            words = f"{characters} characters omitted in lines {first}-{last}"
        return f"{words} from offset {offset}" if self._has_offsets else words
