"""Jupyter notebooks: each cell's source, followed by its outputs."""

import re
from typing import Any

from ..._base.internal_chunks import Part
from ..._base.mentions import mention
from ..._base.options import Options
from ..._json.media import decode
from ..._json.parse import parse
from ...chunks import TextChunk
from ..file import File
from ..unusable import Unusable
from .outputs import WIDGET, error_text, joined, text_of

MAX_PLOTS = 20

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_INLINE_DATA = re.compile(r";base64,[A-Za-z0-9+/=]{60,}")


def read(file: File, options: Options) -> list[Part] | None:
    """Gives a notebook's text and its plots; None if it is not laid out as one."""
    try:
        book = parse(file.text or "")
        cells = book["cells"]
        about = book.get("metadata") or {}
        language = (about.get("language_info") or {}).get("name") or ""
        plots = _Plots(options)
        sections = [_cell(number, cell, language, plots) for number, cell in enumerate(cells, 1)]
    except (ValueError, TypeError, KeyError, AttributeError):
        return None  # The next reader sends the file as text.
    if not sections:
        raise Unusable("the notebook has no cells")
    left_out = "Metadata and widgets are" if WIDGET in (file.text or "") else "Metadata is"
    note = file.converted(None, [f"{left_out} left out."])
    return [TextChunk(text="\n\n".join(sections)), *plots.parts, *file.notes, note]


class _Plots:
    """Collects the pictures to attach. Each gets an equal part of the output's space."""

    def __init__(self, options: Options) -> None:
        self.options = options._replace(max_image_tiles=1, space=options.space // MAX_PLOTS)
        self.parts: list[Part] = []

    def add(self, payload: str, mime_type: str) -> str:
        """Attaches a picture if it can. Returns what stands in the picture's place."""
        if not self.options.supports_images:
            return "[A picture was not sent: this model takes no images.]"
        if len(self.parts) >= min(MAX_PLOTS, self.options.slots):
            return f"[A picture was not sent: only the first {len(self.parts)} are.]"
        from .. import images

        name = f"image {len(self.parts) + 1}"
        try:
            parts = images.read(File(name, mime_type, None, decode(payload)), self.options)
        except (Unusable, ValueError):
            parts = None
        if not parts or isinstance(parts[0], str):
            return "[A picture was not sent: it is damaged or too large.]"
        image, *notes = parts
        self.parts.append(image)
        said = mention("image", len(self.parts))
        words = [f"{said}.", *map(str, notes)]
        return f"[{' '.join(words)}]"


def _cell(number: int, cell: dict[str, Any], language: str, plots: _Plots) -> str:
    """Writes a cell, with its outputs or its pasted pictures."""
    kind = cell["cell_type"]
    source = joined(cell.get("source")).rstrip()
    if kind != "code":
        bundles = (cell.get("attachments") or {}).values()
        pasted = [_output({"data": data}, plots) for data in bundles]
        return "\n".join([f"[cell {number}: {kind}]", _INLINE_DATA.sub(",", source), *pasted])
    longest_run = max(re.findall("`{3,}", source), key=len, default="``")
    fence = f"{longest_run}`"  # Nothing in the source can close this fence.
    texts = [_output(output, plots) for output in cell.get("outputs") or []]
    outputs = [text for text in texts if text]
    shown = ["[output]", *outputs] if outputs else []
    return "\n".join([f"[cell {number}: code]", f"{fence}{language}", source, fence, *shown])


def _output(output: dict[str, Any], plots: _Plots) -> str:
    data = output.get("data") or {"text/plain": output.get("text")}  # A stream has only that.
    if "traceback" in output or "ename" in output:
        return error_text(output)
    for mime_type in _PICTURES:
        if data.get(mime_type):
            return plots.add(joined(data[mime_type]), mime_type)
    return text_of(data)
