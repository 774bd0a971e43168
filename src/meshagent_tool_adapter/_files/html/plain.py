"""Reads the text of a page that is too large or too deep to hold as a tree."""

import re
from collections.abc import Mapping

from lxml import etree

from .visibility import NOT_DISPLAYED

_INLINE = frozenset("a abbr b code em font i mark s small span strong u wbr".split())
_OPENERS = {"td": " | ", "th": " | ", "sub": "~", "sup": "^"}
# All but those that end raw text.
_END_TAG = re.compile(
    r"</(?!script|style|title|textarea|xmp|iframe|noembed|noframes)([a-z]\w*+)[^<>]{0,99}>", re.I
)


def plain_text(page: str) -> str:
    """Gives a page's words, with a line for each block."""
    # The parser searches all open elements for each end tag, which is quadratic in a deep page.
    page = _END_TAG.sub(lambda tag: "" if tag[1].lower() in _INLINE else " ", page)
    collector = _Collector()
    parser = etree.HTMLParser(encoding="utf-8", target=collector, huge_tree=True)  # type: ignore[call-overload]
    etree.fromstring(page.encode(errors="replace"), parser)
    lines = (" ".join(line.split()) for line in "".join(collector.pieces).splitlines())
    return "\n".join(filter(None, lines))


class _Collector:
    """A parser target. It builds no tree, so depth does not matter."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.in_code = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.in_code = tag in ("script", "style")
        is_styled_away = NOT_DISPLAYED.search(attributes.get("style", ""))
        if tag == "template" or "hidden" in attributes or is_styled_away:
            self.pieces.append(" [hidden:] " if tag in _INLINE else "\n[hidden:]")
        elif tag not in _INLINE:
            self.pieces.append(_OPENERS.get(tag, "\n"))

    def end(self, tag: str) -> None:
        self.in_code = False

    def data(self, text: str) -> None:
        if not self.in_code:
            self.pieces.append(text)

    def close(self) -> None:
        pass
