"""Shares the budget among an output's pieces.

Short texts stay whole, and long ones split the rest evenly. The first long one, such as a mail's
body, stays whole if it fits half the budget. Attachments cost nothing, and nor do a few short
notes. If there are so many texts that each would get little more than its notice, neighbours are
joined and cut as one.
"""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from .._base.measure import Budget, count_lines, fair_share, size
from .._pieces import Media, Piece, Text, texts_in

FREE_NOTES = 400  # bytes; while the notes are this short they cost the result nothing
MIN_SHARE = Budget(length=800, lines=10)  # If several texts would be cut to less, they are joined.

NO_ROOM_FOR_IMAGE = Text("An image was not sent: this output holds no more.", is_note=True)


class Share(NamedTuple):
    """A piece, and what it may take."""

    piece: Piece
    budget: Budget | None  # None for a piece that costs nothing

    @property
    def is_over(self) -> bool:
        piece, budget = self
        return isinstance(piece, Text) and budget is not None and not budget.holds(piece.text)


def allot(pieces: Sequence[Piece], budget: Budget) -> list[Share]:
    """Gives each piece its share. The pieces that come back may be joined ones."""
    pieces = _with_one_note_for_images(pieces)
    shares = shares_of(pieces, budget)
    if not _is_crowded(shares):
        return shares
    shares = shares_of(_joined(pieces), budget)
    if not _is_crowded(shares):
        return shares
    # Attachments stand between the texts.
    texts_first = sorted(pieces, key=lambda piece: isinstance(piece, Media))
    return shares_of(_joined(texts_first), budget)


def shares_of(pieces: Sequence[Piece], budget: Budget) -> list[Share]:
    """Gives each text its share, so that all fit together."""
    paying: dict[int, str] = {}
    notes: dict[int, str] = {}
    for place, piece in enumerate(pieces):
        if isinstance(piece, Text):
            group = notes if piece.is_note else paying
            group[place] = piece.text
    if sum(map(size, notes.values())) > FREE_NOTES:
        paying |= notes
    caps = _caps_for(paying, budget) if len(paying) > 1 else dict.fromkeys(paying, budget)
    return [Share(piece, caps.get(place)) for place, piece in enumerate(pieces)]


def _caps_for(texts: dict[int, str], budget: Budget) -> dict[int, Budget]:
    """Shares a budget evenly, but keeps the first long text whole if it fits half of it."""
    cap = _even_cap(texts.values(), budget)
    first = next((place for place, text in texts.items() if not cap.holds(text)), None)
    half = budget._replace(length=budget.length // 2, lines=budget.lines // 2)
    if first is None or not half.holds(texts[first]):
        return dict.fromkeys(texts, cap)
    others = dict(texts)
    whole = others.pop(first)
    cap = _even_cap(others.values(), budget.less(budget.cost(whole), count_lines(whole)))
    return dict.fromkeys(others, cap) | {first: half}


def _even_cap(texts: Collection[str], budget: Budget) -> Budget:
    """Finds the one cap under which the texts fit together."""
    # Only its start is measured, since a text that is over the budget gets the cap anyway.
    sizes = [budget.cost(text[: budget.length + 1]) for text in texts]
    lines = [count_lines(text) for text in texts]
    length = fair_share(sizes, budget.length)
    return budget._replace(length=length, lines=fair_share(lines, budget.lines))


def _with_one_note_for_images(pieces: Sequence[Piece]) -> Sequence[Piece]:
    """Replaces the notes on images that found no room with one that counts them."""
    others = [piece for piece in pieces if piece is not NO_ROOM_FOR_IMAGE]
    left_out = len(pieces) - len(others)
    if not left_out:
        return pieces
    words = f"[{left_out} more images were not sent: this output holds no more.]"
    return [*others, Text(words, is_note=True)]


def _is_crowded(shares: list[Share]) -> bool:
    """Whether the notices would leave too little of the texts."""
    caps = [share.budget for share in shares if share.budget]
    if len(caps) <= 1:
        return False
    is_small = any(cap.length < MIN_SHARE.length or cap.lines < MIN_SHARE.lines for cap in caps)
    return is_small and any(share.is_over for share in shares)


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    """Joins each run of plain texts into one."""

    def is_plain(piece: Piece) -> bool:
        return isinstance(piece, Text) and not (piece.files or piece.handle or piece.paging)

    joined: list[Piece] = []
    for are_plain, group in groupby(pieces, is_plain):
        run = list(group)
        if are_plain and len(run) > 1:
            texts = texts_in(run)
            has_true_line_numbers = all(text.has_true_line_numbers for text in texts)
            run = [
                Text(
                    "\n".join(text.text for text in texts),
                    has_true_line_numbers=has_true_line_numbers,
                )
            ]
        joined += run
    return joined
