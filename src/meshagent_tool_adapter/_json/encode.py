"""Writes any Python value as strict, compact JSON, a bounded piece at a time."""

from collections.abc import Callable, Iterator
from itertools import batched
from typing import Any

import orjson

from .._base.measure import sendable
from .direct import TooLarge, dumps, dumps_if_ordinary
from .frames import unused_key
from .media import Embedded, may_hold_files, replace_files
from .parse import parse
from .types import ARRAYS, OBJECTS, SCALARS
from .values import simplify

MAX_DEPTH = 200  # orjson stops at 255
MAX_REPEATED = 20_000_000  # bytes written again because a large container is referred to twice
PIECE = 200_000  # about the most bytes that one call to orjson writes
BATCH = 512
SMALL = 100_000  # bytes; the most that is written on the event loop


class Encoder:
    """Reads one value. `name_file` gives the string that stands for each file in it."""

    def __init__(self, name_file: Callable[[Embedded], str] | None = None) -> None:
        self._name_file = name_file
        self.path: set[int] = set()  # the containers that are being read
        self._opened: dict[int, tuple[object, Any]] = {}
        self._large: dict[int, object] = {}
        self._left = self._repeated = self._repeating = 0

    def open(self, value: Any) -> Any:
        """The value as a scalar, a string, or one of OBJECTS or ARRAYS."""
        kind = type(value)
        if kind in SCALARS or (kind is str and not (self._name_file and may_hold_files(value))):
            return value
        if id(value) in self.path:
            return "[circular reference]"
        if len(self.path) >= MAX_DEPTH:
            return f"[nested more than {MAX_DEPTH} levels deep]"
        if kind in OBJECTS or kind in ARRAYS:
            return value
        if id(value) in self._opened:
            return self._opened[id(value)][1]
        opened = self._convert(value)
        if type(opened) not in SCALARS and len(opened) >= 30:  # it may have been costly to make
            self._opened[id(value)] = value, opened
        return opened

    def measure(self, value: Any, cap: int) -> bytes | None:
        """The value's JSON, or None if that is over `cap` bytes."""
        path, self._left = set(self.path), cap
        try:
            data = dumps_if_ordinary(value, cap) or dumps(self._plain(value))
        except TooLarge:
            self.path = path
            return None
        return data if len(data) <= cap else None

    def write(self, value: Any) -> str:
        return "".join([piece.decode() for piece in self._pieces(value)])

    def key(self, key: object) -> str:
        if type(key) is str:
            return sendable(key)
        if type(key) is int and key.bit_length() < 64:
            return str(key)
        text = Encoder().write(key)
        return str(parse(text)) if text.startswith('"') else text

    def _convert(self, value: Any) -> Any:
        for _ in range(8):
            kind = type(value)
            if kind is Embedded:
                return self._name_file(value) if self._name_file else value.as_url()
            if kind is str and self._name_file and may_hold_files(value):
                text = dumps(sendable(value)).decode()
                replaced = replace_files(text, self._name_file)
                return value if replaced is text else parse(replaced)
            if kind is str or kind in SCALARS or kind in OBJECTS or kind in ARRAYS:
                return value
            value = simplify(value)
        return f"[unreadable {type(value).__name__}]"  # its conversions never end

    def _plain(self, original: Any) -> Any:
        value = self.open(original)
        kind = type(value)
        self._left -= 1 if kind in SCALARS else len(value) * (1 if kind is str else 2)
        if self._left < -2:
            raise TooLarge
        if kind is str:
            return sendable(value)
        if kind in SCALARS:
            return _integer(value) if kind is int and value.bit_length() >= 64 else value
        self._left += len(value)  # each item counts itself
        self.path.add(id(original))
        result: Any
        if kind in ARRAYS:
            result = [self._plain(item) for batch in _batches(value) for item in batch]
        else:
            result = {}
            for key, item in list(value.items()):
                result[unused_key(self.key(key), result)] = self._plain(item)
        self.path.remove(id(original))
        return result

    def _pieces(self, original: Any) -> Iterator[bytes]:
        if (data := self.measure(original, PIECE // 8)) is not None:
            yield self._counted(data)
            return
        value = self.open(original)
        if type(value) is str:
            yield b'"'
            for start in range(0, len(value), PIECE):
                yield self._counted(dumps(sendable(value[start : start + PIECE]))[1:-1])
            yield b'"'
        elif type(value) in SCALARS:
            yield dumps(value)
        elif (again := id(original) in self._large) and self._repeated > MAX_REPEATED:
            # A graph can have exponentially many paths to one node, as YAML's aliases make them.
            yield b'"[repeats an earlier value]"'
        else:
            self._large[id(original)] = original
            self._repeating += again
            self.path.add(id(original))
            yield from self._container(value)
            self.path.remove(id(original))
            self._repeating -= again

    def _container(self, value: Any) -> Iterator[bytes]:
        is_array = type(value) in ARRAYS
        yield b"[" if is_array else b"{"
        for number, batch in enumerate(_batches(value) if is_array else self._fields(value)):
            yield b"," if number else b""
            if len(batch) > 1 and (data := self.measure(batch, PIECE)) is not None:
                yield self._counted(data[1:-1])
                continue
            for place, item in enumerate(batch):
                yield (b"," if place else b"") + (b"" if is_array else dumps(item) + b":")
                yield from self._pieces(item if is_array else batch[item])
        yield b"]" if is_array else b"}"

    def _fields(self, value: dict[Any, Any]) -> Iterator[Any]:
        taken: set[str] = set()
        for entries in batched(
            zip(list(value), list(value.values()), strict=False), BATCH, strict=False
        ):
            fields = {}
            for key, item in entries:
                taken.add(name := unused_key(self.key(key), taken))
                fields[name] = item
            yield fields

    def _counted(self, data: bytes) -> bytes:
        self._repeated += len(data) if self._repeating else 0
        return data


def write(value: object) -> str:
    """The whole value, with its files as data URLs."""
    return Encoder().write(value)


def write_if_small(value: object, length: int = SMALL) -> str | None:
    """The JSON of a small and ordinary value, which needs no worker."""
    try:
        data = dumps_if_ordinary(value, min(length, SMALL))
    except TooLarge:
        return None
    return data.decode() if data and len(data) <= length else None


def _batches(items: Any) -> Iterator[Any]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def _integer(value: int) -> object:
    try:
        return orjson.Fragment(str(value))
    except ValueError:  # Python's limit on digits
        return f"[integer of {value.bit_length()} bits]"
