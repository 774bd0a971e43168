"""What a cutter says about a text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

type Span = tuple[int, int]
type Pick = tuple[Span, ...]  # kept together or not at all, such as a line and its headers


class Ranking(NamedTuple):
    """The budget goes to the two ends' shares, the names, the picks, and then to the ends again."""

    picks: Iterable[Pick] = ()  # the best first; they may overlap
    start: float = 0
    end: float = 0
    rest_to_start: float | None = 0.5  # and the remainder to the end; None leaves it unspent
    names: Sequence[Pick] = ()  # if some of these do not fit, the notice counts them
    name_count: int = 0  # with any that are not listed
    noun: str = ""  # what they name, such as "files"
    description: Sequence[str] = ()  # sentences for the notice, the best first
