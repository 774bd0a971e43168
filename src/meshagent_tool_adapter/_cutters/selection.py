"""Fills a budget with the spans of a text, by rank, and counts what the gaps between them cost."""

import bisect
from collections.abc import Callable

from .._base.measure import count_lines, head, size, tail
from .._base.model import Budget
from .ranking import Pick, Ranking, Span

MAX_MISSES = 300  # picks in a row that do not fit, after which the budget counts as full


class Selection:
    """`parts` are the stretches of the text that are at hand, each under its start."""

    def __init__(
        self, parts: dict[int, str], length: int, gap_size: int, size_of: Callable[[str], int]
    ) -> None:
        self._parts, self._part_starts = parts, list(parts)
        self._gap_size, self._size_of = gap_size, size_of
        self._gaps: list[Span] = [(0, length)]
        self._length = length
        self.picks: list[Pick] = []
        self.used = Budget(0, 0)  # the first gap is free

    def fill(self, ranking: Ranking, budget: Budget) -> None:
        self._budget = budget
        self._grow(budget.share(ranking.start), forwards=True)
        self._grow(budget.share(ranking.end), forwards=False)
        misses = 0
        for pick in ranking.picks:
            if self._take(pick):
                self.picks.append(pick)
                misses = 0
            elif (misses := misses + 1) == MAX_MISSES:
                break
        self._grow(self._left.share(ranking.rest_to_start), forwards=True)
        self._grow(self._left, forwards=False)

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

    def _take(self, pick: Pick) -> bool:
        gaps, (length, lines) = self._gaps, self.used
        undo = []
        for start, end in pick:
            index = bisect.bisect_right(gaps, start, key=lambda gap: gap[1])
            while start < end and index < len(gaps) and gaps[index][0] < end:
                low, high = gap = gaps[index]
                text = self.read(max(low, start), min(high, end))
                rest = [(a, b) for a, b in ((low, start), (end, high)) if a < b]
                more = len(rest) - 1 if rest or len(gaps) > 1 else 0
                length += self._size_of(text) + more * self._gap_size
                lines += count_lines(text) + more
                gaps[index : index + 1] = rest
                undo.append((index, len(rest), gap))
                index += len(rest)
        if length <= self._budget.length and lines <= self._budget.lines:
            self.used = Budget(length, lines)
            return True
        for index, count, gap in reversed(undo):
            gaps[index : index + count] = [gap]
        return False

    def _grow(self, room: Budget, *, forwards: bool) -> None:
        """Spends the room on one end of the text, passing over what is kept already."""
        length = room.length
        while self._gaps and length > 0 and room.lines > 0:
            low, high = self._gaps[0 if forwards else -1]
            before, most = self.used, Budget(length, room.lines)
            if forwards:
                text = head(self.read(low, min(high, low + length + 1)), most)
            else:
                text = tail(self.read(max(low, high - length - 1), high, forwards=False), most)
            span = (low, low + len(text)) if forwards else (high - len(text), high)
            if (escaped := self._size_of(text)) > room.length or not self._take((span,)):
                length = min(size(text) - 1, size(text) * room.length // (escaped + 1))
            elif span == (low, high):
                length = room.length + before.length - self.used.length
                room = Budget(length, room.lines + before.lines - self.used.lines)
            else:
                return
