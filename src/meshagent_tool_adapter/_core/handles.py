"""Stores the whole of each text that is about to be cut, so that its handle is sure to work."""

from collections.abc import Iterator
from typing import Any

from .._base import workers
from .._base.digest import handle_for
from .._cutters.notices import OFFERS_A_HANDLE
from .._json.media import tokens_in
from .._json.parse import CONTAINERS, container_in, resembles_json
from .._pieces import Piece, Text
from .._tables.from_text import find_table, is_a_sheet
from . import embedded
from .budget import Share
from .conversion import Conversion

# A function shell returns `{"results": [{"stdout": "...", ...}]}`. Stored as JSON, what it printed
# is one line full of escapes, which no gap's line numbers are true of. So each such text is stored
# by itself too.
MAX_INNER_TEXTS = 6
MAX_ENTRIES, MAX_DEPTH = 16, 4  # Texts are sought in containers of at most this size and depth.
MAX_VALUES = 200  # the most values that are looked at on each level

SHEET_NOTE = f'[A query can join this sheet. It is stored: {OFFERS_A_HANDLE}"{{}}".]'


async def add_handles(conversion: Conversion, shares: list[Share]) -> list[Share]:
    """Gives the shares back with a handle on each text that is over its own, and was stored."""
    if conversion.store is None:
        return shares
    too_long = {
        index: share.piece
        for index, share in enumerate(shares)
        if isinstance(share.piece, Text) and share.is_over and not share.piece.handle
    }
    if not too_long:
        return shares
    shortest = conversion.options.budget.length // (MAX_INNER_TEXTS + 1)

    def work() -> dict[int, dict[str, str]]:
        return {index: _texts_of(piece, shortest) for index, piece in too_long.items()}

    offers = await workers.by_size(sum(len(piece.text) for piece in too_long.values()), work)
    stored = await conversion.store.put(
        {h: text for offer in offers.values() for h, text in offer.items()}
    )
    shares = list(shares)
    for index, offer in offers.items():
        own, *inner = offer
        handles = {offer[handle]: handle for handle in inner if handle in stored}
        piece = too_long[index]._replace(
            handle=own if own in stored else None, handle_by_inner_text=handles
        )
        shares[index] = shares[index]._replace(piece=piece)
    return shares


async def offer_short_sheets(conversion: Conversion, shares: list[Share]) -> list[Piece] | None:
    """Gives the pieces with a handle after each sheet that fits, so that a long one can join it.

    Gives None unless a sheet is about to be cut.
    """
    sheets = {
        index: share.piece.text
        for index, share in enumerate(shares)
        if isinstance(share.piece, Text) and is_a_sheet(share.piece.text)
    }
    if conversion.store is None or not any(shares[index].is_over for index in sheets):
        return None
    short = [index for index in sheets if not shares[index].is_over and find_table(sheets[index])]
    handles = {index: handle_for(sheets[index]) for index in short}
    stored = await conversion.store.put({handles[index]: sheets[index] for index in short})
    conversion.handles += stored
    pieces = []
    for index, share in enumerate(shares):
        pieces.append(share.piece)
        if handles.get(index) in stored:
            pieces.append(Text(SHEET_NOTE.format(handles[index]), is_note=True))
    return pieces


def _texts_of(piece: Text, shortest: int) -> dict[str, str]:
    """Gives the piece's text and then the long texts inside it, each under its handle."""
    inner = [text for text in inner_texts(piece) if len(text) >= shortest]
    inner = sorted(inner, key=len)[-MAX_INNER_TEXTS:]
    return {handle_for(text): text for text in [embedded.as_stored(piece), *inner]}


def inner_texts(piece: Text) -> Iterator[str]:
    """Finds the strings of several lines near the top of a JSON text."""
    if piece.paging:
        return
    level: list[Any] = [piece.value]
    if piece.value is None and resembles_json(piece.text) and "\\n" in piece.text:
        level = [container_in(piece.text)]
    for _ in range(MAX_DEPTH):
        small = [each for each in level if type(each) in CONTAINERS and len(each) <= MAX_ENTRIES]
        level = [item for each in small for item in (each.values() if type(each) is dict else each)]
        level = level[:MAX_VALUES]
        for item in level:
            if type(item) is str and "\n" in item.strip() and not (piece.files and tokens_in(item)):
                yield item
