"""Says what a doc or ppt file has that its text does not show. These formats cannot be marked.

The numbers are those of Microsoft's specifications, [MS-DOC] and [MS-PPT].
"""

import re
import struct
from typing import NamedTuple

from .. import office, omissions

# Where the fields stand at the start of a doc's main stream.
_FLAGS_AT, _USES_SECOND_TABLE = 11, 0b10
# Here stand the lengths of the headers, the comments and the text boxes, in characters.
_LENGTHS_AT = 84
_INDEX_AT = 250  # the start and length of the list of pages that hold the text's looks
PAGE = 512  # bytes
SEPARATORS = 14  # characters that the headers' part holds when there are none

# By the code of the property that gives text that look.
_LOOKS = {
    rb"\x48\x2a[\x01\x02]": "superscripts",
    rb"\x09\x6a|\x4f\x4a\x01\0": "letters in the Symbol font",
    rb"\x3c\x08[\x01\x81]": "hidden text",
    rb"\x00\x08[\x01\x81].{0,40}?[\x63\x64][\x48\x68]": "text deleted in tracked changes",
}
_INLINE_PICTURE = b"\x55\x08\x01\x03\x6a"
_STORED_PICTURE = b"\x07\xf0\x24\0\0\0"
_SLIDE_SHOW_FLAGS = re.compile(rb"\0\0\xf9\x03\x10\0\0\0.{10}(.)", re.DOTALL)
_IS_HIDDEN = 0b100


class Losses(NamedTuple):
    left_out: list[str]
    unmarked: list[str]  # the parts that read like the rest


def of_ppt(data: bytes) -> Losses:
    """Gives the losses of a ppt file. The look of its text is too costly to find."""
    unmarked = ["any superscripts or letters in the Symbol font"]
    if any(flags[0] & _IS_HIDDEN for flags in _SLIDE_SHOW_FLAGS.findall(data)):
        unmarked.append("hidden slides")
    return Losses(omissions.left_out({"ppt": data}), unmarked)


def of_doc(data: bytes) -> Losses:
    """Finds what the text of a Word 97 file lacks."""
    try:
        main = office.stream(data, "WordDocument")
        headers, comments, boxes = struct.unpack_from("<i4xi4xi", main, _LENGTHS_AT)
        properties = _properties(data, main)
    except Exception:  # xlrd raises many types.
        left_out = ["any pictures, comments, headers or footers"]
        return Losses(left_out, ["any superscripts or hidden text"])
    parts = {
        "pictures": _INLINE_PICTURE in properties or _STORED_PICTURE in data,
        "comments": comments,
        "text boxes": boxes,
        "form controls": b"FORMCHECKBOX" in main.replace(b"\0", b""),
        "headers or footers": headers > SEPARATORS,
    }
    looks = [name for sign, name in _LOOKS.items() if re.search(sign, properties, re.DOTALL)]
    return Losses([name for name, has in parts.items() if has], looks)


def _properties(data: bytes, main: bytes) -> bytes:
    """Joins the pages of the main stream that hold the looks of its text."""
    table = "1Table" if main[_FLAGS_AT] & _USES_SECOND_TABLE else "0Table"
    start, length = struct.unpack_from("<II", main, _INDEX_AT)
    index = office.stream(data, table)[start : start + length]
    # For n pages, it has n + 1 places in the text and then n page numbers, of four bytes each.
    numbers = struct.iter_unpack("<I", index[length // 2 + 2 :])
    return b"".join(main[PAGE * number : PAGE * (number + 1)] for (number,) in numbers)
