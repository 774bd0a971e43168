"""Finds the lines of a log that are unlike the others, in any language.

A line's shape is its words without digits. Words that are rare themselves, such as names and ids,
all count as the same word.
"""

from collections import Counter
from itertools import chain

from .terminal import blocks

RARE = 3  # lines of one shape
COMMON_WORD = 8  # lines that hold it
MAX_DISTINCT = 100_000  # lines that differ in more than their digits; later ones are not looked at


def find_rare_lines(text: str, newline: str) -> list[int]:
    """The start of one line for each rare shape, the rarest first. None, if most lines are so."""
    counts: Counter[bytes] = Counter()
    places: dict[bytes, tuple[int, int, int]] = {}  # a line's block, and its number there
    for start, end in blocks(text):
        data = text[start:end].encode(errors="replace").translate(None, b"0123456789")
        counts.update(lines := data.split(newline.encode()))
        if len(counts) > len(places):
            for number, line in enumerate(lines):
                places.setdefault(line, (start, end, number))
        if len(counts) > MAX_DISTINCT:
            break
    shapes = _shapes(counts)
    totals: Counter[bytes] = Counter()
    for line, shape in shapes.items():
        totals[shape] += counts[line]
    rare = sorted(
        (totals[s], places[line]) for line, s in shapes.items() if s and totals[s] <= RARE
    )
    if len(rare) > counts.total() / 4:
        return []
    return [_start_of(text, newline, *place) for _, place in rare[:500]]


def _shapes(counts: Counter[bytes]) -> dict[bytes, bytes]:
    words = Counter(chain.from_iterable(set(line[:400].split()) for line in counts))
    common = {word for word, count in words.items() if count >= COMMON_WORD}
    common.update(word for line, n in counts.items() if n >= COMMON_WORD for word in line.split())
    return {
        line: b" ".join([word if word in common else b"*" for word in line[:400].split()])
        for line in counts
    }


def _start_of(text: str, newline: str, start: int, end: int, number: int) -> int:
    return end - len(text[start:end].split(newline, number)[-1])
