"""What a cutter says about a text."""

from collections.abc import Iterable
from typing import NamedTuple

type Span = tuple[int, int]
type Pick = tuple[Span, ...]  # kept together or not at all, such as a line and its headers


class Ranking(NamedTuple):
    picks: Iterable[Pick] = ()  # the best first; they may overlap
    start: float = 0  # the shares of the budget that the two ends get before any pick
    end: float = 0
    rest_to_start: float = 0.5  # of what the picks leave; the remainder goes to the end
