"""Ranks the entries of an array or an object."""

import contextlib
import functools
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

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
MAX_SHORT = 256  # characters of a short string
BATCHES_KEPT = 4  # one at each end, and some for the notable rows


class _Field(NamedTuple):
    place: int
    key: Any
    value: Any


def rank(
    value: Any, encoder: Encoder, room: int, names: list[str] | None
) -> tuple[Iterator[Entry], list[str]]:
    """Gives the entries, the best first, and the description if they are a table's rows."""
    is_worth_describing = len(value) >= MIN_ROWS and room >= MIN_DESCRIBED
    table = read_table(value, encoder, names) if is_worth_describing else None
    sentences, notable = describe(read(table, encoder.open)) if table else ([], [])
    if type(value) in ARRAYS:
        return _items(value, notable), sentences
    fields = _rows(value, notable) if table else _short_first(value, encoder)
    return _labelled(fields, encoder, room), sentences


def _items(items: Any, notable: list[int]) -> Iterator[Entry]:
    batch_at = functools.lru_cache(BATCHES_KEPT)(lambda start: items[start : start + BATCH])
    for place in notable_first(len(items), notable):
        within = place % BATCH
        with contextlib.suppress(IndexError):  # another thread has changed it
            yield Entry(place, b"", batch_at(place - within)[within])


def _rows(fields: dict[Any, Any], notable: list[int]) -> Iterator[_Field]:
    """Orders an object whose values are a table's rows."""
    keys = list(fields)
    for place in notable_first(len(keys), notable):
        yield _Field(place, keys[place], fields.get(keys[place]))


def _short_first(fields: dict[Any, Any], encoder: Encoder) -> Iterator[_Field]:
    """Puts short values first, such as a status or a cursor that stands after a long list."""
    short: set[int] = set()
    for field in islice(_from_both_ends(fields), FIELDS_SEEN):
        if len(short) < SHORT_FIELDS and _is_short(encoder.open(field.value)):
            short.add(field.place)
            yield field
    yield from (field for field in _from_both_ends(fields) if field.place not in short)


def _labelled(fields: Iterator[_Field], encoder: Encoder, room: int) -> Iterator[Entry]:
    names: set[str] = set()
    for place, key, value in fields:
        name = unused_key(encoder.key(key), names)  # 1 and "1" would be written alike
        names.add(name)
        yield Entry(place, dumps(name[:room]) + b":", value)


def _from_both_ends(fields: dict[Any, Any]) -> Iterator[_Field]:
    """Gives the fields in turn from each end, without making a list of a huge object."""
    forwards = enumerate(fields.items())
    backwards = zip(reversed(range(len(fields))), reversed(fields.items()), strict=False)
    in_turn = chain.from_iterable(zip(forwards, backwards, strict=False))
    with contextlib.suppress(RuntimeError):  # another thread has changed it
        for place, (key, value) in islice(in_turn, len(fields)):
            yield _Field(place, key, value)


def _is_short(value: Any) -> bool:
    return len(value) <= MAX_SHORT if type(value) is str else type(value) in SCALARS
