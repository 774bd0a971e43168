"""Word processing documents, slides and e-books: attached, or as Markdown."""

import itertools
import re
from typing import Any

from .._base.model import HintedText, Options, Part
from . import archive, markup, office
from .file import File
from .kinds import Unusable

_SLIDES = ("pptx", "ppt", "odp")
# The field for a page's number, which is on every page of speaker's notes.
_PAGE_NUMBER = re.compile(r"^(?:>\n)?> \\(?:\*|<[\w#]+>)$\n?", re.MULTILINE)


def read(file: File, options: Options) -> list[Part]:
    extension = str(file.office)
    if not office.is_sound(file.data, extension):
        raise Unusable(office.DAMAGED)
    obstacle = None
    if extension not in office.NOT_TAKEN and not (obstacle := file.obstacle(options)):
        return [file.attached(extension, office.TYPES[extension])]
    try:
        text = markdown(file.data, extension)
    except Unusable as reason:
        raise Unusable(f"{obstacle}, and {reason}" if obstacle else reason) from reason
    if extension in _SLIDES:
        left_out = "Pictures and layout are left out; the speaker's notes follow `>`."
    else:
        left_out = "Pictures, page headers and layout are left out."
    if extension in ("doc", "ppt"):
        left_out += " Superscripts read as ordinary text."
    return [HintedText(text=text, hint="md"), file.converted(obstacle, left_out)]


def markdown(data: bytes, extension: Any) -> str:
    import anydoc

    if extension in ("pages", "key"):
        raise Unusable("the text of an iWork document cannot be read")
    if extension == "rtf":
        data = markup.marked("rtf", data.removeprefix(b"\xef\xbb\xbf"))
    elif data.startswith(b"PK"):
        members = archive.unpacked(data)
        data = archive.packed({n: markup.marked(extension, xml) for n, xml in members.items()})
    try:
        text = anydoc.to_markdown_bytes(data, extension, ocr="reject")
    except anydoc.EncryptedError as error:
        raise Unusable(office.LOCKED) from error
    except anydoc.ResourceLimitError as error:
        raise Unusable(f"the document is too large to read (past {error.limit})") from error
    except anydoc.ConvertError as error:
        too_old = ", or is from before Office 97" if extension in ("doc", "ppt") else ""
        raise Unusable(office.DAMAGED + too_old) from error
    if extension in _SLIDES:
        text = _PAGE_NUMBER.sub("", text)
    if not text.replace(markup.SLIDE, "").strip():
        raise Unusable("the document's body holds no text")
    numbers = itertools.count(1)
    return re.sub(markup.SLIDE, lambda _: f"[slide {next(numbers)}]", markup.spelled(text))
