"""Knows what we put in the place of real content, so that it is never written over that content.

A stand-in is the start of one of our markers, or a replacement together with the word before it.
So `connect("[key]")` is one, after `redact` made it, and `cache[key]` is not.
"""

from collections import Counter
from collections.abc import Iterator

from .._cutters.notices import MARKER
from .._cutters.terminal import without_codes

MAX_WORD = 40  # characters at a word's end that are compared

# Quotes, signs and spaces only part the words, since a model may write them in another way.
_TO_SPACES = str.maketrans(dict.fromkeys("\"'`\\=:,;(){}|/@&+", " "))


def markers_in(text: str) -> set[str]:
    return set(MARKER.findall(text))


def replacements(old: str, new: str) -> set[str]:
    """Finds the stand-ins that redaction has put into a text."""
    old_lines, new_lines = set(_lines_of(old)), set(_lines_of(new))
    before, after = old_lines - new_lines, new_lines - old_lines
    old_counts, new_counts = (Counter(" ".join(lines).split()) for lines in (before, after))
    added = {word for word, count in new_counts.items() if count > old_counts.get(word, 0)}

    def placed(lines: set[str]) -> set[str]:
        each = map(str.split, lines)
        return {_place(words, n) for words in each for n, word in enumerate(words) if word in added}

    return placed(after) if added.isdisjoint(old_counts) else placed(after) - placed(before)


def known_in(text: str, known: set[str]) -> set[str]:
    """Finds the known stand-ins in a text."""
    places = {place for _, *both in _places_in(text) for place in both}
    return known & (markers_in(text) | places)


def first_in(text: str, known: set[str]) -> str | None:
    """Finds a marker or a replacement that is known."""
    for marker in markers_in(text) & known:
        return str(marker)
    for word, *places in _places_in(text):
        if not known.isdisjoint(places):
            return word
    return None


def _places_in(text: str) -> Iterator[tuple[str, str, str]]:
    """Gives each word, and the two names of its place."""
    for line in _lines_of(text):
        words = ["", *line.split(), ""]
        for before, word, after in zip(words, words[1:], words[2:], strict=False):
            yield word, _after(before, word), _before(word, after)


def _lines_of(text: str) -> list[str]:
    """Splits a text into lines of words, also where JSON or a shell's string escapes a break."""
    text = without_codes(text.replace("\\u001b", "\x1b"))
    text = text.replace("\\n", "\n").replace("\\r", " ").replace("\\t", " ")
    return text.translate(_TO_SPACES).splitlines()


def _place(words: list[str], index: int) -> str:
    """Names a word by the one before it; or by the next, if it follows none or only a number."""
    if index and not words[index - 1].isdecimal():
        return _after(words[index - 1], words[index])
    return _before(words[index], "".join(words[index + 1 : index + 2]))


def _after(before: str, word: str) -> str:
    return f"{before[-MAX_WORD:]} {word[-MAX_WORD:]}"


def _before(word: str, after: str) -> str:
    return f" {word[-MAX_WORD:]} {after[-MAX_WORD:]}"
