"""Marks, in a document's source, what its reader would lose: superscripts, and a slide's start.

Without the marks, ten to the sixth reads as 106. They are private-use characters on their way
through the reader, which would escape `^` and `~`. Words under a reading aid are freed too.
"""

import re
import struct

SLIDE = "\U0010fff0"
_UP, _DOWN = "\U0010fff1", "\U0010fff2"

_WORD_RUN = re.compile(
    rb'(<w:vertAlign w:val="su(per|b)script"\s*/>'
    rb"(?:(?!</w:r>|</w:pPr>).){0,400}?<w:t(?: [^>]*)?>)([^<]+)",
    re.DOTALL,
)
_SLIDE_RUN = re.compile(rb'(<a:rPr [^>]*baseline="(-?)[1-9](?:(?!</a:r>).){0,600}?<a:t>)([^<]+)')
_HTML_RUN = re.compile(rb"(<su([pb])(?: [^>]*)?>)([^<]+)(?=</su)")
_RTF_RUN = re.compile(rb"(\\su(per|b)(?![a-z]) ?(?:\s*\\[a-z]+-?\d* ?){0,20}+\s*)([^\\{}\r\n]+)")
_OPEN_STYLE = re.compile(
    rb'<style:style style:name="([^"]+)"[^>]*>\s*<style:text-properties [^>]*'
    rb'text-position="(super|sub|-?[1-9])'
)
_OPEN_SPAN = re.compile(rb'(<text:span text:style-name="([^"]+)">)([^<]+)')
_RUNS = {"docx": _WORD_RUN, "pptx": _SLIDE_RUN, "epub": _HTML_RUN}

# The reader drops a word that has its pronunciation written above it, as in Japanese.
_RUBY_START = re.compile(rb"<w:ruby>.{0,4000}?<w:rubyBase>", re.DOTALL)
_RUBY_END = b"</w:rubyBase></w:ruby>"

_PPTX_START = re.compile(rb"<p:grpSpPr\s*/>|</p:grpSpPr>")
_PPTX_MARK = (
    '<p:sp><p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr/></p:nvSpPr><p:spPr/><p:txBody>'
    f"<a:bodyPr/><a:p><a:r><a:t>{SLIDE}</a:t></a:r></a:p></p:txBody></p:sp>"
).encode()
_ODP_START = re.compile(rb"<draw:page(?: [^>]*[^/])?>")
_ODP_MARK = (
    '<draw:frame presentation:class="title"><draw:text-box>'
    f"<text:p>{SLIDE}</text:p></draw:text-box></draw:frame>"
).encode()


def marked(extension: str, source: bytes) -> bytes:
    """One part of a document."""
    if extension == "rtf":
        return _RTF_RUN.sub(lambda run: _wrapped(run, _rtf_mark(run[2])), source)
    if extension == "docx" and _RUBY_END in source:
        source = _RUBY_START.sub(b"</w:r>", source).replace(_RUBY_END, b"<w:r>")
    if pattern := _RUNS.get(extension):
        source = pattern.sub(lambda run: _wrapped(run, _mark(run[2])), source)
    elif styles := dict(_OPEN_STYLE.findall(source)):
        source = _OPEN_SPAN.sub(
            lambda span: _wrapped(span, _mark(styles[span[2]])) if span[2] in styles else span[0],
            source,
        )
    if extension == "pptx" and b"<p:sld " in source[:500]:
        return _PPTX_START.sub(lambda start: start[0] + _PPTX_MARK, source, count=1)
    if extension == "odp":
        return _ODP_START.sub(lambda start: start[0] + _ODP_MARK, source)
    return source


def spelled(text: str) -> str:
    text = text.replace(_UP * 2, "").replace(_DOWN * 2, "").replace(_UP, "^").replace(_DOWN, "~")
    return re.sub(f"#+ {SLIDE}", SLIDE, text) if SLIDE in text else text


def _mark(position: bytes) -> bytes:
    """As a character reference, which is right in any encoding."""
    lowered = position in (b"b", b"sub") or position.startswith(b"-")
    return b"&#%d;" % ord(_DOWN if lowered else _UP)


def _rtf_mark(position: bytes) -> bytes:
    units = struct.unpack("<2h", (_DOWN if position == b"b" else _UP).encode("utf-16-le"))
    return rb"{\uc0\u%d\u%d}" % units


def _wrapped(run: re.Match[bytes], mark: bytes) -> bytes:
    return run[1] + mark + run[3] + mark if run[3].strip() else run[0]
