"""Names what a document has and its text lacks, so that nothing is dropped in silence.

Only whether a thing is there matters, so the parts are searched and not parsed: a sheet may be far
too large for a tree. No sign depends on a namespace's prefix.
"""

import re
from typing import NamedTuple

# The names of parts. A file that is no archive is one part, named by its extension.
_WORD = r"word/(document|footnotes)\d*\.xml"
_SLIDE = r"ppt/slides/[^/]+"
_OPEN = r"content\.xml"
_PAGE = r".*\.x?html?"
_SHEET = r"xl/worksheets/[^/]+"
_DRAWING = r"xl/drawings/[^/]+\.xml"

_ANY_PART = rb"\A"


def _tag(names: str) -> bytes:
    """Writes the pattern for the start of an element with one of these names, in any namespace."""
    return rf"<(?:[\w.-]++:)?(?:{names})(?=[\s/>])".encode()


# <style:header><text:p>Draft</text:p></style:header>, unless it is switched off or empty.
_SHOWN_MARGIN = _tag("header|footer") + rb'(?![^>]*display="false")[^>]*(?<!/)>'
_HAS_WORDS = rb"(?:<(?!/[\w.-]*:?(?:header|footer)>)[^>]*>|\s)*+[^<]"
# <p:ph type="ftr"/>...<a:t>, before that shape ends.
_FILLED_FOOTER = rb'type="ftr"(?:[^<]++|<(?!/[\w.-]*:?sp>|[\w.-]*:?t>))*+<[\w.-]*:?t>'


class _Sign(NamedTuple):
    what: str  # the name of what is left out
    where: str  # the parts in which to look
    pattern: bytes


_LEFT_OUT = (
    _Sign("pictures", f"{_WORD}|{_SLIDE}|{_PAGE}|{_DRAWING}", _tag("blip|imagedata|img")),
    _Sign("pictures", _OPEN, _tag("image") + rb'(?![^>]*href="[./]*ObjectReplacements)'),
    _Sign("pictures", "rtf", rb"\\pict\b"),
    _Sign("pictures", "ppt", rb"\x07\xf0\x24\0\0\0"),
    _Sign("charts", r"xl/charts/[^/]+", _ANY_PART),
    _Sign("charts", r"Object \d+/content\.xml", _tag("chart")),
    _Sign("embedded objects", f"{_WORD}|{_SLIDE}", _tag("OLEObject|oleObj|altChunk")),
    _Sign("embedded objects", _OPEN, _tag("object-ole")),
    _Sign("embedded objects", "rtf", rb"\\objdata"),
    _Sign("embedded objects", "ppt", rb"\x0f\0\xcc\x0f"),
    _Sign("comments", _WORD, _tag("commentReference")),
    # A formula's source is no comment.
    _Sign("comments", _OPEN, _tag("annotation") + rb"(?! encoding=)"),
    _Sign("comments", "rtf", rb"\\annotation\b"),
    _Sign("comments", r"xl/comments.*|ppt/comments/[^/]+", _ANY_PART),
    _Sign("comments", "ppt", rb"\x0f\0\xe0\x2e"),
    _Sign("text boxes", _DRAWING, _tag("t")),
    _Sign("form controls", f"{_WORD}|{_OPEN}", _tag("control")),
    _Sign("form controls", _SHEET, rb"control shapeId="),
    # The box was saved without its state.
    _Sign("form controls", "rtf", rb"FORMCHECKBOX[ }]*\{\\fldrslt"),
    _Sign("link targets", _OPEN, rb"(?s)\A(?>.*?:spreadsheet[\s>]).*:a [^<>]*href="),
    _Sign("link targets", r"xl/worksheets/_rels/.*", rb'/hyperlink"'),
    _Sign("headers or footers", r"word/(header|footer)\d*\.xml", _tag("t")),
    _Sign("headers or footers", _SLIDE, _FILLED_FOOTER),
    _Sign("headers or footers", _SHEET, rb"(odd|even|first)(Header|Footer)>[^<\s]"),
    _Sign("headers or footers", r"styles\.xml", _SHOWN_MARGIN + _HAS_WORDS),
    _Sign("headers or footers", _OPEN, rb"footer-decl [^>]*>[^<]"),
    _Sign("headers or footers", "rtf", rb"\{\\(header|footer)[lrf]?\b(\\\w+-?\d*|[{\s])*+[^}]"),
)


def left_out(parts: dict[str, bytes]) -> list[str]:
    """Lists what the parts hold and the text lacks, such as "pictures"."""
    return [sign.what for sign in _LEFT_OUT if has(parts, sign.where, sign.pattern)]


def has_pictures(parts: dict[str, bytes]) -> bool:
    signs = (sign for sign in _LEFT_OUT if sign.what == "pictures")
    return any(has(parts, sign.where, sign.pattern) for sign in signs)


def has_tracked_changes(parts: dict[str, bytes]) -> bool:
    in_xml = has(parts, f"{_WORD}|{_OPEN}", _tag("ins|del|moveTo|changed-region"))
    return in_xml or has(parts, "rtf", rb"\\(deleted|revised)\b")


def has_unmarked_hidden_text(parts: dict[str, bytes]) -> bool:
    """Whether a shape, a field or a style sheet hides text. No mark is put on those."""
    by_condition = _tag("hidden-text|hidden-paragraph") + rb'|display="condition"'
    return (
        has(parts, _SLIDE, rb'cNvPr [^>]*hidden="(1|true)"')
        or has(parts, _OPEN, by_condition)
        or has(parts, _PAGE, rb'<\w+ [^>]*(display: ?none|hidden=")')
    )


def has(parts: dict[str, bytes], where: str, pattern: bytes) -> bool:
    """Whether the pattern is found in a part whose name matches `where`."""
    wanted = re.compile(where)
    return any(wanted.fullmatch(name) and re.search(pattern, part) for name, part in parts.items())


def sentence(missing: list[str]) -> str:
    return f"Left out: {', '.join(dict.fromkeys(missing))}."
