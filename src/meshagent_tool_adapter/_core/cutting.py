"""Cuts a piece to its share of the budget, through the `truncate` hook.

The hook runs on the event loop, so the cut is made beforehand, in a worker. The default `truncate`
then gives that cut, unless an override has changed the text.
"""

from meshagent.api.messaging import Content

from .. import _cutters
from .._base import workers
from .._base.measure import Budget
from .._cutters.notices import Markers
from .._json.parse import container_in
from .._json.write import write
from .._pieces import Piece, Text
from .._redaction.placeholders import markers_in
from ..chunks import JsonChunk, TextChunk
from . import hooks
from .budget import Share
from .conversion import Conversion
from .unpack import WrittenJson, as_text


async def cut(conversion: Conversion, share: Share) -> Piece:
    piece, budget = share
    if not isinstance(piece, Text) or budget is None:
        return piece
    if piece.was_truncated:  # JSON is cut before its embedded files are opened
        if share.is_over and piece.uncut:
            return await _cut_plainly(conversion, piece._replace(text=piece.uncut), budget)
        return piece

    prepared = piece
    content: Content = TextChunk(text=piece.text)
    is_a_later_page = piece.paging and piece.paging.start and not conversion.is_read_back
    if is_a_later_page:
        prepared = await _cut_plainly(conversion, piece, budget)
        content = TextChunk(text=prepared.text)
    elif share.is_over:
        prepared = await _cut_plainly(conversion, piece, budget)
        if piece.is_json and container_in(prepared.text) is not None:
            content = WrittenJson(piece.text)

    def cut_text(text: str) -> str:
        if text in (piece.text, prepared.text):
            return prepared.text
        # The handle is that of the text as it was offered, so offsets would be wrong.
        changed = piece._replace(text=text, paging=None, has_true_line_numbers=piece.is_json)
        return text if budget.holds(text) else _cut(conversion, changed, budget)

    scope = hooks.Scope(conversion, "cutting", content, cut_text)
    text = await as_text(
        await hooks.run(scope, conversion.adapter.truncate, content=content), "truncate"
    )
    if text == prepared.text:
        return prepared._replace(was_truncated=True) if piece.files else prepared
    conversion.was_cut |= text != piece.text
    return piece._replace(text=text, was_truncated=True)


def truncate(scope: hooks.Scope, content: Content) -> Content:
    """Cuts as the default `truncate` does.

    This does nothing inside a format hook, since the cut comes later.
    """
    if not isinstance(content, TextChunk | JsonChunk) or scope.phase == "formatting":
        return content
    if isinstance(content, TextChunk):
        text = content.text
    else:
        text = getattr(content, "untouched", None) or write(content.json)
    budget = scope.conversion.options.budget
    if scope.cut:
        new = scope.cut(text)
    else:
        new = text if budget.holds(text) else _cut(scope.conversion, Text(text), budget)
    if new == text:
        return content
    return TextChunk(text=new) if isinstance(content, TextChunk) else WrittenJson(new)


async def _cut_plainly(conversion: Conversion, piece: Text, budget: Budget) -> Text:
    text = await workers.by_size(len(piece.text), _cut, conversion, piece, budget)
    conversion.was_cut = True
    return piece._replace(text=text, uncut=piece.text)


def _cut(conversion: Conversion, piece: Text, budget: Budget) -> str:
    """Cuts a text, and notes its markers for the check on writes."""
    by_the_tool = piece.paging is not None and piece.paging.by_the_tool
    can_query = conversion.turn is not None and conversion.turn.has_query_tool
    markers = Markers(
        handle=piece.handle,
        handle_by_inner_text=piece.handle_by_inner_text,
        by_the_tool=by_the_tool,
        has_true_line_numbers=piece.has_true_line_numbers,
        can_query=can_query,
    )
    text = _cutters.cut(piece.text, budget, markers, piece.hint, piece.paging, piece.value)
    conversion.guard(markers_in("\n".join(markers.written)))
    return text
