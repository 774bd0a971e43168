"""Prepares the parts of an odt or odp file for the reader."""

import re

from ..symbols import symbol_font
from .marks import DOWN, HIDDEN_SLIDE, SLIDE, UP, Look, first, in_xml

_STYLE = re.compile(rb'<style:style style:name="([^"]+)"((?:[^<]++|<(?!/?style:style[ >]))*+)')
_STYLED = re.compile(rb'(<text:(?:span|p|h) text:style-name="([^"]+)"[^>]*>)([^<]+)')
# The reader would run a comment, its author and its date into the sentence.
_COMMENT = re.compile(
    rb"<office:annotation[ >](?:[^<]++|<(?!/?office:annotation[ >]))*+</office:annotation>"
)
_CHECK_BOX = re.compile(rb"<field:fieldmark [^>]*FORMCHECKBOX[^>]*>(?:<field:param [^>]*>)*")
_PAGE = re.compile(rb"<draw:page(?: [^>]*[^/])?>")
_MARK = (
    '<draw:frame presentation:class="title"><draw:text-box>'
    "<text:p>{}</text:p></draw:text-box></draw:frame>"
)


def prepared(parts: dict[str, bytes]) -> dict[str, bytes]:
    xml = parts.get("content.xml", b"")
    styles = dict(_STYLE.findall(parts.get("styles.xml", b"") + xml))
    looks = {name: _look(style) for name, style in styles.items()}

    def page(start: re.Match[bytes]) -> bytes:
        style = styles.get(first(rb'draw:style-name="([^"]+)', start[0]).encode(), b"")
        mark = HIDDEN_SLIDE if b'presentation:visibility="hidden"' in style else SLIDE
        return start[0] + _MARK.format(mark).encode()

    xml = _COMMENT.sub(b"", xml)
    xml = _STYLED.sub(lambda run: run[1] + looks.get(run[2], Look()).applied(run[3]), xml)
    xml = _CHECK_BOX.sub(lambda box: in_xml("☒" if b'"true"' in box[0] else "☐") + box[0], xml)
    return parts | {"content.xml": _PAGE.sub(page, xml)}


def _look(style: bytes) -> Look:
    position = first(rb'text-position="(super|sub|-?[1-9])', style)
    return Look(
        position and (DOWN if position.startswith(("sub", "-")) else UP),
        b'text:display="none"' in style,
        symbol_font(first(rb'style:font-name="([^"]+)', style)),
    )
