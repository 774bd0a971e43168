"""Stores the whole texts that an output offers, and withdraws the offers that it cannot keep."""

from dataclasses import replace

from .._cutters.notices import without_handle
from .model import Call, Piece, Text, texts_in


async def store_wholes(call: Call, pieces: list[Piece]) -> list[Piece]:
    if not call.store:
        return pieces
    wholes = {text.handle: text.whole for text in texts_in(pieces) if text.handle and text.whole}
    said = "".join(text.text for text in texts_in(pieces) if text.whole)
    # A `truncate` override may have written a notice of its own.
    call.handles += await call.store.put({h: text for h, text in wholes.items() if h in said})
    failed = wholes.keys() - call.handles
    return [_withdrawn(p) if isinstance(p, Text) and p.handle in failed else p for p in pieces]


def _withdrawn(piece: Text) -> Text:
    handle, piece = str(piece.handle), piece._replace(handle=None, whole=None)
    if not piece.excerpt or handle not in piece.text:
        return piece._replace(text=without_handle(piece.text, handle), excerpt=None)
    offer = piece.excerpt.offer._replace(handle=None, offsets=bool(piece.excerpt.offer.paging))
    return piece.cut_to(replace(piece.excerpt, offer=offer))
