"""What a cutter says about a text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

type Span = tuple[int, int]  # a start and an end in the text
type Pick = tuple[Span, ...]  # kept together or not at all, such as a line and its headers

# The share of the budget for the start of a text that nothing else is known to outrank. Most
# commands put what matters first. It is a little over 40%, since only whole lines are kept.
FAIR_START = 0.45


class Ranking(NamedTuple):
    """What to keep of a text. The budget is spent in the order of these fields.

    The default keeps the two ends, and nothing else.
    """

    start: float = 0  # the share of the budget that the start is sure to get
    end: float = 0
    strays: Sequence[Span] = ()  # lines of another kind, in order; the last few are always kept
    names: Sequence[Pick] = ()  # what the cut promises to show, such as one line for each file
    crowded_start: float = 0  # the share that the start gets first, if the names do not all fit
    picks: Iterable[Pick] = ()  # the best first; they may overlap
    # The share of what is left that goes to the start, and the rest goes to the end. With None, a
    # line needs its header, so each run that is kept grows longer instead.
    rest_to_start: float | None = 0.5

    # For the notice:
    name_count: int = 0  # with any names that are not listed
    noun: str = ""  # what they name, such as "files"
    description: Sequence[str] = ()  # sentences, the best first
