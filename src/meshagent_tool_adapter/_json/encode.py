"""Writes any Python value as strict, compact JSON."""

import asyncio
import contextlib
import dataclasses
import datetime
import enum
import json
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping, MappingView, Set
from itertools import islice
from typing import Any

import orjson
import pybase64
from pydantic import BaseModel

from .._text import sendable

MAX_DEPTH = 200  # orjson stops at 255
MAX_REPEATS = 100_000  # entries written again because their container is referred to twice
MAX_PATHS = 100_000_000
LARGE = 200_000  # characters; more are too many to parse on the event loop


class JsonText(str):
    """JSON that remembers its value, so that shrinking it needs no parse."""

    value: Any


async def to_text(value: object) -> str:
    data = None if _multiplies(value) else _quickly(value)
    if data is None:
        return (await asyncio.to_thread(_total, value)).decode()
    text = JsonText(data, "utf-8")
    text.value = value
    return text


async def to_value(text: str) -> Any:
    """Raises ValueError unless the text is JSON."""
    if isinstance(text, JsonText):
        return text.value
    try:
        if len(text) <= LARGE:
            return json.loads(text)
        # A hook written in Python makes the C parser share the GIL with the event loop.
        return await asyncio.to_thread(json.loads, text, object_hook=lambda fields: fields)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def encode(value: object) -> bytes:
    try:
        return _fast(value)
    except orjson.JSONEncodeError:
        return _total(value)


def simplify(value: Any) -> Any:
    """The nearest JSON type for a value that has none. Its children are left as they are."""
    try:
        return _simplify(value)
    except Exception:  # a tool's object may raise from any method
        return f"[unreadable {type(value).__name__}]"


def _simplify(value: Any) -> Any:
    match value:
        case BaseModel():
            # JSON mode would consume the model's generators.
            return value.model_dump(warnings=False)
        case enum.Enum():
            return value.value
        case datetime.date() | datetime.time():
            return value.isoformat()
        case bytes() | bytearray() | memoryview():
            with contextlib.suppress(UnicodeDecodeError):
                return str(value, "utf-8")
            return pybase64.b64encode_as_string(bytes(value))
        case float():
            return float(value)
        case Mapping():
            return dict(value)
        case tuple() | deque() | MappingView():
            return list(value)  # type: ignore[arg-type]
        case Set():
            with contextlib.suppress(TypeError):
                return sorted(value)
            return list(value)
        case Iterator() | AsyncIterator():
            return f"[{type(value).__name__}, not consumed]"
        case BaseException():
            return f"{type(value).__name__}: {value}"
        case type():
            return str(value)
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value))
        return {name: getattr(value, name) for name in names if not name.startswith("_")}
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _multiplies(value: object) -> bool:
    """Samples one path for containers repeated at every level, as YAML's aliases can make them.

    orjson would write them out until memory ends.
    """
    paths = 1
    for _ in range(MAX_DEPTH):
        if not isinstance(value, (dict, list, tuple)) or paths > MAX_PATHS:
            break
        paths *= len(value)
        last = islice(reversed(value.values() if isinstance(value, dict) else value), 8)
        value = next((item for item in last if isinstance(item, (dict, list, tuple))), None)
    return paths > MAX_PATHS


def _quickly(value: object) -> bytes | None:
    try:
        return _fast(value)
    except orjson.JSONEncodeError:
        pass
    with contextlib.suppress(orjson.JSONEncodeError):
        data = _fast(value, orjson.OPT_NON_STR_KEYS)
        # This writes 1 and "1" as one key twice, so it is only for what will be shrunk anyway.
        return data if len(data) > LARGE else None
    return None


def _fast(value: object, options: int = 0) -> bytes:
    return orjson.dumps(value, simplify, orjson.OPT_PASSTHROUGH_DATACLASS | options)


def _total(value: object) -> bytes:
    """For what orjson refuses: odd keys, surrogates, huge integers, cycles and deep nesting."""
    return orjson.dumps(_Cleaner().clean(value))


class _Cleaner:
    def __init__(self) -> None:
        self.path: set[int] = set()
        self.seen: dict[int, object] = {}  # holds the objects, so that no id is used twice
        self.repeats = 0

    def clean(self, value: Any) -> Any:
        if isinstance(value, str):
            return sendable(value)
        if value is None or type(value) in (bool, float):
            return value
        if isinstance(value, int):
            return _integer(value)
        if id(value) in self.path:
            return "[circular reference]"
        if len(self.path) >= MAX_DEPTH:
            return f"[nested more than {MAX_DEPTH} levels deep]"
        if id(value) in self.seen and isinstance(value, dict | list | tuple):
            # A graph can have exponentially many paths to one node.
            self.repeats += len(value)
            if self.repeats > MAX_REPEATS:
                return "[repeats an earlier value]"
        self.seen[id(value)] = value
        self.path.add(id(value))
        result: Any
        if isinstance(value, dict):
            result = {}
            for key, item in list(value.items()):
                result[self._key(key, result)] = self.clean(item)
        elif isinstance(value, list):
            result = [self.clean(item) for item in value]
        else:
            result = self.clean(simplify(value))
        self.path.remove(id(value))
        return result

    def _key(self, key: object, taken: dict[str, Any]) -> str:
        cleaned = self.clean(key)
        name = str.__str__(cleaned) if isinstance(cleaned, str) else orjson.dumps(cleaned).decode()
        while name in taken:  # 1 and "1" are two keys
            name = f"{name} ({len(taken) + 1})"
        return name


def _integer(value: int) -> object:
    if value.bit_length() < 64:
        return value
    try:
        return orjson.Fragment(str(int(value)))
    except ValueError:  # Python's limit on digits
        return f"[integer of {value.bit_length()} bits]"
