"""Cuts a text by its lines. The first cutter that knows its kind ranks them."""

from collections.abc import Callable

from .._base.measure import fits, size
from .._base.model import Budget
from . import diff, listing, log, outline, search, table
from .notices import Offer
from .ranking import Ranking
from .source import Source
from .terminal import TerminalText
from .text_excerpt import TextExcerpt

# In order. Each returns None for a text of another kind; what none knows keeps its two ends.
CUTTERS: tuple[Callable[[Source], Ranking | None], ...] = (
    diff.rank,
    search.rank,
    listing.rank,
    table.rank,
    outline.rank,
    log.rank,
)

MIN_RANKED = Budget(600, 8)  # less has no room for anything between the two ends


def cut_lines(
    raw: str, budget: Budget, offer: Offer, hint: str = "", size_of: Callable[[str], int] = size
) -> TextExcerpt:
    text, ranking = TerminalText(raw), None
    if fits(text.shown, budget) and size_of(text.shown) <= budget.length:
        ranking = Ranking(start=1)
    elif budget.length >= MIN_RANKED.length and budget.lines >= MIN_RANKED.lines:
        source = Source(text.shown, hint, budget)
        ranking = next(filter(None, (rank(source) for rank in CUTTERS)), None)
    return TextExcerpt.of(text, ranking or Ranking(), budget, offer, size_of)
