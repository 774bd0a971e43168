"""Prepares the parts of a docx file for the reader."""

import functools
import re

from lxml.etree import _Element as Element

from ..symbols import PRIVATE, as_drawn, symbol_font
from .marks import DOWN, MIN_SHIFT, UP, Look, check_box
from .xml_parts import Parts, attribute, name_of, namespace_of

MAX_ANCESTORS = 20  # A style has at most this many. A damaged file may link them in a ring.

_HOLDS_TEXT = re.compile(r"word/(document|footnotes|endnotes)[^/]*\.xml", re.IGNORECASE)
_CODE = re.compile(r"[0-9A-Fa-f]{2,4}")
_SHIFT = re.compile(r"-?\d{1,4}")
_INDEX = re.compile(r"\d{1,4}")
_SCRIPTS = {"superscript": UP, "subscript": DOWN}


def prepare(parts: Parts) -> None:
    styles = _Styles(parts.parsed("word/styles.xml"))
    for name in filter(_HOLDS_TEXT.fullmatch, list(parts.contents)):
        parts.change(name, lambda root: _prepare(root, styles))


class _Styles:
    def __init__(self, root: Element | None) -> None:
        found = [] if root is None else root.iterchildren("{*}style")
        self._by_name = {attribute(style, "styleId"): style for style in found}

    def applied_to(self, look: Look, name: str) -> Look:
        """Changes a look as this style does, after those that it is based on."""
        chain: list[Element] = []
        while name in self._by_name and len(chain) < MAX_ANCESTORS:
            chain.append(self._by_name[name])
            name = attribute(chain[-1].find("{*}basedOn"), "val")
        for style in reversed(chain):
            for properties in style.iterchildren("{*}rPr"):
                look = _changed(look, properties, styles=None)
        return look


def _prepare(root: Element, styles: _Styles) -> None:
    w = namespace_of(root)
    for ruby in list(root.iter(f"{w}ruby")):
        _keep_only_the_base(ruby)
    for data in list(root.iter(f"{w}ffData")):
        _write_out_field(data, w)

    looks = _looks_of_runs(root, styles, w)
    for run, look in looks.items():
        for text in run.iterchildren(f"{w}t"):
            text.text = look.applied(text.text or "")
    for element in list(root.iter(f"{w}sym", f"{w}noBreakHyphen")):
        run = next(element.iterancestors())
        _write_out_character(element, looks.get(run, Look()), w)


def _looks_of_runs(root: Element, styles: _Styles, w: str) -> dict[Element, Look]:
    """Finds the runs that do not look plain."""
    looks: dict[Element, Look] = {}
    # Of a paragraph's style, only hiding counts. A raised paragraph is no superscript.
    hides = functools.cache(lambda name: styles.applied_to(Look(), name).is_hidden)
    for use in root.iter(f"{w}pStyle"):
        if hides(attribute(use, "val")):
            paragraph = next(use.iterancestors(f"{w}p"), use)
            looks |= dict.fromkeys(paragraph.iter(f"{w}r"), Look(is_hidden=True))
    for properties in root.iter(f"{w}rPr"):
        run = properties.getparent()
        if run is not None and run.tag == f"{w}r":
            look = _changed(looks.pop(run, Look()), properties, styles)
            if any(look):
                looks[run] = look
    return looks


def _changed(look: Look, properties: Element, styles: _Styles | None) -> Look:
    """Changes a look by a run's properties, among which its style comes first."""
    for each in properties:
        match name_of(each):
            case "rStyle" if styles:
                look = styles.applied_to(look, attribute(each, "val"))
            case "vertAlign":
                look = look._replace(script=_SCRIPTS.get(attribute(each, "val"), ""))
            case "position":
                shift = _SHIFT.match(attribute(each, "val"))
                if shift and abs(int(shift[0])) >= MIN_SHIFT:
                    look = look._replace(script=UP if int(shift[0]) > 0 else DOWN)
            case "vanish":
                look = look._replace(is_hidden=_is_on(each))
            case "rFonts" if attribute(each, "ascii"):
                look = look._replace(font=symbol_font(attribute(each, "ascii")))
    return look


def _is_on(flag: Element | None) -> bool:
    return flag is not None and attribute(flag, "val") not in ("0", "false", "off")


def _keep_only_the_base(ruby: Element) -> None:
    """Unwraps a word that has its pronunciation above it, as in Japanese. The reader drops both."""
    run = ruby.getparent()
    if run is None or run.getparent() is None:
        return
    for base_run in reversed(ruby.findall("{*}rubyBase/*")):
        run.addnext(base_run)
    run.remove(ruby)


def _write_out_character(element: Element, look: Look, w: str) -> None:
    """Turns a symbol or a hyphen that is stored as an element into text."""
    code = attribute(element, "char")
    character = chr(int(code, 16)) if _CODE.fullmatch(code) else "-"
    # A symbol has its own font, which is not the run's.
    font = symbol_font(attribute(element, "font"))
    if font:
        character = as_drawn(character, font)
    element.clear()
    element.tag = f"{w}t"
    if character.isprintable() or PRIVATE.match(character):  # XML can hold no control character
        element.text = look._replace(font="").applied(character)


def _write_out_field(data: Element, w: str) -> None:
    """Writes what a form's check box or list shows before the field's start."""
    start = data.getparent()
    if start is None or start.getparent() is None:
        return
    text = start.makeelement(f"{w}t")
    box, choices = data.find(f"{w}checkBox"), data.find(f"{w}ddList")
    if box is not None:
        text.text = check_box(_is_on(_first_of(box, "checked", "default")))
    elif choices is not None:
        chosen = attribute(_first_of(choices, "result", "default"), "val")
        index = int(chosen) if _INDEX.fullmatch(chosen) else 0
        entries = choices.findall(f"{w}listEntry")
        text.text = attribute(entries[index], "val") if index < len(entries) else ""
    start.addprevious(text)


def _first_of(parent: Element, wanted: str, otherwise: str) -> Element | None:
    found = parent.find(f"{{*}}{wanted}")
    return parent.find(f"{{*}}{otherwise}") if found is None else found
