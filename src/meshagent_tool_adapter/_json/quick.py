"""Hands a value to orjson, but only after making sure that it is small.

orjson cannot be stopped, and holds the GIL: a huge value would stall the event loop, and one that
repeats a container at every level would fill the memory. So a value is first looked at level by
level, which costs no more than the cap. `gc.get_referents` gives the items of all of a level's
containers in one call.
"""

import datetime
import decimal
import functools
import gc
from typing import Any

import orjson

from .media import MIN_LENGTH, find_files
from .parse import Digits

MAX_LEVELS = 50
STRIDE = 37  # a prime, so that a sample of rows meets each of their columns

_SIZED = frozenset({dict, list, tuple, str})
_LEAVES = frozenset({int, float, bool, type(None), datetime.date, datetime.datetime})
_AS_THEY_ARE = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_SUBCLASS


class TooLarge(Exception):
    pass


def _spell(value: Any) -> object:
    if type(value) is Digits:
        return orjson.Fragment(value.text)
    if type(value) is decimal.Decimal:
        return str(value)
    raise TypeError


# For a value of ordinary types. It raises JSONEncodeError for any other.
dumps = functools.partial(orjson.dumps, default=_spell, option=_AS_THEY_ARE)


def quickly(value: object, cap: int) -> bytes | None:
    """The JSON of an ordinary value that holds no file. TooLarge if it is surely over `cap`."""
    if not _looks_small(value, cap) and not _is_small(value, cap):
        return None
    try:
        data = dumps(value)
    except orjson.JSONEncodeError:  # other types, odd keys, lone surrogates or huge integers
        return None
    if len(data) > 16 * cap + 1024:  # a long string that the sample missed
        return None
    may_hold_files = len(data) >= MIN_LENGTH or b";" in data
    return None if may_hold_files and next(find_files(data.decode()), None) else data


def _looks_small(value: object, cap: int) -> bool:
    """Counts every item, but measures only a sample of a wide level."""
    level: list[Any] = [value]
    total = 0
    for _ in range(MAX_LEVELS):
        stride = STRIDE if len(level) > STRIDE else 1
        for item in level[::stride]:
            if type(item) in _SIZED:
                total += len(item) * stride
            elif type(item) not in _LEAVES:
                return False
        if total > cap:
            return False
        level = gc.get_referents(*level)
        if not level or len(level) > cap:
            return not level
    return False


def _is_small(value: object, cap: int) -> bool:
    level: list[Any] = [value]
    total = 0
    for _ in range(MAX_LEVELS):
        if not (level := [item for item in level if type(item) in _SIZED]):
            return True
        lengths = list(map(len, level))
        long = max(lengths) >= MIN_LENGTH
        # A long string may be a file, which counts as the few words that stand for it.
        if long and any(
            type(x) is str and n >= MIN_LENGTH for x, n in zip(level, lengths, strict=True)
        ):
            if sum(lengths) + total > cap:
                return False
            lengths = [n for x, n in zip(level, lengths, strict=True) if type(x) is not str]
        if (total := total + sum(lengths)) <= cap:
            level = gc.get_referents(*level)
            total += len(level)  # their commas
        if total > cap:
            raise TooLarge
    return False
