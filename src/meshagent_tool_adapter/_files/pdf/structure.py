"""Tells from its bytes alone that a PDF is whole and open, which spares most a child process."""

import re

import re2

_END = re.compile(rb"startxref\s+(\d{1,12})\s+%%EOF")
_TABLE = re.compile(rb"\s*(?:xref|\d+ \d+ obj)")
_LANDMARK = re2.compile(rb"/(?:Type\s*/(?:Catalog|Pages?|ObjStm)|Encrypt)\b")
_COUNT = re.compile(rb"/Count\s+(\d{1,9})")
NEAR = 200  # bytes from a page tree's type, within which its count is looked for


def looks_sound(data: bytes) -> bool:
    """False means only that PDFium must decide."""
    ends = _END.findall(data[-1024:])
    if not ends or not _TABLE.match(data, int(ends[-1])):
        return False
    names, claimed = [], 1
    for landmark in _LANDMARK.finditer(data):
        names.append(landmark[0].rpartition(b"/")[2])
        if names[-1] == b"Pages":
            before = data[max(0, landmark.start() - NEAR) : landmark.start()].rpartition(b"obj")[2]
            after = data[landmark.end() : landmark.end() + NEAR].partition(b"obj")[0]
            claimed = max([claimed, *map(int, _COUNT.findall(before + after))])
    # Objects inside an object stream are compressed, and cannot be counted.
    has_pages = b"ObjStm" in names or (b"Catalog" in names and names.count(b"Page") >= claimed)
    return has_pages and b"Encrypt" not in names
