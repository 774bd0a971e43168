"""A text as a terminal would show it: without colour codes, or the lines that were drawn over."""

import bisect
import re
from collections.abc import Iterator

SCAN_LIMIT = 17_000_000  # characters; of a longer text, half of this from each end is looked at
BLOCK = 1 << 16  # one regular expression over more would keep the event loop from the GIL

# "^[" is how GitHub's command line and `cat -v` write the escape character.
_CODE = r"\x1b(?:\[[0-9;:?]*[@-~]|\][^\x07\x1b\r\n]*(?:\x07|\x1b\\)|\([AB0])|\^\[\[[0-9;]*[mK]"
_PROGRESS = (
    r"\d ?(?:%|/ ?\d|of \d|[kmg]i?b)|[#=█━]{3}|[⠀-⣿]|\[\d?K|\.\.\.|[|/\\-]\r"
    r"|progress|load|wait|\beta\b"
)
# A carriage return alone also ends the lines of old Mac files, so the line must look the part.
_REDRAWN = rf"(?<![^\r\n])(?i:(?![^\r\n]*(?:error|fail))(?=[^\r\n]*?(?:{_PROGRESS})))[^\r\n]*+"
_CODES = re.compile(_CODE)
_NOISE = re.compile(rf"{_REDRAWN}\r(?![\r\n])|{_CODE}")
_BARE_RETURN = re.compile(r"\r(?![\r\n])")


def blocks(text: str, size: int) -> Iterator[tuple[int, int]]:
    """Stretches that cover the part within the scan limit. They end with a line if they can."""
    half = SCAN_LIMIT // 2
    regions = [(0, half), (len(text) - half, len(text))]
    for start, stop in regions if len(text) > SCAN_LIMIT else [(0, len(text))]:
        while start < stop:
            end = min(start + size, stop)
            if end < stop:
                end = (
                    text.rfind("\n", start, end) + 1 or text.rfind("\r", start, end - 1) + 1 or end
                )
            yield start, end
            start = end


class Screen:
    def __init__(self, raw: str) -> None:
        self.text = self._raw = raw
        self.seam: int | None = None  # where the part past the scan limit is missing from `text`
        self._blocks: list[tuple[int, int, int]] = []  # start in `text`; start and end in `raw`
        self._noise: dict[int, tuple[list[int], list[int]]] = {}
        self._redraws = raw.find("\n", 0, SCAN_LIMIT) >= 0
        if not any(self._pattern(start, end) for start, end in blocks(raw, 1 << 20)):
            return
        shown, length, done = [], 0, 0
        for start, end in blocks(raw, BLOCK):
            if start != done:
                self.seam = length
            pattern = self._pattern(start, end)
            shown.append(pattern.sub("", raw[start:end]) if pattern else raw[start:end])
            self._blocks.append((length, start, end))
            length, done = length + len(shown[-1]), end
        self.text = "".join(shown)

    def offset(self, position: int, *, is_end: bool = False) -> int:
        """Where a span's start, or its end, lies in the raw text."""
        if not self._blocks or not position:
            return position
        if position == len(self.text):
            return len(self._raw)
        find = bisect.bisect_left if is_end else bisect.bisect_right
        shown, start, end = self._blocks[find(self._blocks, position, key=lambda b: b[0]) - 1]
        if start not in self._noise:  # gaps come in order, so one block's is enough to keep
            self._noise = {start: self._noise_in(start, end)}
        places, removed = self._noise[start]
        return start + position - shown + removed[bisect.bisect_left(places, position - shown)]

    def _noise_in(self, start: int, end: int) -> tuple[list[int], list[int]]:
        """Where in the shown block something was removed, and how much before each such place."""
        places, removed = [], [0]
        if pattern := self._pattern(start, end):
            for noise in pattern.finditer(self._raw[start:end]):
                places.append(noise.start() - removed[-1])
                removed.append(removed[-1] + len(noise[0]))
        return places, removed

    def _pattern(self, start: int, end: int) -> re.Pattern[str] | None:
        """What to remove from a stretch. One character is sought far faster than a pattern."""
        raw = self._raw
        first = raw.find("\r", start, end) if self._redraws else -1
        if first >= 0 and _BARE_RETURN.search(raw, first, end):
            return _NOISE
        caret = raw.find("^", start, end)
        coded = raw.find("\x1b", start, end) >= 0 or (
            caret >= 0 and raw.find("^[[", caret, end) >= 0
        )
        return _CODES if coded else None
