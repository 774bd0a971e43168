"""Orders in which things get their turn."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

FIRST_ROWS = 3  # A table's first rows show what an ordinary row is like.
SURE_ROWS = 50  # notable rows that go before any more ordinary ones


def in_turn[T](groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """Gives the first of each group, then the second of each, and so on."""
    waiting = deque(map(iter, groups))
    while waiting:
        group = waiting.popleft()
        for item in group:
            yield item
            waiting.append(group)
            break


def from_both_ends(count: int) -> Iterator[int]:
    """Gives the first index, the last, the second, the last but one, and so on."""
    middle = (count + 1) // 2
    return in_turn([range(middle), reversed(range(middle, count))])


def notable_first(count: int, notable: Iterable[int]) -> Iterator[int]:
    """Orders a table's rows: a few from its ends, the notable ones, and then the others."""
    ends, notables = from_both_ends(count), iter(notable)
    rows = chain(islice(ends, FIRST_ROWS), islice(notables, SURE_ROWS), in_turn([notables, ends]))
    seen = set()
    for row in rows:
        if row not in seen:
            seen.add(row)
            yield row
