"""Jupyter notebooks: each cell's source, followed by its outputs."""

import re
from typing import Any

from ..._base.mentions import mention
from ..._base.model import Options, Part
from ..._json.media import decode
from ..._json.parse import parse
from ...chunks import TextChunk
from ..file import File
from ..kinds import Unusable
from .outputs import WIDGET, error_text, joined, text_of

MAX_PLOTS = 20

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_INLINE_DATA = re.compile(r";base64,[A-Za-z0-9+/=]{60,}")


def read(file: File, options: Options) -> list[Part] | None:
    try:
        book = parse(file.text or "")
        # Before format 4, cells were grouped in worksheets.
        cells = [cell for sheet in book.get("worksheets", [book]) for cell in sheet["cells"]]
        about = book.get("metadata") or {}
        language = (about.get("language_info") or {}).get("name") or ""
        plots = _Plots(options)
        sections = [_cell(number, cell, language, plots) for number, cell in enumerate(cells, 1)]
    except (ValueError, TypeError, KeyError, AttributeError):
        return None  # it is sent as the text that it is
    if not sections:
        raise Unusable("the notebook has no cells")
    has_widgets = WIDGET in (file.text or "")
    note = file.converted(
        None, [f"Metadata {'and widgets are' if has_widgets else 'is'} left out."]
    )
    return [TextChunk(text="\n\n".join(sections)), *plots.parts, *file.guess, note]


class _Plots:
    def __init__(self, options: Options) -> None:
        self.options = options._replace(max_image_tiles=1, space=options.space // MAX_PLOTS)
        self.parts: list[Part] = []

    def add(self, payload: str, mime_type: str) -> str:
        """Returns what stands in the picture's place."""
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
        self.parts.append(parts[0])
        return f"[{' '.join([f'{mention("image", len(self.parts))}.', *map(str, parts[1:])])}]"


def _cell(number: int, cell: dict[str, Any], language: str, plots: _Plots) -> str:
    kind, source = cell["cell_type"], joined(cell.get("source", cell.get("input"))).rstrip()
    if kind != "code":
        bundles = (cell.get("attachments") or {}).values()
        pasted = [_output({"data": data}, plots) for data in bundles]
        return "\n".join([f"[cell {number}: {kind}]", _INLINE_DATA.sub(",", source), *pasted])
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", source))])
    outputs = [text for output in cell.get("outputs") or [] if (text := _output(output, plots))]
    shown = ["[output]", *outputs] if outputs else []
    return "\n".join([f"[cell {number}: code]", f"{fence}{language}", source, fence, *shown])


def _output(output: dict[str, Any], plots: _Plots) -> str:
    data = output.get("data") or {"image/png": output.get("png"), "text/plain": output.get("text")}
    if "traceback" in output or "ename" in output:
        return error_text(output)
    if mime_type := next((kind for kind in _PICTURES if data.get(kind)), None):
        return plots.add(joined(data[mime_type]), mime_type)
    return text_of(data)
