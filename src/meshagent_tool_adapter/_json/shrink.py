"""Makes a JSON value fit a byte budget and stay JSON. The work follows the budget."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from .._text import Budget, notice
from .encode import encode, simplify

MARKER = 44  # bytes set aside for one "[N items omitted]"
MIN_ROOM = 80  # bytes; less shows nothing useful of a value
MIN_ITEMS = 16  # an array's large items are shrunk to show this many
SMALL_FIELDS = 32  # how many of an object's short fields are kept ahead of the others
MAX_DEPTH = 100


def shrink(value: Any, budget: Budget) -> Any:
    """The value itself if it fits."""
    return _Shrinker(budget.handle).fit(value, budget.length, 0)[0]


class _Shrinker:
    def __init__(self, handle: str | None) -> None:
        self.handle = handle
        self.announced = False

    def fit(self, value: Any, room: int, depth: int) -> tuple[Any, int]:
        """Returns what is kept and its size in bytes."""
        size = _size(value, room)
        if size <= room:
            return value, size
        if not isinstance(value, str | dict | list):
            value = simplify(value)
        if isinstance(value, str):
            return self._string(value, room)
        if isinstance(value, dict | list) and value and depth < MAX_DEPTH:
            return self._container(value, room, depth)
        return self._marker("1 value"), MARKER

    def _marker(self, what: str) -> str:
        """The first marker carries the notice, so that the value gains no field."""
        if self.announced:
            return f"[{what} omitted]"
        self.announced = True
        return f"[{notice(f'{what} omitted', self.handle)}]"

    def _string(self, text: str, room: int) -> tuple[str, int]:
        room = max(0, room - MARKER)
        half = min(room, len(text)) // 2
        while half and (size := len(encode(text[:half] + text[-half:]))) > room:
            half = half * room // size
        start, end = text[:half], text[len(text) - half :]
        marker = self._marker(f"{len(text) - 2 * half} characters")
        return start + marker + end, len(encode(start + end)) + MARKER

    def _container(self, value: Any, room: int, depth: int) -> tuple[Any, int]:
        keys = list(value) if isinstance(value, dict) else None
        items = value if keys is None else list(value.values())
        kept, large, used = _choose(keys, items, room)
        omitted = len(items) - len(kept)
        marker = omitted and self._marker(f"{omitted} {'items' if keys is None else 'keys'}")

        # Smallest first, so that what one value leaves over goes to the larger ones.
        if len(large) > 1:
            cap = 4 * room // len(large)
            large.sort(key=lambda index: _size(items[index], cap))
        for done, index in enumerate(large):
            kept[index], size = self.fit(
                items[index], (room - used) // (len(large) - done), depth + 1
            )
            used += size

        order = sorted(kept)
        gap = next((place for place, index in enumerate(order) if place != index), len(order))
        if keys is None:
            array = [kept[index] for index in order]
            return ([*array[:gap], marker, *array[gap:]] if omitted else array), used
        fields = [(keys[index], kept[index]) for index in order]
        if omitted:
            fields.insert(gap, ("[...]" if "..." in value else "...", marker))
        return dict(fields), used


def _choose(
    keys: list[Any] | None, items: list[Any], room: int
) -> tuple[dict[int, Any], list[int], int]:
    """Picks entries from both ends.

    Returns them by index, the indices of those still to be shrunk, and the bytes that all but
    those values take.
    """
    order = _from_both_ends(len(items))
    if keys is None:
        least = max(MIN_ROOM, room // MIN_ITEMS)
    else:
        # An object keeps every key if that leaves something of each value.
        least = MIN_ROOM if len(items) * 2 * MIN_ROOM <= room else max(MIN_ROOM, room // 64)
        small = (index for index in _from_both_ends(len(items)) if _is_small(items[index]))
        order = chain(islice(small, SMALL_FIELDS), order)

    kept: dict[int, Any] = {}
    large: list[int] = []
    used = 2
    for index in order:
        if index in kept:
            continue
        label = 1 if keys is None else _size(str(keys[index]), room) + 2
        # In an array that has shown only small items, encoding one is the quickest measure.
        alike = keys is None and len(kept) >= MIN_ITEMS and not large
        size = len(encode(items[index])) if alike else _size(items[index], least)
        marker = MARKER if len(kept) + 1 < len(items) else 0
        if used + len(large) * least + label + min(size, least) + marker > room:
            if label > room // 2:
                continue  # one enormous key must not hide the others
            break
        kept[index] = items[index]
        used += label
        if size > least:
            large.append(index)
        else:
            used += size
    return kept, large, used + (MARKER if len(kept) < len(items) else 0)


def _from_both_ends(count: int) -> Iterator[int]:
    return (count - 1 - step // 2 if step % 2 else step // 2 for step in range(count))


def _is_small(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= 256
    return not isinstance(value, dict | list | tuple)


def _size(value: Any, cap: int) -> int:
    """The encoded size, or some number above `cap`, found without reading a huge value."""
    least, pending = 0, [value]
    for item in pending:
        if isinstance(item, str):
            least += len(item)
        elif isinstance(item, dict):
            least += 5 * len(item)  # two quotes, a colon, a value and a comma
            pending += item.values() if least <= cap else ()
        elif isinstance(item, (list, tuple)):
            least += 2 * len(item)
            pending += item if least <= cap else ()
        if least > cap:
            return least
    return len(encode(value))
