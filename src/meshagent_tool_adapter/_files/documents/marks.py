"""Marks, in a document's source, what its reader would lose, and spells the marks afterwards.

Without them, ten to the sixth reads as 106. They are private-use characters on their way through
the reader, which would escape `^`, `~` and `[`.
"""

import itertools
import re
from typing import NamedTuple

from ..symbols import as_drawn

SLIDE, HIDDEN_SLIDE, CHART = "\U0010fff0", "\U0010fff5", "\U0010fff6"
UP, DOWN, HIDE, SHOW = "\U0010fff1", "\U0010fff2", "\U0010fff3", "\U0010fff4"
MIN_SHIFT = 6  # A script is raised or lowered by at least this many half-points.

_SLIDE = re.compile(f"(?:#+ )?([{SLIDE}{HIDDEN_SLIDE}])")  # the reader may make it a heading
_CHART = re.compile(rf"\**{CHART}(\d+){CHART}\**")
_STAYS_HIDDEN = re.compile(f"{SHOW}( *){HIDE}")
_HIDES = re.compile(f"( ?){HIDE}( *)")


class Look(NamedTuple):
    """What changes the meaning of a run of text."""

    script: str = ""  # UP or DOWN
    is_hidden: bool = False
    font: str = ""  # `symbol_font` gives this.

    @property
    def opening(self) -> str:
        return HIDE + self.script if self.is_hidden else self.script

    @property
    def closing(self) -> str:
        return self.script + SHOW if self.is_hidden else self.script

    def applied(self, text: str) -> str:
        """Gives the text as it is drawn, between its marks."""
        if not text.strip():
            return text
        drawn = as_drawn(text, self.font) if self.font else text
        return self.opening + drawn + self.closing


def check_box(is_checked: bool) -> str:
    return "☒" if is_checked else "☐"


def has_words(text: str) -> bool:
    """Whether the reader's text holds more than the marks of slides."""
    return bool(_SLIDE.sub("", text).strip())


def spelled(text: str, charts: list[str]) -> str:
    """Replaces the marks in the reader's text with what the model is to read."""
    # Where one run ends and its like begins, they are one.
    text = _STAYS_HIDDEN.sub(r"\1", text).replace(UP + UP, "").replace(DOWN + DOWN, "")
    text = _HIDES.sub(lambda start: f"{start[1] or start[2]}[hidden: ", text)
    text = text.replace(SHOW, "]").replace(UP, "^").replace(DOWN, "~")
    numbers = itertools.count(1)

    def slide(mark: re.Match[str]) -> str:
        number = next(numbers)
        return f"[slide {number}]" if mark[1] == SLIDE else f"[slide {number}, hidden]"

    text = _SLIDE.sub(slide, text)
    return _CHART.sub(lambda chart: charts[int(chart[1])], text) if charts else text
