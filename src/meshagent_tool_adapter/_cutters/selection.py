"""Fills a budget with the spans of a text, by rank, and counts what the gaps between them cost."""

import bisect
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import NamedTuple

from .._base.measure import count_lines, head, size, tail
from .._base.model import Budget
from .ranking import Pick, Ranking, Span

MAX_MISSES = 100  # picks in a row that do not fit, after which the budget counts as full
LONG_LINE = 400  # characters


class GapSize(NamedTuple):
    plain: int  # bytes of a marker between whole lines
    inside_a_line: int  # how many more it takes otherwise


class Selection:
    """`parts` are the stretches of the text that are at hand, each under its start."""

    def __init__(
        self, parts: dict[int, str], length: int, gap: GapSize, size_of: Callable[[str], int]
    ) -> None:
        self._parts, self._part_starts = parts, list(parts)
        self._gap, self._size_of = gap, size_of
        self._gaps: list[Span] = [(0, length)]
        self._length = length
        self.used = Budget(0, 0)  # the first gap is free

    def fill(self, ranking: Ranking, budget: Budget) -> Ranking:
        """Returns the ranking with only the names and picks that were kept."""
        self._budget, self._is_ranked = budget, bool(ranking.picks or ranking.names)
        self._grow(budget.share(ranking.start), forwards=True)
        self._grow(budget.share(ranking.end), forwards=False)
        self._take_all(ranking.names)
        picks = self._take_all(ranking.picks)
        if ranking.rest_to_start is not None:
            self._grow(self._left.share(ranking.rest_to_start), forwards=True)
            self._grow(self._left, forwards=False)
        return ranking._replace(picks=picks, names=list(filter(self._has, ranking.names)))

    @property
    def spans(self) -> list[Span]:
        """What is kept. The first starts the text and the last ends it, even if they are empty."""
        edges = [0, *(edge for gap in self._gaps for edge in gap), self._length]
        return list(zip(edges[::2], edges[1::2], strict=True))

    def read(self, start: int, end: int, *, forwards: bool = True) -> str:
        """As much as is at hand in one piece, from the start or else up to the end."""
        index = bisect.bisect_right(self._part_starts, start if forwards else end - 1) - 1
        base = self._part_starts[index]
        if not forwards and base + len(self._parts[base]) < end:
            return ""
        return self._parts[base][max(0, start - base) : end - base]

    @property
    def _left(self) -> Budget:
        return Budget(self._budget.length - self.used.length, self._budget.lines - self.used.lines)

    def _first_gap_after(self, position: int) -> int:
        return bisect.bisect_right(self._gaps, position, key=itemgetter(1))

    def _has(self, pick: Pick) -> bool:
        found = ((self._first_gap_after(start), end) for start, end in pick)
        return all(index == len(self._gaps) or self._gaps[index][0] >= end for index, end in found)

    def _take_all(self, picks: Iterable[Pick]) -> list[Pick]:
        taken, misses = [], 0
        for pick in picks:
            if self._take(pick):
                taken.append(pick)
                misses = 0
            elif (misses := misses + 1) == MAX_MISSES:
                break
        return taken

    def _take(self, pick: Pick) -> bool:
        gaps, (length, lines) = self._gaps, self.used
        undo = []
        for start, end in pick:
            index = self._first_gap_after(start)
            while start < end and index < len(gaps) and gaps[index][0] < end:
                low, high = gap = gaps[index]
                rest = [part for part in ((low, start), (end, high)) if self._needs_a_gap(*part)]
                first = start if (low, start) in rest else low
                text = self.read(first, end if (end, high) in rest else high)
                more = len(rest) - 1 if rest or len(gaps) > 1 else 0
                length += self._size_of(text) + more * self._gap.plain
                lines += count_lines(text) + more
                if len(gaps) + more > 1 and any(
                    map(self._is_inside_a_line, {first, end} - {low, high})
                ):
                    length += self._gap.inside_a_line
                gaps[index : index + 1] = rest
                undo.append((index, len(rest), gap))
                index += len(rest)
        if length <= self._budget.length and lines <= self._budget.lines:
            self.used = Budget(length, lines)
            return True
        for index, count, gap in reversed(undo):
            gaps[index : index + count] = [gap]
        return False

    def _needs_a_gap(self, start: int, end: int) -> bool:
        """Not if the text is shorter than the marker would be."""
        if end - start > self._gap.plain - 5 or len(self._gaps) == 1:
            return start < end
        text = self.read(start, end) if start < end else ""
        return len(text) < end - start or count_lines(text) > 2

    def _is_inside_a_line(self, position: int) -> bool:
        return self.read(position - 1, position) not in ("\n", "\r")

    def _grow(self, room: Budget, *, forwards: bool) -> None:
        """Spends the room on one end of the text, passing over what is kept already."""
        length = room.length
        while self._gaps and length > 0 and room.lines > 0:
            low, high = self._gaps[0 if forwards else -1]
            before, text = self.used, self._end_of(low, high, Budget(length, room.lines), forwards)
            span = (low, low + len(text)) if forwards else (high - len(text), high)
            if (escaped := self._size_of(text)) > room.length or not self._take((span,)):
                length = min(size(text) - 1, size(text) * room.length // (escaped + 1))
            elif span == (low, high):
                length = room.length + before.length - self.used.length
                room = Budget(length, room.lines + before.lines - self.used.lines)
            else:
                return

    def _end_of(self, low: int, high: int, room: Budget, forwards: bool) -> str:
        """What fits of one end of a gap. Beside ranked lines, only a long line is split."""
        reach = room.length + LONG_LINE
        if forwards:
            text = head(near := self.read(low, min(high, low + reach)), room)
            if self._is_ranked and "\n" in near[len(text) :][:LONG_LINE]:
                return text[: text.rfind("\n") + 1]
        else:
            text = tail(near := self.read(max(low, high - reach), high, forwards=False), room)
            before = near[: len(near) - len(text)][-LONG_LINE:]
            if self._is_ranked and "\n" in before and not before.endswith("\n"):
                return text.partition("\n")[2]
        return text
