"""Parses JSON without losing a digit, and without keeping the event loop from the GIL."""

import json
import re
from typing import Any

LARGE = 200_000  # characters

_OPENS = re.compile(r'\s{0,999}(?:\{|\[\s{0,999}[-\[{"\dtfn])')


class Digits(float):
    """A number that a float would round or respell."""

    text: str


def resembles_json(text: str, start: int = 0) -> bool:
    return bool(_OPENS.match(text, start))


def parse(text: str) -> Any:
    """Raises ValueError unless the text is JSON."""
    decoder = json.JSONDecoder(parse_float=_number)
    if len(text) > LARGE:
        # The C parser lets go of the GIL only inside hooks that are written in Python.
        decoder = json.JSONDecoder(
            parse_float=_number, parse_int=lambda text: int(text), object_hook=lambda fields: fields
        )
    try:
        return decoder.decode(text)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def _number(text: str) -> float:
    number = float(text)
    if repr(number) == text:
        return number
    digits = Digits(number)
    digits.text = text
    return digits
