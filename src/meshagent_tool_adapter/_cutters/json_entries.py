"""Ranks the entries of an array or an object."""

import contextlib
import functools
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from .._base.ordering import notable_first
from .._json.direct import dumps
from .._json.encode import Encoder
from .._json.frames import unused_key
from .._json.types import ARRAYS, SCALARS
from .._tables.describe import describe
from .._tables.from_json import read_table
from .._tables.reading import read
from .._tables.table import MIN_ROWS
from .json_excerpt import Entry

SHORT_FIELDS = 32  # how many of an object's short fields go ahead of the others
FIELDS_SEEN = 5000  # from the two ends of an object, in the search for those
BATCH = 64  # a data frame makes its rows a slice at a time
MIN_DESCRIBED = 400  # bytes; less has no room for a table's description

type _Field = tuple[int, tuple[Any, Any]]  # its place, key and value


def rank(
    value: Any, encoder: Encoder, room: int, names: list[str] | None
) -> tuple[Iterator[Entry], list[str]]:
    """The entries, the best first; and the description of a table, whose columns may be named."""
    is_worth_it = len(value) >= MIN_ROWS and room >= MIN_DESCRIBED
    table = read_table(value, encoder, names) if is_worth_it else None
    sentences, notable = describe(read(table, encoder.open)) if table else ([], [])
    if type(value) in ARRAYS:
        return _items(value, notable), sentences
    if table:
        keys = list(value)
        fields = ((p, (keys[p], value.get(keys[p]))) for p in notable_first(len(keys), notable))
        return _labelled(fields, encoder, room), sentences
    return _labelled(_short_first(value, encoder), encoder, room), sentences


def _items(items: Any, notable: list[int]) -> Iterator[Entry]:
    batch_at = functools.lru_cache(4)(lambda start: items[start : start + BATCH])
    for place in notable_first(len(items), notable):
        with contextlib.suppress(IndexError):  # another thread has changed it
            yield Entry(place, b"", batch_at(place - place % BATCH)[place % BATCH])


def _short_first(fields: dict[Any, Any], encoder: Encoder) -> Iterator[_Field]:
    short: set[int] = set()
    for field in islice(_from_both_ends(fields), FIELDS_SEEN):
        if len(short) < SHORT_FIELDS and _is_short(encoder.open(field[1][1])):
            short.add(field[0])
            yield field
    yield from (field for field in _from_both_ends(fields) if field[0] not in short)


def _labelled(fields: Iterator[_Field], encoder: Encoder, room: int) -> Iterator[Entry]:
    names: set[str] = set()
    for place, (key, value) in fields:
        names.add(name := unused_key(encoder.key(key), names))  # 1 and "1"
        yield Entry(place, dumps(name[:room]) + b":", value)


def _from_both_ends(fields: dict[Any, Any]) -> Iterator[_Field]:
    backwards = zip(range(len(fields) - 1, -1, -1), reversed(fields.items()), strict=False)
    pairs = zip(enumerate(fields.items()), backwards, strict=False)
    with contextlib.suppress(RuntimeError):  # another thread has changed it
        yield from islice(chain.from_iterable(pairs), len(fields))


def _is_short(value: Any) -> bool:
    return len(value) <= 256 if type(value) is str else type(value) in SCALARS
