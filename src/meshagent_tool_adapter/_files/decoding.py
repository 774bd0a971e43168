"""Reads a file as text, if it is text."""

import codecs
import re
from typing import NamedTuple

from .._base.counting import counted

SAMPLE = 4096  # bytes
EXAMINED = 512  # chardet examines this many bytes past the first that is not ASCII.
SEARCHED = 65_536  # Lines for chardet are sought in this many bytes from there.
SHOWN_LINES = 3
LONG_LINE = 300  # bytes
SURE = 0.95  # chardet's confidence in a byte-order mark, or in what a page declares
MAX_ODD = 0.02  # At most this share of a text's characters are controls, or could not be read.
MAX_ODD_IF_CLAIMED = 0.2  # A file that says it is text may have this share.

# Tabs, line ends, bells, backspaces and colour codes belong in text; these rarely do.
_CONTROL = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
# A line, or a piece of a long one. It ends at a byte that is no part of a character.
_LINE = re.compile(rb"[^\r\n]{1,%d}+[^\x00-\x2f]*+" % LONG_LINE)
# Among many digits, a few accented letters are taken for Big5.
_NUMBERS_IN_CELLS = re.compile(rb"(?<=[\t,;|])[\t -@|]+")
# A log that was rotated in place starts with NUL bytes.
_HOLE = re.compile(rb"\0{4,}+(?=.)|", re.DOTALL)
# HTML, XML and Python declare an encoding so.
_DECLARATION = re.compile(rb"(?i)(?:charset|coding) ?[=:]")
_MEDIA = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# With every encoding as a candidate, a rare one wins by chance, and "5 µg" reads "5 Ág".
_COMMON = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1250 cp1251 "
    "cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 koi8-r cp866 gb18030 big5hkscs cp932 euc_jis_2004 "
    "cp949 iso2022_jp_2 iso2022_kr"
).split()
_SPELT_IN_ASCII = ("hz", "utf-7")  # Ordinary text can look like these by chance.
_NO_ENCODINGS = ("replacement", "x-user-defined")  # Browsers have these names for other uses.


class Decoded(NamedTuple):
    text: str
    remarks: list[str]  # how the text was read, each worded to follow the file's name


def decode(data: bytes, charset: str | None, claimed: str) -> Decoded | None:
    """Gives a file's text, with any bad bytes replaced; None for a binary file."""
    whole_length = len(data)
    data = _HOLE.sub(b"", data, count=1)
    stated = codec_for(charset) if charset and not data.startswith(_MARKS) else None
    encoding, is_guess = (stated, False) if stated else _detected(data)
    # Some encoding fits any bytes, so a guess is not believed against the label.
    claims_media = claimed.startswith(_MEDIA) and claimed != "image/svg+xml"
    if (is_guess and claims_media) or _is_binary(data[:SAMPLE], encoding, claimed):
        return None

    text, replaced = _read(data, encoding)
    remarks = []
    if is_guess:
        remarks.append(f"was read as {encoding}, which is a guess")
    if replaced:
        remarks.append(f"is not valid {encoding} in {counted(replaced, 'place')}, shown as \ufffd")
    if len(data) < whole_length:
        remarks.append(f"starts with {whole_length - len(data)} NUL bytes, which are left out")
    return Decoded(text, remarks)


def _read(data: bytes, encoding: str) -> tuple[str, int]:
    """Decodes bytes, and counts the replacements. A text may also have U+FFFD of its own."""
    text = data.decode(encoding, "replace")
    replaced = len(text) - len(data.decode(encoding, "ignore")) if "\ufffd" in text else 0
    return text, replaced


def _is_binary(start: bytes, encoding: str, claimed: str) -> bool:
    """Whether a file's start has too many controls. Bad bytes alone only show a wrong encoding."""
    sample, replaced = _read(start, encoding)
    controls = len(_CONTROL.findall(sample))
    # One is allowed, such as the NUL that ends a fixed-width field.
    odd = controls - 1 + replaced if controls else 0
    allowed = MAX_ODD_IF_CLAIMED if claimed.startswith("text/") else MAX_ODD
    return odd > allowed * len(sample)


def codec_for(label: str) -> str | None:
    """Gives the codec that browsers read a `charset` as; None if it names no encoding of text."""
    import webencodings

    in_python = _pythons_name(label)
    if in_python == "ascii":  # What says ASCII and is not is as often UTF-8.
        return None
    known = webencodings.lookup(label) or webencodings.lookup((in_python or "").replace("_", "-"))
    if known is None or known.name in _NO_ENCODINGS:
        return in_python
    return "gb18030" if known.name == "gbk" else str(known.codec_info.name)


def _pythons_name(label: str) -> str | None:
    try:
        name = codecs.lookup(label).name
        b"\xff".decode(name, "replace")  # A codec such as "base64" raises here.
    except (LookupError, ValueError):
        return None
    return name


def _telling_lines(data: bytes) -> bytes:
    """Picks a few lines that are not ASCII. Damage is mostly at the ends, so they are inner ones.

    One bad byte in what chardet examines would rule out UTF-8.
    """
    first = _first_beyond_ascii(data)
    lines = _LINE.findall(data, max(0, first - LONG_LINE), first + SEARCHED)
    lines = [line for line in lines if not line.isascii()]
    inner = lines[1:-1] or lines
    start = max(0, len(inner) - SHOWN_LINES) // 2
    return _NUMBERS_IN_CELLS.sub(b"", b"\n".join(inner[start : start + SHOWN_LINES]))


def _first_beyond_ascii(data: bytes) -> int:
    found = _NOT_ASCII.search(data)
    return found.start() if found else len(data)


def _detected(data: bytes) -> tuple[str, bool]:
    """Gives the encoding, and whether it is only a guess."""
    import chardet

    is_ascii = data.isascii()
    declares = _DECLARATION.search(data, 0, SAMPLE)
    speaks_for_itself = is_ascii or declares or data.startswith(_MARKS) or b"\0" in data[:SAMPLE]
    shown = data if speaks_for_itself else _telling_lines(data)
    found = chardet.detect(
        shown,
        max_bytes=(len(shown) if is_ascii else _first_beyond_ascii(shown)) + EXAMINED,
        prefer_superset=True,
        compat_names=False,
        include_encodings=None if declares else _COMMON,
        exclude_encodings=_SPELT_IN_ASCII,
    )
    encoding = found["encoding"] or "utf-8"  # chardet takes a text with colour codes for binary.
    # Without a byte-order mark, binary data can look like these.
    if encoding.endswith(("-le", "-be")):
        return encoding, not data.startswith(_MARKS)
    is_sure = is_ascii or encoding == "utf-8" or found["confidence"] >= SURE
    return encoding, not is_sure
