"""What a doc or ppt file has that its text does not show. These formats cannot be marked."""

import re
import struct

from .. import office

# By the code of the property that gives text that look.
_LOOKS = {
    rb"\x48\x2a[\x01\x02]": "superscripts",
    rb"\x09\x6a|\x4f\x4a\x01\0": "letters in the Symbol font",
    rb"\x3c\x08[\x01\x81]": "hidden text",
    rb"\x00\x08[\x01\x81].{0,40}?[\x63\x64][\x48\x68]": "text deleted in tracked changes",
}
_HIDDEN_SLIDE = re.compile(rb"\0\0\xf9\x03\x10\0\0\0.{10}(.)", re.DOTALL)
SEPARATORS = 14  # characters that the headers' part holds when there are none


def of_ppt(data: bytes) -> list[str]:
    """What reads like the rest. The look of its text is too costly to find."""
    is_hiding = any(flags[0] & 4 for flags in _HIDDEN_SLIDE.findall(data))
    return ["any superscripts or letters in the Symbol font", *["hidden slides"] * is_hiding]


def of_doc(data: bytes) -> tuple[list[str], list[str]]:
    """What is left out, and what reads like the rest."""
    try:
        main = office.stream(data, "WordDocument")
        headers, comments, boxes = struct.unpack_from("<i4xi4xi", main, 84)
        start, length = struct.unpack_from("<II", main, 250)
        index = office.stream(data, f"{main[11] >> 1 & 1}Table")[start : start + length]
        numbers = struct.iter_unpack("<I", index[length // 2 + 2 :])
        properties = b"".join(main[512 * number : 512 * number + 512] for (number,) in numbers)
    except Exception:  # xlrd has many
        return ["any pictures, comments, headers or footers"], ["any superscripts or hidden text"]
    parts = {
        "pictures": b"\x55\x08\x01\x03\x6a" in properties or b"\x07\xf0\x24\0\0\0" in data,
        "comments": comments,
        "text boxes": boxes,
        "form controls": b"FORMCHECKBOX" in main.replace(b"\0", b""),
        "headers or footers": headers > SEPARATORS,
    }
    looks = [name for sign, name in _LOOKS.items() if re.search(sign, properties, re.DOTALL)]
    return [name for name, has in parts.items() if has], looks
