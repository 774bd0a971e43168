"""PDFs: attached, or as their text, with pictures of the scanned pages.

PDFium cannot be stopped and may abort, so only a child process loads it, through `pages.py`.
"""

import functools
from typing import Any

import pybase64

from ..._base import child, workers
from ..._base.mentions import mention
from ..._base.model import Options, Part
from ..._base.wire import image_part
from ...chunks import TextChunk
from ..file import File, Later
from ..kinds import Unusable
from .structure import looks_sound

MAX_PAGES = 1000  # of text; a longer document gives its first and last pages
MAX_PICTURES = 10  # of scanned pages
PAGE_SECONDS, SECONDS = 5, 30

_PAGES = f"{__name__}.pages"
_CUT_OFF = "the PDF is damaged (its end is missing)"
_LIMITS = f"{PAGE_SECONDS} seconds for a page, {SECONDS} in all, and 1 GB of memory"


def read(file: File, options: Options) -> list[Part] | Later:
    if not file.obstacle(options) and looks_sound(file.data):
        return [file.attached("pdf", "application/pdf")]
    return functools.partial(_read_in_a_child, file, options)


async def _read_in_a_child(file: File, options: Options) -> list[Part]:
    if not (obstacle := file.obstacle(options)):
        about, _ = await _ask(workers.pdf_checks, file, options, max_pages=0)
        if not about["is_cut_off"]:
            return [await workers.files.run(file.attached, "pdf", "application/pdf")]
    about, pages = await _ask(workers.pdfs, file, options, MAX_PAGES)
    obstacle = _CUT_OFF if about["is_cut_off"] else str(obstacle)
    return await workers.files.run(_as_text, file, options, obstacle, about["count"], pages)


async def _ask(
    pool: workers.Pool, file: File, options: Options, max_pages: int
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """What is known of the whole document, and each page that could be read in time."""
    request = {
        "data": file.data,
        "max_pages": max_pages,
        "max_pictures": min(MAX_PICTURES, options.slots) if options.supports_images else 0,
        "max_patches": options.max_image_patches,
        "space": options.space,
    }
    answers, _ = await child.run(pool, _PAGES, request, seconds_each=PAGE_SECONDS, seconds=SECONDS)
    if not answers:
        raise Unusable(f"the PDF could not be opened within the limits ({_LIMITS})")
    if "fault" in answers[0]:
        raise Unusable(answers[0]["fault"])
    return answers[0], answers[1:]


def _as_text(
    file: File, options: Options, obstacle: str, count: int, pages: list[dict[str, Any]]
) -> list[Part]:
    texts: list[str] = []
    pictures: list[Part] = []
    for page in pages:
        lines = [page["text"]] if page["text"] else []
        if page["picture"]:
            pictures.append(image_part("image/jpeg", pybase64.b64decode(page["picture"])))
            lines.append(f"[{mention('image', len(pictures))}.]")
        if lines:
            texts.append("\n".join([f"[page {page['number']}]"] * (count > 1) + lines))
    unseen = sum(page["is_scan"] for page in pages) - len(pictures)
    stop = _stop(count, pages)
    if not texts:
        nothing = f"{'it is a scan with' if unseen else 'it holds'} no text to extract"
        raise Unusable(f"{obstacle}, and {stop or nothing}")
    if count > MAX_PAGES and len(pages) > MAX_PAGES // 2:
        texts.append(f"[Pages {MAX_PAGES // 2 + 1} to {count - MAX_PAGES // 2} were not read.]")

    what = "the text, and pictures of the scanned pages, of" if pictures else "the text of"
    notes = [f"This is only {what} {file.name}: {obstacle}."]
    if stop:
        notes.append(f"The rest is missing: {stop}.")
    if unseen:
        why = f"at most {len(pictures)} go as pictures"
        why = why if options.supports_images else "this model takes no images"
        notes.append(f"Scanned pages left out: {unseen}; {why}.")
    if any(page["has_hidden_text"] for page in pages):
        notes.append("Hidden text, such as what was recognised in a scan, reads like the rest.")
    return [TextChunk(text="\n\n".join(texts)), *pictures, f"[{' '.join(notes)}]"]


def _stop(count: int, pages: list[dict[str, Any]]) -> str | None:
    """Why the reading ended early, if it did."""
    last = pages[-1]["number"] if pages else 0
    where = f"after page {last}" if last else "at the first page"
    return (
        f"reading stopped {where} of {count} (the limits are {_LIMITS})" if last < count else None
    )
