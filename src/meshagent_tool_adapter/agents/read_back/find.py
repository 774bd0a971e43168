"""Lists the lines of a stored text that hold some words."""

import json
from collections.abc import Iterator

from ..._base.measure import newline_of, sendable, size
from ..._base.model import Budget

MAX_LISTED = 50
LONGEST = 1000  # characters; of a longer line, only what surrounds the match is given
FOOTER = 160  # bytes


def matches(text: str, offset: int, find: str, budget: Budget) -> str:
    if find not in text:  # in stored JSON, a quote or a tab is an escape
        escaped = json.dumps(find, ensure_ascii=False)[1:-1]
        find = escaped if escaped in text else find
    total, how = text.count(find), ""
    spans = _exact(text, offset, find)
    if not total and find.strip():
        loose = _loose(text, find)
        total, how = len(loose), ", ignoring case and line breaks"
        spans = (span for span in loose if span[0] >= offset)
    if not total:
        return "[No matches]"
    entries, room, footer = list[str](), budget.length - FOOTER, "[No more matches]"
    longest, most = min(LONGEST, max(20, room // 4)), min(MAX_LISTED, budget.lines - 2)
    newline, number, counted, shown_to = newline_of(text), 1, 0, 0
    for start, end in spans:
        if end <= shown_to:
            continue
        number, counted = number + text.count(newline, counted, start), start
        words, shown_to = _around(text, start, end, newline, longest)
        room -= size(entry := f"offset {start}: line {number}: {words}\n")
        if entries and (len(entries) >= most or room < 0):
            footer = f"[There are more matches; next offset={start}]"
            break
        entries.append(entry)
    return (
        f"{''.join(entries)}[{total} {'match' if total == 1 else 'matches'} in all{how}]\n{footer}"
    )


def _exact(text: str, offset: int, find: str) -> Iterator[tuple[int, int]]:
    while (start := text.find(find, offset)) >= 0:
        yield start, (offset := start + len(find))


def _loose(text: str, find: str) -> list[tuple[int, int]]:
    """A line may break inside a word, and in stored JSON a break is an escape."""
    import re2

    words = sendable(find[:LONGEST]).split()
    pattern = r"(?:\s|\\[nrt])+".join(r"(?:\r?\n|\\n)?".join(map(re2.escape, w)) for w in words)
    return [found.span() for found in re2.finditer(f"(?i){pattern}", sendable(text))]


def _around(text: str, start: int, end: int, newline: str, longest: int) -> tuple[str, int]:
    """The lines of a match as one, and where they end."""
    low = text.rfind(newline, 0, start) + 1
    high = text.find(newline, end - 1) + 1 or len(text)
    if high - low <= longest:
        return " ".join(text[low:high].splitlines()), high
    left, right = max(low, start - longest // 4), min(high, start + longest // 2)
    words = " ".join(text[left:right].splitlines())
    return f"{'...' * (left > low)}{words}{'...' * (right < high)}", max(right, end)
