"""Makes a value fit a byte budget and stay JSON. Only what may be kept is read."""

import bisect
import json
from typing import Any

from .._model import Budget
from .._text.cut import MIN_FOR_FAILURES, Reading, read
from .._text.measure import sendable
from .._text.notices import MARKER as ANY_MARKER
from .._text.notices import Gap, describe, notice
from .choose import MARKER, choose
from .encode import Encoder
from .quick import dumps
from .values import ARRAYS, SCALARS

MAX_DEPTH = 100


def shrink(
    value: Any,
    budget: Budget,
    *,
    encoder: Encoder | None = None,
    stored: str | None = None,
    is_cut: bool = False,
) -> str:
    """The value as JSON that fits. Offsets in its strings' gaps point into `stored`."""
    shrinker = _Shrinker(encoder or Encoder(), budget, stored, is_cut)
    return shrinker.fit(value, budget.length)[0].decode()


class _Shrinker:
    def __init__(self, encoder: Encoder, budget: Budget, stored: str | None, is_cut: bool) -> None:
        self.encoder, self.budget, self.stored, self.is_cut = encoder, budget, stored, is_cut
        self.announced = False

    def fit(self, original: Any, room: int) -> tuple[bytes, int]:
        """Returns the JSON, and its size without the notice."""
        if (data := self.encoder.measure(original, room)) is not None:
            return data, len(data)
        value = self.encoder.open(original)
        if type(value) is str:
            return self._string(value, room)
        if type(value) in SCALARS or not len(value) or len(self.encoder.path) >= MAX_DEPTH:
            return dumps(self._marker("1 value omitted")), MARKER
        self.encoder.path.add(id(original))
        result = self._container(value, room)
        self.encoder.path.remove(id(original))
        return result

    def _marker(self, omitted: str, *, cleaned: bool = False) -> str:
        """The first marker carries the notice, so that the value gains no field."""
        if self.announced:
            return f"[{omitted}]"
        self.announced = True
        return notice(omitted, self.budget.handle, cleaned=cleaned)

    def _string(self, text: str, room: int) -> tuple[bytes, int]:
        room = max(0, room - MARKER)
        if room >= MIN_FOR_FAILURES.length or (self.is_cut and ANY_MARKER.search(text)):
            reading = read(text, self.budget, is_cut=self.is_cut)
            if reading.text is not text or reading.failures:
                return self._log(text, reading, room)
        half = min(room, len(text)) // 2
        while half and (size := len(_quoted(text[:half] + text[-half:]))) > room:
            half = half * room // size
        start, end = text[:half], text[len(text) - half :]
        marker = self._marker(f"{len(text) - 2 * half} characters omitted")
        return _quoted(start + marker + end), len(_quoted(start + end)) + MARKER

    def _log(self, text: str, reading: Reading, room: int) -> tuple[bytes, int]:
        length = room
        while True:  # escapes make the text longer than the cut counted
            parts = reading.excerpt(Budget(length, length + 1, self.budget.handle))
            kept = "".join(part for part in parts if isinstance(part, str))
            size = len(_quoted(kept)) + (len(parts) // 2 - 1) * (58 if self.budget.handle else 36)
            if size <= room or not length:
                break
            length = length * room // size * 99 // 100
        offsets = self._offsets(text, [part for part in parts if isinstance(part, Gap)])
        written = []
        for part in parts:
            if isinstance(part, Gap):
                gap = Gap(offsets.get(part.offset, part.offset), part.length)
                omitted = describe(gap, with_offset=part.offset in offsets)
                part = self._marker(omitted, cleaned=reading.cleaned) + "\n"
            written.append(part)
        if len(parts) == 1:
            removed = f"{len(text) - len(kept)} characters omitted"
            written.append(self._marker(removed, cleaned=True))
        return _quoted("".join(written)), max(size, 0) + 2 * MARKER - 36

    def _offsets(self, text: str, gaps: list[Gap]) -> dict[int, int]:
        """Where each gap starts in the stored JSON, in which the string has its escapes."""
        if self.is_cut:  # they count from the stored text already
            return {gap.offset: gap.offset for gap in gaps if " from offset " in text}
        for ascii_only in (False, True) if self.stored and gaps else ():
            pieces, done = [], 0
            for end in (*(gap.offset for gap in gaps), len(text)):
                pieces.append(_escaped(text, done, end, ascii_only))
                done = end
            position = (self.stored or "").find(f'"{"".join(pieces)}"') + 1
            if position:
                offsets = {}
                for gap, piece in zip(gaps, pieces, strict=False):
                    offsets[gap.offset] = position = position + len(piece)
                return offsets
        return {}

    def _container(self, value: Any, room: int) -> tuple[bytes, int]:
        is_array = type(value) in ARRAYS
        chosen = choose(value, room, self.encoder, is_cut=self.is_cut)
        kept, large, used = chosen.kept, chosen.large, chosen.used
        omitted = f"{chosen.omitted} {'items' if is_array else 'keys'} omitted"
        marker = dumps(self._marker(omitted)) if chosen.omitted else b""

        # Smallest first, so that what one value leaves over goes to the larger ones.
        order = list(large)
        if len(order) > 1:
            cap = min(room, 4 * room // len(order))
            order.sort(key=lambda place: len(self.encoder.measure(large[place], cap) or "") or cap)
        for done, place in enumerate(order):
            data, size = self.fit(large[place], (room - used) // (len(order) - done))
            kept[place] += data
            used += size

        places = sorted(kept)
        written = [kept[place] for place in places]
        if marker:
            label = (
                b""
                if is_array
                else b'"[...]":'
                if "..." in value and not self.is_cut
                else b'"...":'
            )
            written.insert(bisect.bisect_left(places, chosen.gap), label + marker)
        return (b"[%s]" if is_array else b"{%s}") % b",".join(written), used


def _quoted(text: str) -> bytes:
    return dumps(sendable(text))


def _escaped(text: str, start: int, end: int, ascii_only: bool) -> str:
    pieces = (text[at : min(at + (1 << 20), end)] for at in range(start, end, 1 << 20))
    return "".join([json.dumps(piece, ensure_ascii=ascii_only)[1:-1] for piece in pieces])
