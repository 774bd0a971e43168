"""The most telling text among the forms in which a cell's output was saved."""

import array
import html
import re
from typing import Any

from ..._cutters.terminal import as_on_a_terminal
from ..._json.media import decode
from ..._json.write import write

# Such as "<IPython.core.display.JSON object>" and "alt.Chart(...)".
_SAYS_NOTHING = re.compile(r"|<[^\n]*>|[\w.]+\(\.\.\.\)")
# Matplotlib draws letters as outlines, and leaves each label in a comment.
_SVG_TEXT = re.compile(r"<(?:text|tspan|title)\b[^<>]*>([^<]+)|<!-- ([^<>]+) -->")
_NUMBER_TYPES = dict(zip("i1 u1 i2 u2 i4 u4 f4 f8".split(), "bBhHiIfd", strict=True))
WIDGET = "application/vnd.jupyter.widget-view+json"


def error_text(output: dict[str, Any]) -> str:
    """Writes an error's traceback, and its name and message if the traceback lacks them."""
    traceback = _shown("\n".join(output.get("traceback") or [])).rstrip()
    name = _shown(str(output.get("ename") or ""))
    message = _shown(str(output.get("evalue") or ""))
    is_told = name in traceback and message.strip() in traceback
    return traceback if is_told else f"{traceback}\n{name}: {message}".strip()


def text_of(data: dict[str, Any]) -> str:
    """Gives an output's plain text, or another of its forms if that says nothing."""
    plain = joined(data.get("text/markdown") or data.get("text/plain"))
    if "text/markdown" in data or not _SAYS_NOTHING.fullmatch(plain):
        return _shown(plain).rstrip()
    if data.get("text/html"):
        from ..html import to_markdown

        text = to_markdown(joined(data["text/html"])).strip()
        if text and not _json(data):
            return text
    return joined(data.get("text/latex")) or _json(data) or _drawing(data) or plain


def _shown(text: str) -> str:
    return "\n".join(map(as_on_a_terminal, text.split("\n")))


def joined(lines: str | list[str] | None) -> str:
    return "".join(lines or "")


def _json(data: dict[str, Any]) -> str:
    """Writes the data of a chart or a JSON output. A chart's template is only its style."""
    for kind, value in data.items():
        if kind.startswith("application/vnd.plotly"):
            settings = value.get("layout", {}).items()
            layout = {key: setting for key, setting in settings if key != "template"}
            chart = _unpacked({"layout": layout, "data": value["data"]})
            return f"[A Plotly chart] {write(chart)}"
        if re.fullmatch(r"application/(json|geo\+json|vnd\.vega.*json)", kind):
            return write(value)
    return ""


def _unpacked(value: Any) -> Any:
    """Decodes the arrays of numbers that Plotly saves as base64."""
    match value:
        case {"bdata": str(payload), "dtype": kind} if kind in _NUMBER_TYPES:
            numbers = array.array(_NUMBER_TYPES[kind], decode(payload)).tolist()
            return {"shape": value["shape"], "values": numbers} if "shape" in value else numbers
        case dict():
            return {key: _unpacked(item) for key, item in value.items()}
        case list():
            return list(map(_unpacked, value))
    return value


def _drawing(data: dict[str, Any]) -> str:
    """Writes a note on an SVG drawing, with its labels."""
    if "image/svg+xml" not in data:
        return ""
    found = _SVG_TEXT.findall(joined(data["image/svg+xml"]).partition("<svg")[2])
    labels = filter(None, (html.unescape("".join(label)).strip() for label in found))
    text = "; ".join(dict.fromkeys(labels))
    about = f"Its text: {text}" if text else "It has no text."
    return f"[An SVG drawing is left out. {about}]"
