"""Writes any Python value as strict, compact JSON.

orjson writes it in one call. A value that orjson refuses, or would write wrongly, is first copied
into plain types by `plain.py`.
"""

import gc
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from .._base import workers
from .parse import CONTAINERS, Digits, LongInteger
from .plain import ITEM_SIZE, MAX_DEPTH, PLAIN, plain

# orjson cannot be stopped, and a graph of aliases can have exponentially many paths. So a value
# goes to it as it is only if it is within this many bytes, by a rough count.
MAX_SIZE = 100_000_000
SMALL = 150_000  # the most that is written on the event loop
SAMPLE_STEP = 61  # The step is a prime, so that it does not fall in with the fields of records.
BATCH = 4096  # items that are looked into at a time, which stay in the processor's cache

_STRICT = (
    orjson.OPT_PASSTHROUGH_DATACLASS
    | orjson.OPT_PASSTHROUGH_DATETIME
    | orjson.OPT_PASSTHROUGH_SUBCLASS
)
ANY_KEYS = _STRICT | orjson.OPT_NON_STR_KEYS


class Serialized(NamedTuple):
    """JSON with the plain value that it spells, which spares a cut from parsing it again."""

    text: str
    value: Any


def serialize(value: object) -> Serialized:
    """Writes the whole value, with its files as data URLs."""
    found = _written_directly(value, MAX_SIZE)
    if found is None:
        value = plain(value)
        found = Serialized(dumps(value).decode(), value)
    return found


async def serialize_async(value: object) -> Serialized:
    """Writes a value: at once if it is small and plain, and otherwise in a worker."""
    return _written_directly(value, SMALL) or await workers.texts.run(serialize, value)


def write(value: object) -> str:
    return serialize(value).text


async def write_async(value: object) -> str:
    return (await serialize_async(value)).text


def dumps(value: object, option: int = ANY_KEYS) -> bytes:
    """Writes a plain value."""
    return orjson.dumps(value, default=spell_number, option=option)


def indented(value: object) -> str:
    return dumps(serialize(value).value, ANY_KEYS | orjson.OPT_INDENT_2).decode()


def spell_number(value: Any) -> object:
    """Writes the numbers that orjson lacks."""
    if type(value) is Digits:
        return orjson.Fragment(value.text)
    if type(value) is LongInteger:
        return orjson.Fragment(str(value))
    raise TypeError


def _written_directly(value: object, most: int) -> Serialized | None:
    """Writes a value without copying it; None if it is too large, or is not plain."""
    sample = _sample_of(value, most)
    if sample is None:
        return None
    data = _dumped(value, _STRICT)
    if data is None and _has_integer_keys(sample):
        data = _dumped(value, ANY_KEYS)
    # Orjson writes infinity as null.
    if data is None or (b"null" in data and _holds_infinity(value)):
        return None
    return Serialized(data.decode(), value)


def _dumped(value: object, option: int) -> bytes | None:
    try:
        return dumps(value, option)
    except orjson.JSONEncodeError:
        return None


def _batches_in(value: object) -> Iterator[tuple[int, list[Any]]]:
    """Gives all that a value holds, in batches, each after its depth.

    A loop over every item would take longer than orjson does, so the collector lists them.
    """
    waiting = [(0, [value])]
    while waiting:
        depth, batch = waiting.pop()
        yield depth, batch
        inner = gc.get_referents(*batch)
        for start in range(0, len(inner), BATCH):
            waiting.append((depth + 1, inner[start : start + BATCH]))


def _sample_of(value: object, room: int) -> list[Any] | None:
    """Gives all items of a small value, or some of a large one; None if it is not fit for orjson.

    Each batch is judged before what it holds is listed.
    """
    sample: list[Any] = []
    for depth, batch in _batches_in(value):
        step = min(SAMPLE_STEP, 1 + len(batch) // SAMPLE_STEP)
        items = batch[::step]
        characters = entries = 0
        for item in items:
            kind = type(item)
            if kind is str:
                characters += len(item)
            elif kind in CONTAINERS:
                entries += len(item)
            elif kind not in PLAIN:
                return None
        room -= step * (characters + entries * ITEM_SIZE)
        if room < 0 or depth >= MAX_DEPTH:
            return None
        sample += items
    return sample


def _holds_infinity(value: object) -> bool:
    return any(math.inf in batch or -math.inf in batch for _, batch in _batches_in(value))


def _has_integer_keys(sample: list[Any]) -> bool:
    """Whether some keys are integers, all others are strings, and none is spelt like another."""
    keys: set[Any] = set().union(*[item for item in sample if type(item) is dict])
    if set(map(type, keys)) - {str} != {int}:
        return False
    spellings = {key for key in keys if type(key) is str and key.lstrip("-").isdecimal()}
    return not spellings or spellings.isdisjoint([str(key) for key in keys if type(key) is int])
