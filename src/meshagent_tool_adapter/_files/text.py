"""Reads a file as text, if it is text."""

import re

from bs4.dammit import UnicodeDammit

from .kinds import File

SAMPLE = 4096

# Tabs, line ends, bells, backspaces and colour codes belong in text; these rarely do.
_BINARY = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_MEDIA = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")


def decode(file: File) -> tuple[str, str | None] | None:
    """The text, and its encoding if that was a guess; None for a binary file."""
    # A sample first, so that a video is not decoded only to be refused.
    read = _read(file.data[:SAMPLE], file.charset)
    sample = read.unicode_markup or ""
    share = 0.2 if file.claimed.startswith("text/") else 0.02
    stray = 1 if len(sample) > 20 else 0  # such as the NUL that ends a fixed-width field
    if len(_BINARY.findall(sample)) > len(sample) * share + stray:
        return None
    if len(file.data) > SAMPLE:
        read = _read(file.data, file.charset)
    stated = (file.charset, read.detector.sniffed_encoding, read.detector.declared_encoding)
    certain = {read.find_codec(name) for name in ("utf-8", *stated) if name}
    if read.original_encoding in certain and not read.contains_replacement_characters:
        return read.unicode_markup or "", None
    if file.claimed.startswith(_MEDIA) and file.claimed != "image/svg+xml":
        return None
    return read.unicode_markup or "", read.original_encoding


def _read(data: bytes, charset: str | None) -> UnicodeDammit:
    # UTF-16 without a byte-order mark is often valid UTF-8, full of NULs.
    expected = [charset, None if b"\0" in data[:4] else "utf-8"]
    return UnicodeDammit(data, user_encodings=[name for name in expected if name], is_html=True)
