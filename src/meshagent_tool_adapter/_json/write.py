"""Writes any Python value as strict, compact JSON.

orjson writes it in one call. A value that orjson refuses, or would write wrongly, is first copied
into plain types by `plain.py`.
"""

import gc
import math
from typing import Any, NamedTuple

import orjson

from .._base import workers
from .parse import CONTAINERS, Digits, LongInteger
from .plain import ITEM_SIZE, MAX_DEPTH, PLAIN, plain

# orjson cannot be stopped, and a graph of aliases can have exponentially many paths. So a value
# goes to it as it is only if it is within this many bytes, by a rough count.
MAX_SIZE = 100_000_000
SMALL = 150_000  # the most that is written on the event loop
SAMPLE_STEP = 61  # a prime, so that it does not fall in with the fields of records

_STRICT = (
    orjson.OPT_PASSTHROUGH_DATACLASS
    | orjson.OPT_PASSTHROUGH_DATETIME
    | orjson.OPT_PASSTHROUGH_SUBCLASS
)
ANY_KEYS = _STRICT | orjson.OPT_NON_STR_KEYS


class Written(NamedTuple):
    """JSON with the plain value that it spells, which spares a cut from parsing it again."""

    text: str
    value: Any


def written(value: object) -> Written:
    """Writes the whole value, with its files as data URLs."""
    found = _as_it_is(value, MAX_SIZE)
    if found is None:
        value = plain(value)
        found = Written(dumps(value).decode(), value)
    return found


async def written_soon(value: object) -> Written:
    """Writes a value: at once if it is small and plain, and otherwise in a worker."""
    return _as_it_is(value, SMALL) or await workers.texts.run(written, value)


def write(value: object) -> str:
    return written(value).text


async def write_soon(value: object) -> str:
    return (await written_soon(value)).text


def dumps(value: object, option: int = ANY_KEYS) -> bytes:
    """Writes a plain value."""
    return orjson.dumps(value, default=spell_number, option=option)


def indented(value: object) -> str:
    return dumps(written(value).value, ANY_KEYS | orjson.OPT_INDENT_2).decode()


def spell_number(value: Any) -> object:
    """Writes the numbers that orjson lacks."""
    if type(value) is Digits:
        return orjson.Fragment(value.text)
    if type(value) is LongInteger:
        return orjson.Fragment(str(value))
    raise TypeError


def _as_it_is(value: object, most: int) -> Written | None:
    """Writes a value without copying it; None if it is too large, or is not plain."""
    levels = _levels_of(value, most)
    if levels is None:
        return None
    data = _dumped(value, _STRICT)
    if data is None and _has_integer_keys(levels):
        data = _dumped(value, ANY_KEYS)
    if data is None:
        return None
    # orjson writes infinity as null.
    if b"null" in data and any(math.inf in level or -math.inf in level for level in levels):
        return None
    return Written(data.decode(), value)


def _dumped(value: object, option: int) -> bytes | None:
    try:
        return dumps(value, option)
    except orjson.JSONEncodeError:
        return None


def _levels_of(value: object, room: int) -> list[list[Any]] | None:
    """Lists a value's items, level by level; None if it is too large or too deep, or is not plain.

    A loop over every item would take longer than orjson does. So the collector lists each level,
    after a sample of the last has shown that there is room for it.
    """
    levels: list[list[Any]] = [[value]]
    while levels[-1]:
        step = min(SAMPLE_STEP, 1 + len(levels[-1]) // SAMPLE_STEP)
        for item in levels[-1][::step]:
            if type(item) is str:
                room -= step * len(item)
            elif type(item) in CONTAINERS:
                room -= step * len(item) * ITEM_SIZE
            elif type(item) not in PLAIN:
                return None
        if room < 0 or len(levels) > MAX_DEPTH:
            return None
        levels.append(gc.get_referents(*levels[-1]))
    return levels


def _has_integer_keys(levels: list[list[Any]]) -> bool:
    """Whether some keys are integers, all others are strings, and none is spelt like another."""
    with_keys = levels[:-2]  # the last level is empty, so the one above it holds only leaves
    objects = [item for level in with_keys for item in level if type(item) is dict]
    keys: set[Any] = set().union(*objects)
    if set(map(type, keys)) - {str} != {int}:
        return False
    spellings = {key for key in keys if type(key) is str and key.lstrip("-").isdecimal()}
    return not spellings or spellings.isdisjoint([str(key) for key in keys if type(key) is int])
