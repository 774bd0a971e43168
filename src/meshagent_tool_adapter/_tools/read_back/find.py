"""Lists the lines of a stored text that hold some words."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.measure import Budget, newline_of, sendable, size

MAX_LISTED = 50
LONGEST = 1000  # characters; of a longer line, only what surrounds the match is given
SHORTEST = 20  # At least this many characters are given.
FOOTER_BYTES, FOOTER_LINES = 160, 2
MIN_LISTED = 4  # long lines that are to fit in the budget


class _Match(NamedTuple):
    start: int
    end: int


def matches(text: str, offset: int, find: str, budget: Budget, lines: int) -> str:
    """Lists the matches from an offset on. Only if there is no exact one are loose ones sought."""
    if find not in text:  # In stored JSON, a quote or a tab is an escape.
        escaped = json.dumps(find, ensure_ascii=False)[1:-1]
        find = escaped if escaped in text else find
    total, how = text.count(find), ""
    found = _exact(text, offset, find)
    if not total and find.strip():
        loose = _loose(text, find)
        total, how = len(loose), ", ignoring case and line breaks"
        found = (match for match in loose if match.start >= offset)
    if not total:
        return "[No matches]"

    entries, next_offset = _listed(text, found, budget, lines)
    count = f"[{total} {'match' if total == 1 else 'matches'} in all{how}]"
    if next_offset is None:
        return f"{entries}{count}\n[No more matches]"
    return f"{entries}{count}\n[There are more matches; next offset={next_offset}]"


def _listed(
    text: str, found: Iterator[_Match], budget: Budget, lines: int
) -> tuple[str, int | None]:
    """Writes as many matches as fit, and gives the offset of the first that does not."""
    room = budget.length - FOOTER_BYTES
    longest = min(LONGEST, max(SHORTEST, room // MIN_LISTED))
    most = min(MAX_LISTED, lines, budget.lines - FOOTER_LINES)
    newline = newline_of(text)
    entries: list[str] = []
    line, counted_to, shown_to = 1, 0, 0
    for match in found:
        if match.end <= shown_to:  # The last entry shows this match too.
            continue
        line += text.count(newline, counted_to, match.start)
        counted_to = match.start
        words, shown_to = _around(text, match, newline, longest)
        entry = f"offset {match.start}: line {line}: {words}\n"
        room -= size(entry)
        if entries and (len(entries) >= most or room < 0):
            return "".join(entries), match.start
        entries.append(entry)
    return "".join(entries), None


def _exact(text: str, offset: int, find: str) -> Iterator[_Match]:
    start = text.find(find, offset)
    while start >= 0:
        end = start + len(find)
        yield _Match(start, end)
        start = text.find(find, end)


def _loose(text: str, find: str) -> list[_Match]:
    """Finds the words in any case, with any space between them, and broken across lines."""
    import re2

    # In stored JSON, a line break is an escape.
    line_break, space = r"(?:\r?\n|\\n)?", r"(?:\s|\\[nrt])+"
    words = sendable(find[:LONGEST]).split()
    pattern = space.join(line_break.join(map(re2.escape, word)) for word in words)
    return [_Match(*found.span()) for found in re2.finditer(f"(?i){pattern}", sendable(text))]


def _around(text: str, match: _Match, newline: str, longest: int) -> tuple[str, int]:
    """Gives the lines of a match as one, and where what is shown of them ends."""
    line_start = text.rfind(newline, 0, match.start) + 1
    line_end = text.find(newline, match.end - 1) + 1 or len(text)
    if line_end - line_start <= longest:
        return " ".join(text[line_start:line_end].splitlines()), line_end
    start = max(line_start, match.start - longest // 4)
    end = min(line_end, match.start + longest // 2)
    words = " ".join(text[start:end].splitlines())
    if start > line_start:
        words = f"...{words}"
    if end < line_end:
        words = f"{words}..."
    return words, max(end, match.end)
