"""Finds the lines of a log that are unlike the others, in any language.

A line's shape is its words without digits. Words that are rare themselves, such as names and ids,
all count as the same word.
"""

from collections import Counter
from itertools import chain
from typing import NamedTuple

from .terminal import blocks

RARE = 3  # lines of one shape
COMMON_WORD = 8  # lines that hold it
MAX_DISTINCT = 100_000  # lines that differ in more than their digits; later ones are not looked at
MAX_RARE_SHARE = 0.25  # of all lines; past it, being rare says nothing
MAX_FOUND = 500  # more would not fit any usual budget
SHAPE_LENGTH = 400  # bytes at a line's start that make its shape


class _Place(NamedTuple):
    """Where a line first occurs. Its offset is worked out only if it proves rare."""

    block_start: int
    block_end: int
    number: int  # of the line in that block


def find_rare_lines(text: str, newline: str) -> list[int]:
    """Gives the start of one line for each rare shape, the rarest first."""
    counts, places = _distinct_lines(text, newline)
    shapes = _shapes(counts)
    totals: Counter[bytes] = Counter()
    for line, shape in shapes.items():
        totals[shape] += counts[line]
    rare = [
        (totals[shape], places[line])
        for line, shape in shapes.items()
        if shape and totals[shape] <= RARE
    ]
    if len(rare) > counts.total() * MAX_RARE_SHARE:
        return []
    rare.sort()
    return [_offset_of(place, text, newline) for _, place in rare[:MAX_FOUND]]


def _distinct_lines(text: str, newline: str) -> tuple[Counter[bytes], dict[bytes, _Place]]:
    """Counts the lines with their digits removed, and finds where each first occurs."""
    counts: Counter[bytes] = Counter()
    places: dict[bytes, _Place] = {}
    for start, end in blocks(text):
        data = text[start:end].encode(errors="replace")
        lines = data.translate(None, b"0123456789").split(newline.encode())
        counts.update(lines)
        has_new_lines = len(counts) > len(places)
        if has_new_lines:
            for number, line in enumerate(lines):
                if line not in places:
                    places[line] = _Place(start, end, number)
        if len(counts) > MAX_DISTINCT:
            break
    return counts, places


def _shapes(counts: Counter[bytes]) -> dict[bytes, bytes]:
    """Gives each line's shape: its common words, with a star for each of the others."""
    words = Counter(chain.from_iterable(set(line[:SHAPE_LENGTH].split()) for line in counts))
    common = {word for word, count in words.items() if count >= COMMON_WORD}
    for line, count in counts.items():
        if count >= COMMON_WORD:
            common.update(line.split())
    return {
        line: b" ".join([word if word in common else b"*" for word in line[:SHAPE_LENGTH].split()])
        for line in counts
    }


def _offset_of(place: _Place, text: str, newline: str) -> int:
    block = text[place.block_start : place.block_end]
    rest = block.split(newline, place.number)[-1]
    return place.block_end - len(rest)
