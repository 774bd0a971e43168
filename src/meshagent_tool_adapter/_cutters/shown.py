"""A text from which small pieces were removed, and the way back to places in the whole of it."""

import bisect
import io
from array import array
from collections.abc import Iterable
from typing import NamedTuple

from .ranking import Span


class Removals:
    """Where pieces were removed from a text, such as its colour codes or its links' targets."""

    def __init__(self) -> None:
        self._places = array("q", [-1])  # in the text as it is shown
        self._totals = array("q", [0])  # characters removed, up to and at each place

    def add(self, start: int, end: int) -> None:
        """Notes the next piece, by its place in the whole text."""
        self._places.append(start - self._totals[-1])
        self._totals.append(self._totals[-1] + end - start)

    def before(self, position: int) -> int:
        """Counts the characters that were removed before a position in the shown text."""
        return self._totals[bisect.bisect_left(self._places, position) - 1]

    def within(self, spans: Iterable[Span]) -> "Removals":
        """Copies only what is needed to answer for positions in these spans."""
        fewer, done = Removals(), 1
        for start, end in spans:
            first = max(done, bisect.bisect_left(self._places, start) - 1)
            done = max(first, bisect.bisect_left(self._places, end))
            fewer._places += self._places[first:done]
            fewer._totals += self._totals[first:done]
        return fewer


class Shown(NamedTuple):
    text: str
    removals: Removals
    whole_length: int


def without(whole: str, pieces: Iterable[Span]) -> Shown:
    """Removes pieces from a text. They are in order, and none holds the end of a line."""
    shown, removals, done = io.StringIO(newline=""), Removals(), 0
    for start, end in pieces:
        shown.write(whole[done:start])
        removals.add(start, end)
        done = end
    text = shown.getvalue() + whole[done:] if done else whole
    return Shown(text, removals, len(whole))
