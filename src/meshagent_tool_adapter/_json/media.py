"""Images and files inside JSON: as Python objects, as base64, and as tokens that stand for them."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import pybase64

from .._base.signatures import image_type
from .._base.wire import data_url
from ..chunks import FileChunk
from .frames import is_a

MIN_LENGTH = 2048  # characters of base64; less is cheaper to leave as text

# Base64 as JSON holds it: either alphabet, perhaps wrapped in lines, perhaps with "\/".
_DIGIT = "[A-Za-z0-9+/_-]"
_BASE64 = re.compile(rf"(?:(?:{_DIGIT}|\\/){{60,76}}+(?:\\r)?\\n)*+(?:{_DIGIT}++|\\/)*+={{0,2}}")
_DATA_URL = re.compile(r"data:([\w.+;=/\\-]{0,100}?)(?:;filename=([\w.%~-]*))?;base64,")
_MIME_TYPE = re.compile(r"[\w.+;=/-]{0,100}", re.ASCII)
NAMED = ";filename="
_TOKEN = re.compile(r"\[embedded file (\d{7})\]")


class Embedded(NamedTuple):
    """A file that is decoded or drawn only if it is kept."""

    name: str
    mime_type: str
    load: Callable[[], bytes]

    @property
    def kind(self) -> str:
        return "image" if self.mime_type.startswith("image/") else "file"

    def read(self) -> bytes:
        try:
            return self.load()
        except Exception:  # a closed picture, say; the file's reader reports it as empty
            return b""

    def as_url(self) -> str:
        """A form that survives hooks and storage, and that `find_files` knows again."""
        label = self.mime_type.replace(" ", "")
        label = label if _MIME_TYPE.fullmatch(label) else ""
        return data_url(f"{label}{NAMED}{quote(self.name, '', errors='replace')}", self.read())


def as_file(value: Any) -> Embedded | None:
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
        return _saved(picture.save, format="TIFF")  # which holds floats and CMYK too
    exif = picture.info.get("exif", b"")
    if picture.format == "JPEG":
        return _saved(picture.save, format="JPEG", quality=90, exif=exif)
    return _saved(picture.save, format="PNG", compress_level=3, exif=exif)


def _saved(save: Callable[..., None], **options: object) -> bytes:
    save(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def may_hold_files(text: str) -> bool:
    """A cheap first look at a string."""
    if len(text) < MIN_LENGTH:
        return NAMED in text
    start = _BASE64.match(text[:64])
    return bool(start and _type_of(start[0])) or (";" in text and ";base64," in text)


def find_files(text: str) -> Iterator[tuple[int, int, Embedded]]:
    """Each file in JSON text, with its start and end."""
    done = 0
    for start, end in _runs(text) if len(text) >= MIN_LENGTH or ";" in text else ():
        urls: list[re.Match[str] | None] = list(_DATA_URL.finditer(text, max(start, done), end))
        for url in urls or [None]:
            payload = url.end() if url else start
            found = _BASE64.match(text, payload, end)
            if not found or payload < done:
                continue
            name = url and url[2]
            mime_type = _type_of(text[payload : min(payload + 64, found.end())])
            if url and name is not None:
                mime_type = url[1]
            elif not mime_type or found.end() - payload < MIN_LENGTH:
                continue
            elif not url and text[found.end() : end] not in ("", "\\n", "\\r\\n"):
                continue  # it only begins like an image
            done = found.end() if url else end
            file = Embedded(unquote(name or ""), mime_type or "", _decoder(found))
            yield url.start() if url else start, done, file


def replace_files(text: str, replace: Callable[[Embedded], str]) -> str:
    pieces, done = [], 0
    for start, end, file in find_files(text):
        pieces += [text[done:start], replace(file)]
        done = end
    return "".join([*pieces, text[done:]]) if done else text


class Tokens(list[Embedded]):
    """Files, each under the number in the token that stands for it."""

    def add(self, file: Embedded) -> str:
        self.append(file)
        return f"[embedded file {len(self) - 1:07}]"


def tokens_in(text: str) -> list[int]:
    return [int(number) for number in _TOKEN.findall(text)]


def replace_tokens(text: str, replacements: Mapping[int, str]) -> str:
    return _TOKEN.sub(lambda token: replacements.get(int(token[1]), token[0]), text)


def decode(payload: str) -> bytes:
    """Base64 as servers write it. Raises ValueError for anything else."""
    for noise in ("\\n", "\\r", "\\", "\n", "\r", " "):
        if noise[0] in payload:
            payload = payload.replace(noise, "")
    payload = payload.rstrip("=").replace("-", "+").replace("_", "/")
    if len(payload) % 4 == 1 and len(payload) > 1:  # cut off in the middle of a byte
        payload = payload[:-1]
    return pybase64.b64decode(payload + "=" * (-len(payload) % 4), validate=True)


def _decoder(found: re.Match[str]) -> Callable[[], bytes]:
    return lambda: decode(found[0])


def _type_of(start: str) -> str | None:
    try:
        data = decode(start)
    except ValueError:
        return None
    return "application/pdf" if data.startswith(b"%PDF-") else image_type(data)


def _runs(text: str) -> list[tuple[int, int]]:
    """The stretches without a quote that are long, or that name a file."""
    runs, start = set(), 0
    while start + MIN_LENGTH <= len(text):  # ordinary JSON is crossed in strides
        quote = text.rfind('"', start, start + MIN_LENGTH)
        if quote < 0 and (quote := text.find('"', start)) < 0:
            break
        if quote - start >= MIN_LENGTH:
            runs.add((start, quote))
        start = quote + 1
    end = text.find(";")
    while end >= 0 and (named := text.find(NAMED, end)) >= 0:
        if (end := text.find('"', named)) >= 0:
            runs.add((text.rfind('"', 0, named) + 1, end))
    return sorted(runs)
