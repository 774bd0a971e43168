"""Prepares the pages of an EPUB file for the reader."""

import re

from .marks import DOWN, UP
from .xml_parts import Parts

# Many books hold HTML that no XML parser takes. A mark at each end needs no tree.
_SCRIPT = re.compile(rb"<(?P<closes>/?)su(?P<kind>[pb])(?:\s[^<>]*)?(?<!/)>")


def prepare(parts: Parts) -> None:
    for name, page in parts.contents.items():
        parts.contents[name] = _SCRIPT.sub(_marked, page)


def _marked(tag: re.Match[bytes]) -> bytes:
    mark = UP if tag["kind"] == b"p" else DOWN
    # A character reference is right in any encoding.
    reference = mark.encode("ascii", "xmlcharrefreplace")
    return reference + tag[0] if tag["closes"] else tag[0] + reference
