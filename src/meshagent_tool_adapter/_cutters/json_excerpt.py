"""An excerpt of a JSON value: a tree of what is kept, which is written as JSON again."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._base.measure import sendable
from .._json.direct import dumps
from .._json.parse import entries_at
from .notices import Markers
from .text_excerpt import TextExcerpt


class Entry(NamedTuple):
    place: int
    label: bytes  # such as `"key":`; empty in an array
    value: Any


class Container(NamedTuple):
    is_array: bool
    length: int  # with the entries that are left out
    entries: list[Entry]  # the best first; their values are nodes
    description: Sequence[str] = ()  # of a table
    offset: int | None = None  # of its first gap in the tool's own text


class String(NamedTuple):
    excerpt: TextExcerpt
    offsets: Mapping[int, int] | None  # where each gap starts in the stored JSON
    whole: str = ""  # only until it is known whether the string gets a handle
    handle: str | None = None  # if the string is stored by itself, and its offsets are its own


class Quoted(NamedTuple):
    """JSON inside a string."""

    node: "Node"


# Bytes are a whole value's JSON, and None is a value of which nothing is kept.
type Node = bytes | Container | String | Quoted | None


def write_node(node: Node, markers: Markers) -> bytes:
    """Writes what is kept of a value as JSON, with a marker for each gap."""
    match node:
        case bytes():
            return node
        case String():
            if node.handle and markers.offer.handle:
                markers.announce(node.handle)
            return quoted(node.excerpt.write(markers, node.offsets, is_in_json=True))
        case Quoted():
            return quoted(write_node(node.node, markers).decode())
        case Container(is_array=True):
            return b"[%s]" % b",".join(_items(node, markers))
        case Container():
            return b"{%s}" % b",".join(_fields(node, markers))
    return quoted(markers.write("1 value omitted"))


def with_offset(node: Node, text: str, start: int = 0) -> Node:
    """Finds where the first gap lies in the JSON text from which the node was made."""
    if not isinstance(node, Container):
        return node
    entries = list(node.entries)
    index_of = {entry.place: index for index, entry in enumerate(entries)}
    for place, (entry_start, value_start) in enumerate(entries_at(text, start)):
        if place not in index_of:
            return node._replace(offset=entry_start)
        entry = entries[index_of[place]]
        value = with_offset(entry.value, text, value_start)
        if value != entry.value:  # the first gap is inside it
            entries[index_of[place]] = entry._replace(value=value)
            return node._replace(entries=entries)
    return node


def quoted(text: str) -> bytes:
    return dumps(sendable(text))


def _items(array: Container, markers: Markers) -> list[bytes]:
    """Writes an array's items, with a string for each gap. The first has the description."""
    offset, remarks = array.offset, array.description
    written = []
    expected = 0
    for entry in [*sorted(array.entries), None]:
        place = entry.place if entry else array.length
        if place > expected:
            marker = markers.write(f"{place - expected} items omitted", offset, remarks)
            written.append(quoted(marker))
            offset, remarks = None, ()
        if entry:
            written.append(write_node(entry.value, markers))
        expected = place + 1
    return written


def _fields(fields: Container, markers: Markers) -> list[bytes]:
    """Writes an object's fields. One key, at the first gap, stands for all that are left out."""
    is_taken = any(entry.label == b'"...":' for entry in fields.entries)
    key = b'"[...]":' if is_taken else b'"...":'
    omitted = fields.length - len(fields.entries)
    written = []
    for number, entry in enumerate([*sorted(fields.entries), None]):
        if omitted and (entry is None or entry.place > number):
            marker = markers.write(f"{omitted} keys omitted", fields.offset, fields.description)
            written.append(key + quoted(marker))
            omitted = 0
        if entry:
            written.append(entry.label + write_node(entry.value, markers))
    return written
