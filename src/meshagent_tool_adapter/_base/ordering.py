"""Orders in which things get their turn."""

from collections import deque
from collections.abc import Iterable, Iterator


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
