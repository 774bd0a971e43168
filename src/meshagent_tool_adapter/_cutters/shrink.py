"""Makes a plain value fit a budget and stay JSON.

A value that fits stays whole. Of an array or an object that does not, the first entries come whole,
for two thirds of the room. The last third is shared among the entries that stand out, which are
shrunk in the same way if they are large. What is left goes back to the start. A string is cut as a
text.

Where something is left out, the shrunk value holds a function that writes the marker. orjson calls
those in the order of the text, so that the first marker is the one with the notice.
"""

import contextlib
import functools
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, NamedTuple

import orjson

from .._base.measure import Budget, sendable
from .._base.ordering import in_turn
from .._json.parse import CONTAINERS, container_in
from .._json.write import ANY_KEYS, dumps, serialize, spell_number
from .._tables.describe import describe
from .._tables.from_json import column_names, read_table
from .._tables.reading import read
from .._tables.table import MIN_ROWS, TooLarge
from .entries import MARKER, Entries, marker
from .lines import Excerpt, ranking_of
from .notices import Markers
from .rows import START, Rows

MAX_DEPTH = 100
MIN_ROOM = 120  # bytes; less shows nothing useful of a value
ITEM_SHARE = 1 / 16  # the least of a long array's room that one of its items is shrunk to
FIELD_SHARE = 1 / 64  # the same for a value, in an object with too many keys to show all
USUAL_KEY = 30  # bytes
MAX_SHARES = 2  # Values larger than this many equal shares are not told apart by size.
SHORT_FIELDS, MAX_SHORT = 32, 256  # the most short fields that go first, and their most bytes
FIELDS_SEEN = 5000  # Short fields are sought among this many, from an object's two ends.
MIN_DESCRIBED = 400  # bytes; less has no room for a table's description
LEAST_FIELD, LEAST_ITEM = len('"":0,'), len("0,")  # bytes that an entry takes, beside its text
RETRY_MARGIN = 0.98  # A string that was still too long is cut a little more than in proportion.


class _Shrunk(NamedTuple):
    value: Any
    size: int  # The size does not count the notice.


def shrink(value: Any, budget: Budget, markers: Markers) -> str:
    """Writes as much of a plain value as fits."""
    shrunk = _Shrinker(budget, markers).fit(value, budget.length, depth=0)
    return _written(shrunk.value, markers)


def _written(value: Any, markers: Markers) -> str:
    def default(inner: Any) -> object:
        return sendable(inner(markers)) if callable(inner) else spell_number(inner)

    return orjson.dumps(value, default=default, option=ANY_KEYS).decode()


