"""Names what a document has and its text lacks, so that nothing is dropped in silence."""

import re

BODY = r"word/(document|footnotes)\d*\.xml|ppt/slides/[^/]+|content\.xml|rtf|.*\.x?html?"
_SHEET = r"xl/worksheets/[^/]+|content\.xml"
_DRAWING = r"xl/drawings/[^/]+\.xml"
_OPEN_MARGIN = rb'<style:(header|footer)(?![^>]*display="false")[^>]*(?<!/)>'
_WORDS = rb"(?:<(?!/style:)[^>]*>|\s)*+[^<]"

# What is left out; the parts in which to look; and what shows it there.
_LEFT_OUT = (
    ("pictures", f"{BODY}|{_DRAWING}", rb"<(a:blip|v:imagedata|img) |\\pict\b"),
    ("pictures", r"content\.xml", rb'<draw:image (?![^>]*href="[./]*ObjectReplacements)'),
    ("pictures", "ppt", rb"\x07\xf0\x24\0\0\0"),
    ("charts", r"xl/charts/[^/]+|.*/chartEx\d*\.xml", rb"\A"),
    ("charts", r"Object \d+/content\.xml", rb"<chart:chart "),
    ("embedded objects", BODY, rb"<(o:OLEObject|p:oleObj|w:altChunk|draw:object-ole) |\\objdata"),
    ("embedded objects", "ppt", rb"\x0f\0\xcc\x0f"),
    ("comments", BODY, rb"<(w:commentReference|office:annotation)[ >]|\\annotation\b"),
    ("comments", r"xl/comments.*|ppt/comments/[^/]+", rb"\A"),
    ("comments", "ppt", rb"\x0f\0\xe0\x2e"),
    ("text boxes", _DRAWING, rb"<a:t>"),
    ("form controls", BODY, rb"<(draw:control|w:control) "),
    ("form controls", _SHEET, rb"<control "),
    ("form controls", "rtf", rb"FORMCHECKBOX[ }]*\{\\fldrslt"),  # saved without its state
    ("link targets", r"content\.xml", rb"(?s)\A(?>.*?<office:spreadsheet).*<text:a "),
    ("link targets", r"xl/worksheets/_rels/.*", rb'/hyperlink"'),
    ("headers or footers", r"word/(header|footer)\d*\.xml", rb"<w:t[ >]"),
    ("headers or footers", r"ppt/slides/[^/]+", rb'type="ftr"(?:[^<]++|<(?!/p:sp>|a:t>))*+<a:t>'),
    ("headers or footers", _SHEET, rb"<(odd|even|first)(Header|Footer)>[^<]"),
    ("headers or footers", r"styles\.xml", _OPEN_MARGIN + _WORDS),
    ("headers or footers", r"content\.xml", rb"<presentation:footer-decl [^>]*>[^<]"),
    ("headers or footers", "rtf", rb"\{\\(header|footer)[lrf]?\b(\\\w+-?\d*|[{\s])*+[^}]"),
)


def left_out(parts: dict[str, bytes]) -> list[str]:
    """`parts` are an archive's members, or the whole file under its extension."""
    return [what for what, where, sign in _LEFT_OUT if has(parts, where, sign)]


def has(parts: dict[str, bytes], where: str, sign: bytes) -> bool:
    wanted = re.compile(where)
    return any(wanted.fullmatch(name) and re.search(sign, part) for name, part in parts.items())


def sentence(missing: list[str]) -> str:
    return f"Left out: {', '.join(dict.fromkeys(missing))}."
