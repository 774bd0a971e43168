"""Turns HTML into Markdown.

The converter kills the process on omitted end tags and on deep nesting, so it only ever gets a
tree that lxml has repaired, and lxml stops at a depth of 256.
"""

import io
import re

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert
from lxml import etree

from .html_text import plain_text
from .kinds import Unusable
from .tables import break_rows, flatten_tables

MAX_LENGTH = 25_000_000  # characters, not counting inline base64
MAX_TAGS = 600_000  # each costs up to 1 KB of memory on its way to Markdown

# Without these symbols the converter drops the text, and ten to the sixth reads as ten.
_OPTIONS = ConversionOptions(sub_symbol="~", sup_symbol="^")
_KEEP_ALL = PreprocessingOptions(enabled=False)  # or navigation, headers and forms vanish
_RAW_TEXT = ("iframe", "noembed", "noframes", "plaintext", "xmp")
_BASE64 = re.compile(r";base64,[A-Za-z0-9+/=%]{60,}+(?:\r?\n[A-Za-z0-9+/=]{60,}+)*+")
_LAST_TAGS = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


def to_markdown(page: str) -> tuple[str, bool]:
    """The Markdown, and whether it is plain text instead because the page is past a limit."""
    if len(page) <= 4 * MAX_LENGTH:
        page = _BASE64.sub(",", page)
    if len(page) > MAX_LENGTH:
        raise Unusable(f"the page is too large (the limit is {MAX_LENGTH // 10**6} MB of HTML)")
    if page.count("<") > MAX_TAGS:
        return plain_text(page), True
    # lxml drops what follows </html>, which browsers show.
    source = _LAST_TAGS.sub("", page).encode(errors="replace")
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(source, parser)
    if any(error.level == etree.ErrorLevels.FATAL for error in parser.error_log):
        return plain_text(page), True
    if root is None:
        return "", False

    etree.strip_elements(root, "script", "style", "svg", with_tail=False)
    for element in root.iter(*_RAW_TEXT):
        element.tag = "div"  # lxml writes their text out unescaped, which would make it markup
    for element in root.iter("a", "img", "audio", "video", "source"):
        address = "href" if element.tag == "a" else "src"
        if element.get(address, "").lstrip().startswith("data:"):
            element.set(address, "")
    flatten_tables(root)
    repaired = io.BytesIO()
    root.getroottree().write(repaired, method="html", encoding="utf-8")  # `tostring` keeps the GIL
    return break_rows(convert(repaired.getvalue().decode(), _OPTIONS, _KEEP_ALL)), False
