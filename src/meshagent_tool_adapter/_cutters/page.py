"""Pages: one unbroken run of a text, which says where the next one starts."""

from .._base.measure import Budget
from .._base.options import Paging
from .notices import Markers

FOOTER_SIZE = 100  # bytes, beside the notice
FOOTER_LINES = 2


def page(text: str, paging: Paging, budget: Budget, markers: Markers) -> str:
    """Gives the page of a result that starts at the offset which the call asked for."""
    if paging.start and paging.start >= len(text):  # An empty page would look like an empty file.
        return f"[There is nothing at offset {paging.start}: the text has {len(text)} characters.]"
    rest = text[paging.start : paging.start + budget.length + 1]
    if budget.holds(rest):
        return rest
    run = _run(rest, budget.less(FOOTER_SIZE + markers.notice_size, FOOTER_LINES))
    end = paging.start + len(run)
    place = f"Characters {paging.start} to {end} of {len(text)}"
    if not paging.line_offsets:
        return f"{run}\n{markers.write_footer(place, end)}"
    shown = max(1, run.count("\n"))  # A part of a line counts as the line.
    if shown >= len(paging.line_offsets):
        return f"{run}\n{markers.write(place)}"
    place = f"There are more matches after {shown} lines"
    return f"{run}\n{markers.write_footer(place, paging.line_offsets[shown])}"


def stored_page(text: str, start: int, budget: Budget, lines: int) -> str:
    """Gives a page of a stored text, of at most so many lines, for the read-back tool."""
    room = budget.less(FOOTER_SIZE, FOOTER_LINES)
    room = room._replace(lines=min(room.lines, lines))
    run = _run(text[start : start + budget.length + 1], room)
    end = start + len(run)
    more = f"next offset={end}" if end < len(text) else "this is the end"
    return f"{run}\n[Characters {start} to {end} of {len(text)}; {more}]"


def _run(text: str, budget: Budget) -> str:
    """Gives the start that fits, and at least one character, so that paging always moves on."""
    return budget.head(text) or text[:1]
