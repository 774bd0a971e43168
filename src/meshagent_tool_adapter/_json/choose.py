"""Chooses which of a container's entries to keep. Only its two ends are read."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import batched, chain, islice
from typing import Any

from .._text.notices import MARKER as ANY_MARKER
from .encode import Encoder
from .quick import TooLarge, dumps, quickly
from .tables import unused_key
from .values import ARRAYS, OBJECTS, SCALARS

MARKER = 44  # bytes set aside for one "[N items omitted]"
MIN_ROOM = 80  # bytes; less shows nothing useful of a value
MIN_ITEMS = 16  # an array's large items are shrunk to show this many
SMALL_FIELDS = 32  # how many of an object's short fields are kept ahead of the others
FIELDS_SEEN = 2500  # at each end of an object, in the search for those
BATCH = 128

type _Batch = tuple[list[int], list[bytes], list[Any]]  # places, labels such as `"key":`, values


@dataclass
class Chosen:
    omitted: int
    used: int = 2  # bytes, without the values that are still to be shrunk
    gap: int = 0  # the first place that is not kept
    kept: dict[int, bytes] = field(default_factory=dict)  # of a large entry, only its label
    large: dict[int, Any] = field(default_factory=dict)


def choose(value: Any, room: int, encoder: Encoder, *, is_cut: bool) -> Chosen:
    count = len(value)
    earlier, counted = _earlier_marker(value) if is_cut else (None, 1)
    chosen = Chosen(count + counted - 1)
    if type(value) in ARRAYS:
        least = max(MIN_ROOM, room // MIN_ITEMS)
        chosen.gap = 0 if is_cut else _take_runs(chosen, value, least, room)
        batches = _items(value, chosen.gap)
    else:
        # An object keeps every key if that leaves something of each value.
        least = MIN_ROOM if count * 2 * MIN_ROOM <= room else max(MIN_ROOM, room // 64)
        batches = _fields(value, room, encoder)
    for batch in batches:
        if not _take(chosen, batch, _measured(batch[2], least, encoder), least, room, earlier):
            break
    while chosen.gap in chosen.kept:
        chosen.gap += 1
    chosen.used += MARKER if chosen.omitted else 0
    return chosen


def _take(
    chosen: Chosen, batch: _Batch, measured: list[Any], least: int, room: int, skip: int | None
) -> bool:
    """Returns whether there is room for more."""
    places, labels, values = batch
    if None not in measured and skip is None:
        entries = list(map(bytes.__add__, labels, measured)) if labels[0] else measured
        size = sum(map(len, entries)) + len(entries)
        if chosen.used + len(chosen.large) * least + size + MARKER <= room:
            chosen.kept.update(zip(places, entries, strict=True))
            chosen.used, chosen.omitted = chosen.used + size, chosen.omitted - len(entries)
            return True
    for place, label, value, data in zip(places, labels, values, measured, strict=True):
        size = len(label) + 1 + len(data or b"")
        reserved = (len(chosen.large) + (data is None)) * least + MARKER * (chosen.omitted > 1)
        if place == skip:
            continue
        if chosen.used + size + reserved > room:
            if len(label) > room // 2:
                continue  # one enormous key must not hide the others
            return False
        chosen.kept[place] = label + (data or b"")
        chosen.used, chosen.omitted = chosen.used + size, chosen.omitted - 1
        if data is None:
            chosen.large[place] = value
    return True


def _measured(values: list[Any], least: int, encoder: Encoder) -> list[bytes | None]:
    """Each value's JSON, or None for one that must be shrunk."""
    with contextlib.suppress(TooLarge):
        if quickly(values, len(values) * least):
            return [data if len(data) <= least else None for data in map(dumps, values)]
    return [encoder.measure(value, least) for value in values]


def _take_runs(chosen: Chosen, items: Any, least: int, room: int) -> int:
    """Takes small, ordinary items many at a time. Returns how many it took from each end."""
    count, taken, step = len(items), 0, MIN_ITEMS // 2
    with contextlib.suppress(TooLarge):
        while step >= 4 and 2 * (taken + step) <= count:
            starts = taken, count - taken - step
            runs = [quickly(items[start : start + step], least) or b"" for start in starts]
            longest = max(map(len, runs))
            size = sum(map(len, runs)) - 2
            if not all(runs) or longest > least or chosen.used + size + MARKER > room:
                break
            chosen.kept.update((start, run[1:-1]) for start, run in zip(starts, runs, strict=True))
            chosen.used, chosen.omitted, taken = (
                chosen.used + size,
                chosen.omitted - 2 * step,
                taken + step,
            )
            step = int(0.9 * step * min(least, (room - chosen.used - MARKER) // 2) / longest)
    return taken


def _items(items: Any, taken: int) -> Iterator[_Batch]:
    """From both ends in turn."""
    low, high, step = taken, len(items) - taken, MIN_ITEMS // 2
    while low < high:
        middle = min(low + step, (low + high + 1) // 2)
        later = max(high - step, middle)
        places = _in_turn([*range(low, middle), *range(later, high)])
        values = _in_turn([*items[low:middle], *items[later:high]])
        if not values:  # another thread has emptied it
            return
        yield places[: len(values)], [b""] * len(values), values
        low, high, step = middle, later, min(4 * step, BATCH // 2)


def _fields(fields: dict[Any, Any], room: int, encoder: Encoder) -> Iterator[_Batch]:
    """The short fields, and then the others from both ends in turn."""
    small = {}
    ends = chain(
        islice(fields.values(), FIELDS_SEEN), islice(reversed(fields.values()), FIELDS_SEEN)
    )
    if not set(map(type, ends)) <= OBJECTS | ARRAYS:
        seen = islice(_entries(fields), 2 * FIELDS_SEEN)
        found = (entry for entry in seen if _is_small(encoder.open(entry[1][1])))
        small = dict(islice(found, SMALL_FIELDS))
    others = (entry for entry in _entries(fields) if entry[0] not in small)
    names: set[str] = set()
    for batch in batched(chain(small.items(), others), BATCH, strict=False):
        labels = []
        for _, (key, _) in batch:
            name = encoder.key(key)
            names.add(name := unused_key(name, names) if name in names else name)  # 1 and "1"
            labels.append(dumps(name[:room]) + b":")
        yield [place for place, _ in batch], labels, [value for _, (_, value) in batch]


def _entries(fields: dict[Any, Any]) -> Iterator[tuple[int, tuple[Any, Any]]]:
    """With their places, from both ends in turn."""
    backwards = zip(range(len(fields) - 1, -1, -1), reversed(fields.items()), strict=False)
    pairs = zip(enumerate(fields.items()), backwards, strict=False)
    with contextlib.suppress(RuntimeError):  # another thread has changed it
        yield from islice(chain.from_iterable(pairs), len(fields))


def _is_small(value: Any) -> bool:
    return len(value) <= 256 if type(value) is str else type(value) in SCALARS


def _earlier_marker(value: Any) -> tuple[int | None, int]:
    """In a container that was shrunk before: where its marker is, and how much it counts."""
    for place, item in enumerate(value.values() if type(value) in OBJECTS else value):
        marker = ANY_MARKER.fullmatch(item) if type(item) is str else None
        if marker and marker["unit"] in ("items", "keys"):
            return place, int(marker["count"])
    return None, 1


def _in_turn[T](items: list[T]) -> list[T]:
    """The first, the last, the second, and so on."""
    half, turns = (len(items) + 1) // 2, items.copy()
    turns[::2], turns[1::2] = items[:half], items[half:][::-1]
    return turns
