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

MAX_LEVELS = 50  # a deeper value, or a circular one, is left to the encoder
MIN_FIELD = len('"":0,')  # the fewest bytes that an object's entry takes
MIN_ITEM = len("0,")

_AS_THEY_ARE = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_SUBCLASS


class TooLarge(Exception):
    """A value's JSON is surely over the cap."""


def _spell(value: Any) -> object:
    """Writes the numbers that orjson lacks."""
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
    """Writes an ordinary value that holds no file; gives None for any other. May raise TooLarge."""
    if not _is_plain(value, cap):
        return None
    try:
        data = dumps(value)
    except orjson.JSONEncodeError:  # other types, odd keys, lone surrogates or huge integers
        return None
    names_a_file = b";" in data and NAMED.encode() in data  # one byte is much quicker to seek
    return None if names_a_file else data


def _is_plain(value: object, room: int) -> bool:
    """Whether a value is shallow and has no base64. Raises TooLarge as soon as the room is used."""
    level: list[Any] = [(value,)]
    for _ in range(MAX_LEVELS):
        below: list[Any] = []
        for container in level:
            items = container.values() if type(container) is dict else container
            for item in items:
                kind = type(item)
                if kind is str:
                    length = len(item)
                    room -= length
                    if length >= MIN_LENGTH and may_hold_files(item):
                        return False
                elif kind is dict or kind is list or kind is tuple:
                    room -= len(item) * (MIN_FIELD if kind is dict else MIN_ITEM)
                    below.append(item)
            if room < 0:
                raise TooLarge
        if not below:
            return True
        level = below
    return False
