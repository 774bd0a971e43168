"""Gives a page's text in PDFium's order, and the place of each word in it."""

import ctypes
import itertools
import math
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from pypdfium2 import PdfPage, raw

from ..symbols import PRIVATE, UNKNOWN, as_drawn, symbol_font

PROSE = 20  # characters in a line; a shorter one may as well be a table's cell
# In prose, a character is at most this share of the font's size wide. A wider line has gaps.
MAX_PROSE_WIDTH = 0.55
BODY = (0.1, 0.4)  # All letters fill this band of the size above the baseline, and no script does.
MAX_SPACE = 0.7  # A space is at most this share of the font's size.
ANGLE_STEP = 15  # degrees; a scan's lines are a little askew
MAX_FONT_NAME = 128  # bytes

# PDFium writes a hyphen at a line's end as U+0002 or U+FFFE, and leaves out the line break.
_HYPHEN = re.compile("[\x02\ufffe]")
_WORD = re.compile("[^\\s\0\x02\ufffe]+[\x02\ufffe]?")
_LINE = re.compile("[^\\s\0\x02\ufffe](?:[^\r\n\0\x02\ufffe]*[^\\s\0\x02\ufffe])?[\x02\ufffe]?")


class Place(NamedTuple):
    """Measured along and across the direction of writing, so that a page may be turned."""

    angle: int  # degrees
    left: float
    right: float
    baseline: float  # Greater is higher.
    size: float


class Word(NamedTuple):
    """A word, a letter of one that was drawn in several strokes, or a whole line of plain prose."""

    text: str
    before: str  # the white space between it and the last word
    angle: int
    left: float
    right: float
    baseline: float
    size: float


class PageText:
    def __init__(self, page: PdfPage) -> None:
        self._text_page = page.get_textpage()
        self._handle = self._text_page.raw
        self._bounds = page.get_bbox()
        self.text = PRIVATE.sub(self._as_drawn, self._characters())

    def plain(self) -> str:
        """Gives PDFium's own lines."""
        lines = _HYPHEN.sub("-\n", self.text.replace("\0", "")).splitlines()
        return "\n".join(filter(None, map(str.strip, lines)))

    def words(self) -> Iterator[Word]:
        """Gives the words that lie on the page."""
        done = 0
        for start, end, place in self._placed():
            is_after_a_hyphen = done and _HYPHEN.match(self.text, done - 1)
            before = "\n" if is_after_a_hyphen else self.text[done:start]
            yield Word(_HYPHEN.sub("-", self.text[start:end]), before, *place)
            done = end

    def _placed(self) -> Iterator[tuple[int, int, Place]]:
        """Gives the start, end and place of each piece. Asking is slow, so pieces are long."""
        for line in _LINE.finditer(self.text):
            done = line.start()
            prose_end = done + len(_without_last_figures(line[0]))
            place = self._place_of_prose(done, prose_end)
            if place:
                yield done, prose_end, place
                done = prose_end
            for word in _WORD.finditer(self.text, done, line.end()):
                # A word that was drawn in several strokes may hold a superscript.
                is_one_stroke = self._count_strokes(*word.span()) <= 1
                starts = [word.start()] if is_one_stroke else range(*word.span())
                for start, end in itertools.pairwise([*starts, word.end()]):
                    place = self._place(start, end)
                    if place:
                        yield start, end, place

    def _place_of_prose(self, start: int, end: int) -> Place | None:
        """Gives the place of a line that can hold neither a script nor cells, or else None."""
        place = self._place(start, end) if end - start >= PROSE else None
        if (
            place is None
            or place.right - place.left >= (end - start) * MAX_PROSE_WIDTH * place.size
        ):
            return None
        strokes = self._count_strokes(start, end)
        if strokes <= 1:
            return place
        if place.angle or not self._are_level_and_close(strokes, place):
            return None
        last = self._place(end - 1, end)  # The line may start with a script.
        return place if last and round(last.baseline) == round(place.baseline) else None

    def _count_strokes(self, start: int, end: int) -> int:
        """Counts the strokes that drew some characters. PDFium keeps their boxes for us."""
        return int(raw.FPDFText_CountRects(self._handle, start, end - start))

    def _are_level_and_close(self, strokes: int, line: Place) -> bool:
        """Whether the strokes that were counted last stand on this line, without a wide gap."""
        low, high = (line.baseline + share * line.size for share in BODY)
        left, top, right, bottom = (ctypes.c_double() for _ in range(4))
        done = line.left
        for index in range(strokes):
            raw.FPDFText_GetRect(self._handle, index, left, top, right, bottom)
            if bottom.value > low or top.value < high or left.value - done > MAX_SPACE * line.size:
                return False
            done = right.value
        return True

    def _characters(self) -> str:
        """Gives one character for each of PDFium's indices."""
        count = self._text_page.count_chars()
        text: str = self._text_page.get_text_range()
        if len(text) == count:
            return text
        codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(count))
        return "".join(chr(code) if code <= sys.maxunicode else UNKNOWN for code in codes)

    def _as_drawn(self, character: re.Match[str]) -> str:
        name = ctypes.create_string_buffer(MAX_FONT_NAME)
        raw.FPDFText_GetFontInfo(self._handle, character.start(), name, len(name), None)
        return as_drawn(character[0], symbol_font(name.value.decode("latin-1")))

    def _place(self, start: int, end: int) -> Place | None:
        """Measures some characters, or gives None if they lie off the page."""
        matrix, box = raw.FS_MATRIX(), raw.FS_RECTF()
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetMatrix(self._handle, start, matrix)
        raw.FPDFText_GetCharOrigin(self._handle, start, x, y)
        raw.FPDFText_GetLooseCharBox(self._handle, end - 1, box)
        xs, ys = (x.value, box.left, box.right), (y.value, box.bottom, box.top)
        left, bottom, right, top = self._bounds
        if max(xs) < left or max(ys) < bottom or min(xs) > right or min(ys) > top:
            return None

        angle = math.atan2(matrix.b, matrix.a)
        cos, sin = math.cos(angle), math.sin(angle)
        along = [across * cos + up * sin for across, up in zip(xs, ys, strict=True)]
        size = abs(raw.FPDFText_GetFontSize(self._handle, start)) * math.hypot(matrix.c, matrix.d)
        degrees = round(math.degrees(angle) / ANGLE_STEP) * ANGLE_STEP % 360
        return Place(degrees, min(along), max(along), y.value * cos - x.value * sin, size or 1)


def _without_last_figures(line: str) -> str:
    """Takes the words with digits off a line's end, since they may stand in a table's columns."""
    words = line.split(" ")
    while words and (not words[-1] or any(map(str.isdigit, words[-1]))):
        words.pop()
    return " ".join(words)
