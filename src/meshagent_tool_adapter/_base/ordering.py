"""Orders in which things get their turn."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

NOTABLE_PER_END = 3  # notable rows for each row from an end


def in_turn[T](groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """Gives the first of each group, then the second of each, and so on. All of it is lazy."""
    waiting: deque[Iterator[T]] = deque()

    def next_of(group: Iterator[T]) -> Iterator[T]:
        for item in islice(group, 1):
            yield item
            waiting.append(group)

    for group in groups:
        yield from next_of(iter(group))
    while waiting:
        yield from next_of(waiting.popleft())


def from_both_ends(count: int) -> Iterator[int]:
    """Gives the first index, the last, the second, the last but one, and so on."""
    middle = (count + 1) // 2
    return in_turn([range(middle), reversed(range(middle, count))])


def notable_first(count: int, notable: Iterable[int]) -> Iterator[int]:
    """Orders a table's rows: in each round, one from each end and then some notable ones."""
    ends, notables = from_both_ends(count), iter(notable)
    # An iterator that is listed twice gets two turns in a round.
    turns = [ends, ends, *[notables] * (2 * NOTABLE_PER_END)]
    seen = set()
    for row in in_turn(turns):
        if row not in seen:
            seen.add(row)
            yield row
