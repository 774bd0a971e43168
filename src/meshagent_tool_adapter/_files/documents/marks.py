"""Marks, in a document's source, what its reader would lose, and spells the marks afterwards.

Without them, ten to the sixth reads as 106. They are private-use characters on their way through
the reader, which would escape `^`, `~` and `[`.
"""

import html
import itertools
import re
from typing import NamedTuple

from ..symbols import as_drawn

SLIDE, HIDDEN_SLIDE, CHART = "\U0010fff0", "\U0010fff5", "\U0010fff6"
UP, DOWN, HIDE, SHOW = "\U0010fff1", "\U0010fff2", "\U0010fff3", "\U0010fff4"

_SLIDE = re.compile(f"(?:#+ )?([{SLIDE}{HIDDEN_SLIDE}])")
_CHART = re.compile(rf"\**{CHART}(\d+){CHART}\**")


class Look(NamedTuple):
    """What changes the meaning of a run of text."""

    script: str = ""  # UP or DOWN
    is_hidden: bool = False
    font: str = ""  # from `symbol_font`

    def ends(self) -> tuple[str, str]:
        return HIDE * self.is_hidden + self.script, self.script + SHOW * self.is_hidden

    def applied(self, source: bytes) -> bytes:
        """To the content of an XML element."""
        if not any(self) or not source.strip():
            return source
        if self.font:
            source = in_xml(as_drawn(html.unescape(source.decode(errors="replace")), self.font))
        start, end = self.ends()
        return in_xml(start) + source + in_xml(end)


def in_xml(text: str) -> bytes:
    """With character references, which are right in any encoding."""
    return html.escape(text, quote=False).encode("ascii", "xmlcharrefreplace")


def first(pattern: bytes, source: bytes) -> str:
    """The pattern's first group, or nothing."""
    found = re.search(pattern, source)
    return found[1].decode(errors="replace") if found else ""


def spelled(text: str, charts: list[str]) -> str:
    for pair in (SHOW + HIDE, UP * 2, DOWN * 2):  # where one run ends and its like begins
        text = text.replace(pair, "")
    text = re.sub(f"( ?){HIDE}( *)", lambda start: f"{start[1] or start[2]}[hidden: ", text)
    text = text.replace(SHOW, "]").replace(UP, "^").replace(DOWN, "~")
    numbers = itertools.count(1)
    text = _SLIDE.sub(lambda s: f"[slide {next(numbers)}{', hidden' * (s[1] != SLIDE)}]", text)
    return _CHART.sub(lambda chart: charts[int(chart[1])], text) if charts else text
