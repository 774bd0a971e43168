"""Copies any Python value into the plain types that orjson writes as they are."""

import json
import math
from typing import Any

from .._base.measure import sendable
from .frames import unused_key
from .parse import CONTAINERS, Digits, LongInteger
from .values import simplify

MAX_DEPTH = 200  # orjson stops at 255
MAX_REPEATED = 20_000_000  # bytes written again because a large container is referred to twice
LARGE = 25_000  # bytes
ITEM_SIZE = 12  # bytes that an item is counted as, beside its text
# One value is converted at most this often, since each time may give another object.
MAX_CONVERSIONS = 8
INTEGER_BITS = 64  # Orjson refuses larger integers.
MAX_BITS = 14_000  # Python refuses to write out a longer one

_SCALARS = frozenset({bool, type(None), Digits, LongInteger})
PLAIN = _SCALARS | CONTAINERS | {str, int, float}


def plain(value: object) -> Any:
    return _Copier().copy(value)


class _Copier:
    """Copies one value. Objects are known by `id`, since most cannot be hashed."""

    def __init__(self) -> None:
        self._path: set[int] = set()  # the containers that are being copied
        # By id: a large object's size, and the object itself so that its id stays taken.
        self._large: dict[int, tuple[int, object]] = {}
        self._size = 0
        self._repeated = 0

    def copy(self, original: Any) -> Any:
        value = original if type(original) in PLAIN else _simplified(original)
        kind = type(value)
        if kind is str:
            self._size += len(value)
            return sendable(value)
        if kind is int:
            return _integer(value)
        if kind is float:
            return json.dumps(value) if math.isinf(value) else value
        if kind in _SCALARS:
            return value
        return self._mark_for(original) or self._container(original, value)

    def _mark_for(self, container: object) -> str | None:
        """Gives the words that stand for a container, if it must not be copied."""
        if id(container) in self._path:
            return "[circular reference]"
        if len(self._path) >= MAX_DEPTH:
            return f"[nested more than {MAX_DEPTH} levels deep]"
        if id(container) in self._large:
            # A graph can have exponentially many paths to one node, as YAML's aliases make them.
            if self._repeated > MAX_REPEATED:
                return "[repeats an earlier value]"
            self._repeated += self._large[id(container)][0]
        return None

    def _container(self, original: object, value: Any) -> Any:
        before = self._size
        self._size += ITEM_SIZE * len(value)
        self._path.add(id(original))
        copied: Any
        if type(value) is dict:
            copied = {}
            for key, item in list(value.items()):  # The tool may go on changing its object.
                copied[unused_key(self._key(key), copied)] = self.copy(item)
        else:
            copied = [self.copy(item) for item in value]
        self._path.remove(id(original))
        if self._size - before > LARGE:
            self._large[id(original)] = self._size - before, original
        return copied

    def _key(self, key: object) -> str:
        """Spells a key of any type as a string."""
        copied = self.copy(key)
        if isinstance(copied, str):
            return copied
        return json.dumps(copied, separators=(",", ":"), ensure_ascii=False)


def _simplified(value: Any) -> Any:
    """Simplifies a value until it is of a JSON type."""
    for _ in range(MAX_CONVERSIONS):
        value = simplify(value)
        if type(value) in PLAIN:
            return value
    return f"[unreadable {type(value).__name__}]"  # The value converts without end.


def _integer(value: int) -> object:
    bits = value.bit_length()
    if bits < INTEGER_BITS:
        return value
    return LongInteger(value) if bits <= MAX_BITS else f"[integer of {bits} bits]"
