"""Cuts a text by its lines. The first cutter that knows its kind ranks them."""

from collections.abc import Callable

from .._base.measure import fits, size
from .._base.model import Budget
from . import diff, listing, log, outline, search, table
from .notices import Offer
from .ranking import Ranking
from .source import Source
from .terminal import as_on_a_terminal
from .text_excerpt import TextExcerpt

# The cutters, in the order in which they are asked. Each returns one of two things:
# - None, for a text of another kind. What none of them knows keeps its two ends.
# - A `Ranking` of spans in `source.text`. A cutter never counts bytes or writes a marker. It lists
#   the lines that are not of its kind as `strays`, and puts a line's headers in the same pick.
CUTTERS: tuple[Callable[[Source], Ranking | None], ...] = (
    diff.rank,
    table.rank_sure,
    search.rank,
    listing.rank,
    outline.rank_numbered,
    table.rank,
    outline.rank,
    log.rank,
)

MIN_RANKED = Budget(600, 8)  # less has no room for anything between the two ends


def cut_lines(
    text: str, budget: Budget, offer: Offer, hint: str = "", size_of: Callable[[str], int] = size
) -> TextExcerpt:
    """Cuts a text to a budget, as `size_of` counts it. `hint` is its extension as a file."""
    shown = as_on_a_terminal(text)
    if fits(shown.text, budget) and size_of(shown.text) <= budget.length:
        ranking = Ranking(start=1)
    else:
        ranking = _ranked(Source(shown.text, hint, budget))
    return TextExcerpt.whole(shown, ranking, offer, size_of).filled(budget)


def _ranked(source: Source) -> Ranking:
    if source.budget.length >= MIN_RANKED.length and source.budget.lines >= MIN_RANKED.lines:
        for rank in CUTTERS:
            ranking = rank(source)
            if ranking:
                return ranking
    return Ranking()
