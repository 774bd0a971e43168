"""Cuts a text to a budget: JSON by its structure, and anything else by its lines.

Every cut gives an `Excerpt`, which renders itself and can be made shorter. `lines.CUTTERS` lists
the cutters for each kind of text, and says what they may return.
"""

from .._base.model import Budget, Hint, PageLayout
from .._json.parse import has_ends_of_json, label_of, parse
from .excerpt import Excerpt
from .lines import cut_lines
from .notices import Offer
from .shrink import shrink
from .web_page import cut_page


def cut(
    text: str,
    budget: Budget,
    offer: Offer,
    hint: Hint = "",
    is_json: bool = False,
    stored: str | None = None,
) -> Excerpt:
    """Cuts a text. `stored` is the one into which offsets point, if it is not this one."""
    if isinstance(hint, PageLayout):
        return cut_page(text, hint, budget, offer)
    label = label_of(text)
    may_be_edited = offer.paging and offer.paging.as_written
    if (is_json or has_ends_of_json(text, len(label))) and not may_be_edited:
        try:
            value = parse(text[len(label) :])
        except ValueError:
            pass
        else:
            return shrink(value, budget, offer, stored=stored or text, label=label)
    return cut_lines(text, budget, offer, hint)
