"""Says what JSON a Python value stands for, one level at a time."""

import contextlib
import dataclasses
import datetime
import decimal
import enum
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping, MappingView, Set
from typing import Any

import pybase64
from meshagent.api.messaging import BinaryContent, Content
from pydantic import BaseModel

from .frames import from_library
from .media import as_file


def simplify(value: Any) -> Any:
    """Takes one step towards a JSON type. Children are left as they are."""
    try:
        return _simplify(value)
    except Exception:  # A tool's object may raise from any method.
        return f"[unreadable {type(value).__name__}]"


def _simplify(value: Any) -> Any:
    if hasattr(type(value), "__dataclass_fields__"):
        return _fields_of(value)
    match value:
        case BaseModel():
            return value.model_dump(warnings=False)  # JSON mode would consume its generators
        case decimal.Decimal():
            return str(value)
        case enum.Enum():
            return value.value
        case str():
            return str.__str__(value)
        case float():
            return float(value)
        case int():
            return int(value)
        case datetime.date() | datetime.time():
            return None if value != value else value.isoformat()  # pandas's NaT is a datetime
    file = as_file(value)
    if file:
        return file.as_url()
    converted = from_library(value)
    if converted is not NotImplemented:
        return converted
    match value:
        case bytes() | bytearray() | memoryview():
            with contextlib.suppress(UnicodeDecodeError):
                return str(value, "utf-8")
            return pybase64.b64encode_as_string(bytes(value))
        case Mapping():
            return _mapping(value)
        case list() | tuple() | deque() | MappingView():
            return list(value)  # type: ignore[arg-type]
        case Set():
            with contextlib.suppress(TypeError):
                return sorted(value)
            return list(value)
        case Iterator() | AsyncIterator():
            return f"[{type(value).__name__}, not consumed]"
        case BaseException():
            return f"{type(value).__name__}: {value}"
        case BinaryContent():
            return value.data
        case Content():
            return value.to_json()
        case type():
            return str(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _fields_of(record: Any) -> dict[str, Any]:
    """Gives a dataclass's public fields. One of pydantic's may exclude some."""
    serializer = getattr(record, "__pydantic_serializer__", None)
    if serializer:
        fields = serializer.to_python(record, warnings=False)
        return {name: field for name, field in fields.items() if not name.startswith("_")}
    names = (field.name for field in dataclasses.fields(record))
    return {name: getattr(record, name) for name in names if not name.startswith("_")}


def _mapping(value: Any) -> dict[Any, Any]:
    """Reads a mapping by its own methods. A dict subclass may hold something else underneath."""
    if hasattr(type(value), "getlist"):
        # Form data and headers, in which one key may have several values.
        lists = {key: value.getlist(key) for key in value}
        return {key: found[0] if len(found) == 1 else found for key, found in lists.items()}
    return dict(value.items())
