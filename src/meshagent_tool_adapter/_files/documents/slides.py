"""Prepares the parts of a pptx file for the reader."""

import re

from ..symbols import PRIVATE, symbol_font
from .marks import DOWN, HIDDEN_SLIDE, SLIDE, UP, Look, first

_RUN = re.compile(rb"(<a:rPr (?:[^<]++|<(?!/a:r>|a:t>|a:rPr))*+<a:t>|<a:rPr>.{0,600}?<a:t>)([^<]+)")
_START = re.compile(rb"<p:grpSpPr\s*/>|</p:grpSpPr>")
_MARK = (
    '<p:sp><p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr/></p:nvSpPr><p:spPr/><p:txBody>'
    "<a:bodyPr/><a:p><a:r><a:t>{}</a:t></a:r></a:p></p:txBody></p:sp>"
)


def prepared(parts: dict[str, bytes]) -> dict[str, bytes]:
    return {name: _numbered(_RUN.sub(_marked, xml)) for name, xml in parts.items()}


def _marked(run: re.Match[bytes]) -> bytes:
    rise = first(rb'baseline="(-?[1-9])', run[1])
    font = symbol_font(first(rb'<a:latin typeface="([^"]+)', run[1]))
    if PRIVATE.fullmatch(run[2].decode(errors="replace").strip()[:1]):
        font = symbol_font(first(rb'<a:sym typeface="([^"]+)', run[1])) or font
    return run[1] + Look(rise and (DOWN if rise[0] == "-" else UP), font=font).applied(run[2])


def _numbered(xml: bytes) -> bytes:
    if not (slide := re.search(rb"<p:sld [^>]*", xml[:5000])):
        return xml
    mark = _MARK.format(HIDDEN_SLIDE if re.search(rb'show="(0|false)"', slide[0]) else SLIDE)
    return _START.sub(lambda start: start[0] + mark.encode(), xml, count=1)
