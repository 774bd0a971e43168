"""Word processing documents, slides and e-books: attached, or as Markdown.

The reader, anydoc, drops some things that change a text's meaning. So each format's module first
marks those in the document's source, and `marks` spells them out in the reader's text.
"""

import re
from typing import Any

from ..._base.internal_chunks import HintedText, Part
from ..._base.options import Options
from .. import archive, office, omissions, symbols
from ..file import File
from ..unusable import DAMAGED, LOCKED, Unusable
from . import book, charts, marks, old_formats, open_document, rtf, slides, word
from .xml_parts import Parts

_SLIDES = ("pptx", "ppt", "odp")
# Each changes the parts in place. A file that is no archive is one part, named by its extension.
_PREPARERS = {
    "docx": word.prepare,
    "pptx": slides.prepare,
    "odt": open_document.prepare,
    "odp": open_document.prepare,
    "rtf": rtf.prepare,
    "epub": book.prepare,
}
# The field for a page's number, which is on every page of speaker's notes: "> \<number>".
_PAGE_NUMBER = re.compile(r"^(?:>\n)?> \\(?:\*|<[\w#]+>)$\n?", re.MULTILINE)


def read(file: File, options: Options) -> list[Part]:
    extension = str(file.office)
    if not office.is_sound(file.data, extension):
        raise Unusable(DAMAGED)
    obstacle = None
    if extension not in office.NOT_TAKEN:
        obstacle = file.obstacle(options)
        if not obstacle:
            attached = file.attached(extension, office.TYPES[extension])
            return [attached, *_charts_of(file), *_note_on_pictures(file)]
    try:
        text, remarks = _as_text(file.data, extension)
    except Unusable as reason:
        raise Unusable(f"{obstacle}, and {reason}" if obstacle else reason) from reason
    return [HintedText(text=text, hint="md"), file.converted(obstacle, remarks)]


def _charts_of(file: File) -> list[Part]:
    """Gives the values of an attached document's charts, since the API reads only its text."""
    if file.office not in ("docx", "pptx"):
        return []
    parts = Parts(archive.unpacked(file.data, only="/charts/chart"))
    tables = [*charts.take_out(parts), *charts.newer_ones(parts)]
    if not tables:
        return []
    note = f"[These are the values of the charts in {file.name}, which its text does not hold.]"
    return [HintedText(text="\n\n".join(tables), hint="md"), note]


def _note_on_pictures(file: File) -> list[Part]:
    """Says that an attached document has pictures, if it has, since the API reads none."""
    extension = str(file.office)
    try:
        if extension == "doc":
            has_pictures = "pictures" in old_formats.of_doc(file.data)[0]
        else:
            has_pictures = omissions.has_pictures(_parts_of(file.data, extension))
    except Exception:  # The API may read what we cannot.
        return []
    note = f"[{file.name} has pictures, which you cannot see: only an attachment's text is read.]"
    return [note] if has_pictures else []


def _parts_of(data: bytes, extension: str) -> dict[str, bytes]:
    return archive.unpacked(data) if data.startswith(b"PK") else {extension: data}


def markdown(data: bytes, extension: Any) -> str:
    """Gives the reader's own text of a document."""
    import anydoc

    try:
        return anydoc.to_markdown_bytes(data, extension, ocr="reject")
    except anydoc.EncryptedError as error:
        raise Unusable(LOCKED) from error
    except anydoc.ResourceLimitError as error:
        raise Unusable(f"the document is too large to read (past {error.limit})") from error
    except anydoc.ConvertError as error:
        too_old = ", or is from before Office 97" if extension in ("doc", "ppt") else ""
        raise Unusable(DAMAGED + too_old) from error


def _as_text(data: bytes, extension: str) -> tuple[str, list[str]]:
    """Gives the Markdown, and the sentences of its note."""
    if extension in ("pages", "key"):
        raise Unusable("the text of an iWork document cannot be read")
    is_zipped = data.startswith(b"PK")
    original = _parts_of(data, extension)
    parts = Parts(original)
    if extension in _PREPARERS:
        _PREPARERS[extension](parts)
    is_marked = not parts.has_unread
    tables = charts.take_out(parts)

    prepared = archive.packed(parts.contents) if is_zipped else parts.contents[extension]
    text = markdown(prepared, extension)
    if extension in _SLIDES:
        text = _PAGE_NUMBER.sub("", text)
    if not marks.has_words(text):
        raise Unusable("the document's body holds no text")
    # What is left of a symbol font's characters. Only Symbol has letters.
    may_be_a_picture = is_zipped or "dings".encode("utf-16-le") in data
    font = "" if may_be_a_picture else "symbol"
    text = symbols.PRIVATE.sub(lambda character: symbols.as_drawn(character[0], font), text)

    remarks = _remarks(original, extension, is_marked)
    if extension in _SLIDES and "\n> " in text:
        remarks.append("The speaker's notes follow `>`.")
    return "\n".join([marks.spelled(text, tables), *charts.newer_ones(parts)]), remarks


def _remarks(parts: dict[str, bytes], extension: str, is_marked: bool) -> list[str]:
    """Says what the text lacks, and what it does not tell apart."""
    if extension == "doc":
        left_out, unmarked = old_formats.of_doc(parts["doc"])
    elif extension == "ppt":
        left_out, unmarked = old_formats.of_ppt(parts["ppt"])
    else:
        left_out, unmarked = omissions.left_out(parts), []
        if not is_marked:
            unmarked.append("any superscripts, symbols or hidden text")
        elif omissions.has_unmarked_hidden_text(parts):
            unmarked.append("some hidden text")
    remarks = [omissions.sentence([*left_out, "layout"])]
    if unmarked:
        remarks.append(f"Not told apart from ordinary text: {', '.join(unmarked)}.")
    if omissions.has_tracked_changes(parts):
        remarks.append("Tracked changes read as if they were accepted.")
    return remarks
