"""Runs in a child process: opens a PDF with PDFium, and gives its pages one by one."""

import base64
import contextlib
import io
import math
from collections.abc import Iterator
from typing import Any

from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from .annotations import annotations
from .layout import laid_out
from .words import PageText

TRAILER = 1024  # bytes at the end in which readers look for the end's mark
SCAN_DPI, POINTS_PER_INCH = 150, 72
JPEG_QUALITY = 85
PATCH = 32  # pixels on each side
MAX_PATCHES = 2500  # A page gets at most this many, however many the host allows.
MAX_ASPECT = 2  # A very long page is at most this many times as long as the square.
SCAN_SHARE = 0.4  # Pictures cover at least this share of a scanned page.
MAX_STAMP = 400  # characters; a page of pictures with more has had its text recognised


def answers(
    data: bytes, max_pages: int, max_pictures: int, max_patches: int, space: int, is_hiding: bool
) -> Iterator[dict[str, Any]]:
    """Gives what is known of the document, and then each page. `space` is bytes for pictures."""
    try:
        document = _opened(data)
    except PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        problem = "needs a password" if is_locked else "is damaged or has no pages"
        yield {"fault": f"the PDF {problem}"}
        return
    yield {"count": len(document), "is_cut_off": _is_cut_off(document, data)}

    for index in _indices_to_read(len(document), max_pages):
        answer = {"text": "", "picture": "", "is_scan": False, "has_hidden_text": False}
        picture = b""
        try:
            with contextlib.closing(document[index]) as page:
                answer |= _read(document, page)
                # The page's text would have it hidden.
                may_show_a_secret = is_hiding and answer["text"]
                if answer["is_scan"] and max_pictures and not may_show_a_secret:
                    picture = _drawn(page, max_patches)
        except PdfiumError:
            answer["text"] = "[This page is damaged.]"
        if 0 < len(picture) <= space:
            space -= len(picture)
            max_pictures -= 1
            answer["picture"] = base64.b64encode(picture).decode()
        yield {"number": index + 1, **answer}


def _opened(data: bytes) -> PdfDocument:
    document = PdfDocument(data)
    document.init_forms()  # Forms must be set up before any page. No script engine starts.
    for index in {0, len(document) - 1}:  # The page count alone is only a claim.
        document.get_page_size(index)
    return document


def _indices_to_read(count: int, max_pages: int) -> list[int]:
    """Gives all pages, or else the first and the last ones."""
    if count <= max_pages:
        return list(range(count))
    half = max_pages // 2
    return [*range(half), *range(count - half, count)]


def _is_cut_off(document: PdfDocument, data: bytes) -> bool:
    """Whether it is an unfinished download. PDFium rebuilds one; stricter readers refuse it."""
    if b"%%EOF" in data[-TRAILER:]:
        return False
    return b"%%EOF" not in data or not raw.FPDF_DocumentHasValidCrossReferenceTable(document)


def _read(document: PdfDocument, page: PdfPage) -> dict[str, Any]:
    text = laid_out(PageText(page))
    objects = list(_objects_on(page))
    texts = [item for item in objects if raw.FPDFPageObj_GetType(item) == raw.FPDF_PAGEOBJ_TEXT]
    is_drawing = not text and len(texts) < len(objects)
    modes = set(map(raw.FPDFTextObj_GetTextRenderMode, texts))
    return {
        "text": "\n".join(filter(None, [text, *annotations(document, page)])),
        "is_scan": is_drawing or _is_stamped_scan(page, text),
        "has_hidden_text": bool(text) and raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes,
    }


def _objects_on(page: PdfPage) -> Iterator[Any]:
    """Gives the handle of each object, in forms too. `get_objects` is slower than the text."""
    waiting = [raw.FPDFPage_GetObject(page.raw, n) for n in range(raw.FPDFPage_CountObjects(page))]
    while waiting:
        item = waiting.pop()
        yield item
        count = raw.FPDFFormObj_CountObjects(item)  # -1 for anything but a form
        waiting += [raw.FPDFFormObj_GetObject(item, n) for n in range(count)]


def _is_stamped_scan(page: PdfPage, text: str) -> bool:
    """Whether pictures cover the page, and its text is no more than a stamp's."""
    if len(" ".join(text.split())) >= MAX_STAMP:
        return False
    width, height = page.get_size()
    covered = sum(map(_area, page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])))
    return bool(covered > SCAN_SHARE * width * height)


def _area(item: Any) -> float:
    """Measures an image: a unit square, scaled by its matrix and those of the forms around it."""
    a, b, c, d, _, _ = item.get_matrix().get()
    scale = _area(item.container) if item.container else 1
    return float(abs(a * d - b * c) * scale)


def _drawn(page: PdfPage, max_patches: int) -> bytes:
    """Draws the page as a JPEG that costs no more than this many patches."""
    width, height = (max(1, side) for side in page.get_size())
    # The side of a square of that many, less one since each side is rounded up to whole patches.
    side = max(1, math.sqrt(min(max_patches, MAX_PATCHES)) - 1) * PATCH
    by_area = side / math.sqrt(width * height)
    by_length = MAX_ASPECT * side / max(width, height)
    scale = min(SCAN_DPI / POINTS_PER_INCH, by_area, by_length)
    buffer = io.BytesIO()
    with contextlib.closing(page.render(scale=scale)) as bitmap:
        bitmap.to_pil().convert("RGB").save(buffer, "JPEG", quality=JPEG_QUALITY)
    return buffer.getvalue()
