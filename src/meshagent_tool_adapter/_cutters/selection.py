"""Spends a budget on a text, in the order that its ranking gives.

Two rules hold for every kind of text. The last lines that are not of its kind are kept, since that
is where a command says why it failed. And markers take at most a fifth of the budget, unless more
of them are the price of showing every name.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from .._base.measure import head, size, tail
from .._base.model import Budget
from .gaps import Change, Gaps, MarkerSize, Parts
from .ranking import Pick, Ranking, Span

MARKER_SHARE = 0.2  # of the budget
NOTICE = 200  # bytes of that share, which go to the first marker
MIN_MARKERS = 6  # however small the budget is

LAST_STRAYS, LAST_STRAYS_SHARE = 10, 0.15  # lines, and the most of the budget that they get
FIRST_STRAYS = 10  # such as a title, or "Permission denied"
LONG_LINE = 400  # characters; only a longer line is ever split beside ranked ones
SHORT_GAP = 240  # characters; a line or two of no more than this are kept, and not marked

MAX_MISSES = 50  # picks in a row that cannot be kept, after which the budget counts as spent
MAX_APART = 1000  # or so many, if all that they lack is a marker


class Selection:
    def __init__(
        self, parts: Parts, budget: Budget, marker: MarkerSize, size_of: Callable[[str], int]
    ) -> None:
        self._parts = parts
        self._budget = budget
        self._marker = marker
        self._size_of = size_of
        self._most_for_markers = max(
            int(MARKER_SHARE * budget.length) - NOTICE, MIN_MARKERS * marker.plain
        )
        self._is_ranked = False
        self.gaps = Gaps(parts, marker, size_of)

    def fill(self, ranking: Ranking) -> Ranking:
        """Chooses what to keep. Gives the ranking with only the lines that were kept."""
        self._is_ranked = bool(ranking.picks or ranking.names)
        self._grow(self._budget.share(ranking.start), forwards=True)
        self._grow(self._budget.share(ranking.end), forwards=False)
        self._take_last_strays(ranking.strays)
        are_all_listed = len(ranking.names) == ranking.name_count
        if are_all_listed and self._take_all_or_none(ranking.names):
            self._close_short_gaps()
        else:
            self._grow(self._budget.share(ranking.crowded_start), forwards=True)
            self._take_what_fits(ranking.names, MAX_MISSES)
        first_strays = [(line,) for line in ranking.strays[:FIRST_STRAYS]]
        if ranking.rest_to_start is None:
            picks = self._take_what_fits(chain(first_strays, ranking.picks), MAX_MISSES)
            self._lengthen_runs()
        else:  # the runs grow only by picks, so it is worth looking further for those
            picks = self._take_what_fits(chain(first_strays, ranking.picks), MAX_APART)
            # The last few bytes would only hold half of a pick that did not fit.
            if not picks or self._left().length > SHORT_GAP:
                self._grow(self._left().share(ranking.rest_to_start), forwards=True)
                self._grow(self._left(), forwards=False)
        return ranking._replace(
            strays=[line for line in ranking.strays[-LAST_STRAYS:] if self.gaps.has((line,))],
            names=list(filter(self.gaps.has, ranking.names)),
            picks=picks,
        )

    def _left(self) -> Budget:
        used = self.gaps.used
        return Budget(self._budget.length - used.length, self._budget.lines - used.lines)

    def _fits(self, change: Change) -> bool:
        return change.cost.length <= self._budget.length and change.cost.lines <= self._budget.lines

    def _take(self, pick: Pick, absorbing: int = SHORT_GAP) -> bool:
        """Keeps a pick if the budget allows it, whatever markers that takes."""
        change = self.gaps.change_for(pick, absorbing)
        if not self._fits(change):
            return False
        self.gaps.apply(change)
        return True

    def _take_last_strays(self, strays: Sequence[Span]) -> None:
        """Keeps the last of them, and those before it while their share lasts."""
        share, before = self._budget.share(LAST_STRAYS_SHARE), self.gaps.used
        for line in reversed(strays[-LAST_STRAYS:]):
            self._take((line,))
            used = self.gaps.used
            if used.length - before.length >= share.length:
                return
            if used.lines - before.lines >= share.lines:
                return

    def _take_all_or_none(self, names: Sequence[Pick]) -> bool:
        if sum(end - start for start, end in {name[-1] for name in names}) > self._budget.length:
            return False
        spans, cost = list(self.gaps.spans), self.gaps.cost
        # Room is tight, so a line between two names is kept only if it is shorter than a marker.
        if all(self._take(name, absorbing=self._marker.plain) for name in names):
            return True
        self.gaps.spans, self.gaps.cost = spans, cost
        return False

    def _close_short_gaps(self) -> None:
        for gap in list(self.gaps.spans):
            if self.gaps.is_short(gap, SHORT_GAP):
                self._take((gap,))

    def _take_what_fits(self, picks: Iterable[Pick], max_apart: int) -> list[Pick]:
        """Keeps picks until the budget or the markers' share is spent, and lists those kept."""
        taken = []
        too_large = apart = 0
        for pick in picks:
            change = self.gaps.change_for(pick, SHORT_GAP)
            if not self._fits(change):
                too_large += 1
            elif change.cost.markers > max(self._most_for_markers, self.gaps.cost.markers):
                apart += 1
            else:
                self.gaps.apply(change)
                taken.append(pick)
                too_large = apart = 0
            if too_large == MAX_MISSES or apart == max_apart:
                break
        return taken

    def _lengthen_runs(self) -> None:
        """Adds the line that follows each run, in turn. It stands under the right header."""
        growing = list(self.gaps.spans)
        while growing:
            still_growing = []
            for low, high in growing:
                near = self._parts.read(low, min(high, low + LONG_LINE))
                end = low + near.find("\n") + 1
                is_whole_line = end > low and (low == 0 or self._parts.read(low - 1, low) == "\n")
                if is_whole_line and self._take(((low, end),)):
                    still_growing.append((end, high))
            growing = still_growing

    def _grow(self, room: Budget, *, forwards: bool) -> None:
        """Spends the room on one end of the text, passing over what is kept already."""
        while room.length > 0 and room.lines > 0:
            stretch = self._outermost_stretch(forwards)
            before = self.gaps.used
            if stretch is None or self._take_end_of(stretch, room, forwards) != stretch:
                return
            after = self.gaps.used
            room = Budget(
                room.length - (after.length - before.length),
                room.lines - (after.lines - before.lines),
            )

    def _outermost_stretch(self, forwards: bool) -> Span | None:
        """Finds the first or the last stretch that is at hand and is not kept yet."""
        for gap in self.gaps.spans if forwards else reversed(self.gaps.spans):
            stretches = self._parts.within(gap)
            if stretches:
                return stretches[0] if forwards else stretches[-1]
        return None

    def _take_end_of(self, stretch: Span, room: Budget, forwards: bool) -> Span | None:
        """Keeps as much of one end of a stretch as fits the room, and gives what it kept."""
        low, high = stretch
        length = room.length
        while length > 0:
            wanted = Budget(length, room.lines)
            text = self._start_of(stretch, wanted) if forwards else self._end_of(stretch, wanted)
            span = (low, low + len(text)) if forwards else (high - len(text), high)
            written = self._size_of(text)  # inside JSON, its escapes make it longer
            if written <= room.length and self._take((span,), absorbing=self._marker.plain):
                return span
            length = min(size(text) - 1, size(text) * room.length // (written + 1))
        return None

    def _start_of(self, stretch: Span, room: Budget) -> str:
        low, high = stretch
        near = self._parts.read(low, min(high, low + room.length + LONG_LINE))
        text = head(near, room)
        line_ends_soon = "\n" in near[len(text) :][:LONG_LINE]
        if self._is_ranked and line_ends_soon:
            return text[: text.rfind("\n") + 1]
        return text

    def _end_of(self, stretch: Span, room: Budget) -> str:
        low, high = stretch
        near = self._parts.read(max(low, high - room.length - LONG_LINE), high)
        text = tail(near, room)
        before = near[: len(near) - len(text)][-LONG_LINE:]
        splits_a_short_line = "\n" in before and not before.endswith("\n")
        if self._is_ranked and splits_a_short_line:
            return text.partition("\n")[2]
        return text
