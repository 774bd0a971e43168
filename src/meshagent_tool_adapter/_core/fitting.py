"""Fits an output's pieces to its budget. What a cut leaves out is stored first."""

from .._pieces import Piece, Text, texts_in
from . import cutting, embedded, handles
from .budget import Share, allot
from .conversion import Conversion
from .formatting import redact_and_format


async def store_and_cut(conversion: Conversion, pieces: list[Piece]) -> list[Piece]:
    """Shares the budget among the pieces, and cuts each text that is over its share."""
    limit, first = conversion.options.limit, pieces[0]
    if limit and isinstance(first, Text) and not first.is_note:
        pieces = [first._replace(paging=limit.paging), *pieces[1:]]
    shares = allot(pieces, conversion.options.budget)
    with_offers = await handles.offer_short_sheets(conversion, shares) if shares[1:] else None
    if with_offers:
        shares = allot(with_offers, conversion.options.budget)
    pieces = await fit(conversion, shares)
    if any(text.files for text in texts_in(pieces)):  # Only files that the cut kept are opened.
        pieces = await _open_files(conversion, pieces)
        pieces = await fit(conversion, allot(pieces, conversion.options.budget))
    return pieces


async def fit(conversion: Conversion, shares: list[Share]) -> list[Piece]:
    """Stores each text that is over its share of the budget, and then cuts it."""
    stored = await handles.add_handles(conversion, shares)
    return [await cutting.cut(conversion, share) for share in stored]


async def _open_files(conversion: Conversion, pieces: list[Piece]) -> list[Piece]:
    """Formats the files inside JSON, and refers to each in the place of its token."""
    result: list[Piece] = []
    for piece in pieces:
        if not isinstance(piece, Text):
            result.append(piece)
            continue
        opened = {}
        for number, (token, file) in enumerate(embedded.files_in(piece).items(), 1):
            chunks = await embedded.chunks_of(conversion, file, number)
            opened[token] = await redact_and_format(conversion, chunks)
        result += embedded.with_references(conversion, piece._replace(was_truncated=True), opened)
    return result
