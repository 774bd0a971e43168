"""Cuts each piece to its share of the budget, through a host's `truncate` if there is one."""

import contextlib
from collections.abc import Sequence

from meshagent.api.messaging import Content

from .._base import workers
from .._base.measure import fits
from .._base.model import Budget
from .._cutters import cut
from .._cutters.notices import Offer
from .._cutters.shrink import shrink
from .._json.encode import Encoder, write, write_if_small
from .._json.media import Tokens
from .._json.parse import parse
from ..chunks import JsonChunk, TextChunk
from . import embedded, hooks
from .assemble import pieces_of, remember
from .budget import allot
from .model import Call, Piece, Text
from .storage import handle_for


async def fit(call: Call, pieces: Sequence[Piece], budget: Budget) -> list[Piece]:
    fitted = []
    for piece, share, is_brief in allot(pieces, budget, storing=call.store is not None):
        if isinstance(piece, Text) and share:
            before, piece = piece.text, await _fit(call, piece, share, is_brief)
            call.was_cut |= piece.text != before or bool(piece.excerpt and not call.is_read_back)
        fitted.append(piece)
    return fitted


async def cut_value(call: Call, value: object) -> Text:
    """Writes no more of a JSON value than is kept, unless its whole text is to be stored."""
    budget = call.options.budget

    def work() -> Text:
        tokens = Tokens()
        encoder = Encoder(tokens.add)
        if (data := encoder.measure(value, budget.length)) is not None:
            return Text(data.decode(), is_json=True, files=tokens)
        whole = Encoder(embedded.left_out).write(value) if call.store else None
        handle = whole and handle_for(whole)
        excerpt = shrink(value, budget, Offer(handle, bool(handle)), encoder=encoder, stored=whole)
        return Text("", is_json=True, handle=handle, whole=whole, files=tokens).cut_to(excerpt)

    text = write_if_small(value, budget.length)
    return Text(text, is_json=True) if text else await workers.texts.run(work)


def truncate(scope: hooks.Scope, content: Content) -> Content:
    """What the default `truncate` does."""
    if scope.budget is None or not isinstance(content, TextChunk | JsonChunk):
        return content
    default, is_json = scope.default, isinstance(content, JsonChunk)
    text = write(content.json) if isinstance(content, JsonChunk) else content.text
    if not (default and scope.offered and text == scope.offered.text):
        # The handle is that of the text as it was offered, so offsets would be wrong.
        piece = pieces_of(text)[0]._replace(
            text=text, is_json=is_json, hint=default.hint if default else ""
        )
        default = _cut(piece, scope.budget, Offer(default and default.handle))
    if default.text == text:
        return content
    scope.has_cut = True
    remember(default.text, [default])
    return JsonChunk(json=parse(default.text)) if is_json else TextChunk(text=default.text)


async def _fit(call: Call, piece: Text, share: Budget, is_brief: bool) -> Text:
    default = piece
    if piece.excerpt or not fits(piece.text, share):
        default = await workers.by_size(
            len(piece.text), _cut_and_offer, call, piece, share, is_brief
        )
    if not hooks.is_overridden(call, "truncate") or (piece.is_settled and default is piece):
        return default
    content, offered = await workers.by_size(len(piece.text), _for_truncate, piece, default)
    scope = hooks.Scope(call, share, is_formatting=True, offered=offered, default=default)
    text = await hooks.truncate(scope, content)
    if text != default.text:
        default = default._replace(text=text, excerpt=pieces_of(text)[0].excerpt)
    return default._replace(is_settled=True)


def _cut_and_offer(call: Call, piece: Text, share: Budget, is_brief: bool) -> Text:
    if call.store and not piece.excerpt and not piece.handle:
        whole = embedded.as_stored(piece)
        piece = piece._replace(handle=handle_for(whole), whole=whole)
    return _cut(piece, share, Offer(piece.handle, bool(piece.handle), is_brief))


def _cut(piece: Text, share: Budget, offer: Offer) -> Text:
    if piece.excerpt:
        excerpt = piece.excerpt.shorter(share)
        return piece if excerpt is piece.excerpt else piece.cut_to(excerpt)
    if fits(piece.text, share):
        return piece
    return piece.cut_to(cut(piece.text, share, offer, piece.hint, piece.is_json, piece.whole))


def _for_truncate(piece: Text, default: Text) -> tuple[Content, Text]:
    """What an override gets, and the text by which the default knows it to be unchanged."""
    if piece.is_json and default.text != piece.text:
        with contextlib.suppress(ValueError):
            value = parse(piece.text)
            return JsonChunk(json=value), piece._replace(text=write(value))
    return TextChunk(text=piece.text), piece