class _Shrinker:
    def __init__(self, budget: Budget, markers: Markers) -> None:
        self._budget = budget
        self._markers = markers
        self._key_cost = functools.cache(self._cost)  # Records repeat their keys.
        # Each level measures the same start again. A value is kept so that its id is not reused.
        self._measured: dict[int, tuple[int, Any]] = {}

    def fit(self, value: Any, room: int, depth: int, names: list[str] | None = None) -> _Shrunk:
        """Fits any value. `names` are those of its columns, if its parent object lists them."""
        size = self._size(value, room)
        if size is not None:
            return _Shrunk(value, size)
        if type(value) is str:
            return self._string(value, room, depth)
        if type(value) not in CONTAINERS or not value or depth >= MAX_DEPTH:
            return _Shrunk(marker("1 value omitted", []), MARKER)
        return self._container(value, room, depth, names)

    def _container(self, value: Any, room: int, depth: int, names: list[str] | None) -> _Shrunk:
        """Fits an array or an object: its start, what stands out, and then more of its start."""
        entries = Entries(value, self._key_cost)
        rare, description = self._described(value, room, names)
        entries.used += sum(map(self._cost, description))
        inner_names = column_names(value) if entries.keys else None

        def shrink_entry(place: int, share: int) -> None:
            shrunk = self.fit(entries.items[place], share, depth + 1, inner_names)
            entries.items[place] = shrunk.value
            entries.used += shrunk.size

        start_room = min(room, entries.used + int(START * (room - entries.used)))
        following = self._keep_start(entries, start_room)

        # If much of the start's room is left, it is held back for the entry that did not fit.
        much = max(MIN_ROOM, int(ITEM_SHARE * room))
        left = start_room - entries.used
        is_waiting = left >= much
        later_room = room - left if is_waiting else room
        later = _standing_out(entries, rare)
        if is_waiting:
            later = (place for place in later if place != following)
        large = self._keep_later(entries, later, later_room, _least_for(entries, room))
        self._sort_by_size(large, entries.items, later_room - entries.used)
        for done, place in enumerate(large):
            shrink_entry(place, (later_room - entries.used) // (len(large) - done))

        following = self._keep_start(entries, room)
        least = MIN_ROOM if is_waiting else much
        if following is not None and entries.keep(following, 0, room - least):
            shrink_entry(following, room - entries.used)
        return _Shrunk(entries.with_markers(description), entries.used)

    def _described(
        self, value: Any, room: int, names: list[str] | None
    ) -> tuple[list[int], list[str]]:
        """Gives the rare rows and the description of a container, if it is a table."""
        is_worth_describing = len(value) >= MIN_ROWS and room >= MIN_DESCRIBED
        # The figures of a table that was cut before would be those of an excerpt.
        is_whole = self._markers.has_true_line_numbers
        table = None
        if is_whole and is_worth_describing:
            with contextlib.suppress(TooLarge):
                table = read_table(value, names)
        if not table:
            return [], []
        # JSON may hold several tables, so only a query can name the one for these total rows.
        sentences, rare = describe(read(table), "a table of totals")
        return rare, self._markers.description(sentences, room)

    def _keep_start(self, entries: Entries, room: int) -> int | None:
        """Keeps the first entries whole. Gives the place of the first that does not fit."""
        for place, item in enumerate(entries.items):
            if place in entries.kept:
                continue
            size = self._size(item, room - entries.used + MARKER)  # The entry may close a gap.
            if size is None or not entries.keep(place, size, room):
                return place
        return None

    def _keep_later(
        self, entries: Entries, order: Iterable[int], room: int, least: int
    ) -> list[int]:
        """Keeps entries while each can have `least`. Gives the larger ones, not yet paid for."""
        large: list[int] = []
        for place in order:
            # One enormous key must not hide the others.
            if place in entries.kept or entries.label_size(place) > room // 2:
                continue
            size = self._size(entries.items[place], least)
            set_aside = least * (len(large) + (size is None))
            if not entries.keep(place, size or 0, room - set_aside):
                break
            if size is None:
                large.append(place)
        return large

    def _sort_by_size(self, large: list[int], items: list[Any], room: int) -> None:
        """Puts the smallest first, so that what it leaves of its share goes to the larger."""
        if len(large) > 1:
            cap = min(room, MAX_SHARES * room // len(large))
            large.sort(key=lambda place: self._size(items[place], cap) or cap)

    def _string(self, text: str, room: int, depth: int) -> _Shrunk:
        """Cuts a string until it fits with its escapes. One that holds JSON stays parseable."""
        inner = container_in(text)
        if inner is not None:
            inner = serialize(inner).value
        start = sendable(text[: max(MARKER, room)])
        # Escapes may leave only this much.
        attempt = room * self._budget.cost(start) // self._cost(start)
        while True:
            if inner is None:
                writer = self._excerpt(text, attempt)
            else:
                writer = functools.partial(_written, self.fit(inner, attempt, depth + 1).value)
            size = self._cost(writer(Markers(written=["as if after the first"])))
            if size <= room or attempt <= MARKER:
                return _Shrunk(writer, size)
            attempt = max(MARKER, int(attempt * room / size * RETRY_MARGIN))

    def _excerpt(self, text: str, room: int) -> Any:
        handle = self._markers.handle_by_inner_text.get(text)
        # A string's line breaks are escapes, so only its length counts.
        rows = Rows(text, "", self._budget._replace(length=max(1, room), lines=room + 1))
        is_whole = self._markers.has_true_line_numbers
        excerpt = Excerpt(rows, ranking_of(rows, is_whole), self._markers, handle is not None)
        return functools.partial(excerpt.write, handle=handle)

    def _size(self, value: Any, cap: int) -> int | None:
        """Gives the size of a value's JSON; None, and quickly, if that is over the cap."""
        if self._least_size(value, cap) > cap:
            return None
        size = self._budget.cost(dumps(value).decode())
        return size if size <= cap else None

    def _least_size(self, value: Any, cap: int) -> int:
        """Gives a size that a value has at least. It stops counting once that is over the cap."""
        if type(value) not in CONTAINERS:
            return len(value) if type(value) is str else 0
        if id(value) in self._measured:
            return self._measured[id(value)][0]
        is_object = type(value) is dict
        size = len(value) * (LEAST_FIELD if is_object else LEAST_ITEM)
        if size > cap:
            return size
        for item in list(value.values()) if is_object else value:
            if type(item) is str:
                size += len(item)
            elif type(item) in CONTAINERS:
                size += self._least_size(item, cap - size)
            if size > cap:
                return size
        self._measured[id(value)] = size, value
        return size

    def _cost(self, text: str) -> int:
        return self._budget.cost(dumps(sendable(text)).decode())


def _is_short(value: Any) -> bool:
    return len(value) <= MAX_SHORT if type(value) is str else type(value) not in CONTAINERS


def _standing_out(entries: Entries, rare: list[int]) -> Iterable[int]:
    """Orders the entries for the last third of the room."""
    items = entries.items
    every = range(len(items))
    if not entries.keys:  # A few items are all shown, as an object's keys are.
        return chain(every[-1:], rare, every if len(items) < MIN_ROWS else ())
    # Short values go first, such as a status or a cursor that stands after a long list.
    seen = islice(in_turn([every, reversed(every)]), FIELDS_SEEN)
    short = (place for place in seen if place not in entries.kept and _is_short(items[place]))
    return chain(islice(short, SHORT_FIELDS), every[-1:], rare, every)


def _least_for(entries: Entries, room: int) -> int:
    """Gives the size up to which a later entry stays whole. A larger one is sure of this much."""
    count = len(entries.items)
    if not entries.keys:
        return MIN_ROOM if count < MIN_ROWS else max(MIN_ROOM, int(ITEM_SHARE * room))
    for_a_value = int((1 - START) * room / count) - USUAL_KEY
    if for_a_value > MARKER:  # Every key stays, if only with a marker for its value.
        return min(MIN_ROOM, for_a_value)
    return max(MIN_ROOM, int(FIELD_SHARE * room))
