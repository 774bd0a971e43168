"""Orders in which things get their turn."""

from collections import deque
from collections.abc import Iterable, Iterator


def in_turn[T](groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first of each group, then the second of each, and so on."""
    waiting: deque[Iterator[T]] = deque()
    for group in map(iter, groups):
        for item in group:
            yield item
            waiting.append(group)
            break
    while waiting:
        for item in (group := waiting.popleft()):
            yield item
            waiting.append(group)
            break


def from_both_ends(count: int) -> Iterator[int]:
    return in_turn([range((count + 1) // 2), range(count - 1, (count - 1) // 2, -1)])


def notable_first(count: int, notable: Iterable[int]) -> Iterator[int]:
    """The rows of a table: the first and last, then three notable ones for each from an end."""
    ends, rest, seen = from_both_ends(count), iter(notable), set()
    for row in in_turn([ends, ends, rest, rest, rest, rest, rest, rest]):
        if row not in seen:
            seen.add(row)
            yield row
