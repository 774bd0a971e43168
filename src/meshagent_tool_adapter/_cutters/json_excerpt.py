"""An excerpt of a JSON value: a tree of what is kept, which is written as JSON again."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._base.measure import sendable
from .._json.direct import dumps
from .excerpt import TextExcerpt
from .notices import Markers


class Entry(NamedTuple):
    place: int
    label: bytes  # such as `"key":`; empty in an array
    value: Any


class Container(NamedTuple):
    is_array: bool
    length: int  # with the entries that are left out
    entries: list[Entry]  # the best first; their values are nodes


class String(NamedTuple):
    excerpt: TextExcerpt
    offsets: Mapping[int, int]  # where each gap starts in the stored JSON


# Bytes are a whole value's JSON, and None is a value of which nothing is kept.
type Node = bytes | Container | String | None


def write_node(node: Node, markers: Markers) -> bytes:
    match node:
        case bytes():
            return node
        case String():
            return quoted(node.excerpt.write(markers, node.offsets))
        case Container(is_array=True):
            return b"[%s]" % b",".join(_items(node, markers))
        case Container():
            return b"{%s}" % b",".join(_fields(node, markers))
    return quoted(markers.write("1 value omitted"))


def quoted(text: str) -> bytes:
    return dumps(sendable(text))


def _items(array: Container, markers: Markers) -> list[bytes]:
    written, done = [], 0
    for place, _, node in [*sorted(array.entries), Entry(array.length, b"", b"")]:
        if place > done:
            written.append(quoted(markers.write(f"{place - done} items omitted")))
        written.append(write_node(node, markers))
        done = place + 1
    return written[:-1]


def _fields(fields: Container, markers: Markers) -> list[bytes]:
    """One key stands for all that are left out."""
    written, omitted = [], fields.length - len(fields.entries)
    key = b'"[...]":' if any(entry.label == b'"...":' for entry in fields.entries) else b'"...":'
    for number, entry in enumerate([*sorted(fields.entries), Entry(fields.length, b"", b"")]):
        if omitted and entry.place > number:
            written.append(key + quoted(markers.write(f"{omitted} keys omitted")))
            omitted = 0
        written.append(entry.label + write_node(entry.value, markers))
    return written[:-1]
