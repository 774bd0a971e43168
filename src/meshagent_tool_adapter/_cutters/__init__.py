"""Cuts a text to a budget: JSON by its structure, and anything else by its lines."""

import re

from .._base.model import Budget
from .._json.parse import parse, resembles_json
from .excerpt import Excerpt
from .lines import cut_lines
from .notices import Offer
from .shrink import shrink

_LABEL = re.compile(r"[^\[{\r\n]{1,200}: (?=[\[{])")  # such as "Error: "


def cut(
    text: str, budget: Budget, offer: Offer, *, is_json: bool = False, stored: str | None = None
) -> Excerpt:
    """`stored` is the text into which offsets point, if it is not this one."""
    label = found[0] if (found := _LABEL.match(text)) and text[0] != '"' else ""
    looks_so = text[-99:].rstrip().endswith(("}", "]")) and resembles_json(text, len(label))
    if is_json or looks_so:
        try:
            value = parse(text[len(label) :])
        except ValueError:
            pass
        else:
            return shrink(value, budget, offer, stored=stored or text, label=label)
    return cut_lines(text, budget, offer)
