"""Shares the budget among an output's pieces.

Short texts stay whole, and long ones split the rest evenly. Attachments cost nothing, and nor do a
few short notes. If there are so many texts that each would get little more than its notice,
neighbours are joined and cut as one.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from .._base.measure import count_lines, fair_share, fits, size
from .._base.model import Budget
from .model import Media, Piece, Text, texts_in

FREE_NOTES = 400  # bytes; while the notes are this short they cost the result nothing
FULL_NOTICES = 2  # which are free too; later ones are brief, and paid for
BRIEF = 50  # bytes in a brief notice
BRIEF_WITH_HANDLE = 135
MIN_SHARE = Budget(length=600, lines=10)  # with more texts than leave each this, they are joined
MAX_TEXTS = 20  # but never if there are only so many
MAX_JSON_APART = 2  # so few JSON texts are spared the joining, and so stay JSON
MIN_NOTICES_IN_A_SHARE = 3  # a smaller share shows too little beside its notice
MIN_LINES_IN_A_SHARE = 2

NO_ROOM_FOR_IMAGE = Text("An image was not sent: this output holds no more.", is_note=True)


class Share(NamedTuple):
    """A piece, and what it may take."""

    piece: Piece
    budget: Budget | None  # None for a piece that costs nothing
    is_brief: bool = False  # its notice


def allot(
    pieces: Sequence[Piece], budget: Budget, *, storing: bool, may_join: bool = True
) -> list[Share]:
    """Gives each piece its share. The pieces that come back may be joined ones."""
    if len(pieces) == 1 and isinstance(pieces[0], Text) and not pieces[0].is_note:
        return [Share(pieces[0], budget)]
    pieces = _with_one_note_for_images(pieces)
    notice = BRIEF_WITH_HANDLE if storing else BRIEF
    if not may_join:
        return _shares(pieces, budget, notice)

    texts = texts_in(pieces)
    affordable = min(budget.length // MIN_SHARE.length, budget.lines // MIN_SHARE.lines)
    if len(texts) > max(MAX_TEXTS, affordable):
        json_texts = sum(text.is_json for text in texts)
        pieces = _joined(pieces, keep_json=json_texts <= MAX_JSON_APART)
    shares = _shares(pieces, budget, notice)
    if _is_crowded(shares, notice):
        shares = _shares(_joined(pieces), budget, notice)
    if _is_crowded(shares, notice):  # attachments stand between the texts
        texts_first = sorted(pieces, key=lambda piece: isinstance(piece, Media))
        shares = _shares(_joined(texts_first), budget, notice)
    return shares


def in_bytes(budget: Budget, characters: int, pieces: Sequence[Piece]) -> Budget:
    """Narrows the budget to the bytes that so many characters of these texts take."""
    starts = "".join(text.text[:characters] for text in texts_in(pieces))
    length = characters * size(starts) // len(starts) if starts else characters
    return budget._replace(length=max(1, min(budget.length, length)))


def _with_one_note_for_images(pieces: Sequence[Piece]) -> Sequence[Piece]:
    """Replaces the notes on images that found no room with one that counts them."""
    others = [piece for piece in pieces if piece is not NO_ROOM_FOR_IMAGE]
    left_out = len(pieces) - len(others)
    if not left_out:
        return pieces
    words = f"[{left_out} more images were not sent: this output holds no more.]"
    return [*others, Text(words, is_note=True)]


def _shares(pieces: Sequence[Piece], budget: Budget, notice: int) -> list[Share]:
    """Finds the one cap under which the texts and their notices fit together."""
    paying = _paying_texts(pieces, budget)
    sizes = [size(text) for text in paying.values()]
    lines = [count_lines(text) for text in paying.values()]
    long: list[int] = []
    while True:  # paying for notices may leave too little for a text that did fit
        paid_notices = max(0, len(long) - FULL_NOTICES)
        cap = Budget(
            fair_share(sizes, budget.length - paid_notices * (notice + 1)),
            fair_share(lines, budget.lines - paid_notices),
        )
        known = len(long)
        long = [index for index, text in paying.items() if not fits(text, cap)]
        if len(long) == known:
            break
    brief = set(long[FULL_NOTICES:])
    return [
        Share(piece, cap if index in paying else None, index in brief)
        for index, piece in enumerate(pieces)
    ]


def _paying_texts(pieces: Sequence[Piece], budget: Budget) -> dict[int, str]:
    """Gives the texts that count against the budget, by their place among the pieces."""
    notes = "".join(text.text[: FREE_NOTES + 1] for text in texts_in(pieces) if text.is_note)
    notes_are_free = size(notes) <= FREE_NOTES
    paying = {}
    for index, piece in enumerate(pieces):
        if not isinstance(piece, Text) or (piece.is_note and notes_are_free):
            continue
        text = piece.text
        if len(text) > 2 * budget.length:  # its ends alone are too long, so only they are measured
            text = text[: budget.length] + text[-budget.length :]
        paying[index] = text
    return paying


def _is_crowded(shares: list[Share], notice: int) -> bool:
    """Whether the notices would leave too little of the texts."""
    cap = next((share.budget for share in shares if share.is_brief), None)
    if cap is None:
        return False
    return cap.length < MIN_NOTICES_IN_A_SHARE * notice or cap.lines < MIN_LINES_IN_A_SHARE


def _joined(pieces: Sequence[Piece], *, keep_json: bool = False) -> list[Piece]:
    """Joins each run of plain texts into one."""

    def is_plain(piece: Piece) -> bool:
        if not isinstance(piece, Text):
            return False
        return not (piece.handle or piece.files or piece.excerpt or (keep_json and piece.is_json))

    joined: list[Piece] = []
    for are_plain, group in groupby(pieces, is_plain):
        run = list(group)
        if are_plain:
            joined.append(Text("\n".join(text.text for text in texts_in(run))))
        else:
            joined += run
    return joined
