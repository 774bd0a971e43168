"""Runs in a child process: opens a PDF with PDFium, and gives its pages one by one."""

import base64
import contextlib
import io
from collections.abc import Iterator
from typing import Any

from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from .annotations import annotations
from .layout import laid_out
from .words import words_on

SCAN_DPI = 150
MAX_STAMP = 400  # characters; a page of pictures with more has had its text recognised


def answers(
    data: bytes, max_pages: int, max_pictures: int, max_patches: int, space: int
) -> Iterator[dict[str, Any]]:
    try:
        document = PdfDocument(data)
        document.init_forms()  # without a script engine; it must precede any page
        for index in {0, len(document) - 1}:  # the page count alone is only a claim
            document.get_page_size(index)
    except PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        yield {"fault": f"the PDF {'needs a password' if locked else 'is damaged or has no pages'}"}
        return
    count, half = len(document), max_pages // 2
    yield {"count": count, "is_cut_off": _is_cut_off(document, data)}
    ends = [*range(half), *range(count - half, count)]
    for index in range(count) if count <= max_pages else ends:
        answer = {"text": "", "picture": "", "is_scan": False, "has_hidden_text": False}
        try:
            with contextlib.closing(document[index]) as page:
                answer |= _read(document, page)
                picture = _drawn(page, max_patches) if answer["is_scan"] and max_pictures else b""
        except PdfiumError:
            answer["text"], picture = "[This page is damaged.]", b""
        if 0 < len(picture) <= space:
            space, max_pictures = space - len(picture), max_pictures - 1
            answer["picture"] = base64.b64encode(picture).decode()
        yield {"number": index + 1, **answer}


def _is_cut_off(document: PdfDocument, data: bytes) -> bool:
    """PDFium rebuilds what it can of an unfinished download; stricter readers refuse it."""
    if b"%%EOF" in data[-1024:]:
        return False
    return b"%%EOF" not in data or not raw.FPDF_DocumentHasValidCrossReferenceTable(document)


def _read(document: PdfDocument, page: PdfPage) -> dict[str, Any]:
    text = laid_out(words_on(page))
    objects = list(page.get_objects())
    texts = [item for item in objects if item.type == raw.FPDF_PAGEOBJ_TEXT]
    covered = sum(_area(item) for item in objects if item.type == raw.FPDF_PAGEOBJ_IMAGE)
    width, height = page.get_size()
    is_stamped = covered > 0.4 * width * height and len(" ".join(text.split())) < MAX_STAMP
    modes = {raw.FPDFTextObj_GetTextRenderMode(item) for item in texts}
    return {
        "text": "\n".join(filter(None, [text, *annotations(document, page)])),
        "is_scan": is_stamped or (not text and len(texts) < len(objects)),
        "has_hidden_text": bool(text) and raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes,
    }


def _area(item: Any) -> float:
    """An image is a unit square, scaled by its own matrix and by those of the forms around it."""
    a, b, c, d, _, _ = item.get_matrix().get()
    return float(abs(a * d - b * c) * (_area(item.container) if item.container else 1))


def _drawn(page: PdfPage, max_patches: int) -> bytes:
    width, height = (max(1, side) for side in page.get_size())
    side = max(1, min(max_patches, 2500) ** 0.5 - 1) * 32  # each is rounded up to whole patches
    scale = min(SCAN_DPI / 72, side / (width * height) ** 0.5, 2 * side / max(width, height))
    with contextlib.closing(page.render(scale=scale)) as bitmap:
        bitmap.to_pil().convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=85)
    return buffer.getvalue()
