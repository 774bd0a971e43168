"""Parses JSON without losing a digit. Child processes import this."""

import json
import re
from typing import Any

MAX_TRAILING = 99  # characters of white space after JSON that are looked past

# `{`, or `[` and the start of a value, which "[INFO]" is not.
_OPENS = re.compile(r'\s{0,999}(?:\{|\[\s{0,999}[-\[{"\dtfn])')
# "HTTP 401: " before a bracket.
_LABEL = re.compile(r'(?!")[^\[{\r\n]{1,200}: (?=[\[{])')

STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')  # a string with its quotes
# The next brace or string of JSON text, with the colon after a key. A match skips only so many
# numbers, because the event loop cannot run during one.
TOKEN = re.compile(r'[^"{}]{0,65536}+(?:([{}])|(' + STRING.pattern + r")(\s*+:\s*+)?)?")


class Digits(float):
    """A number that a float would round or respell."""

    text: str


class LongInteger(int):
    """An integer that is too long for orjson."""


NUMBERS = frozenset({int, float, Digits, LongInteger})
CONTAINERS = frozenset({dict, list, tuple})


def parse(text: str) -> Any:
    """Parses JSON, or raises ValueError."""
    try:
        return _DECODER.decode(text)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def parse_at(text: str, start: int) -> tuple[Any, int]:
    """Gives the value that starts here in JSON text, and where it ends."""
    return _DECODER.raw_decode(text, start)


def resembles_json(text: str) -> bool:
    """Whether a text both opens and closes as an array or an object does."""
    return bool(_OPENS.match(text)) and text[-MAX_TRAILING:].rstrip().endswith(("}", "]"))


def container_in(text: str) -> Any:
    """Gives the array or the object that a text is, or None."""
    try:
        return parse(text) if resembles_json(text) else None
    except ValueError:
        return None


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
