"""Images and files inside JSON: as Python objects, as base64, and as tokens that stand for them."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import pybase64

from .._base.signatures import image_type
from .._base.wire import data_url
from ..chunks import FileChunk
from .frames import is_a

MIN_LENGTH = 2048  # characters of base64; less is cheaper to leave as text
SIGNATURE = 64  # characters of base64 that hold any file's signature
JPEG_QUALITY = 90
PNG_COMPRESSION = 3  # The highest level is 9. More takes much longer, and saves little.
BASE64_GROUP = 4  # the characters that spell three bytes

# Base64 as JSON holds it: either alphabet, perhaps wrapped in lines, perhaps with "\/".
_DIGIT = "[A-Za-z0-9+/_-]"
_BASE64 = re.compile(rf"(?:(?:{_DIGIT}|\\/){{60,76}}+(?:\\r)?\\n)*+(?:{_DIGIT}++|\\/)*+={{0,2}}")
# The start of "data:image/png;filename=chart.png;base64,iVBORw0...". The name is our own addition.
_DATA_URL = re.compile(r"data:([\w.+;=/\\-]{0,100}?)(?:;filename=([\w.%~-]*))?;base64,")
_MIME_TYPE = re.compile(r"[\w.+;=/-]{0,100}", re.ASCII)
_NAMED = ";filename="
_TOKEN = re.compile(r"\[embedded file (\d{7})\]")


class Embedded(NamedTuple):
    """A file inside JSON. It is decoded only if it is kept."""

    name: str
    mime_type: str
    load: Callable[[], bytes]

    @property
    def kind(self) -> str:
        return "image" if self.mime_type.startswith("image/") else "file"

    def read(self) -> bytes:
        try:
            return self.load()
        except Exception:  # A picture may be closed. The file's reader then reports it as empty.
            return b""

    def as_url(self) -> str:
        """Writes the file in a form that survives hooks, and that `find_files` knows again."""
        label = self.mime_type.replace(" ", "")
        if not _MIME_TYPE.fullmatch(label):
            label = ""
        name = quote(self.name, safe="", errors="replace")
        return data_url(f"{label}{_NAMED}{name}", self.read())


def as_file(value: Any) -> Embedded | None:
    """Gives the file that a Python object stands for, if it stands for one."""
    if isinstance(value, FileChunk):
        return Embedded(str(value.name or ""), str(value.mime_type or ""), lambda: value.data)
    if isinstance(value, bytes | bytearray) and value.startswith(b"%PDF-"):
        return Embedded("", "application/pdf", lambda: bytes(value))
    if is_a(value, "PIL.Image", "Image"):
        return Embedded("", "image/png", lambda: _saved_picture(value))
    if is_a(value, "matplotlib.axes", "Axes"):  # what pandas's `plot` returns
        value = value.figure
    if is_a(value, "matplotlib.figure", "Figure"):
        return Embedded("", "image/png", lambda: _saved(value.savefig, format="png"))
    return None


def _saved_picture(picture: Any) -> bytes:
    if picture.mode not in ("1", "L", "LA", "P", "RGB", "RGBA"):
        return _saved(picture.save, format="TIFF")  # TIFF holds floats and CMYK too.
    exif = picture.info.get("exif", b"")
    if picture.format == "JPEG":
        return _saved(picture.save, format="JPEG", quality=JPEG_QUALITY, exif=exif)
    return _saved(picture.save, format="PNG", compress_level=PNG_COMPRESSION, exif=exif)


def _saved(save: Callable[..., None], **options: object) -> bytes:
    buffer = io.BytesIO()
    save(buffer, **options)
    return buffer.getvalue()


def may_hold_files(text: str) -> bool:
    """Whether a string is worth a search for files."""
    if len(text) < MIN_LENGTH:
        return _NAMED in text
    start = _BASE64.match(text[:SIGNATURE])
    if start and _type_of(start[0]):
        return True
    return ";" in text and ";base64," in text  # One character is much quicker to seek.


class Found(NamedTuple):
    """A file, and where it stands in a text."""

    start: int
    end: int
    file: Embedded

    def is_a_whole_string_of(self, text: str) -> bool:
        """Whether the file is all that a string of this JSON holds."""
        opens = text.endswith('"', 0, self.start) and not text.endswith('\\"', 0, self.start)
        return opens and text.startswith(('"', '\\n"'), self.end)


def find_files(text: str) -> Iterator[Found]:
    """Finds each file in JSON text: a data URL, or a string that is nothing but base64."""
    if len(text) < MIN_LENGTH and ";" not in text:
        return
    done = 0
    for start, end in _runs(text):
        urls = list(_DATA_URL.finditer(text, max(start, done), end))
        if urls:
            files = [_in_url(url, end) for url in urls]
        else:
            files = [_bare(text, start, end)] if start >= done else []
        for found in filter(None, files):
            done = found.end
            yield found


def _in_url(url: re.Match[str], end: int) -> Found | None:
    """Reads the file that follows the start of a data URL."""
    label, name = url.groups()
    payload = _BASE64.match(url.string, url.end(), end)
    if not payload:
        return None
    # One with a name was a file before we wrote it. Any other must prove to be one.
    mime_type = label if name is not None else _type_if_large(payload)
    if mime_type is None:
        return None
    file = Embedded(unquote(name or ""), mime_type, _decoder(payload))
    return Found(url.start(), payload.end(), file)


def _bare(text: str, start: int, end: int) -> Found | None:
    """Reads the file in a string that holds nothing else."""
    payload = _BASE64.match(text, start, end)
    mime_type = payload and _type_if_large(payload)
    if not payload or not mime_type:
        return None
    if text[payload.end() : end] not in ("", "\\n", "\\r\\n"):
        return None  # The string only begins like an image.
    return Found(start, end, Embedded("", mime_type, _decoder(payload)))


def _type_if_large(payload: re.Match[str]) -> str | None:
    start, end = payload.span()
    return (
        _type_of(payload.string[start : start + SIGNATURE]) if end - start >= MIN_LENGTH else None
    )


def put_tokens(text: str, files: Iterable[Found]) -> str:
    """Puts a numbered token in the place of each of these files in JSON text."""
    pieces, done = [], 0
    for number, (start, end, _) in enumerate(files):
        pieces += [text[done:start], f"[embedded file {number:07}]"]
        done = end
    return "".join([*pieces, text[done:]])


def tokens_in(text: str) -> list[int]:
    return [int(number) for number in _TOKEN.findall(text)]


def replace_tokens(text: str, replacements: Mapping[int, str]) -> str:
    return _TOKEN.sub(lambda token: replacements.get(int(token[1]), token[0]), text)


def decode(payload: str) -> bytes:
    """Decodes base64 as servers write it. Raises ValueError for anything else."""
    for noise in ("\\n", "\\r", "\\", "\n", "\r", " "):
        if noise[0] in payload:
            payload = payload.replace(noise, "")
    payload = payload.rstrip("=").replace("-", "+").replace("_", "/")
    # Base64 that was cut off may end in the middle of a byte.
    if len(payload) % BASE64_GROUP == 1 and len(payload) > 1:
        payload = payload[:-1]
    padding = "=" * (-len(payload) % BASE64_GROUP)
    return pybase64.b64decode(payload + padding, validate=True)


def _decoder(found: re.Match[str]) -> Callable[[], bytes]:
    return lambda: decode(found[0])


def _type_of(start: str) -> str | None:
    """Tells an image's or a PDF's type by the start of its base64."""
    try:
        data = decode(start)
    except ValueError:
        return None
    return "application/pdf" if data.startswith(b"%PDF-") else image_type(data)


def _runs(text: str) -> list[tuple[int, int]]:
    """Gives the start and end of each stretch without a quote that is long, or names a file."""
    return sorted({*_long_runs(text), *_named_runs(text)})


def _long_runs(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while start + MIN_LENGTH <= len(text):
        # Ordinary JSON is crossed in strides, each to the last quote within reach.
        end = text.rfind('"', start, start + MIN_LENGTH)
        if end < 0:
            end = text.find('"', start)
            if end < 0:
                return
            yield start, end
        start = end + 1


def _named_runs(text: str) -> Iterator[tuple[int, int]]:
    end = text.find(";")  # One character is much quicker to seek.
    while end >= 0:
        named = text.find(_NAMED, end)
        if named < 0:
            return
        end = text.find('"', named)
        if end >= 0:
            yield text.rfind('"', 0, named) + 1, end
