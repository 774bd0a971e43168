"""Ranks the entries of an array or an object."""

import contextlib
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from .._json.direct import dumps
from .._json.encode import Encoder
from .._json.frames import unused_key
from .._json.values import SCALARS
from .json_excerpt import Entry

SHORT_FIELDS = 32  # how many of an object's short fields go ahead of the others
FIELDS_SEEN = 5000  # from the two ends of an object, in the search for those
BATCH = 64  # a data frame makes its rows a slice at a time


def ranked_items(items: Any) -> Iterator[Entry]:
    """From both ends in turn."""
    low, high = 0, len(items)
    while low < high:
        middle = min(low + BATCH, (low + high + 1) // 2)
        later = max(high - BATCH, middle)
        last = list(enumerate(items[later:high], later))
        for place, item in enumerate(items[low:middle], low):
            yield Entry(place, b"", item)
            if last:
                place, item = last.pop()
                yield Entry(place, b"", item)
        low, high = middle, later


def ranked_fields(fields: dict[Any, Any], encoder: Encoder, room: int) -> Iterator[Entry]:
    """The short fields, and then the others from both ends in turn."""
    seen = islice(_from_both_ends(fields), FIELDS_SEEN)
    short = dict(islice((e for e in seen if _is_short(encoder.open(e[1][1]))), SHORT_FIELDS))
    others = (entry for entry in _from_both_ends(fields) if entry[0] not in short)
    names: set[str] = set()
    for place, (key, value) in chain(short.items(), others):
        names.add(name := unused_key(encoder.key(key), names))  # 1 and "1"
        yield Entry(place, dumps(name[:room]) + b":", value)


def _from_both_ends(fields: dict[Any, Any]) -> Iterator[tuple[int, tuple[Any, Any]]]:
    backwards = zip(range(len(fields) - 1, -1, -1), reversed(fields.items()), strict=False)
    pairs = zip(enumerate(fields.items()), backwards, strict=False)
    with contextlib.suppress(RuntimeError):  # another thread has changed it
        yield from islice(chain.from_iterable(pairs), len(fields))


def _is_short(value: Any) -> bool:
    return len(value) <= 256 if type(value) is str else type(value) in SCALARS
