"""Stores the whole texts that an output offers, and withdraws the offers that it cannot keep."""

from dataclasses import replace

from .._cutters.notices import without_handle
from .model import Call, Piece, Text, texts_in


async def store_wholes(call: Call, pieces: list[Piece]) -> list[Piece]:
    """Stores what the pieces offer, and gives them back with only the offers that hold."""
    if not call.store:
        return pieces
    offered = {
        handle: whole
        for text in texts_in(pieces)
        for handle, whole in text.wholes.items()
        if handle in text.text  # a `truncate` override may have written a notice of its own
    }
    call.handles += await call.store.put(offered)
    return [_checked(piece, call.handles) if isinstance(piece, Text) else piece for piece in pieces]


def _checked(piece: Text, stored: list[str]) -> Text:
    """Gives the piece, or one that offers no handle if any of its texts was not stored."""
    failed = [handle for handle in piece.wholes if handle not in stored]
    if not failed:
        return piece
    piece = piece._replace(handle=None, wholes={})
    if piece.excerpt and any(handle in piece.text for handle in failed):
        offer = piece.excerpt.offer
        offer = offer._replace(handle=None, offsets=offer.paging is not None)
        return piece.cut_to(replace(piece.excerpt, offer=offer))
    text = piece.text
    for handle in failed:
        text = without_handle(text, handle)
    return piece._replace(text=text, excerpt=None)
