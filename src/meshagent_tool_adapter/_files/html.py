"""Turns HTML into Markdown.

The converter kills the process on omitted end tags and on deep nesting, so it only ever gets a
tree that lxml has repaired, and lxml stops at a depth of 256.
"""

import io
import re

from html_to_markdown import convert
from lxml import etree

from .kinds import Unusable
from .tables import break_rows, flatten_tables

MAX_LENGTH = 25_000_000  # characters, not counting inline base64

_UNSEEN = ("script", "style", "svg")
_RAW_TEXT = ("iframe", "noembed", "noframes", "plaintext", "xmp")
_BASE64 = re.compile(r";base64,[A-Za-z0-9+/=%]{60,}+(?:\r?\n[A-Za-z0-9+/=]{60,}+)*+")
_LAST_TAGS = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


def to_markdown(page: str) -> tuple[str, bool]:
    """The Markdown, and whether it is plain text instead because the page is nested too deeply."""
    if len(page) <= 4 * MAX_LENGTH:
        page = _BASE64.sub(",", page)
    if len(page) > MAX_LENGTH:
        raise Unusable(f"the page is too large (the limit is {MAX_LENGTH // 10**6} MB of HTML)")
    # lxml drops what follows </html>, which browsers show.
    source = _LAST_TAGS.sub("", page).encode(errors="replace")
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(source, parser)
    if any(error.level == etree.ErrorLevels.FATAL for error in parser.error_log):
        return _plain_text(source), True
    if root is None:
        return "", False

    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    for element in root.iter(*_RAW_TEXT):
        element.tag = "div"  # lxml writes their text out unescaped, which would make it markup
    for element in root.iter("a", "img", "audio", "video", "source"):
        address = "href" if element.tag == "a" else "src"
        if element.get(address, "").lstrip().startswith("data:"):
            element.set(address, "")
    flatten_tables(root)
    repaired = io.BytesIO()
    root.getroottree().write(repaired, method="html", encoding="utf-8")  # `tostring` keeps the GIL
    return break_rows(convert(repaired.getvalue().decode())), False


class _TextCollector:
    """A parser target. It builds no tree, so depth does not matter."""

    _INLINE = frozenset("a abbr b code em font i mark s small span strong sub sup u".split())

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.hidden = 0

    def start(self, tag: str, attributes: object) -> None:
        self.hidden += tag in _UNSEEN
        if tag not in self._INLINE:
            self.pieces.append(" | " if tag in ("td", "th") else "\n")

    def end(self, tag: str) -> None:
        self.hidden -= tag in _UNSEEN
        if tag not in self._INLINE:
            self.pieces.append(" ")

    def data(self, text: str) -> None:
        if not self.hidden:
            self.pieces.append(text)

    def close(self) -> None:
        pass


def _plain_text(source: bytes) -> str:
    collector = _TextCollector()
    parser = etree.HTMLParser(encoding="utf-8", target=collector, huge_tree=True)  # type: ignore[call-overload]
    etree.fromstring(source, parser)
    lines = (" ".join(line.split()) for line in "".join(collector.pieces).splitlines())
    return "\n".join(filter(None, lines))
