"""Measures and cuts text. The work follows the budget, however long the text is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

READ_TOOL = "read_tool_output"
NOTICE_SIZE = 200  # bytes; no truncation notice is longer

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Budget(NamedTuple):
    length: int  # UTF-8 bytes
    lines: int
    handle: str | None = None  # under which the whole text will be stored


def sendable(text: str) -> str:
    """Replaces lone surrogates, which make the `openai` client raise."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def fits(text: str, budget: Budget) -> bool:
    if len(text) > budget.length or _size(text) > budget.length:
        return False
    return len(text) <= budget.lines or _count_lines(text) <= budget.lines


def notice(omitted: str, handle: str | None) -> str:
    text = f"The tool call returned too much data and was truncated. {omitted}."
    return f'{text} To read it all, call {READ_TOOL} with handle="{handle}".' if handle else text


def cut(text: str, budget: Budget) -> str:
    """The text if it fits; otherwise its start and its end around a notice."""
    if fits(text, budget):
        return text
    start = head(text, Budget(budget.length // 2, (budget.lines + 1) // 2))
    mid_line = not start.endswith(("\n", "\r"))
    lines_left = budget.lines - _count_lines(start) or int(mid_line)
    end = _tail(text, Budget(budget.length - _size(start), lines_left))
    omitted = f"{len(text) - len(start) - len(end)} characters omitted"
    if budget.handle:
        omitted += f" from offset {len(start)}"
    gap = "\n" if start and mid_line else ""
    return f"{start}{gap}[{notice(omitted, budget.handle)}]\n{end}"


def head(text: str, budget: Budget) -> str:
    """The start that fits. It ends with a line, unless that would waste half the budget."""
    start = text[: budget.length]
    if not start.isascii():
        start = start[: len(_utf8(start)[: budget.length].decode(errors="ignore"))]
    if _count_lines(start) > budget.lines:
        return "".join(_LINE.findall(start)[: budget.lines])
    edge = max(start.rfind("\n"), start.rfind("\r")) + 1
    whole = len(start) == len(text) or _size(start[edge:]) > budget.length // 2
    return start if whole else start[:edge]


def share(texts: Sequence[str], budget: Budget) -> Budget:
    """The budget for each of several texts: short ones stay whole, long ones split the rest."""
    ends = [
        text if len(text) <= 2 * budget.length else text[: budget.length] + text[-budget.length :]
        for text in texts
    ]
    sizes = [_size(text) for text in ends]
    lines = _level([_count_lines(text) for text in ends], budget.lines)
    each = Budget(_level(sizes, budget.length), lines)
    # The first two notices are free. More are paid for, so that the output stays bounded.
    notices = max(0, sum(not fits(text, each) for text in texts) - 2)
    return Budget(_level(sizes, budget.length - notices * NOTICE_SIZE), lines)


def _level(sizes: list[int], total: int) -> int:
    """The highest cap under which the sizes add up to no more than the total."""
    left = total
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > left:
            return max(1, left // (len(sizes) - done))
        left -= size
    return max(1, total)


def _tail(text: str, budget: Budget) -> str:
    """The mirror of `head`, for a text that does not fit."""
    end = text[-budget.length :] if budget.lines else ""
    if not end.isascii():
        end = end[len(end) - len(_utf8(end)[-budget.length :].decode(errors="ignore")) :]
    if _count_lines(end) > budget.lines:
        return "".join(_LINE.findall(end)[-budget.lines :])
    first = _LINE.match(end)
    if not first or first[0] == end or text.endswith(("\n", "\r"), 0, len(text) - len(end)):
        return end
    return end if _size(first[0]) > budget.length // 2 else end[first.end() :]


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(_utf8(text))


def _count_lines(text: str) -> int:
    count = text.count("\n")
    if "\r" in text:
        count += text.count("\r") - text.count("\r\n")
    return count + (text[-1:] not in ("", "\n", "\r"))


def _utf8(text: str) -> bytes:
    """One encoded character for each of the text's, so that offsets carry over."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text).encode()
