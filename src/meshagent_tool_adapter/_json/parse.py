"""Parses JSON without losing a digit, and without keeping the event loop from the GIL."""

import json
import json.decoder
import json.scanner
import re
from typing import Any

LARGE = 200_000  # characters
PIECE = 1 << 20

_OPENS = re.compile(r'\s{0,999}(?:\{|\[\s{0,999}[-\[{"\dtfn])')
_BARE_QUOTE = re.compile(r'(?<!\\)"')
_NUMBERS = re.compile(r"[-+\d.eE,\s\[\]]*+")


class Digits(float):
    """A number that a float would round or respell."""

    text: str


def resembles_json(text: str) -> bool:
    return bool(_OPENS.match(text))


def parse(text: str) -> Any:
    """Raises ValueError unless the text is JSON."""
    decoder = json.JSONDecoder(parse_float=_number)
    if len(text) > LARGE:
        # The C parser lets go of the GIL only inside hooks that are written in Python.
        decoder = json.JSONDecoder(
            parse_float=_number, parse_int=lambda text: int(text), object_hook=lambda fields: fields
        )
    if len(text) > 4 * PIECE and _is_inside_a_string(text, len(text) // 4):
        # Mostly one string, for which it would call no hook.
        decoder.parse_string = _long_string  # type: ignore[attr-defined]
        decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        return decoder.decode(text)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def _is_inside_a_string(text: str, start: int) -> bool:
    sample = text[start : start + LARGE]
    return not _BARE_QUOTE.search(sample) and not _NUMBERS.fullmatch(sample)


def _number(text: str) -> float:
    number = float(text)
    if repr(number) == text:
        return number
    digits = Digits(number)
    digits.text = text
    return digits


def _long_string(text: str, start: int, strict: bool) -> tuple[str, int]:
    pieces, length = [], 256
    while True:
        source = text[start : start + length]
        piece, end = _scan(source)
        pieces.append(piece)
        if end > 0:
            return "".join(pieces), start + end
        start, length = start - end, min(PIECE, length * 8)


def _scan(source: str) -> tuple[str, int]:
    """The string up to its closing quote; or as much as ends cleanly, with a negative length."""
    for end in range(len(source), max(0, len(source) - 12), -1):
        try:
            piece, stop = json.decoder.scanstring(f'{source[:end]}"', 0)  # type: ignore[attr-defined]
        except ValueError:  # it ends inside an escape
            continue
        if stop <= end:
            return piece, stop
        if not "\ud800" <= piece[-1:] <= "\udbff" or end < len(source) - 5:  # half of a pair
            return piece, -end
    raise ValueError("not a JSON string")
