"""Opens PDFs, and reads their text."""

import contextlib
import threading
from collections.abc import Iterator

import pypdfium2
from pypdfium2 import PdfDocument, PdfiumError, raw

from .kinds import Unusable

MAX_PAGES = 1000  # of text; a longer document gives its first and last pages

_lock = threading.Lock()  # PDFium is not thread-safe, even across documents


@contextlib.contextmanager
def opened(data: bytes) -> Iterator[PdfDocument]:
    with _lock:
        try:
            document = pypdfium2.PdfDocument(data)
        except PdfiumError as error:
            # For a PDF without pages, PDFium repeats the previous document's error.
            locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            if locked and b"/Encrypt" in data:
                raise Unusable("the PDF needs a password") from error
            raise Unusable("the PDF is damaged or has no pages") from error
        try:
            for index in {0, len(document) - 1}:  # the page count alone is only a claim
                document.get_page_size(index)
            yield document
        except PdfiumError as error:
            raise Unusable("the PDF is damaged") from error
        finally:
            document.close()


def is_cut_off(document: PdfDocument, data: bytes) -> bool:
    """PDFium rebuilds what it can of an unfinished download; stricter readers refuse it."""
    if b"%%EOF" in data[-1024:]:
        return False
    return b"%%EOF" not in data or not raw.FPDF_DocumentHasValidCrossReferenceTable(document)


def text_of(document: PdfDocument) -> str:
    """Empty for a scan."""
    count, half = len(document), MAX_PAGES // 2
    pages = []
    for index in (
        range(count) if count <= MAX_PAGES else [*range(half), *range(count - half, count)]
    ):
        with contextlib.closing(document[index]) as page:
            text = page.get_textpage().get_text_bounded().replace("\r\n", "\n").strip()
        if text:
            pages.append(f"[page {index + 1}]\n{text}" if count > 1 else text)
    if pages and count > MAX_PAGES:
        pages.append(f"[Pages {half + 1} to {count - half} were not read.]")
    return "\n\n".join(pages)
