"""Cuts each piece to its share of the budget, through a host's `truncate` if there is one.

The default cut is always made first. An override then gets the whole text, and if it hands that to
the default `truncate` unchanged, it gets the cut that was already made.
"""

import contextlib
import functools
from collections.abc import Callable, Sequence

from meshagent.api.messaging import Content

from .._base import workers
from .._base.measure import fits
from .._base.model import Budget
from .._cutters import cut
from .._cutters.excerpt import Page
from .._cutters.notices import NOTICE_SIZE, Offer
from .._cutters.shrink import shrink
from .._json.encode import Encoder, write, write_if_small
from .._json.media import Tokens
from .._json.parse import parse
from ..chunks import JsonChunk, TextChunk
from . import embedded, hooks
from .assemble import pieces_of, remember
from .budget import Share, allot, in_bytes
from .model import Call, Piece, Text, texts_in

MAX_FITS = 4  # tries at a cut that is within a tool's own limit
FIT_MARGIN = 50  # bytes by which each further try aims lower, so that it does not just miss
ROOM_FOR_GAPS = 60  # characters, for the markers after the first


async def fit(call: Call, pieces: Sequence[Piece], budget: Budget) -> list[Piece]:
    """Cuts the pieces so that together they are within the budget and the tool's own limit."""
    divide = functools.partial(allot, pieces, storing=call.store is not None)
    return await _fit(call, pieces, budget, divide)


async def fit_streams(call: Call, streams: Sequence[Piece]) -> list[Piece]:
    """Cuts a native output's streams. They share the budget; a shell's limit is for each alone."""
    fitted: list[Piece] = []
    storing = call.store is not None
    for share in allot(streams, call.options.budget, storing=storing, may_join=False):
        resized = functools.partial(_resized, share)
        fitted += await _fit(call, [share.piece], share.budget or call.options.budget, resized)
    return fitted


def _resized(share: Share, budget: Budget) -> list[Share]:
    return [share._replace(budget=budget)]


async def _fit(
    call: Call, pieces: Sequence[Piece], budget: Budget, divide: Callable[[Budget], list[Share]]
) -> list[Piece]:
    """Cuts the pieces to the shares that `divide` gives them.

    A tool's own limit counts characters and the notices too, so the budget in bytes that meets it
    is found by trying.
    """
    most = _characters_allowed(call, pieces)
    if most and call.tool_limit:
        budget = in_bytes(budget, min(call.tool_limit.characters, most - NOTICE_SIZE), pieces)
    for _ in range(MAX_FITS):
        shares = divide(budget)
        cuts = [await _default_cut(call, share) for share in shares]
        if not most:
            break
        excess = sum(len(text.text) for text in texts_in(cuts)) - most
        if excess <= 0:
            break
        smaller = budget.length * (most - excess) // most - FIT_MARGIN
        budget = budget._replace(length=max(1, smaller))
    pairs = zip(shares, cuts, strict=True)
    return [await _through_truncate(call, share, default) for share, default in pairs]


def as_page(call: Call, pieces: list[Piece]) -> list[Piece]:
    """For a call with an offset, gives one run of the text, without the notes of its start."""
    limit = call.tool_limit
    texts = [text for text in texts_in(pieces) if not text.is_note]
    if not limit or limit.start is None or not texts:
        return pieces
    text = embedded.as_stored(texts[0])
    rest = [Text(text[limit.start : limit.start + limit.characters + 1])]
    budget = in_bytes(call.options.budget, limit.characters, rest)
    return [Text("").cut_to(Page.of(text, limit.start, budget, limit.paging))]


