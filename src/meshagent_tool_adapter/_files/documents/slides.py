"""Prepares the parts of a pptx file for the reader."""

import re

from lxml import etree
from lxml.etree import _Element as Element

from ..symbols import PRIVATE, as_drawn, symbol_font
from ..unusable import Unusable
from .marks import DOWN, HIDDEN_SLIDE, SLIDE, UP, Look
from .xml_parts import Parts, attribute, name_of

_HOLDS_TEXT = re.compile(r"ppt/(slides|notesSlides|diagrams)/[^/]+\.xml", re.IGNORECASE)
_RISE = re.compile(r"-?[1-9]")  # "30000", "-25%"
# A text box, which the reader writes before the rest of its slide.
_MARK = (
    '<p:sp xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" '
    'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">'
    '<p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr/></p:nvSpPr><p:spPr/><p:txBody>'
    "<a:bodyPr/><a:p><a:r><a:t>{}</a:t></a:r></a:p></p:txBody></p:sp>"
)


def prepare(parts: Parts) -> None:
    presentation = parts.parsed("ppt/presentation.xml")
    if presentation is not None and presentation.find("{*}sldIdLst/{*}sldId") is None:
        raise Unusable("the presentation has no slides")
    for name in filter(_HOLDS_TEXT.fullmatch, list(parts.contents)):
        parts.change(name, _prepare)


def _prepare(root: Element) -> None:
    for run in root.iter("{*}r"):
        properties, text = run.find("{*}rPr"), run.find("{*}t")
        if properties is not None and text is not None and text.text:
            text.text = _marked(text.text, properties)
    shapes = root.find("{*}cSld/{*}spTree")
    if name_of(root) == "sld" and shapes is not None:
        mark = HIDDEN_SLIDE if root.get("show") in ("0", "false") else SLIDE
        shapes.insert(0, etree.fromstring(_MARK.format(mark)))


def _marked(text: str, properties: Element) -> str:
    """Gives a run's text as it is drawn, with the marks that its properties call for."""
    # The font for symbols draws only the private-use characters. The run's words have their own.
    for_symbols = symbol_font(attribute(properties.find("{*}sym"), "typeface"))
    for_words = symbol_font(attribute(properties.find("{*}latin"), "typeface"))

    def drawn(character: re.Match[str]) -> str:
        font = for_symbols if for_symbols and PRIVATE.match(character[0]) else for_words
        return as_drawn(character[0], font) if font else character[0]

    if for_symbols or for_words:
        text = re.sub(".", drawn, text)
    rise = _RISE.match(attribute(properties, "baseline"))
    if rise is None:
        return text
    return Look(DOWN if rise[0].startswith("-") else UP).applied(text)
