"""Makes a plain value fit a budget and stay JSON.

A value that fits stays whole. Of an array or an object that does not, entries are taken in their
order of importance while there is room. Small ones stay whole. The room that they leave is shared
among the large ones, which are shrunk in the same way. A string is cut as a text.

Where something is left out, the shrunk value holds a function that writes the marker. orjson calls
those in the order of the text, so that the first marker is the one with the notice.
"""

import contextlib
import functools
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import orjson

from .._base.measure import Budget, sendable
from .._base.ordering import from_both_ends, notable_first
from .._json.parse import CONTAINERS, container_in
from .._json.write import ANY_KEYS, dumps, serialize, spell_number
from .._tables.describe import describe
from .._tables.from_json import column_names, read_table
from .._tables.reading import read
from .._tables.table import MIN_ROWS, TooLarge
from .lines import Excerpt, ranking_of
from .notices import Markers, sentences_that_fit
from .rows import Rows

MAX_DEPTH = 100
MARKER = 40  # bytes set aside for one "[N items omitted]"
MIN_ROOM = 80  # bytes; less shows nothing useful of a value
MIN_ITEMS = 16  # An array's large items are shrunk to show this many.
MIN_FIELDS = 64  # An object with too many keys has its values shrunk to show this many.
BRANCH = 6000  # An object of objects gets this many bytes, while they last.
MAX_SHARES = 4  # Values larger than this many equal shares are not told apart by size.
SHORT_FIELDS, MAX_SHORT = 32, 256  # So many fields of at most so many bytes go ahead of the others.
FIELDS_SEEN = 5000  # Short fields are sought among this many, from an object's two ends.
MIN_DESCRIBED = 400  # bytes; less has no room for a table's description
BRACKETS = 2  # bytes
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


def _marker(words: str, remarks: list[str]) -> Any:
    return lambda markers: markers.write(words, remarks)


class _Shrinker:
    def __init__(self, budget: Budget, markers: Markers) -> None:
        self._budget = budget
        self._markers = markers

    def fit(self, value: Any, room: int, depth: int, names: list[str] | None = None) -> _Shrunk:
        """Fits any value. `names` are those of its columns, if its parent object lists them."""
        size = self._size(value, room)
        if size is not None:
            return _Shrunk(value, size)
        if type(value) is str:
            return self._string(value, room, depth)
        if type(value) not in CONTAINERS or not value or depth >= MAX_DEPTH:
            return _Shrunk(_marker("1 value omitted", []), MARKER)

        is_array = type(value) is not dict
        keys = [] if is_array else list(value)
        items = list(value if is_array else value.values())
        order, description = self._ranked(value, items, room, names)
        used = BRACKETS + sum(self._cost(sentence) for sentence in description)
        kept, large, used = self._chosen(keys, items, order, room, used)

        inner_names = None if is_array else column_names(value)
        are_branches = all(_is_branch(items[place]) for place in large)
        if not are_branches:
            self._sort_by_size(large, items, room - used)
        for done, place in enumerate(large):
            share = _share_of(room - used, len(large) - done, are_branches)
            items[place], size = self.fit(items[place], share, depth + 1, inner_names)
            used += size
        if is_array:
            return _Shrunk(_array(items, kept, description), used)
        return _Shrunk(_object(keys, items, kept, description), used)

    def _ranked(
        self, value: Any, items: list[Any], room: int, names: list[str] | None
    ) -> tuple[Iterator[int], list[str]]:
        """Orders the entries, and gives their description if they are a table's rows."""
        is_worth_describing = len(items) >= MIN_ROWS and room >= MIN_DESCRIBED
        # The figures of a table that was cut before would be those of an excerpt.
        is_whole = self._markers.has_true_line_numbers
        table = None
        if is_whole and is_worth_describing:
            with contextlib.suppress(TooLarge):
                table = read_table(value, names)
        if table:
            # JSON may hold several tables, so only a query can name the one for these summaries.
            sentences, notable = describe(read(table), "a table of totals")
            return notable_first(len(items), notable), sentences_that_fit(sentences, room)
        if type(value) is not dict:
            return from_both_ends(len(items)), []
        # Short values go first, such as a status or a cursor that stands after a long list.
        seen = islice(from_both_ends(len(items)), FIELDS_SEEN)
        short = (place for place in seen if _is_short(items[place]))
        return chain(islice(short, SHORT_FIELDS), from_both_ends(len(items))), []

    def _chosen(
        self, keys: list[Any], items: list[Any], order: Iterator[int], room: int, used: int
    ) -> tuple[set[int], list[int], int]:
        """Takes entries while they fit. Gives them, the large ones, and the size of all else."""
        least = _least_for_an_entry(len(keys), room)
        kept = {-1, len(items)}  # The places beyond both ends count as kept.
        large: list[int] = []
        gaps = 1
        for place in order:
            label = self._cost(str(keys[place])) + len(":") if keys else 0
            if place in kept or label > room // 2:  # One enormous key must not hide the others.
                continue
            size = self._size(items[place], least)
            length = label + (size or 0) + len(",")
            # An entry splits its gap in two, but for the sides on which it has a kept neighbour.
            new_gaps = gaps + 1 - (place - 1 in kept) - (place + 1 in kept)
            set_aside = least * (len(large) + (size is None))
            if used + length + set_aside + _markers_size(keys, new_gaps) > room:
                break
            if size is None:
                large.append(place)
            kept.add(place)
            used += length
            gaps = new_gaps
        return kept - {-1, len(items)}, large, used + _markers_size(keys, gaps)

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
        handle = self._markers.inner_handles.get(text)
        # Its line breaks are escapes, so only its length counts.
        rows = Rows(text, "", self._budget._replace(length=max(1, room), lines=room + 1))
        is_whole = self._markers.has_true_line_numbers
        excerpt = Excerpt(rows, ranking_of(rows, is_whole), is_whole, handle is not None)
        return functools.partial(excerpt.write, handle=handle)

    def _size(self, value: Any, cap: int) -> int | None:
        """Gives the size of a value's JSON; None, and quickly, if that is over the cap."""
        if _room_after(value, cap) < 0:
            return None
        size = self._budget.cost(dumps(value).decode())
        return size if size <= cap else None

    def _cost(self, text: str) -> int:
        return self._budget.cost(dumps(sendable(text)).decode())


