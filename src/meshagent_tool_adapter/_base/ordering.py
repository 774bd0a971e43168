"""Takes from several groups in turn."""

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