async def cut_value(call: Call, value: object) -> Text:
    """Writes no more of a JSON value than is kept, unless its whole text is to be stored."""
    budget = call.options.budget

    def work() -> Text:
        tokens = Tokens()
        encoder = Encoder(tokens.add)
        data = encoder.measure(value, budget.length)
        if data is not None:
            return Text(data.decode(), is_json=True, files=tokens)
        piece = Text("", is_json=True, files=tokens)
        whole = None
        if call.store:
            whole = Encoder(embedded.left_out).write(value)
            piece = piece.offering(whole)
        offer = Offer(piece.handle, offsets=whole is not None)
        return piece.cut_to(shrink(value, budget, offer, encoder=encoder, stored=whole))

    text = write_if_small(value, budget.length)
    return Text(text, is_json=True) if text else await workers.texts.run(work)


def truncate(scope: hooks.Scope, content: Content) -> Content:
    """Does what the default `truncate` does: cuts a text or JSON to the scope's budget."""
    if scope.budget is None or not isinstance(content, TextChunk | JsonChunk):
        return content
    default = scope.default
    is_json = isinstance(content, JsonChunk)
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


def _characters_allowed(call: Call, pieces: Sequence[Piece]) -> int | None:
    """Gives the most characters under the tool's own limit; None if the texts are within it."""
    limit = call.tool_limit and call.tool_limit.characters
    if not limit or sum(len(text.text) for text in texts_in(pieces)) <= limit:
        return None
    # A tiny limit cannot also hold the notice. Half of it is then kept for the text.
    return max(limit, limit // 2 + NOTICE_SIZE + ROOM_FOR_GAPS)


async def _default_cut(call: Call, share: Share) -> Piece:
    """Cuts one piece to its share, with a handle if there is a store."""
    piece, budget, is_brief = share
    if not isinstance(piece, Text) or budget is None:
        return piece
    if not piece.excerpt and fits(piece.text, budget):
        return piece

    def work(piece: Text) -> Text:
        if call.store and not piece.excerpt and not piece.handle:
            piece = piece.offering(embedded.as_stored(piece))
        paging = call.tool_limit.paging if call.tool_limit else None
        has_offsets = bool(piece.handle or paging)
        return _cut(piece, budget, Offer(piece.handle, has_offsets, is_brief, paging))

    return await workers.by_size(len(piece.text), work, piece)


async def _through_truncate(call: Call, share: Share, cut: Piece) -> Piece:
    """Gives what a host's `truncate` makes of a piece, or else the default cut."""
    piece, budget, _ = share
    if not (isinstance(piece, Text) and isinstance(cut, Text) and budget):
        return cut
    was_through = piece.is_settled and cut is piece  # before its files were opened
    if hooks.is_overridden(call, "truncate") and not was_through:
        content, offered = await workers.by_size(len(piece.text), _for_truncate, piece, cut)
        scope = hooks.Scope(call, budget, is_formatting=True, offered=offered, default=cut)
        text = await hooks.truncate(scope, content)
        if text != cut.text:
            cut = cut._replace(text=text, excerpt=pieces_of(text)[0].excerpt)
        cut = cut._replace(is_settled=True)
    # A page that was read back is an excerpt too, but it is all that was asked for.
    if cut.text != piece.text or (cut.excerpt and not call.is_read_back):
        call.was_cut = True
    return cut


def _cut(piece: Text, share: Budget, offer: Offer) -> Text:
    """Cuts a whole text, or makes an excerpt shorter, so that its markers stay true."""
    if piece.excerpt:
        excerpt = piece.excerpt.shorter(share)
        return piece if excerpt is piece.excerpt else piece.cut_to(excerpt)
    if fits(piece.text, share):
        return piece
    stored = piece.wholes.get(piece.handle or "")
    return piece.cut_to(cut(piece.text, share, offer, piece.hint, piece.is_json, stored))


def _for_truncate(piece: Text, default: Text) -> tuple[Content, Text]:
    """Gives the override's argument, and the text by which the default knows it is unchanged."""
    if piece.is_json and default.text != piece.text:
        with contextlib.suppress(ValueError):
            value = parse(piece.text)
            return JsonChunk(json=value), piece._replace(text=write(value))
    return TextChunk(text=piece.text), piece
