"""Parses a page into a tree, within limits."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from ..unusable import Unusable

MAX_LENGTH = 25_000_000  # characters, not counting inline base64
MAX_WITH_BASE64 = 4 * MAX_LENGTH  # a longer page is refused without a look
MAX_TAGS = 600_000  # Each costs up to 1 KB of memory on its way to Markdown.
MAX_ATTRIBUTES = 200  # lxml's time grows with the square of an element's attributes

type Attributes = defaultdict[str, list[Element]]

_RAW_TEXT = ("iframe", "noembed", "noframes", "plaintext", "xmp")
_BASE64 = re.compile(r";base64,[A-Za-z0-9+/=%]{60,}+(?:\r?\n[A-Za-z0-9+/=]{60,}+)*+")
# lxml drops what follows </html>, which browsers show, and nests what follows <wbr> inside it.
_MISREAD = re.compile(r"<(?:/body|/html|/?wbr)(?:\s[^<>]{0,99}|/)?>", re.IGNORECASE)
# lxml keeps these when it parses, but refuses them in text that is assigned.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

# No value reaches over "</s", so that a comparison in a script is not taken for a tag.
_VALUE = r"""(?:"(?:[^"<]++|<(?!/s))*+"|'(?:[^'<]++|<(?!/s))*+'|[^\s<>]*+)"""
_ATTRIBUTE = rf"[\s/]*+[^\s<>/=]++(?:\s*+=\s*+{_VALUE})?+"
# A tag as far as its last allowed attribute, and a stretch of the page that has no such tag.
_CROWDED = rf"<[A-Za-z][^\s<>/]*+(?=[\s/])(?:{_ATTRIBUTE}){{{MAX_ATTRIBUTES}}}"
_UNCROWDED = re.compile(rf"(?:[^<]++|(?!{_CROWDED})<){{1,10000}}+")
_CROWDED_TAG = re.compile(_CROWDED)
_NEXT_ATTRIBUTE = re.compile(_ATTRIBUTE)
_MEANINGFUL = re.compile(
    r"[\s/]*(href|src|alt|title|type|value|checked|selected|hidden|style|role|colspan|rowspan)(?![\w-])",
    re.IGNORECASE,
)


def trimmed(page: str) -> str:
    """Gives the page without inline data, and with no more attributes than can matter."""
    if len(page) <= MAX_WITH_BASE64:
        page = _BASE64.sub(",", page)
    if len(page) > MAX_LENGTH:
        raise Unusable(f"the page is too large (the limit is {MAX_LENGTH // 10**6} MB of HTML)")
    return "".join(_without_crowding(page))


def _without_crowding(page: str) -> Iterator[str]:
    """Gives a page in pieces. Past the limit, a tag keeps only the attributes that we read."""
    position = 0
    while True:
        found = _UNCROWDED.match(page, position) or _CROWDED_TAG.match(page, position)
        if not found:
            return
        yield found[0]
        position = found.end()
        while found.re is _CROWDED_TAG:
            attribute = _NEXT_ATTRIBUTE.match(page, position)
            if not attribute:
                break
            if _MEANINGFUL.match(attribute[0]):
                yield attribute[0]
            position = attribute.end()


def parsed(page: str) -> Element | None:
    """Parses a page, without its scripts and styles; None if it is too large or too deep."""
    if page.count("<") > MAX_TAGS:
        return None
    source = _MISREAD.sub("", page).encode(errors="replace")
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(source, parser)
    if any(error.level == etree.ErrorLevels.FATAL for error in parser.error_log):
        return None
    if root is None:
        return etree.Element("html")
    etree.strip_elements(root, "script", "style", with_tail=False)
    for element in root.iter(*_RAW_TEXT):
        element.tag = "div"  # lxml writes their text out unescaped, which would make it markup
    if "data:" in page:
        for element in root.iter("a", "img", "audio", "video", "source"):
            address = "href" if element.tag == "a" else "src"
            if element.get(address, "").lstrip().startswith("data:"):
                element.set(address, "")
    return root


def assignable(text: str | None) -> str:
    """Gives a text that lxml lets us put back into the tree."""
    return _NOT_XML.sub(" ", text) if text else ""


def by_attribute(root: Element) -> Attributes:
    """Lists the elements that have each attribute. One pass is quicker than a search for each."""
    found: Attributes = defaultdict(list)
    for element in root.iter():
        for name in element.keys():  # noqa: SIM118  (going through an element gives its children)
            found[name].append(element)
    return found


def words_of(element: Element) -> str:
    return str(element.xpath("normalize-space()"))
