"""A page's words, in PDFium's order, each with its place."""

import ctypes
import itertools
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypdfium2 import PdfPage, raw

from ..symbols import PRIVATE, as_drawn, symbol_font

# PDFium writes a hyphen at a line's end as U+0002 or U+FFFE, and leaves out the line break.
_WORD = re.compile("[^\\s\0\x02\ufffe]+[\x02\ufffe]?")
_HYPHENS = str.maketrans("\x02\ufffe", "--")


class Word(NamedTuple):
    """Places are measured along and across the direction of writing, so a page may be turned."""

    text: str
    before: str  # the white space between it and the last word
    angle: int  # degrees
    left: float
    right: float
    baseline: float  # greater is higher
    size: float


def words_on(page: PdfPage) -> Iterator[Word]:
    text_page = page.get_textpage()
    handle, bounds, count = text_page.raw, page.get_bbox(), text_page.count_chars()
    codes = map(raw.FPDFText_GetUnicode, itertools.repeat(handle), range(count))
    text, done = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes), 0
    text = PRIVATE.sub(lambda found: as_drawn(found[0], _font(handle, found.start())), text)
    for found in _WORD.finditer(text):
        before = "\n" if text[done - 1] in "\x02\ufffe" else text[done : found.start()]
        done = found.end()
        # A word that was drawn in several strokes may hold a superscript.
        is_whole = raw.FPDFText_CountRects(handle, found.start(), len(found[0])) <= 1
        starts = [found.start()] if is_whole else range(*found.span())
        for start, end in itertools.pairwise([*starts, done]):
            if place := _place(handle, start, end - 1, bounds):
                yield Word(text[start:end].translate(_HYPHENS), before, *place)
                before = ""


def _font(handle: Any, index: int) -> str:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    return symbol_font(name.value.decode("latin-1"))


def _place(
    handle: Any, first: int, last: int, bounds: tuple[float, float, float, float]
) -> tuple[int, float, float, float, float] | None:
    """None for a word that lies off the page."""
    matrix, box, x, y = raw.FS_MATRIX(), raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(handle, first, matrix)
    raw.FPDFText_GetCharOrigin(handle, first, x, y)
    raw.FPDFText_GetLooseCharBox(handle, last, box)
    xs, ys = (x.value, box.left, box.right), (y.value, box.bottom, box.top)
    if max(xs) < bounds[0] or max(ys) < bounds[1] or min(xs) > bounds[2] or min(ys) > bounds[3]:
        return None
    angle = math.atan2(matrix.b, matrix.a)
    cos, sin = math.cos(angle), math.sin(angle)
    along = [across * cos + up * sin for across, up in zip(xs, ys, strict=True)]
    size = abs(raw.FPDFText_GetFontSize(handle, first)) * math.hypot(matrix.c, matrix.d)
    degrees = round(math.degrees(angle) / 15) * 15 % 360  # a scan's lines are a little askew
    return degrees, min(along), max(along), y.value * cos - x.value * sin, size or 1
