"""Reads a file as text, if it is text."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit

SAMPLE = 4096

# Tabs, line ends, bells, backspaces and colour codes belong in text; these rarely do.
_BINARY = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_MEDIA = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")


def decode(data: bytes, charset: str | None, claimed: str) -> tuple[str, str | None] | None:
    """The text, and its encoding if that was a guess; None for a binary file."""
    charset = charset and codec_for(charset)
    # A sample first, so that a video is not decoded only to be refused.
    read = _read(data[:SAMPLE], charset)
    sample = read.unicode_markup or ""
    share = 0.2 if claimed.startswith("text/") else 0.02
    stray = 1 if len(sample) > 20 else 0  # such as the NUL that ends a fixed-width field
    controls = len(_BINARY.findall(sample)) - stray
    if controls > len(sample) * share:
        return None
    if len(data) > SAMPLE:
        read = _read(data, charset)
    stated = (charset, read.detector.sniffed_encoding, read.detector.declared_encoding)
    certain = {read.find_codec(name) for name in ("utf-8", *stated) if name}
    if read.original_encoding in certain and not read.contains_replacement_characters:
        return read.unicode_markup or "", None
    # Some encoding fits any bytes, so a guess gets no benefit of the doubt.
    if controls > len(sample) * 0.02 or (claimed.startswith(_MEDIA) and claimed != "image/svg+xml"):
        return None
    return read.unicode_markup or "", read.original_encoding


def codec_for(label: str) -> str:
    """As browsers read a label: what says ISO-8859-1 is Windows-1252, with its € and quotes."""
    import webencodings

    encoding = webencodings.lookup(label)
    # What says ASCII and is not is as often UTF-8.
    if not encoding or encoding.name in ("replacement", "x-user-defined") or "ascii" in label:
        return label
    return "gb18030" if encoding.name == "gbk" else str(encoding.codec_info.name)


def _read(data: bytes, charset: str | None) -> "UnicodeDammit":
    from bs4.dammit import UnicodeDammit

    # UTF-16 without a byte-order mark is often valid UTF-8, full of NULs.
    expected = [charset, None if b"\0" in data[:4] else "utf-8"]
    return UnicodeDammit(data, user_encodings=[name for name in expected if name], is_html=True)
