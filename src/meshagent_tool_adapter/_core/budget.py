"""Shares the budget among an output's pieces."""

from collections.abc import Sequence
from itertools import groupby

from .._base.measure import count_lines, fair_share, fits, size
from .._base.model import Budget
from .._cutters.notices import NOTICE_SIZE
from .model import Piece, Text, texts_in

FREE_NOTES = 500  # bytes; while the notes are this short they cost the result nothing
MAX_TEXTS = 20  # under a small budget; more are joined, or their notices would crowd them out
MIN_SHARE = 600  # bytes

NO_ROOM_FOR_IMAGE = Text("An image was not sent: this output holds no more.", is_note=True)


def allot(pieces: Sequence[Piece], budget: Budget) -> list[tuple[Piece, Budget | None]]:
    """Each piece with its share, or with None if it costs nothing.

    Short texts stay whole, and long ones split the rest.
    """
    if left_out := sum(piece is NO_ROOM_FOR_IMAGE for piece in pieces):
        words = f"[{left_out} more images were not sent: this output holds no more.]"
        note = Text(words, is_note=True)
        pieces = [*(piece for piece in pieces if piece is not NO_ROOM_FOR_IMAGE), note]
    texts = texts_in(pieces)
    if len(texts) > max(MAX_TEXTS, min(budget.length // MIN_SHARE, budget.lines // 10)):
        pieces = _joined(pieces, keep_json=sum(text.is_json for text in texts) <= 2)
        texts = texts_in(pieces)
    notes = "".join(text.text[: FREE_NOTES + 1] for text in texts if text.is_note)
    free = size(notes) <= FREE_NOTES

    def pays(piece: Piece) -> bool:
        return isinstance(piece, Text) and not (free and piece.is_note)

    paying = [text.text for text in texts if pays(text)]
    share = _share(paying, budget) if len(paying) > 1 else budget
    return [(piece, share if pays(piece) else None) for piece in pieces]


def _share(texts: Sequence[str], budget: Budget) -> Budget:
    most = budget.length
    ends = [text if len(text) <= 2 * most else text[:most] + text[-most:] for text in texts]
    sizes, lines = [size(text) for text in ends], [count_lines(text) for text in ends]
    each = Budget(fair_share(sizes, budget.length), fair_share(lines, budget.lines))
    # The first two notices are free. More are paid for, so that the output stays bounded.
    notices = max(0, sum(not fits(text, each) for text in texts) - 2)
    length = fair_share(sizes, budget.length - notices * NOTICE_SIZE)
    return Budget(length, fair_share(lines, budget.lines - notices))


def _joined(pieces: Sequence[Piece], *, keep_json: bool) -> list[Piece]:
    def joins(piece: Piece) -> bool:
        apart = not isinstance(piece, Text) or piece.handle or piece.files
        return not (apart or (keep_json and isinstance(piece, Text) and piece.is_json))

    joined: list[Piece] = []
    for is_text, run in groupby(pieces, joins):
        joined += [Text("\n".join(text.text for text in texts_in(list(run))))] if is_text else run
    return joined
