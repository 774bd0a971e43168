"""Cuts a text to a budget, and says what is missing where."""

import bisect
import functools
import itertools

from .._model import Budget
from .failures import Failure, find_failures
from .measure import fits
from .notices import CLEANED, GAP_SIZE, MARKER, Gap, content_of, describe, notice
from .screen import Screen
from .spans import Span, around_failures, two_ends

MIN_FOR_FAILURES = Budget(600, 8)  # less has no room for a failure between the two ends


class Reading:
    """The slow look at a text, which serves for any budget."""

    def __init__(self, raw: str) -> None:
        self._screen = Screen(raw)
        self.text = self._screen.text
        self.cleaned = len(self.text) < len(raw)
        self.handle: str | None = None

    @functools.cached_property
    def failures(self) -> list[Failure]:
        return find_failures(self.text)

    def excerpt(self, budget: Budget) -> list[str | Gap]:
        """Kept text and gaps in turn, with text first and last."""
        spans = self._split(self._spans(budget))
        parts: list[str | Gap] = [self.text[slice(*spans[0])]]
        for (_, end), (start, stop) in itertools.pairwise(spans):
            offset = self._offset(end, is_end=True)
            parts += [Gap(offset, self._offset(start) - offset), self.text[start:stop]]
        return parts

    def _spans(self, budget: Budget) -> list[Span]:
        if fits(self.text, budget):
            return [(0, len(self.text))]
        roomy = budget.length >= MIN_FOR_FAILURES.length and budget.lines >= MIN_FOR_FAILURES.lines
        if roomy and self.failures:
            return around_failures(self.text, self.failures, budget)
        return two_ends(self.text, budget)

    def _seams(self) -> list[int]:
        """Places where text is missing already."""
        return [] if self._screen.seam is None else [self._screen.seam]

    def _offset(self, position: int, *, is_end: bool = False) -> int:
        return self._screen.offset(position, is_end=is_end)

    def _split(self, spans: list[Span]) -> list[Span]:
        seams, split = self._seams(), list[Span]()
        for start, end in spans:
            split += itertools.pairwise([start, *(s for s in seams if start < s < end), end])
        # A seam at either end of the text is a gap too.
        before = [(0, 0)] if 0 in seams and split[0][1] > 0 else []
        after = (
            [(len(self.text),) * 2]
            if len(self.text) in seams and split[-1][0] < len(self.text)
            else []
        )
        return [*before, *split, *after]


class Rereading(Reading):
    """A text that was cut before. Its new gaps count from the original, and keep its handle."""

    def __init__(self, raw: str) -> None:
        markers = list(MARKER.finditer(raw))
        edges = [0, *(edge for marker in markers for edge in marker.span()), len(raw)]
        kept = [raw[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        kept[1:] = [text.removeprefix("\n") for text in kept[1:]]
        self.text = "".join(kept)
        self.cleaned = any(marker["cleaned"] for marker in markers)
        self.handle = next((marker["handle"] for marker in markers if marker["handle"]), None)
        self._places = list(itertools.accumulate(map(len, kept[:-1])))
        self._gaps: list[Gap] = []
        offset = 0
        for marker, text in zip(markers, kept, strict=False):
            offset = int(marker["offset"] or offset + len(text))
            self._gaps.append(Gap(offset, int(marker["count"])))
            offset += int(marker["count"])

    def _spans(self, budget: Budget) -> list[Span]:
        spans = super()._spans(budget)
        # The old gaps that fall inside what is kept need markers too.
        for _ in range(3):
            extra = len(self._split(spans)) - len(spans) - (len(spans) == 1)
            if extra <= 0:
                break
            length, lines = budget.length - 60 * extra, budget.lines - 2 * extra
            spans = super()._spans(Budget(max(1, length), max(1, lines), budget.handle))
        return spans

    def _seams(self) -> list[int]:
        return self._places

    def _offset(self, position: int, *, is_end: bool = False) -> int:
        find = bisect.bisect_left if is_end else bisect.bisect_right
        passed = find(self._places, position)
        start, base = (self._places[passed - 1], sum(self._gaps[passed - 1])) if passed else (0, 0)
        offset = base + position - start
        if passed < len(self._gaps):  # it cannot lie beyond the next gap
            offset = min(offset, self._gaps[passed].offset - self._places[passed] + position)
        return max(0, offset)


def read(text: str, budget: Budget, *, is_cut: bool) -> Reading:
    if is_cut and MARKER.search(text):
        return Rereading(text)
    if budget.memo is None:
        return Reading(text)
    if id(text) not in budget.memo:
        budget.memo[id(text)] = text, Reading(text)  # held, so that its id is not used again
    reading: Reading = budget.memo[id(text)][1]
    return reading


def within(text: str, budget: Budget, *, is_cut: bool = False) -> bool:
    """Whether the text fits, not counting what the adapter wrote into it."""
    if fits(text, budget):
        return True
    if is_cut:  # what is left of a tiny budget is markers, which cannot be cut further
        budget = budget._replace(length=max(budget.length, 2 * GAP_SIZE))
    if len(text) > budget.length + 500:
        return False
    content = content_of(text, is_cut=is_cut)
    return len(content) == 1 < len(text) or fits(content, budget)  # a page has at least one


def cut(text: str, budget: Budget, *, is_cut: bool = False) -> str:
    """The text if it fits; otherwise its ends, and a log's failures, around marked gaps."""
    if within(text, budget, is_cut=is_cut):
        return text
    reading = read(text, budget, is_cut=is_cut)
    handle = reading.handle if isinstance(reading, Rereading) else budget.handle
    parts = reading.excerpt(budget._replace(handle=handle))
    if len(parts) == 1:
        parts.append(f"{_new_line(reading.text)}[{CLEANED}]")
    written: list[str] = []
    for part in parts:
        if isinstance(part, Gap):
            omitted = describe(part, with_offset=bool(handle))
            first = len(written) == 1
            marker = notice(omitted, handle, cleaned=reading.cleaned) if first else f"[{omitted}]"
            part = f"{_new_line(written[-1])}{marker}\n"
        written.append(part)
    return "".join(written)


def _new_line(before: str) -> str:
    return "" if before[-1:] in ("", "\n", "\r") else "\n"
