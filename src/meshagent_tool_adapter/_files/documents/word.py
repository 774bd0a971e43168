"""Prepares the parts of a docx file for the reader."""

import functools
import re
from collections.abc import Callable

from ..symbols import as_drawn, symbol_font
from .marks import DOWN, UP, Look, first, in_xml

_ON = rb'(?! w:val="(?:0|false|off)")'
_STYLE = re.compile(rb'<w:style [^>]*w:styleId="([^"]+)"((?:[^<]++|<(?!/?w:style[ >]))*+)')
# A run's present properties, and what follows them in that run.
_RUN = re.compile(
    rb"(<w:r(?: [^>]*)?>\s*<w:rPr>(?:[^<]++|<(?!/w:rPr>|w:rPrChange|w:r[ >]))*+)"
    rb"((?:[^<]++|<(?!/?w:r[ >]))*+)"
)
_TEXT = re.compile(rb"(<w:t(?: [^>]*)?>)([^<]+)")
_FIELD = re.compile(rb"<w:fldChar [^>]*>\s*<w:ffData>(?:[^<]++|<(?!/?w:ffData))*+")
# The reader drops a word that has its pronunciation written above it, as in Japanese.
_RUBY_START = re.compile(rb"<w:ruby>.{0,4000}?<w:rubyBase>", re.DOTALL)
_RUBY_END = b"</w:rubyBase></w:ruby>"


def prepared(parts: dict[str, bytes]) -> dict[str, bytes]:
    styles = _styles(parts)

    @functools.cache
    def look(properties: bytes) -> Look:
        return _look(properties + styles.get(first(rb'<w:rStyle w:val="([^"]+)', properties), b""))

    return {name: _prepared(xml, look) if b"</w:r>" in xml else xml for name, xml in parts.items()}


def hides_paragraphs(parts: dict[str, bytes]) -> bool:
    """Whether a paragraph is hidden by its style, which is not marked."""
    hiding = [name for name, style in _styles(parts).items() if _look(style).is_hidden]
    uses = [f'<w:pStyle w:val="{name}"'.encode() for name in hiding[:20]]
    return any(use in xml for use in uses for name, xml in parts.items() if "/document" in name)


def _styles(parts: dict[str, bytes]) -> dict[str, bytes]:
    found = _STYLE.findall(parts.get("word/styles.xml", b""))
    return {name.decode(errors="replace"): style for name, style in found}


def _prepared(xml: bytes, look: Callable[[bytes], Look]) -> bytes:
    def run(found: re.Match[bytes]) -> bytes:
        own = look(found[1].partition(b">")[2])
        if not any(own):
            return found[0]
        # A symbol names its own font.
        text = _TEXT.sub(lambda text: text[1] + own.applied(text[2]), found[2])
        return found[1] + _written_out(text, own._replace(font=""))

    if _RUBY_END in xml:
        xml = _RUBY_START.sub(b"</w:r>", xml).replace(_RUBY_END, b"<w:r>")
    xml = _written_out(_RUN.sub(run, xml), Look())
    return _FIELD.sub(lambda field: b"<w:t>%s</w:t>%s" % (_filled(field[0]), field[0]), xml)


def _look(properties: bytes) -> Look:
    script = first(rb'<w:vertAlign w:val="(\w+)', properties)
    rise = int(first(rb'<w:position w:val="(-?\d{1,4})', properties) or 0)  # half-points
    is_up, is_down = script == "superscript" or rise >= 6, script == "subscript" or rise <= -6
    return Look(
        UP if is_up else DOWN if is_down else "",
        bool(re.search(rb"<w:vanish\b" + _ON, properties)),
        symbol_font(first(rb'<w:rFonts [^>]*w:ascii="([^"]+)', properties)),
    )


def _written_out(xml: bytes, look: Look) -> bytes:
    """Characters that are stored as elements."""

    def character(element: re.Match[bytes]) -> bytes:
        code = first(rb'w:char="([0-9A-Fa-f]{2,4})"', element[0])
        text = chr(int(code, 16)) if code else "-"
        font = symbol_font(first(rb'w:font="([^"]+)', element[0]))
        return b"<w:t>%s</w:t>" % look.applied(in_xml(as_drawn(text, font) if font else text))

    return re.sub(rb"<w:(?:sym [^>]*|noBreakHyphen\s*)/>", character, xml)


def _filled(field: bytes) -> bytes:
    """What a form's check box or list shows."""
    if b"<w:checkBox>" in field:
        state = b"<w:checked" if b"<w:checked" in field else b"<w:default"
        return in_xml("☒" if re.search(state + _ON, field) else "☐")
    chosen = first(rb'<w:result w:val="(\d{1,4})', field)
    index = int(chosen or first(rb'<w:ddList>\s*<w:default w:val="(\d{1,4})', field) or 0)
    return b"".join(re.findall(rb'<w:listEntry w:val="([^"]*)', field)[index : index + 1])
