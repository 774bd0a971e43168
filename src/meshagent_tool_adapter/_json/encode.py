"""Writes any Python value as strict, compact JSON, a bounded piece at a time.

A value is opened one level at a time, so that a cut never pays for what it leaves out. `measure`
writes a value if it is within a cap, and gives up early if not. `write` uses it for each part that
is small, and takes any other part apart. So no call to orjson holds the GIL for long.
"""

from collections.abc import Callable, Iterator
from itertools import batched
from typing import Any, NamedTuple

import orjson

from .._base.measure import sendable
from .direct import MIN_ITEM, TooLarge, dumps, dumps_if_ordinary
from .frames import unused_key
from .media import Embedded, may_hold_files, replace_files
from .parse import parse
from .types import ARRAYS, OBJECTS, SCALARS
from .values import simplify

MAX_DEPTH = 200  # orjson stops at 255
MAX_REPEATED = 20_000_000  # bytes written again because a large container is referred to twice
PIECE = 200_000  # about the most bytes that one call to orjson writes
BATCH = 512  # entries of a container that are tried in one call
MAX_WHOLE = 25_000  # bytes; a larger value is taken apart
MIN_KEPT = 30  # entries or characters; a conversion that gave fewer is simply made again
MAX_CONVERSIONS = 8  # of one value, each of which may give another object
INTEGER_BITS = 64  # orjson refuses larger integers
SMALL = 100_000  # bytes; the most that is written on the event loop


class _Opened(NamedTuple):
    original: object
    value: Any


class Encoder:
    """Reads one value. `name_file` gives the string that stands for each file in it.

    Objects are known by `id`, since most cannot be hashed. Each map also holds the object itself,
    so that its id is not reused, and all of them end with the encoder.
    """

    def __init__(self, name_file: Callable[[Embedded], str] | None = None) -> None:
        self._name_file = name_file
        self.path: set[int] = set()  # the containers that are being read
        self._opened: dict[int, _Opened] = {}
        self._large: dict[int, object] = {}  # the containers that `write` has taken apart
        self._left = 0  # bytes, of the cap in `measure`
        self._repeated = 0  # bytes that were written for a second time
        self._open_repeats = 0  # containers on the path that were written before

    def open(self, value: Any) -> Any:
        """Gives the value as a scalar, a string, or one of OBJECTS or ARRAYS."""
        kind = type(value)
        if kind in SCALARS:
            return value
        if kind is str and not (self._name_file and may_hold_files(value)):
            return value
        if id(value) in self.path:
            return "[circular reference]"
        if len(self.path) >= MAX_DEPTH:
            return f"[nested more than {MAX_DEPTH} levels deep]"
        if kind in OBJECTS or kind in ARRAYS:
            return value
        if id(value) in self._opened:
            return self._opened[id(value)].value
        opened = self._convert(value)
        if type(opened) not in SCALARS and len(opened) >= MIN_KEPT:
            self._opened[id(value)] = _Opened(value, opened)
        return opened

    def measure(self, value: Any, cap: int) -> bytes | None:
        """Gives the value's JSON, or None if that is over `cap` bytes."""
        path = set(self.path)
        self._left = cap
        try:
            data = dumps_if_ordinary(value, cap) or dumps(self._plain(value))
        except TooLarge:
            self.path = path
            return None
        return data if len(data) <= cap else None

    def write(self, value: Any) -> str:
        """Writes the whole value."""
        return "".join([piece.decode() for piece in self._pieces(value)])

    def key(self, key: object) -> str:
        """Spells a key of any type as a string."""
        if type(key) is str:
            return sendable(key)
        if type(key) is int and key.bit_length() < INTEGER_BITS:
            return str(key)
        text = Encoder().write(key)
        return str(parse(text)) if text.startswith('"') else text

    def _convert(self, value: Any) -> Any:
        """Simplifies a value until it is of a JSON type."""
        for _ in range(MAX_CONVERSIONS):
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
        """Copies a value into types that orjson writes. Raises TooLarge once the cap is passed."""
        value = self.open(original)
        kind = type(value)
        # The least that it can take: a digit, its characters, or a digit and a comma for each item.
        if kind in SCALARS:
            self._left -= 1
        elif kind is str:
            self._left -= len(value)
        else:
            self._left -= len(value) * MIN_ITEM
        if self._left < -MIN_ITEM:
            raise TooLarge
        if kind is str:
            return sendable(value)
        if kind in SCALARS:
            is_huge = kind is int and value.bit_length() >= INTEGER_BITS
            return _integer(value) if is_huge else value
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
        """Writes a value as pieces of bounded size."""
        data = self.measure(original, MAX_WHOLE)
        if data is not None:
            yield self._counted(data)
            return
        value = self.open(original)
        if type(value) is str:
            yield b'"'
            for start in range(0, len(value), PIECE):
                quoted = dumps(sendable(value[start : start + PIECE]))
                yield self._counted(quoted[1:-1])
            yield b'"'
        elif type(value) in SCALARS:
            yield dumps(value)
        elif id(original) in self._large and self._repeated > MAX_REPEATED:
            # A graph can have exponentially many paths to one node, as YAML's aliases make them.
            yield b'"[repeats an earlier value]"'
        else:
            repeats = 1 if id(original) in self._large else 0
            self._large[id(original)] = original
            self._open_repeats += repeats
            self.path.add(id(original))
            yield from self._container(value)
            self.path.remove(id(original))
            self._open_repeats -= repeats

    def _container(self, value: Any) -> Iterator[bytes]:
        """Writes an array or an object, a batch of entries at a time."""
        is_array = type(value) in ARRAYS
        batches = _batches(value) if is_array else self._fields(value)
        yield b"[" if is_array else b"{"
        for number, batch in enumerate(batches):
            if number:
                yield b","
            yield from self._entries(batch, is_array)
        yield b"]" if is_array else b"}"

    def _entries(self, batch: Any, is_array: bool) -> Iterator[bytes]:
        """Writes a batch without its brackets: at once if it is small, or else entry by entry."""
        data = self.measure(batch, PIECE) if len(batch) > 1 else None
        if data is not None:
            yield self._counted(data[1:-1])
            return
        for number, entry in enumerate(batch):
            if number:
                yield b","
            if is_array:
                yield from self._pieces(entry)
            else:
                yield dumps(entry) + b":"
                yield from self._pieces(batch[entry])

    def _fields(self, value: dict[Any, Any]) -> Iterator[Any]:
        """Splits an object into smaller ones, whose keys are strings and all different."""
        taken: set[str] = set()
        # Copied first, since the tool may go on changing its object.
        entries = zip(list(value), list(value.values()), strict=False)
        for batch in batched(entries, BATCH, strict=False):
            fields = {}
            for key, item in batch:
                name = unused_key(self.key(key), taken)
                taken.add(name)
                fields[name] = item
            yield fields

    def _counted(self, data: bytes) -> bytes:
        """Passes data on, and counts it if it is being written for a second time."""
        if self._open_repeats:
            self._repeated += len(data)
        return data


def write(value: object) -> str:
    """Writes the whole value, with its files as data URLs."""
    return Encoder().write(value)


def write_if_small(value: object, length: int = SMALL) -> str | None:
    """Writes a small and ordinary value, which needs no worker; gives None for any other."""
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
