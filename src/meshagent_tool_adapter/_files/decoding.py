"""Reads a file as text, if it is text."""

import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit

SAMPLE = 4096  # bytes
MAX_CONTROLS = 0.02  # of a text's characters
MAX_CONTROLS_IF_CLAIMED = 0.2  # in a file that says it is text
TINY = 20  # characters; in a longer text, one control character is overlooked
UTF_32_UNIT = 4  # bytes

# Tabs, line ends, bells, backspaces and colour codes belong in text; these rarely do.
_BINARY = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f]")
_MEDIA = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")


class Decoded(NamedTuple):
    text: str
    guess: str | None = None  # the encoding, if it was guessed


def decode(data: bytes, charset: str | None, claimed: str) -> Decoded | None:
    """Gives a file's text; None for a binary file."""
    charset = charset and codec_for(charset)
    # A sample first, so that a video is not decoded only to be refused.
    read = _read(data[:SAMPLE], charset)
    sample = read.unicode_markup or ""
    share = MAX_CONTROLS_IF_CLAIMED if claimed.startswith("text/") else MAX_CONTROLS
    stray = 1 if len(sample) > TINY else 0  # such as the NUL that ends a fixed-width field
    controls = len(_BINARY.findall(sample)) - stray
    if controls > len(sample) * share:
        return None
    if len(data) > SAMPLE:
        read = _read(data, charset)
    stated = (charset, read.detector.sniffed_encoding, read.detector.declared_encoding)
    certain = {read.find_codec(name) for name in ("utf-8", *stated) if name}
    if read.original_encoding in certain and not read.contains_replacement_characters:
        return Decoded(read.unicode_markup or "")
    # Some encoding fits any bytes, so a guess gets no benefit of the doubt.
    claims_media = claimed.startswith(_MEDIA) and claimed != "image/svg+xml"
    if claims_media or controls > len(sample) * MAX_CONTROLS:
        return None
    return Decoded(read.unicode_markup or "", read.original_encoding)


def codec_for(label: str) -> str:
    """Reads a label as browsers do: what says ISO-8859-1 is Windows-1252, with its € and quotes."""
    import webencodings

    encoding = webencodings.lookup(label)
    # What says ASCII and is not is as often UTF-8.
    if not encoding or encoding.name in ("replacement", "x-user-defined") or "ascii" in label:
        return label
    return "gb18030" if encoding.name == "gbk" else str(encoding.codec_info.name)


def _read(data: bytes, charset: str | None) -> "UnicodeDammit":
    from bs4.dammit import UnicodeDammit

    # UTF-16 without a byte-order mark is often valid UTF-8, full of NULs.
    expected = [charset, None if b"\0" in data[:UTF_32_UNIT] else "utf-8"]
    return UnicodeDammit(data, user_encodings=[name for name in expected if name], is_html=True)