def _room_after(value: Any, room: int) -> int:
    """Takes the least that a value needs off the room, and stops once that is used up."""
    if type(value) is str:
        return room - len(value)
    if type(value) in CONTAINERS:
        room -= len('"":0,' if type(value) is dict else "0,") * len(value)
        if room >= 0:
            for item in list(value.values()) if type(value) is dict else value:
                if type(item) is str:
                    room -= len(item)
                elif type(item) in CONTAINERS:
                    room = _room_after(item, room)
                if room < 0:
                    break
    return room


def _is_short(value: Any) -> bool:
    return len(value) <= MAX_SHORT if type(value) is str else type(value) not in CONTAINERS


def _is_branch(value: Any) -> bool:
    """Whether a value is an object of objects."""
    if type(value) is not dict or not value:
        return False
    return all(type(child) is dict for child in islice(value.values(), MIN_ITEMS))


def _share_of(room: int, waiting: int, are_branches: bool) -> int:
    """Gives the next large value's share of the room, which is an equal one as a rule.

    The first objects of objects are shown down to their leaves, and the others only counted. That
    says more than all of them would with nothing but their first keys.
    """
    if not are_branches:
        return room // waiting
    for_the_others = (waiting - 1) * (MARKER + BRACKETS)
    return max(room // waiting, min(BRANCH, room - for_the_others))


def _least_for_an_entry(key_count: int, room: int) -> int:
    """Gives the size up to which an entry stays whole. A larger one is sure of this much."""
    if not key_count:
        return max(MIN_ROOM, room // MIN_ITEMS)
    if key_count * MIN_ROOM <= room // 2:  # Every key stays, with something of its value.
        return MIN_ROOM
    return max(MIN_ROOM, room // MIN_FIELDS)


def _markers_size(keys: list[Any], gaps: int) -> int:
    """Gives the bytes of a container's markers. In an object, one stands for all gaps."""
    return MARKER * (min(1, gaps) if keys else gaps)


def _array(items: list[Any], kept: set[int], description: list[str]) -> list[Any]:
    """Lists the kept items, with a marker for each gap. The first has the description."""
    array = []
    expected = 0
    for place in [*sorted(kept), len(items)]:
        if place > expected:
            array.append(_marker(f"{place - expected} items omitted", description))
            description = []
        array += items[place : place + 1]
        expected = place + 1
    return array


def _object(keys: list[Any], items: list[Any], kept: set[int], description: list[str]) -> Any:
    """Gives the kept fields. One key, at the first gap, stands for all that are left out."""
    fields = [(keys[place], items[place]) for place in sorted(kept)]
    if len(kept) < len(keys):
        first_gap = next(place for place in range(len(keys)) if place not in kept)
        key = "[...]" if any(key == "..." for key, _ in fields) else "..."
        marker = _marker(f"{len(keys) - len(kept)} keys omitted", description)
        fields.insert(first_gap, (key, marker))
    return dict(fields)
