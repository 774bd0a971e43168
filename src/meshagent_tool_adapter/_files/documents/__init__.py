"""Word processing documents, slides and e-books: attached, or as Markdown."""

import re
from typing import Any

from ..._base.model import HintedText, Options, Part
from .. import archive, office, omissions, symbols
from ..file import File
from ..kinds import Unusable
from . import charts, marks, old_formats, open_document, rtf, slides, word

_SLIDES = ("pptx", "ppt", "odp")
# The field for a page's number, which is on every page of speaker's notes.
_PAGE_NUMBER = re.compile(r"^(?:>\n)?> \\(?:\*|<[\w#]+>)$\n?", re.MULTILINE)
_HTML_SCRIPT = re.compile(rb"(<su([pb])(?: [^>]*)?>)([^<]+)(?=</su)")
_CHANGES = rb"<(w:ins|w:del|w:moveTo|text:changed-region) |\\(deleted|revised)\b"
_UNMARKED = (
    rb'<p:cNvPr [^>]*hidden="(1|true)"|<text:(hidden-|section [^>]*display="(none|condition)")'
    rb'|<\w+ [^>]*(display: ?none|hidden=")'
)


def read(file: File, options: Options) -> list[Part]:
    extension = str(file.office)
    if not office.is_sound(file.data, extension):
        raise Unusable(office.DAMAGED)
    obstacle = None
    if extension not in office.NOT_TAKEN and not (obstacle := file.obstacle(options)):
        return [file.attached(extension, office.TYPES[extension])]
    try:
        text, remarks = _as_text(file.data, extension)
    except Unusable as reason:
        raise Unusable(f"{obstacle}, and {reason}" if obstacle else reason) from reason
    return [HintedText(text=text, hint="md"), file.converted(obstacle, remarks)]


def markdown(data: bytes, extension: Any) -> str:
    import anydoc

    try:
        return anydoc.to_markdown_bytes(data, extension, ocr="reject")
    except anydoc.EncryptedError as error:
        raise Unusable(office.LOCKED) from error
    except anydoc.ResourceLimitError as error:
        raise Unusable(f"the document is too large to read (past {error.limit})") from error
    except anydoc.ConvertError as error:
        too_old = ", or is from before Office 97" if extension in ("doc", "ppt") else ""
        raise Unusable(office.DAMAGED + too_old) from error


def _as_text(data: bytes, extension: str) -> tuple[str, list[str]]:
    if extension in ("pages", "key"):
        raise Unusable("the text of an iWork document cannot be read")
    is_zipped = data.startswith(b"PK")
    parts = archive.unpacked(data) if is_zipped else {extension: data}
    if b"sldId " not in parts.get("ppt/presentation.xml", b"sldId ") and _is_xml(parts):
        raise Unusable("the presentation has no slides")
    prepared = _PREPARERS.get(extension, dict)(parts)
    tables = charts.take_out(prepared)
    text = markdown(archive.packed(prepared) if is_zipped else prepared[extension], extension)
    if extension in _SLIDES:
        text = _PAGE_NUMBER.sub("", text)
    if not re.sub(f"(#+ )?[{marks.SLIDE}{marks.HIDDEN_SLIDE}]", "", text).strip():
        raise Unusable("the document's body holds no text")
    # What is left of a symbol font's characters. Only Symbol has letters.
    font = "" if is_zipped or "dings".encode("utf-16-le") in data else "symbol"
    text = symbols.PRIVATE.sub(lambda character: symbols.as_drawn(character[0], font), text)
    return marks.spelled(text, tables), _remarks(parts, extension, text)


def _is_xml(parts: dict[str, bytes]) -> bool:
    return parts["ppt/presentation.xml"].rstrip().endswith(b"presentation>")


def _book_prepared(parts: dict[str, bytes]) -> dict[str, bytes]:
    def marked(run: re.Match[bytes]) -> bytes:
        return run[1] + marks.Look(marks.UP if run[2] == b"p" else marks.DOWN).applied(run[3])

    return {name: _HTML_SCRIPT.sub(marked, page) for name, page in parts.items()}


_PREPARERS = {
    "docx": word.prepared,
    "pptx": slides.prepared,
    "odt": open_document.prepared,
    "odp": open_document.prepared,
    "rtf": rtf.prepared,
    "epub": _book_prepared,
}


def _remarks(parts: dict[str, bytes], extension: str, text: str) -> list[str]:
    missing = omissions.left_out(parts)
    unmarked: list[str] = []
    if extension == "doc":
        missing, unmarked = old_formats.of_doc(parts["doc"])
    elif extension == "ppt":
        unmarked = old_formats.of_ppt(parts["ppt"])
    elif omissions.has(parts, omissions.BODY, _UNMARKED) or word.hides_paragraphs(parts):
        unmarked = ["some hidden text"]
    remarks = [omissions.sentence([*missing, "layout"])]
    if unmarked:
        remarks.append(f"Not told apart from ordinary text: {', '.join(unmarked)}.")
    if omissions.has(parts, omissions.BODY, _CHANGES):
        remarks.append("Tracked changes read as if they were accepted.")
    if extension in _SLIDES and "\n> " in text:
        remarks.append("The speaker's notes follow `>`.")
    return remarks
