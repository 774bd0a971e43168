"""Shortens a text in the history that the server will not take."""

from .._base import workers
from .._base.digest import handle_for
from .._base.measure import Budget
from .._base.wire import text_of
from .._conversation.turn import Turn
from .._core.assemble import assemble
from .._core.budget import allot
from .._core.conversion import Conversion
from .._core.fitting import fit
from .._cutters.notices import MARKER
from .._pieces import Text


async def cut(conversion: Conversion, text: str, keep: int) -> str:
    """Cuts a text to so many bytes. One that was cut before starts again from the stored text."""
    assert conversion.turn is not None
    lines = max(conversion.options.budget.lines, text.count("\n", 0, keep) + 1)
    pieces = await pieces_of(conversion.turn, text)
    return text_of(assemble(conversion, await fit(conversion, allot(pieces, Budget(keep, lines)))))


async def pieces_of(turn: Turn, text: str) -> list[Text]:
    """Gives the whole pieces from which a text was made, or else the text as it stands."""
    digest = await workers.by_size(len(text), handle_for, text)
    pieces = []
    for piece in turn.conversation.sources.get(digest, []):
        if piece.handle is None:
            pieces.append(_with_gaps_noted(piece))
            continue
        whole = await turn.store.get(piece.handle) if turn.store else None
        if whole is None:
            return [_with_gaps_noted(Text(text))]
        pieces.append(piece._replace(text=whole))
    return pieces or [_with_gaps_noted(Text(text))]


def _with_gaps_noted(piece: Text) -> Text:
    """Notes whether a text has gaps. A cut of such a text must give no line numbers."""
    return piece._replace(has_true_line_numbers=not MARKER.search(piece.text))
