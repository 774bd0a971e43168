"""What results are made of on their way to the API, and the API's limits on them."""

from typing import Any, cast

import pybase64
from meshagent.api.messaging import BinaryContent, Content
from openai.types.responses import ResponseInputFileContentParam, ResponseInputImageContentParam

from .chunks import (
    EmptyChunk,
    ErrorChunk,
    FileChunk,
    JsonChunk,
    LinkChunk,
    RawOutputsChunk,
    TextChunk,
)

MAX_TEXT_LENGTH = 10_485_760 - 4096  # the API's limit, less room for notes
MAX_IMAGE_BYTES = (20_971_520 - 32) // 4 * 3  # what fits in an image_url as base64
MAX_IMAGE_PATCHES = 30_000
MAX_ATTACHMENTS = 50  # Azure's limit on images
MAX_ATTACHED_BYTES = 50_000_000 - 1

type Attachment = ResponseInputImageContentParam | ResponseInputFileContentParam
type Part = str | TextChunk | Attachment  # a str is a note about the result

KINDS: dict[type[Content], str] = {
    TextChunk: "text",
    JsonChunk: "json",
    FileChunk: "file",
    LinkChunk: "link",
    EmptyChunk: "empty",
    ErrorChunk: "error",
    RawOutputsChunk: "raw",
}
_CHUNKS = tuple(KINDS)


class MaybeJson(TextChunk):
    """Text that gets the treatment of JSON, if that is what it turns out to be."""


class Page(TextChunk):
    """A page of a stored output: cut to the budget already, and never stored again."""


def as_chunk(value: object) -> Content:
    """Any value as one of the seven chunk types."""
    if isinstance(value, _CHUNKS):
        return value
    match value:
        case str():
            return TextChunk(text=value)
        case None:
            return EmptyChunk()
        case bytes() | bytearray() | memoryview():
            return FileChunk(name="", mime_type="", data=bytes(value))
        case BinaryContent():
            headers = {str(key).lower(): str(text) for key, text in value.headers.items()}
            label = headers.get("content-type") or headers.get("mime_type", "")
            return FileChunk(name="", mime_type=label, data=value.data)
        case Content():
            return json_chunk(value.to_json())
    return json_chunk(value)


def json_chunk(value: Any) -> JsonChunk:
    """MeshAgent annotates the value as a dict, but any JSON value travels in it."""
    return JsonChunk(json=value)


def kind_of(chunk: Content) -> str:
    return next(kind for cls, kind in KINDS.items() if isinstance(chunk, cls))


def data_url(mime_type: str, data: bytes) -> str:
    return f"data:{mime_type};base64,{pybase64.b64encode_as_string(data)}"


def attached_bytes(part: object) -> int:
    """The decoded size of the data URL in an image or file part."""
    fields = cast(dict[str, Any], part)
    url = fields.get("image_url") or fields.get("file_data")
    if not isinstance(url, str):
        return 0
    return (len(url) - url.find(",", 0, 200) - 1) * 3 // 4 - url[-2:].count("=")
