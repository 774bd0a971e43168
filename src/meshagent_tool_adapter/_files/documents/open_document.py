"""Prepares the parts of an odt or odp file for the reader."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from ..symbols import symbol_font
from .marks import DOWN, HIDDEN_SLIDE, SLIDE, UP, Look, check_box
from .xml_parts import Parts, add_before, attribute, name_of

MAX_ANCESTORS = 20  # A style has at most this many. A damaged file may link them in a ring.

_ODF = "urn:oasis:names:tc:opendocument:xmlns"
_ANNOTATION = f"{{{_ODF}:office:1.0}}annotation"
_PAGE = f"{{{_ODF}:drawing:1.0}}page"
_PARAGRAPHS = (f"{{{_ODF}:text:1.0}}p", f"{{{_ODF}:text:1.0}}h")
_RAISED = re.compile(r"super|[1-9]")  # "super 58%", "33% 58%"
_LOWERED = re.compile(r"sub|-[1-9]")
# What stands in a paragraph without being part of its sentence.
_APART = frozenset({"note", "frame", "custom-shape", "g"})
# A title, which the reader writes before the rest of its slide.
_MARK = (
    f'<draw:frame xmlns:draw="{_ODF}:drawing:1.0" xmlns:text="{_ODF}:text:1.0" '
    f'xmlns:presentation="{_ODF}:presentation:1.0" presentation:class="title">'
    "<draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>"
)


def prepare(parts: Parts) -> None:
    named_styles = parts.parsed("styles.xml")
    parts.change("content.xml", lambda root: _prepare(root, _Styles(named_styles, root)))


class _Styles:
    def __init__(self, *roots: Element | None) -> None:
        found = (style for root in roots if root is not None for style in root.iter("{*}style"))
        self._by_name = {attribute(style, "name"): style for style in found}
        self._looks: dict[tuple[Look, str], Look] = {}

    def applied_to(self, look: Look, name: str) -> Look:
        """Changes a look as this style does. What the style leaves open stays as it is."""
        if (look, name) not in self._looks:
            changed = look
            for properties in self.properties(name, "text-properties"):
                changed = _changed(changed, properties)
            self._looks[look, name] = changed
        return self._looks[look, name]

    def properties(self, name: str, kind: str) -> Iterator[Element]:
        """Gives a style's properties of one kind, after those of its ancestors."""
        chain: list[Element] = []
        while name in self._by_name and name and len(chain) < MAX_ANCESTORS:
            chain.append(self._by_name[name])
            name = attribute(chain[-1], "parent-style-name")
        for style in reversed(chain):
            yield from style.iterchildren(f"{{*}}{kind}")


def _prepare(root: Element, styles: _Styles) -> None:
    # The reader would run a comment, its author and its date into the sentence.
    etree.strip_elements(root, _ANNOTATION, with_tail=False)
    for field in root.iter("{*}fieldmark"):
        if attribute(field, "type").endswith("FORMCHECKBOX"):
            add_before(field, check_box(any(attribute(each, "value") == "true" for each in field)))
    _mark(root, Look(), styles, is_in_a_sentence=False)
    for page in root.iter(_PAGE):
        properties = styles.properties(attribute(page, "style-name"), "drawing-page-properties")
        is_hidden = any(attribute(each, "visibility") == "hidden" for each in properties)
        page.insert(0, etree.fromstring(_MARK.format(HIDDEN_SLIDE if is_hidden else SLIDE)))


def _mark(element: Element, look: Look, styles: _Styles, is_in_a_sentence: bool) -> None:
    """Marks all the text in an element, with the look that it has from those around it."""
    name = name_of(element)
    if name in _APART:
        look, is_in_a_sentence = Look(is_hidden=look.is_hidden), False
    elif name == "section" and attribute(element, "display") == "none":
        look = look._replace(is_hidden=True)
    elif element.tag in _PARAGRAPHS or name in ("span", "a"):
        look = styles.applied_to(look, attribute(element, "style-name"))
        is_in_a_sentence |= element.tag in _PARAGRAPHS

    is_marked = is_in_a_sentence and any(look)
    if is_marked and name and element.text:
        element.text = look.applied(element.text)
    for child in element:
        _mark(child, look, styles, is_in_a_sentence)
        if is_marked and child.tail:
            child.tail = look.applied(child.tail)


def _changed(look: Look, properties: Element) -> Look:
    position = attribute(properties, "text-position")
    if _RAISED.match(position):
        look = look._replace(script=UP)
    elif _LOWERED.match(position):
        look = look._replace(script=DOWN)
    elif position:
        look = look._replace(script="")
    display = attribute(properties, "display")
    if display:
        look = look._replace(is_hidden=display == "none")
    font = attribute(properties, "font-name")
    return look._replace(font=symbol_font(font)) if font else look
