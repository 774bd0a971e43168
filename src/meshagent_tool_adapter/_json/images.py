"""Finds base64 images in JSON text."""

import re
from collections.abc import Iterator

import pybase64

from .._files.kinds import image_type

MIN_LENGTH = 2048  # characters of base64; less is cheaper to leave as text

# Base64 as JSON holds it: either alphabet, perhaps wrapped in lines, perhaps with "\/".
_DIGIT = "[A-Za-z0-9+/_-]"
_BASE64 = re.compile(rf"(?:(?:{_DIGIT}|\\/){{60,76}}+(?:\\r)?\\n)*+(?:{_DIGIT}++|\\/)*+={{0,2}}")
_DATA_URL = re.compile(r"data:[\w.+;=/\\-]{0,100}?;base64,")


def find_images(text: str) -> Iterator[tuple[int, int, str, str]]:
    """Yields each image's start and end in the text, its type and its base64."""
    for start, end in _long_runs(text):
        places = [(url.start(), url.end()) for url in _DATA_URL.finditer(text, start, end)]
        for begin, payload in places or [(start, start)]:
            found = _BASE64.match(text, payload, end)
            if not found or found.end() - payload < MIN_LENGTH:
                continue
            mime_type = image_type(decode(text[payload : min(payload + 64, found.end())]))
            if mime_type and places:
                yield begin, found.end(), mime_type, found[0]
            elif mime_type and text[found.end() : end] in ("", "\\n", "\\r\\n"):  # the whole string
                yield begin, end, mime_type, found[0]


def decode(payload: str) -> bytes:
    for old, new in (("\\n", ""), ("\\r", ""), ("\\", ""), ("-", "+"), ("_", "/"), ("=", "")):
        payload = payload.replace(old, new)
    if len(payload) % 4 == 1:  # cut off in the middle of a byte
        payload = payload[:-1]
    return pybase64.b64decode(payload + "=" * (-len(payload) % 4), validate=True)


def _long_runs(text: str) -> Iterator[tuple[int, int]]:
    """Stretches without a quote. Ordinary JSON is crossed in strides, with few characters read."""
    start = 0
    while start + MIN_LENGTH <= len(text):
        quote = text.rfind('"', start, start + MIN_LENGTH)
        if quote < 0:
            quote = text.find('"', start)
            if quote < 0:
                return
            yield start, quote
        start = quote + 1
