"""Parses JSON without losing a digit, and without keeping the event loop from the GIL."""

import json
import re
from collections.abc import Iterator
from typing import Any

LARGE = 200_000  # characters
MAX_TRAILING = 99  # characters of white space after JSON that are looked past

# `{`, or `[` and the start of a value, which "[INFO]" is not.
_OPENS = re.compile(r'\s{0,999}(?:\{|\[\s{0,999}[-\[{"\dtfn])')
# "HTTP 401: " before a bracket.
_LABEL = re.compile(r'(?!")[^\[{\r\n]{1,200}: (?=[\[{])')

# A bracket or a comma, and the key after it if there is one.
_ENTRY = re.compile(r'\s*+[\[{,]\s*+((?:"(?:[^"\\]++|\\.)*+"\s*+:\s*+)?)')

# The next brace or string of JSON text, with the colon after a key. A match skips only so many
# numbers, because the event loop cannot run during one.
TOKEN = re.compile(r'[^"{}]{0,65536}+(?:([{}])|("(?:[^"\\]++|\\.)*+")(\s*+:\s*+)?)?')


class Digits(float):
    """A number that a float would round or respell."""

    text: str


def resembles_json(text: str, start: int = 0) -> bool:
    """Whether a text opens as an array or an object does."""
    return bool(_OPENS.match(text, start))


def has_ends_of_json(text: str, start: int = 0) -> bool:
    """Whether a text both opens and closes as an array or an object does."""
    return resembles_json(text, start) and text[-MAX_TRAILING:].rstrip().endswith(("}", "]"))


def parse(text: str, *, exact: bool = True) -> Any:
    """Parses JSON, or raises ValueError. Unless `exact`, its numbers are plain floats."""
    decoder = _DECODER
    if len(text) > LARGE or not exact:
        # The C parser lets go of the GIL only inside hooks that are written in Python.
        decoder = json.JSONDecoder(
            parse_float=_number if exact else lambda text: float(text),
            parse_int=lambda text: int(text),
            object_hook=lambda fields: fields,
        )
    try:
        return decoder.decode(text)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def is_json(text: str) -> bool:
    """Whether a text is an array or an object."""
    try:
        return resembles_json(text) and parse(text) is not None
    except ValueError:
        return False


def parse_at(text: str, start: int) -> tuple[Any, int]:
    """Gives the value that starts here in JSON text, and where it ends."""
    return _DECODER.raw_decode(text, start)


def entries_at(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Gives where each entry of the array or object here starts, and where its value does."""
    while True:
        entry = _ENTRY.match(text, start)
        if not entry:
            break
        if text[entry.end()] in "]}":
            return
        yield entry.start(1), entry.end()
        start = parse_at(text, entry.end())[1]


def string_of(literal: str) -> str:
    return str(json.loads(literal)) if "\\" in literal else literal[1:-1]


def label_of(text: str) -> str:
    """Gives what stands before the JSON that a text may hold, such as "HTTP 401: "."""
    found = _LABEL.match(text)
    return found[0] if found else ""


def _number(text: str) -> float:
    number = float(text)
    if repr(number) == text:
        return number
    digits = Digits(number)
    digits.text = text
    return digits


_DECODER = json.JSONDecoder(parse_float=_number)
