"""Tells what a file is: by its bytes, then its label, then its name."""

import re
from dataclasses import dataclass
from email.message import Message

from meshagent.api.mime_types import guess_mime_type

from .._parts import MaybeJson
from .._text import sendable
from ..chunks import FileChunk, TextChunk

UNNAMED = "file"
UNKNOWN = "application/octet-stream"
MAX_NAME = 120

# Long enough that no text begins this way by chance, as "BMW" would with a bitmap's "BM".
_IMAGES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a.{0,8}[\x00-\x08]",
    "image/webp": rb"RIFF....WEBP",
    "image/tiff": rb"II[*+]\x00|MM\x00[*+]",
    "image/bmp": rb"BM.{12}[\x0c-\x7c]\x00\x00\x00",
    "image/avif": rb"....ftypavi[fs]",
    "image/heic": rb"....ftyp(?:hei[cx]|mif1)",
    "image/x-icon": rb"\x00\x00\x01\x00[\x01-\x20]\x00",
    "image/jp2": rb"\x00\x00\x00\x0cjP  ",
    "image/x-portable-anymap": rb"P[4-6]\n\d+ \d+\n",
}
_SIGNATURES = {mime_type: re.compile(start, re.DOTALL) for mime_type, start in _IMAGES.items()}
_HTML = re.compile(
    r"\s*+(?:<!--.*?-->\s*+|<\?xml[^>]*>\s*+)*+<(?:!doctype\s+)?html[\s>]", re.I | re.S
)
_TAG = re.compile(r"<[A-Za-z!]")
_JSON = re.compile(r'\s*(?:\{|\[\s*[\[{"])')
_MIME_TYPE = re.compile(r"[\w.+-]{1,30}/[\w.+-]{1,100}", re.ASCII)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Unusable(Exception):
    """Why a file cannot be sent, worded to follow "NAME was not sent: "."""


@dataclass(frozen=True)
class File:
    name: str  # bare, on one line and never empty
    claimed: str  # the type that the label or else the name gives
    charset: str | None
    data: bytes


def describe(chunk: FileChunk) -> File:
    path = sendable(str(chunk.name or "")).replace("\\", "/").rstrip("/")
    name = _CONTROL.sub(" ", path.rpartition("/")[2]).strip()
    if len(name) > MAX_NAME:
        name = f"{name[: MAX_NAME - 23]}...{name[-20:]}"
    name = name if name.strip(".") else UNNAMED

    label = Message()
    label["content-type"] = sendable(str(chunk.mime_type or ""))
    claimed = label["content-type"].partition(";")[0].strip().lower()
    if claimed.endswith("/octet-stream") or not _MIME_TYPE.fullmatch(claimed):
        claimed = guess_mime_type(f"./{name}") or UNKNOWN

    data: object = chunk.data or b""
    if isinstance(data, str):
        return File(name, claimed, "utf-8", sendable(data).encode())
    return File(name, claimed, label.get_content_charset(), bytes(chunk.data or b""))


def image_type(data: bytes) -> str | None:
    return next((kind for kind, start in _SIGNATURES.items() if start.match(data)), None)


def is_pdf(file: File) -> bool:
    start = file.data.find(b"%PDF-", 0, 1024)
    if start < 0:
        return False
    # Readers allow junk before the header, but a text or an archive may hold one too.
    return file.claimed == "application/pdf" or not file.data[:start].strip(b"\xef\xbb\xbf \t\r\n")


def is_html(file: File, text: str) -> bool:
    if file.claimed in ("text/html", "application/xhtml+xml"):
        return bool(_TAG.search(text)) and not _JSON.match(text)
    return bool(_HTML.match(text[:4096]))


def text_chunk(text: str, claimed: str = "") -> TextChunk:
    return (MaybeJson if claimed.endswith("json") or _JSON.match(text) else TextChunk)(text=text)
