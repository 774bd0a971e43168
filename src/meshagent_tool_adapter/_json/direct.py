"""Hands a value straight to orjson, after making sure that it is small.

orjson cannot be stopped, and holds the GIL: a huge value would stall the event loop, and one that
repeats a container at every level would fill the memory.
"""

import decimal
import functools
from typing import Any

import orjson

from .media import MIN_LENGTH, NAMED, may_hold_files
from .parse import Digits

MAX_LEVELS = 50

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


def indented(value: object) -> str:
    return dumps(value, option=orjson.OPT_INDENT_2).decode()


def dumps_if_ordinary(value: object, cap: int) -> bytes | None:
    """The JSON of an ordinary value that holds no file. TooLarge if it is surely over `cap`."""
    if not _is_plain(value, cap):
        return None
    try:
        data = dumps(value)
    except orjson.JSONEncodeError:  # other types, odd keys, lone surrogates or huge integers
        return None
    return None if b";" in data and NAMED.encode() in data else data


def _is_plain(value: object, room: int) -> bool:
    """Goes through no more than fits the room."""
    level: list[Any] = [(value,)]
    for _ in range(MAX_LEVELS):
        below: list[Any] = []
        for container in level:
            for item in container.values() if type(container) is dict else container:
                if (kind := type(item)) is str:
                    room -= (length := len(item))
                    if length >= MIN_LENGTH and may_hold_files(item):
                        return False
                elif kind is dict or kind is list or kind is tuple:
                    room -= len(item) * (5 if kind is dict else 2)  # at the least
                    below.append(item)
            if room < 0:
                raise TooLarge
        if not (level := below):
            return True
    return False
