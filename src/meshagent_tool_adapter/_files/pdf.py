"""PDFs: attached, or as their text, with pictures of the pages that have none."""

import atexit
import contextlib
import ctypes
import io
import os
import threading
from collections.abc import Iterator
from typing import Any

from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from .._base.mentions import mention
from .._base.model import Options, Part
from .._base.wire import image_part
from .._base.workers import GRACE
from ..chunks import TextChunk
from .file import File
from .kinds import Unusable

MAX_PAGES = 1000  # of text; a longer document gives its first and last pages
MAX_PICTURES = 10  # of pages without text
SCAN_DPI = 150

_lock = threading.Lock()  # PDFium is not thread-safe, even across documents

# pypdfium2 unloads PDFium at exit, which must not happen under a worker.
atexit.register(_lock.acquire, timeout=GRACE)
if hasattr(os, "register_at_fork"):  # a child must not inherit PDFium halfway through a call
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def read(file: File, options: Options) -> list[Part]:
    obstacle = file.obstacle(options)
    with _opened(file.data) as document:
        if _is_cut_off(document, file.data):
            obstacle = "the PDF is damaged (its end is missing)"
        pages = _Pages(document, options) if obstacle else None
    if pages is None:
        return [file.attached("pdf", "application/pdf")]
    if not pages.has_text and not pages.pictures:
        scan = "it is a scan with" if pages.unseen else "it holds"
        raise Unusable(f"{obstacle}, and {scan} no text to extract")
    what = "the text, and pictures of the scanned pages, of" if pages.pictures else "the text of"
    note = f"[This is only {what} {file.name}: {obstacle}.{pages.missing}]"
    return [TextChunk(text="\n\n".join(pages.texts)), *pages.pictures, note]


@contextlib.contextmanager
def _opened(data: bytes) -> Iterator[PdfDocument]:
    with _lock:
        try:
            document = PdfDocument(data)
        except PdfiumError as error:
            # For a PDF without pages, PDFium repeats the previous document's error.
            locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            if locked and b"/Encrypt" in data:
                raise Unusable("the PDF needs a password") from error
            raise Unusable("the PDF is damaged or has no pages") from error
        try:
            document.init_forms()  # without a script engine; it must precede any page
            for index in {0, len(document) - 1}:  # the page count alone is only a claim
                document.get_page_size(index)
            yield document
        except PdfiumError as error:
            raise Unusable("the PDF is damaged") from error
        finally:
            document.close()


def _is_cut_off(document: PdfDocument, data: bytes) -> bool:
    """PDFium rebuilds what it can of an unfinished download; stricter readers refuse it."""
    if b"%%EOF" in data[-1024:]:
        return False
    return b"%%EOF" not in data or not raw.FPDF_DocumentHasValidCrossReferenceTable(document)


class _Pages:
    def __init__(self, document: PdfDocument, options: Options) -> None:
        self.texts: list[str] = []
        self.pictures: list[Part] = []
        self.has_text, self.unseen = False, 0
        self._options, self._space = options, options.space
        count, half = len(document), MAX_PAGES // 2
        ends = [*range(half), *range(count - half, count)]
        for index in range(count) if count <= MAX_PAGES else ends:
            with contextlib.closing(document[index]) as page:
                text = "\n".join(filter(None, [_text(page), *_fields(document, page)]))
                self.has_text |= bool(text)
                if text := text or self._picture(page):
                    self.texts.append(f"[page {index + 1}]\n{text}" if count > 1 else text)
        if count > MAX_PAGES:
            self.texts.append(f"[Pages {half + 1} to {count - half} were not read.]")

    @property
    def missing(self) -> str:
        why = f"at most {len(self.pictures)} go as pictures"
        why = why if self._options.supports_images else "this model takes no images"
        return f" Scanned pages left out: {self.unseen}; {why}." if self.unseen else ""

    def _picture(self, page: PdfPage) -> str:
        if not any(item.type != raw.FPDF_PAGEOBJ_TEXT for item in page.get_objects(max_depth=1)):
            return ""  # a blank page
        options = self._options
        if options.supports_images and len(self.pictures) < min(MAX_PICTURES, options.slots):
            width, height = (max(1, side) for side in page.get_size())
            # Each side is rounded up to whole patches.
            side = max(1, min(options.max_image_patches, 2500) ** 0.5 - 1) * 32
            largest = min(side / (width * height) ** 0.5, 2 * side / max(width, height))
            scale = min(SCAN_DPI / 72, largest)
            with contextlib.closing(page.render(scale=scale)) as bitmap:
                bitmap.to_pil().convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=85)
            if buffer.tell() <= self._space:
                self._space -= buffer.tell()
                self.pictures.append(image_part("image/jpeg", buffer.getvalue()))
                return f"[{mention('image', len(self.pictures))}.]"
        self.unseen += 1
        return ""


def _text(page: PdfPage) -> str:
    text: str = page.get_textpage().get_text_bounded()
    # PDFium joins a word that was hyphenated across two lines, and marks the hyphen's place.
    return text.replace("\r\n", "\n").replace("\x02", "").replace("\ufffe", "").strip()


def _fields(document: PdfDocument, page: PdfPage) -> Iterator[str]:
    """What was filled into a form is not part of the page's text."""
    form = document.formenv
    for index in range(raw.FPDFPage_GetAnnotCount(page) if form else 0):
        field = raw.FPDFPage_GetAnnot(page, index)
        try:
            kind = raw.FPDFAnnot_GetFormFieldType(form, field)
            value = _string(raw.FPDFAnnot_GetFormFieldValue, form, field)
            if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
                value = (value or "checked") if raw.FPDFAnnot_IsChecked(form, field) else ""
            label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, field)
            label = label or _string(raw.FPDFAnnot_GetFormFieldName, form, field)
        finally:
            raw.FPDFPage_CloseAnnot(field)
        if value:
            yield f"[form field] {label}: {value}"


def _string(getter: Any, *arguments: object) -> str:
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
