"""PDFs: attached, or as their text, with pictures of the scanned pages.

PDFium cannot be stopped and may abort, so only a child process loads it, through `pages.py`.
"""

import functools
from typing import Any, NamedTuple

import pybase64

from ..._base import child, workers
from ..._base.child_main import Limits
from ..._base.internal_chunks import Part
from ..._base.mentions import mention
from ..._base.options import Options
from ..._base.wire import image_part
from ...chunks import TextChunk
from ..file import MAX_SCANNED_PAGES, File, Later
from ..unusable import Unusable
from .structure import looks_sound

MAX_PAGES = 1000  # A longer document gives the text of its first and last pages.
PAGE_SECONDS, SECONDS = 5, 30

_PAGES = f"{__name__}.pages"
_CUT_OFF = "the PDF is damaged (its end is missing)"
_LIMITS = f"{PAGE_SECONDS} seconds for a page, {SECONDS} in all, and 1 GB of memory"


def read(file: File, options: Options) -> list[Part] | Later:
    if not file.obstacle(options) and looks_sound(file.data):
        return [file.attached("pdf", "application/pdf")]
    return functools.partial(_read_in_a_child, file, options)


class _Reading(NamedTuple):
    """What a child found out about a PDF."""

    page_count: int
    is_cut_off: bool
    pages: list[dict[str, Any]]  # the pages that were read, as `pages.py` gives them
    fault: str | None  # the child's fault, if that is why the reading stopped


class _NoReader(Unusable):
    """The child failed, so nothing is known about the PDF."""


async def _read_in_a_child(file: File, options: Options) -> list[Part]:
    obstacle = file.obstacle(options)
    if not obstacle and await _may_be_attached(file, options):
        return [await workers.files.run(file.attached, "pdf", "application/pdf")]
    reading = await _ask(workers.pdfs, file, options, MAX_PAGES)
    why = _CUT_OFF if reading.is_cut_off else str(obstacle)
    return await workers.files.run(_as_text, file, options, why, reading)


async def _may_be_attached(file: File, options: Options) -> bool:
    try:
        reading = await _ask(workers.pdf_checks, file, options, max_pages=0)
    except _NoReader:  # The PDF goes unchecked, as in stock.
        return True
    return not reading.is_cut_off


async def _ask(pool: workers.Pool, file: File, options: Options, max_pages: int) -> _Reading:
    """Has a child process open the PDF, and read up to so many of its pages."""
    request = {
        "data": file.data,
        "max_pages": max_pages,
        "max_pictures": min(MAX_SCANNED_PAGES, options.slots) if options.supports_images else 0,
        "max_patches": options.max_image_patches,
        "space": options.space,
        "is_hiding": options.is_hiding,
    }
    outcome = await child.run(pool, _PAGES, request, Limits(PAGE_SECONDS, PAGE_SECONDS, SECONDS))
    if outcome.fault and not outcome.answers:
        raise _NoReader(f"the process that reads PDFs {outcome.fault}")
    if not outcome.answers:
        raise Unusable(f"the PDF could not be opened within the limits ({_LIMITS})")
    about, *pages = outcome.answers
    if "fault" in about:
        raise Unusable(about["fault"])
    return _Reading(about["count"], about["is_cut_off"], pages, outcome.fault)


def _as_text(file: File, options: Options, obstacle: str, reading: _Reading) -> list[Part]:
    """Gives the pages' text, the pictures of the scanned ones, and a note."""
    texts, pictures = _texts_and_pictures(reading)
    unseen = sum(page["is_scan"] for page in reading.pages) - len(pictures)
    stop = _why_it_stopped(reading)
    if not texts:
        nothing = "it is a scan with no text" if unseen else "it holds no text"
        raise Unusable(f"{obstacle}, and {stop or f'{nothing} to extract'}")
    half = MAX_PAGES // 2
    if reading.page_count > MAX_PAGES and len(reading.pages) > half:
        texts.append(f"[Pages {half + 1} to {reading.page_count - half} were not read.]")

    what = "the text, and pictures of the scanned pages, of" if pictures else "the text of"
    notes = [f"This is only {what} {file.name}: {obstacle}."]
    if stop:
        notes.append(f"The rest is missing: {stop}.")
    if unseen and options.supports_images and options.is_hiding:
        notes.append(f"Scanned pages left out: {unseen}; a picture could show text that is hidden.")
    elif unseen and options.supports_images:
        notes.append(f"Scanned pages left out: {unseen}; at most {len(pictures)} go as pictures.")
    elif unseen:
        notes.append(f"Scanned pages left out: {unseen}; this model takes no images.")
    if any(page["has_hidden_text"] for page in reading.pages):
        notes.append("Hidden text, such as what was recognised in a scan, reads like the rest.")
    return [TextChunk(text="\n\n".join(texts)), *pictures, f"[{' '.join(notes)}]"]


def _texts_and_pictures(reading: _Reading) -> tuple[list[str], list[Part]]:
    texts: list[str] = []
    pictures: list[Part] = []
    for page in reading.pages:
        lines = [page["text"]] if page["text"] else []
        if page["picture"]:
            pictures.append(image_part("image/jpeg", pybase64.b64decode(page["picture"])))
            lines.append(f"[{mention('image', len(pictures))}.]")
        if lines and reading.page_count > 1:
            lines.insert(0, f"[page {page['number']}]")
        if lines:
            texts.append("\n".join(lines))
    return texts, pictures


def _why_it_stopped(reading: _Reading) -> str | None:
    """Says where and why the reading ended early, if it did."""
    last = reading.pages[-1]["number"] if reading.pages else 0
    if last >= reading.page_count:
        return None
    where = f"after page {last}" if last else "at the first page"
    why = f"the reader {reading.fault}" if reading.fault else f"the limits are {_LIMITS}"
    return f"reading stopped {where} of {reading.page_count} ({why})"
