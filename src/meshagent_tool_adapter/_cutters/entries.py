"""Keeps account of an array or an object that is being shrunk, and marks what it leaves out."""

from collections.abc import Callable
from typing import Any

MARKER = 40  # bytes set aside for one "[N items omitted]"
BRACKETS = 2  # bytes


def marker(words: str, remarks: list[str]) -> Any:
    """Makes the function that stands for a marker until the JSON is written."""
    return lambda markers: markers.write(words, remarks)


class Entries:
    """The entries of a container, which of them are kept, and the bytes that those take."""

    def __init__(self, container: Any, cost: Callable[[str], int]) -> None:
        is_object = type(container) is dict
        self.keys = list(container) if is_object else []
        self.items = list(container.values() if is_object else container)
        self.kept = {-1, len(self.items)}  # The places beyond both ends count as kept.
        self.used = BRACKETS + MARKER
        self._gaps = 1
        self._cost = cost

    def label_size(self, place: int) -> int:
        """Counts the bytes of an entry's key, if it has one."""
        return self._cost(str(self.keys[place])) + len(":") if self.keys else 0

    def keep(self, place: int, size: int, room: int) -> bool:
        """Keeps an entry whose value has this size, if all that is kept then fits the room."""
        # An entry splits its gap in two, but for the sides on which it has a kept neighbour.
        gaps = self._gaps + 1 - (place - 1 in self.kept) - (place + 1 in self.kept)
        more_markers = self._markers_for(gaps) - self._markers_for(self._gaps)
        used = self.used + self.label_size(place) + size + len(",") + MARKER * more_markers
        if used > room:
            return False
        self.kept.add(place)
        self.used, self._gaps = used, gaps
        return True

    def with_markers(self, description: list[str]) -> Any:
        """Gives the container with its kept entries. The first marker has the description."""
        places = sorted(self.kept)[1:-1]
        return self._object(places, description) if self.keys else self._array(places, description)

    def _markers_for(self, gaps: int) -> int:
        """Counts a container's markers. In an object, one stands for all gaps."""
        return min(1, gaps) if self.keys else gaps

    def _array(self, places: list[int], description: list[str]) -> list[Any]:
        array = []
        expected = 0
        for place in [*places, len(self.items)]:
            if place > expected:
                array.append(marker(f"{place - expected} items omitted", description))
                description = []
            array += self.items[place : place + 1]
            expected = place + 1
        return array

    def _object(self, places: list[int], description: list[str]) -> dict[Any, Any]:
        fields = [(self.keys[place], self.items[place]) for place in places]
        missing = len(self.keys) - len(places)
        if missing:
            first_gap = next(place for place in range(len(self.keys)) if place not in self.kept)
            key = "[...]" if any(key == "..." for key, _ in fields) else "..."
            fields.insert(first_gap, (key, marker(f"{missing} keys omitted", description)))
        return dict(fields)
