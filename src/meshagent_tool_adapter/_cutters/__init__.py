"""Cuts a text to a budget: as a page, as JSON, or by its lines.

The model can read back what is left out, so a cut is a preview. It has to be true and predictable.
"""

from typing import Any

from .._base.hints import CODE_FILES, WEB_PAGE
from .._base.measure import Budget
from .._base.options import Paging
from .._json.parse import container_in, label_of
from .._json.write import serialize
from . import log, plain, table
from .lines import Excerpt, ranking_of
from .notices import Markers
from .page import page
from .rows import Ranking, Rows
from .shrink import shrink

# The extensions that a log or a table may have. Any other file is read in order.
_NEUTRAL_FILES = ("", "log", "txt", "text", "out", "err", "dat", "tab", *table.TABLE_FILES)


def cut(
    text: str,
    budget: Budget,
    markers: Markers,
    hint: str = "",
    paging: Paging | None = None,
    value: Any = None,
) -> str:
    """Cuts a text to the budget, markers included. `value` is the JSON that it spells, if known."""
    # Without either, nothing could turn the page.
    if hint == WEB_PAGE and (paging or markers.handle):
        return page(text, paging or Paging(by_the_tool=False), budget, markers)
    if paging and (paging.start or paging.line_offsets):
        return page(text, paging, budget, markers)

    room = budget.less(markers.notice_size)
    label = label_of(text)
    if value is None and not (paging and paging.as_written):
        value = _json_in(text, label)
    if value is not None:
        return label + shrink(value, room.less(room.cost(label)), markers)

    rows = Rows(text, hint, room)
    ranking = _of_a_file(rows) if paging else _of_a_result(rows, markers.has_true_line_numbers)
    if ranking is None:
        return page(text, paging or Paging(), budget, markers)
    has_offsets = bool(markers.handle or paging)
    return Excerpt(rows, ranking, markers, has_offsets).write(markers)


def _json_in(text: str, label: str) -> Any:
    """Gives the plain value that follows a text's label, or None."""
    value = container_in(text[len(label) :])
    return None if value is None else serialize(value).value


def _of_a_result(rows: Rows, is_whole: bool) -> Ranking:
    is_plain = rows.hint in CODE_FILES or rows.hint == WEB_PAGE
    return plain.rank(rows) if is_plain else ranking_of(rows, is_whole)


def _of_a_file(rows: Rows) -> Ranking | None:
    """Ranks a file that is surely a table or a log. Any other is to be read in order."""
    # A rotated log has a number, as in "app.log.1".
    if rows.hint not in _NEUTRAL_FILES and not rows.hint.isdecimal():
        return None
    return table.rank(rows) or log.rank(rows)
