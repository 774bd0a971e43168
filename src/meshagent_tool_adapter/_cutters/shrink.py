"""Makes a value fit a byte budget and stay JSON."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from .._base.measure import size
from .._base.model import Budget
from .._json.encode import Encoder
from .._json.media import replace_tokens
from .._json.parse import parse, resembles_json
from .._json.types import ARRAYS, OBJECTS, SCALARS
from .._tables.from_json import column_names
from .excerpt import Excerpt
from .json_entries import rank
from .json_excerpt import Container, Entry, Node, Quoted, String, quoted, with_offset, write_node
from .lines import cut_lines
from .notices import Markers, Offer, within
from .streams import with_handles, with_own_handles
from .text_excerpt import TextExcerpt

MAX_DEPTH = 100
MARKER = 44  # bytes set aside for one "[N items omitted]"
MIN_ROOM = 80  # bytes; less shows nothing useful of a value
MIN_ITEMS = 16  # an array's large items are shrunk to show this many
BRANCH = 6000  # bytes that an object of objects gets, while they last
STUB = 40  # and what it takes as a count of its keys

_NODES = (Container, String, Quoted)


@dataclass(frozen=True)
class JsonExcerpt(Excerpt):
    root: Node
    used: int
    label: str = ""  # what stands before the JSON
    references: Mapping[int, str] = field(default_factory=dict)  # for the tokens of files
    streams: Mapping[str, str] = field(default_factory=dict)  # to store in its place, by handle

    def render(self) -> str:
        text = self._with_tokens()
        return replace_tokens(text, self.references) if self.references else text

    def shorter(self, budget: Budget) -> "JsonExcerpt":
        excerpt, room = self, min(self.used, budget.length - len(self.label))
        while (needed := excerpt._needed()) > budget.length and room > 0:
            root, used = _Shrinker(Encoder(), self.offer).refit(self.root, room)
            excerpt = replace(self, root=root, used=used)
            room = min(room * 9 // 10, room * budget.length // needed * 2)
        return excerpt

    def _needed(self) -> int:
        longer = size(self.render()) - size(self._with_tokens()) if self.references else 0
        return len(self.label) + self.used + longer

    def _with_tokens(self) -> str:
        return self.label + write_node(self.root, Markers(self.offer)).decode()


def shrink(
    value: Any,
    budget: Budget,
    offer: Offer,
    *,
    encoder: Encoder | None = None,
    stored: str | None = None,
    label: str = "",
) -> JsonExcerpt:
    """Offsets in the gaps of its strings point into `stored`."""
    shrinker = _Shrinker(encoder or Encoder(), offer, stored if offer.offsets else None)
    root, used = shrinker.fit(value, max(1, budget.length - len(label)))
    if offer.paging and stored:
        root = with_offset(root, stored, len(label))
    if not (offer.handle and offer.offsets) or offer.paging:
        return JsonExcerpt(offer, with_handles(root, {}), used, label)
    root, streams = with_own_handles(root)
    offer = offer._replace(handle=next(iter(streams), offer.handle))
    return JsonExcerpt(offer, root, used, label, streams=streams)


class _Shrinker:
    """`fit` and `refit` return a node, and its size without the notice."""

    def __init__(self, encoder: Encoder, offer: Offer, stored: str | None = None) -> None:
        self.encoder, self.offer, self.stored = encoder, offer, stored

    def fit(self, original: Any, room: int, names: list[str] | None = None) -> tuple[Node, int]:
        if type(original) in _NODES:
            return self.refit(original, room)
        if (data := self.encoder.measure(original, room)) is not None:
            return data, len(data)
        value = self.encoder.open(original)
        if type(value) is str:
            return self._string(value, room)
        if type(value) in SCALARS or not len(value) or len(self.encoder.path) >= MAX_DEPTH:
            return None, MARKER
        self.encoder.path.add(id(original))
        is_array = type(value) in ARRAYS
        ranked, description = rank(value, self.encoder, room, names)
        names = None if is_array else column_names(value, self.encoder)
        result = self._fill(Container(is_array, len(value), [], description), ranked, room, names)
        self.encoder.path.remove(id(original))
        return result

    def refit(self, node: Node, room: int) -> tuple[Node, int]:
        match node:
            case bytes():
                return self.fit(parse(node.decode()), room)
            case String():
                excerpt = node.excerpt.shorter(_for_a_string(room))
                return node._replace(excerpt=excerpt), _string_size(excerpt)
            case Quoted():
                return self._quoted(*self.refit(node.node, room), room)
            case Container():
                ranked = (
                    e._replace(value=parse(e.value.decode())) if type(e.value) is bytes else e
                    for e in node.entries
                    if e.value is not None
                )
                return self._fill(node._replace(offset=None), ranked, room)  # its gap will move
        return None, MARKER

    def _string(self, text: str, room: int) -> tuple[Node, int]:
        if resembles_json(text) and text[-99:].rstrip().endswith(("}", "]")):
            with contextlib.suppress(ValueError):
                return self._quoted(*self.fit(parse(text), room), room)
        excerpt = cut_lines(text, _for_a_string(room), self.offer, size_of=_escaped_size)
        return String(excerpt, self._offsets(text, excerpt), text), _string_size(excerpt)

    def _quoted(self, node: Node, used: int, room: int) -> tuple[Node, int]:
        while True:
            written = write_node(node, Markers(Offer()))
            needed = used + 2 + written.count(b'"') + written.count(b"\\")
            if needed <= room or used <= MIN_ROOM:
                return Quoted(node), needed
            before, (node, used) = used, self.refit(node, used * room // needed - 1)
            if used >= before:
                return Quoted(node), needed

    def _fill(
        self, shape: Container, ranked: Iterable[Entry], room: int, names: list[str] | None = None
    ) -> tuple[Node, int]:
        description = within(shape.description, room)
        paid = sum(_escaped_size(sentence) + 1 for sentence in description)
        entries, large, used = self._choose(shape, ranked, room - paid)
        used += paid if len(entries) < shape.length else 0
        values = [entries[index].value for index in large]
        for index, (node, length) in zip(
            large, self._share(values, room - used, names), strict=True
        ):
            entries[index] = entries[index]._replace(value=node)
            used += length
        return shape._replace(entries=entries, description=description), used

    def _share(
        self, values: list[Any], room: int, names: list[str] | None
    ) -> list[tuple[Node, int]]:
        """Smallest first, so that what one value leaves over goes to the larger ones."""
        order, fitted = list(range(len(values))), dict[int, tuple[Node, int]]()
        # Of many objects of objects, a few shown down to their leaves say more than all of them
        # with only their first keys.
        are_branches = BRANCH * len(values) > max(room, BRANCH) and all(
            map(self._is_branch, values)
        )
        if len(values) > 1 and not are_branches:
            cap = min(room, 4 * room // len(values))
            order.sort(key=lambda index: len(self._whole(values[index], cap) or "") or cap)
        for left, index in zip(range(len(order), 0, -1), order, strict=True):
            share = min(BRANCH, room - (left - 1) * STUB) if are_branches else room // left
            if are_branches and share < 3 * MIN_ROOM:
                fitted[index] = Container(False, len(self.encoder.open(values[index])), []), STUB
            else:
                fitted[index] = self.fit(values[index], max(share, room // left), names)
            room -= fitted[index][1]
        return [fitted[index] for index in range(len(values))]

    def _choose(
        self, shape: Container, ranked: Iterable[Entry], room: int
    ) -> tuple[list[Entry], list[int], int]:
        """The entries to keep, which of them must still be shrunk, and the bytes of all else."""
        if shape.is_array:
            least = max(MIN_ROOM, room // MIN_ITEMS)
        else:  # an object keeps every key if that leaves something of each value
            least = MIN_ROOM if shape.length * 2 * MIN_ROOM <= room else max(MIN_ROOM, room // 64)
        entries: list[Entry] = []
        large: list[int] = []
        used, gaps, kept = 2, 1, {-1, shape.length}
        for place, label, value in ranked:
            if len(label) > room // 2:
                continue  # one enormous key must not hide the others
            data = self._whole(value, least)
            length = len(label) + 1 + len(data or b"")
            after = gaps + 1 - (place - 1 in kept) - (place + 1 in kept)
            markers = after if shape.is_array else min(1, after)
            if used + length + (len(large) + (data is None)) * least + markers * MARKER > room:
                break
            if data is None:
                large.append(len(entries))
            entries.append(Entry(place, label, value if data is None else data))
            kept.add(place)
            used, gaps = used + length, after
        return entries, large, used + (gaps if shape.is_array else min(1, gaps)) * MARKER

    def _is_branch(self, value: Any) -> bool:
        if type(value) in _NODES or type(value := self.encoder.open(value)) not in OBJECTS:
            return False
        children = map(self.encoder.open, islice(value.values(), 8))
        return bool(value) and all(type(child) in OBJECTS for child in children)

    def _whole(self, value: Any, cap: int) -> bytes | None:
        return None if type(value) in _NODES else self.encoder.measure(value, cap)

    def _offsets(self, text: str, excerpt: TextExcerpt) -> dict[int, int]:
        """Where each gap starts in the stored JSON, in which the string has its escapes."""
        starts = [run.end_offset for run in excerpt.runs[:-1]]
        for ascii_only in (False, True) if self.stored and starts else ():
            spans = zip([0, *starts], [*starts, len(text)], strict=True)
            pieces = [_escaped(text, start, end, ascii_only) for start, end in spans]
            if position := (self.stored or "").find(f'"{"".join(pieces)}"') + 1:
                offsets = {}
                for start, piece in zip(starts, pieces, strict=False):
                    offsets[start] = position = position + len(piece)
                return offsets
        return {}


def _for_a_string(room: int) -> Budget:
    return Budget(max(0, room - MARKER), room + 1)


def _string_size(excerpt: TextExcerpt) -> int:
    return excerpt.used.length + MARKER


def _escaped_size(text: str) -> int:
    return len(quoted(text)) - 2


def _escaped(text: str, start: int, end: int, ascii_only: bool) -> str:
    pieces = (text[at : min(at + (1 << 20), end)] for at in range(start, end, 1 << 20))
    return "".join([json.dumps(piece, ensure_ascii=ascii_only)[1:-1] for piece in pieces])
