"""Tells from its bytes alone that a PDF is whole and open, which spares most a child process."""

import re

import re2

_END = re.compile(rb"startxref\s+(\d{1,12})\s+%%EOF")
_TABLE = re.compile(rb"\s*(?:xref|\d+ \d+ obj)")
_LANDMARK = re2.compile(rb"/(?:Type\s*/(?:Catalog|Pages?|ObjStm)|Encrypt)\b")
_COUNT = re.compile(rb"/Count\s+(\d{1,9})")
NEAR = 200  # bytes from a page tree's type, within which its count is looked for
TRAILER = 1024  # bytes at the end, within which readers look for it


def looks_sound(data: bytes) -> bool:
    """Whether a PDF has its end and its pages, and no lock. False means that PDFium must decide."""
    ends = _END.findall(data[-TRAILER:])
    if not ends or not _TABLE.match(data, int(ends[-1])):
        return False
    names = []
    claimed_pages = 1
    for landmark in _LANDMARK.finditer(data):
        name = landmark[0].rpartition(b"/")[2]
        names.append(name)
        if name == b"Pages":
            claimed_pages = max([claimed_pages, *_counts_near(data, *landmark.span())])
    if b"Encrypt" in names:
        return False
    if b"ObjStm" in names:  # The objects inside are compressed, and cannot be counted.
        return True
    return b"Catalog" in names and names.count(b"Page") >= claimed_pages


def _counts_near(data: bytes, start: int, end: int) -> list[int]:
    """Finds "/Count 12" in the object around a place."""
    before = data[max(0, start - NEAR) : start].rpartition(b"obj")[2]
    after = data[end : end + NEAR].partition(b"obj")[0]
    return [int(count) for count in _COUNT.findall(before + after)]
