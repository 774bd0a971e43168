"""A text as a terminal would show it: without colour codes, or the lines that were drawn over."""

import re
from collections.abc import Iterator

from .._tables.from_text import find_table
from .ranking import Span
from .shown import Shown, without

SCAN_LIMIT = 17_000_000  # characters; of a longer text, half of this from each end is looked at
BLOCK = 1 << 16  # one regular expression over more would keep the event loop from the GIL

# "^[" is how GitHub's command line and `cat -v` write the escape character.
_CODE = r"\x1b(?:\[[0-9;:?]*[@-~]|\][^\x07\x1b\r\n]*(?:\x07|\x1b\\)|\([AB0])|\^\[\[[0-9;]*[mK]"
# "45%", "3/20", "#####", a spinner, "Downloading..."
_PROGRESS = (
    r"\d ?(?:%|/ ?\d|of \d|[kmg]i?b)|[#=█━]{3}|[⠀-⣿]|\[\d?K|\.\.\.|[|/\\-]\r"
    r"|progress|load|wait|\beta\b"
)
# A carriage return alone also ends the lines of old Mac files, so the line must look the part.
_REDRAWN = rf"(?<![^\r\n])(?i:(?![^\r\n]*(?:error|fail))(?=[^\r\n]*?(?:{_PROGRESS})))[^\r\n]*+"
_CODES = re.compile(_CODE)
_NOISE = re.compile(rf"{_REDRAWN}\r(?![\r\n])|{_CODE}")
_BARE_RETURN = re.compile(r"\r(?![\r\n])")


def blocks(text: str, size: int = BLOCK) -> Iterator[tuple[int, int]]:
    """Splits the part within the scan limit into stretches, which end with a line if they can."""
    regions = [(0, len(text))]
    if len(text) > SCAN_LIMIT:
        half = SCAN_LIMIT // 2
        regions = [(0, half), (len(text) - half, len(text))]
    for start, stop in regions:
        while start < stop:
            end = min(start + size, stop)
            if end < stop:
                line = text.rfind("\n", start, end) + 1 or text.rfind("\r", start, end - 1) + 1
                end = line or end
            yield start, end
            start = end


def without_codes(text: str) -> str:
    return _CODES.sub("", text) if "\x1b" in text or "^[[" in text else text


def as_on_a_terminal(text: str) -> Shown:
    """Removes a text's colour codes, and the lines that were drawn over."""
    return without(text, _noise(text))


def _noise(text: str) -> Iterator[Span]:
    # Without a line feed, its carriage returns are the ends of its lines.
    redraws = text.find("\n", 0, SCAN_LIMIT) >= 0 and not _has_returns_in_cells(text)
    for start, end in blocks(text):
        pattern = _noise_in(text[start:end], redraws)
        if pattern:
            yield from (noise.span() for noise in pattern.finditer(text, start, end))


def _has_returns_in_cells(text: str) -> bool:
    """Whether it is a table that has a carriage return inside a quoted cell."""
    if "\r" not in text or '"' not in text:
        return False
    if not any(_BARE_RETURN.search(text, start, end + 1) for start, end in blocks(text)):
        return False
    found = find_table(text)
    if found is None or not found.table.separator:
        return False
    return any("\r" in cell for cells in found.table.columns for cell in cells)


def _noise_in(block: str, redraws: bool) -> re.Pattern[str] | None:
    """Chooses the pattern that a block needs, if any. One character is sought far faster."""
    if redraws and "\r" in block and _BARE_RETURN.search(block):
        return _NOISE
    return _CODES if "\x1b" in block or ("^" in block and "^[[" in block) else None
