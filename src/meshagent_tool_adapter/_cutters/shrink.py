"""Makes a value fit a byte budget and stay JSON.

A value that fits is written whole. Of an array or an object that does not, entries are taken in the
order that `json_entries` gives, while there is room. Small ones stay whole. The room that they
leave is shared among the large ones, which are shrunk in the same way. A string is cut as a text.
"""

import contextlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice, pairwise
from typing import Any, NamedTuple

from .._base.measure import size
from .._base.model import Budget
from .._json.encode import Encoder
from .._json.media import replace_tokens
from .._json.parse import has_ends_of_json, parse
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
MIN_BRANCH = 3 * MIN_ROOM  # with less, it is only counted
CHILDREN_SEEN = 8  # by which an object of objects is known
MIN_FIELDS = 64  # an object with too many keys shrinks its large values to show this many
MAX_SHARES = 4  # values larger than this many equal shares are not told apart by size
BRACKETS = QUOTES = 2  # bytes
ESCAPED_AT_ONCE = 1 << 20  # characters; between two such pieces the event loop can run

_NODES = (Container, String, Quoted)


class _Fitted(NamedTuple):
    node: Node
    size: int  # in bytes, without the notice


_OMITTED = _Fitted(None, MARKER)


class _Choice(NamedTuple):
    """The entries of a container that are kept."""

    entries: list[Entry]
    large: list[int]  # the indices of those that must still be shrunk
    size: int  # of all else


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
        excerpt, needed = self, self._needed()
        room = min(self.used, budget.length - len(self.label))
        # References to files are longer than their tokens, so one try may not be enough.
        while needed > budget.length and room > 0:
            root, used = _Shrinker(Encoder(), self.offer).refit(self.root, room)
            excerpt = replace(self, root=root, used=used)
            in_proportion = room * budget.length // needed
            room = min(room * 9 // 10, 2 * in_proportion)  # always a tenth less, so that it ends
            needed = excerpt._needed()
        return excerpt

    def _needed(self) -> int:
        """Gives its size once the tokens of files are replaced."""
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
    """Shrinks a value. Offsets in the gaps of its strings point into `stored`."""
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
    def __init__(self, encoder: Encoder, offer: Offer, stored: str | None = None) -> None:
        self.encoder = encoder
        self.offer = offer
        self.stored = stored

    def fit(self, original: Any, room: int, names: list[str] | None = None) -> _Fitted:
        """Fits any value. `names` are those of its columns, if its parent object lists them."""
        if type(original) in _NODES:
            return self.refit(original, room)
        whole = self.encoder.measure(original, room)
        if whole is not None:
            return _Fitted(whole, len(whole))
        value = self.encoder.open(original)
        if type(value) is str:
            return self._string(value, room)
        if type(value) in SCALARS or not len(value) or len(self.encoder.path) >= MAX_DEPTH:
            return _OMITTED

        self.encoder.path.add(id(original))  # so that a value which holds itself is noticed
        is_array = type(value) in ARRAYS
        ranked, description = rank(value, self.encoder, room, names)
        names = None if is_array else column_names(value, self.encoder)
        fitted = self._fill(Container(is_array, len(value), [], description), ranked, room, names)
        self.encoder.path.remove(id(original))
        return fitted

    def refit(self, node: Node, room: int) -> _Fitted:
        """Fits what was fitted before into less room."""
        match node:
            case bytes():
                return self.fit(parse(node.decode()), room)
            case String():
                excerpt = node.excerpt.shorter(_for_a_string(room))
                return _Fitted(node._replace(excerpt=excerpt), _string_size(excerpt))
            case Quoted():
                return self._quoted(self.refit(node.node, room), room)
            case Container():
                ranked = (_reopened(entry) for entry in node.entries if entry.value is not None)
                return self._fill(node._replace(offset=None), ranked, room)  # its gap will move
        return _OMITTED

    def _string(self, text: str, room: int) -> _Fitted:
        if has_ends_of_json(text):
            with contextlib.suppress(ValueError):
                return self._quoted(self.fit(parse(text), room), room)
        excerpt = cut_lines(text, _for_a_string(room), self.offer, size_of=_escaped_size)
        return _Fitted(String(excerpt, self._offsets(text, excerpt), text), _string_size(excerpt))

    def _quoted(self, inner: _Fitted, room: int) -> _Fitted:
        """Puts JSON back into its string, and shrinks it further to pay for the escapes."""
        while True:
            written = write_node(inner.node, Markers(Offer()))
            needed = inner.size + QUOTES + written.count(b'"') + written.count(b"\\")
            if needed <= room or inner.size <= MIN_ROOM:
                return _Fitted(Quoted(inner.node), needed)
            smaller = self.refit(inner.node, inner.size * room // needed - 1)
            if smaller.size >= inner.size:
                return _Fitted(Quoted(smaller.node), needed)
            inner = smaller

    def _fill(
        self, shape: Container, ranked: Iterable[Entry], room: int, names: list[str] | None = None
    ) -> _Fitted:
        """Fills an empty container with the best entries that fit."""
        description = within(shape.description, room)
        description_size = sum(_escaped_size(sentence) + 1 for sentence in description)
        entries, large, used = self._choose(shape, ranked, room - description_size)
        if len(entries) < shape.length:  # the description stands in the first gap
            used += description_size
        shared = self._share([entries[index].value for index in large], room - used, names)
        for index, fitted in zip(large, shared, strict=True):
            entries[index] = entries[index]._replace(value=fitted.node)
            used += fitted.size
        return _Fitted(shape._replace(entries=entries, description=description), used)

    def _choose(self, shape: Container, ranked: Iterable[Entry], room: int) -> _Choice:
        """Takes entries while they fit, setting the least room aside for each large one."""
        least = _least_for_an_entry(shape, room)
        entries: list[Entry] = []
        large: list[int] = []
        used = BRACKETS
        gaps = 1
        kept = {-1, shape.length}  # the places beyond both ends count as kept
        for place, label, value in ranked:
            if len(label) > room // 2:
                continue  # one enormous key must not hide the others
            whole = self._whole(value, least)
            length = len(label) + len(whole or b"") + len(",")
            # An entry splits its gap in two, but for the sides on which it has a kept neighbour.
            new_gaps = gaps + 1 - len(kept & {place - 1, place + 1})
            large_count = len(large) + 1 if whole is None else len(large)
            if used + length + large_count * least + _marker_size(shape, new_gaps) > room:
                break
            if whole is None:
                large.append(len(entries))
            entries.append(Entry(place, label, value if whole is None else whole))
            kept.add(place)
            used += length
            gaps = new_gaps
        return _Choice(entries, large, used + _marker_size(shape, gaps))

    def _share(self, values: list[Any], room: int, names: list[str] | None) -> list[_Fitted]:
        """Shares the room equally, smallest first, so that what one leaves goes to the larger."""
        is_crowded = BRANCH * len(values) > max(room, BRANCH)
        if is_crowded and all(map(self._is_branch, values)):
            return self._share_among_branches(values, room, names)
        order = list(range(len(values)))
        if len(values) > 1:
            cap = min(room, MAX_SHARES * room // len(values))
            order.sort(key=lambda index: len(self._whole(values[index], cap) or "") or cap)
        fitted: dict[int, _Fitted] = {}
        for index in order:
            waiting = len(values) - len(fitted)
            fitted[index] = self.fit(values[index], room // waiting, names)
            room -= fitted[index].size
        return [fitted[index] for index in range(len(values))]

    def _share_among_branches(
        self, values: list[Any], room: int, names: list[str] | None
    ) -> list[_Fitted]:
        """Shows the first objects of objects down to their leaves, and only counts the others.

        That says more than all of them would with nothing but their first keys.
        """
        fitted: list[_Fitted] = []
        for value in values:
            waiting = len(values) - len(fitted)
            share = min(BRANCH, room - (waiting - 1) * STUB)
            if share < MIN_BRANCH:
                fitted.append(_Fitted(Container(False, len(self.encoder.open(value)), []), STUB))
            else:
                fitted.append(self.fit(value, max(share, room // waiting), names))
            room -= fitted[-1].size
        return fitted

    def _is_branch(self, value: Any) -> bool:
        """Whether a value is an object of objects."""
        if type(value) in _NODES:
            return False
        opened = self.encoder.open(value)
        if type(opened) not in OBJECTS or not opened:
            return False
        children = map(self.encoder.open, islice(opened.values(), CHILDREN_SEEN))
        return all(type(child) in OBJECTS for child in children)

    def _whole(self, value: Any, cap: int) -> bytes | None:
        """Writes a value if it is within the cap, and has not been cut before."""
        return None if type(value) in _NODES else self.encoder.measure(value, cap)

    def _offsets(self, text: str, excerpt: TextExcerpt) -> dict[int, int]:
        """Finds where each gap starts in the stored JSON, in which the string has its escapes."""
        starts = [run.end_offset for run in excerpt.runs[:-1]]
        if not self.stored or not starts:
            return {}
        spans = list(pairwise([0, *starts, len(text)]))
        for ascii_only in (False, True):  # the tool may have written "é" as "\u00e9"
            pieces = [_escaped(text, start, end, ascii_only) for start, end in spans]
            quote = self.stored.find(f'"{"".join(pieces)}"')
            if quote >= 0:
                ends = accumulate(map(len, pieces[:-1]))
                return {start: quote + 1 + end for start, end in zip(starts, ends, strict=True)}
        return {}


def _reopened(entry: Entry) -> Entry:
    """Parses an entry that was kept whole, so that it can be shrunk in its turn."""
    if type(entry.value) is bytes:
        return entry._replace(value=parse(entry.value.decode()))
    return entry


def _least_for_an_entry(shape: Container, room: int) -> int:
    """Gives the size up to which an entry stays whole. A larger one is sure of this much."""
    if shape.is_array:
        return max(MIN_ROOM, room // MIN_ITEMS)
    if shape.length * MIN_ROOM <= room // 2:  # every key stays, with something of its value
        return MIN_ROOM
    return max(MIN_ROOM, room // MIN_FIELDS)


def _marker_size(shape: Container, gaps: int) -> int:
    """Gives the bytes of a container's markers. In an object, one stands for all gaps."""
    return MARKER * (gaps if shape.is_array else min(1, gaps))


def _for_a_string(room: int) -> Budget:
    """Gives a string's budget. Its line breaks are escapes, so only its length counts."""
    return Budget(max(0, room - MARKER), lines=room + 1)


def _string_size(excerpt: TextExcerpt) -> int:
    return excerpt.used.length + MARKER


def _escaped_size(text: str) -> int:
    return len(quoted(text)) - QUOTES


def _escaped(text: str, start: int, end: int, ascii_only: bool) -> str:
    starts = range(start, end, ESCAPED_AT_ONCE)
    pieces = (text[at : min(at + ESCAPED_AT_ONCE, end)] for at in starts)
    return "".join([json.dumps(piece, ensure_ascii=ascii_only)[1:-1] for piece in pieces])
