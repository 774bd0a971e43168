"""Shares the budget among an output's pieces."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from .._base.measure import count_lines, fair_share, fits, size
from .._base.model import Budget
from .model import Media, Piece, Text, texts_in

FREE_NOTES = 400  # bytes; while the notes are this short they cost the result nothing
FULL_NOTICES = 2  # which are free too; later ones are brief, and paid for
BRIEF, BRIEF_WITH_HANDLE = 50, 135  # bytes
MIN_SHARE = 600  # bytes; with more texts than leave each this much, they are joined
MAX_TEXTS = 20  # but never if there are only so many

NO_ROOM_FOR_IMAGE = Text("An image was not sent: this output holds no more.", is_note=True)


class Share(NamedTuple):
    piece: Piece
    budget: Budget | None  # None for a piece that costs nothing
    is_brief: bool = False  # its notice


def allot(
    pieces: Sequence[Piece], budget: Budget, *, storing: bool, may_join: bool = True
) -> list[Share]:
    """Short texts stay whole, and long ones split the rest."""
    if len(pieces) == 1 and isinstance(pieces[0], Text) and not pieces[0].is_note:
        return [Share(pieces[0], budget)]
    if left_out := sum(piece is NO_ROOM_FOR_IMAGE for piece in pieces):
        words = f"[{left_out} more images were not sent: this output holds no more.]"
        pieces = [*(p for p in pieces if p is not NO_ROOM_FOR_IMAGE), Text(words, is_note=True)]
    most = max(MAX_TEXTS, min(budget.length // MIN_SHARE, budget.lines // 10))
    if may_join and len(texts := texts_in(pieces)) > most:
        pieces = _joined(pieces, keep_json=sum(text.is_json for text in texts) <= 2)
    notice = BRIEF_WITH_HANDLE if storing else BRIEF
    shares = _shares(pieces, budget, notice)
    if may_join and _is_crowded(shares, notice):
        shares = _shares(_joined(pieces), budget, notice)
    if may_join and _is_crowded(shares, notice):  # attachments stand between the texts
        texts_first = sorted(pieces, key=lambda piece: isinstance(piece, Media))
        shares = _shares(_joined(texts_first), budget, notice)
    return shares


def in_bytes(budget: Budget, characters: int, pieces: Sequence[Piece]) -> Budget:
    """The budget, or what so many characters of these texts take if that is less."""
    starts = "".join(text.text[:characters] for text in texts_in(pieces))
    length = characters * size(starts) // len(starts) if starts else characters
    return budget._replace(length=max(1, min(budget.length, length)))


def _shares(pieces: Sequence[Piece], budget: Budget, notice: int) -> list[Share]:
    texts, most = texts_in(pieces), budget.length
    notes = "".join(text.text[: FREE_NOTES + 1] for text in texts if text.is_note)
    notes_are_free = size(notes) <= FREE_NOTES
    paying = {
        index: p.text if len(p.text) <= 2 * most else p.text[:most] + p.text[-most:]
        for index, p in enumerate(pieces)
        if isinstance(p, Text) and not (notes_are_free and p.is_note)
    }
    sizes, lines = list(map(size, paying.values())), list(map(count_lines, paying.values()))
    long: list[int] = []
    while True:  # paying for notices may leave too little for a text that did fit
        paid = max(0, len(long) - FULL_NOTICES)
        length = fair_share(sizes, budget.length - paid * (notice + 1))
        each = Budget(length, fair_share(lines, budget.lines - paid))
        before, long = long, [index for index, text in paying.items() if not fits(text, each)]
        if len(long) == len(before):
            break
    brief = set(long[FULL_NOTICES:])
    return [Share(p, each if i in paying else None, i in brief) for i, p in enumerate(pieces)]


def _is_crowded(shares: list[Share], notice: int) -> bool:
    """Whether the notices would leave too little of the texts."""
    brief = next((share.budget for share in shares if share.is_brief), None)
    return brief is not None and (brief.length < 3 * notice or brief.lines < 2)


def _joined(pieces: Sequence[Piece], *, keep_json: bool = False) -> list[Piece]:
    def joins(piece: Piece) -> bool:
        if not isinstance(piece, Text):
            return False
        return not (piece.handle or piece.files or piece.excerpt or (keep_json and piece.is_json))

    joined: list[Piece] = []
    for is_text, run in groupby(pieces, joins):
        joined += [Text("\n".join(text.text for text in texts_in(list(run))))] if is_text else run
    return joined
