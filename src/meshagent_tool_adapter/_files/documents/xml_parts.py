"""Opens the XML parts of a zipped document, so that they can be changed for the reader."""

from collections.abc import Callable

from lxml import etree
from lxml.etree import _Element as Element

# Tags and attributes in one part. Each takes some 150 bytes as a tree, and the reader itself
# refuses a part of two million elements.
MAX_NODES = 6_000_000


class Parts:
    """A document's parts by their names. One that cannot be parsed stays as it is."""

    def __init__(self, contents: dict[str, bytes]) -> None:
        self.contents = dict(contents)
        self.has_unread = False  # A part was too large, or was not sound XML.

    def parsed(self, name: str) -> Element | None:
        content = self.contents.get(name)
        if content is None:
            return None
        if content.count(b"<") + content.count(b"=") <= MAX_NODES:
            parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
            try:
                return etree.fromstring(content, parser)
            except etree.XMLSyntaxError:
                pass
        self.has_unread = True
        return None

    def change(self, name: str, change: Callable[[Element], None]) -> None:
        """Lets a function change a part's tree."""
        root = self.parsed(name)
        if root is not None:
            change(root)
            self.contents[name] = etree.tostring(root, encoding="utf-8", xml_declaration=True)


def name_of(element: Element) -> str:
    """Gives a tag without its namespace. A comment and an entity have none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def namespace_of(element: Element) -> str:
    """Gives what stands before a tag's own name, with its braces."""
    return str(element.tag).removesuffix(name_of(element))


def attribute(element: Element | None, name: str) -> str:
    """Gives an attribute in any namespace, or nothing if it or the element is missing."""
    for key, value in [] if element is None else element.items():
        if str(key).rpartition("}")[2] == name:
            return str(value)
    return ""


def add_before(element: Element, text: str) -> None:
    """Adds text to the parent's own, just before this element."""
    previous, parent = element.getprevious(), element.getparent()
    if previous is not None:
        previous.tail = (previous.tail or "") + text
    elif parent is not None:
        parent.text = (parent.text or "") + text
