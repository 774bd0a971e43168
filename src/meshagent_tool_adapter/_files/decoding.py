"""Reads a file as text, if it is text."""

import codecs
import re
from typing import NamedTuple

SAMPLE = 4096  # bytes
SURE = 0.95  # chardet's confidence in a byte-order mark, or in what a page declares
MAX_ODD = 0.02  # of a text's characters are controls, or could not be read
MAX_ODD_IF_CLAIMED = 0.2  # in a file that says it is text

# Tabs, line ends, bells, backspaces and colour codes belong in text; these rarely do.
_ODD = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f\ufffd]")
_MEDIA = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# What browsers read a label as. What says ASCII and is not is as often UTF-8, so it says nothing.
_READ_AS = {
    "ascii": None,
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
}


class Decoded(NamedTuple):
    text: str
    guess: str | None = None  # the encoding, if it was guessed


def decode(data: bytes, charset: str | None, claimed: str) -> Decoded | None:
    """Gives a file's text, with any bad bytes replaced; None for a binary file."""
    stated = None if data.startswith(_MARKS) else codec_for(charset or "")
    encoding, guess = (stated, None) if stated else _detected(data)
    sample = data[:SAMPLE].decode(encoding, "replace")
    allowed = MAX_ODD_IF_CLAIMED if claimed.startswith("text/") else MAX_ODD
    odd = len(_ODD.findall(sample)) - 1  # such as the NUL that ends a fixed-width field
    # Some encoding fits any bytes, so a guess is not believed against the label.
    claims_media = claimed.startswith(_MEDIA) and claimed != "image/svg+xml"
    if odd > allowed * len(sample) or (guess and claims_media):
        return None
    return Decoded(data.decode(encoding, "replace"), guess)


def codec_for(label: str) -> str | None:
    """Gives the codec that a `charset` stands for; None if it names no encoding of text."""
    try:
        name = codecs.lookup(label).name
        b"\xff".decode(name, "replace")  # which fails for a codec such as "base64"
    except (LookupError, ValueError):
        return None
    return _READ_AS.get(name, name)


def _detected(data: bytes) -> tuple[str, str | None]:
    """Gives the encoding, and the same again if it is only a guess."""
    import chardet

    found = chardet.detect(
        data,
        max_bytes=max(1, len(data)),
        prefer_superset=True,
        compat_names=False,
        exclude_encodings=["hz", "utf-7"],  # which ordinary ASCII can spell by chance
    )
    encoding = found["encoding"] or "utf-8"  # it takes a text with colour codes for binary
    is_sure = encoding == "utf-8" or found["confidence"] >= SURE
    return encoding, None if is_sure else encoding
