"""Turns what a tool or a hook returned into chunks and text."""

import inspect
from collections.abc import Sequence
from typing import Any, cast

from meshagent.api.messaging import BinaryContent, Content

from . import _mcp, _pool
from ._json.draft import at_once
from ._json.encode import write
from ._model import MaybeJson, Media, Note, Options, Text
from ._text.notices import TRUNCATED
from .chunks import (
    EmptyChunk,
    ErrorChunk,
    FileChunk,
    JsonChunk,
    LinkChunk,
    RawOutputsChunk,
    TextChunk,
)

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
MAX_CUT = 1_000_000  # characters; a longer text is not searched for the notice of a hook's own cut


def as_chunk(value: Any) -> Content:
    """Any value as one of the seven chunk types."""
    if type(value) in KINDS or isinstance(value, _CHUNKS):
        return cast(Content, value)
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
            return JsonChunk(json=value.to_json())
    return JsonChunk(json=value)  # MeshAgent annotates it as a dict, but any value travels in it


def kind_of(chunk: Content) -> str:
    """Most chunks are of the very class, and `isinstance` is slow on abstract classes."""
    return KINDS.get(type(chunk)) or next(k for cls, k in KINDS.items() if isinstance(chunk, cls))


async def unpack(chunk: Content, options: Options) -> list[Content]:
    if options.unwrap_mcp and _mcp.resembles(chunk):
        blocks = await _pool.by_size(len(chunk.text), _mcp.unwrap, chunk.text, options.budget)
        return blocks or [chunk]
    return [chunk]


def file_parts(found: Any) -> list[Content | Media]:
    """What `format_file` returned: one part, or several."""
    parts: list[Content | Media] = []
    for part in [found] if isinstance(found, str) or not isinstance(found, Sequence) else found:
        if isinstance(part, dict):
            words = part.get("text")
            parts.append(Media(part) if words is None else TextChunk(text=str(words)))  # type: ignore[arg-type]
        else:
            parts.append(Note(text=part) if isinstance(part, str) else as_chunk(part))
    return parts


def raw_outputs(chunk: RawOutputsChunk) -> list[Any]:
    outputs: Any = chunk.outputs
    if isinstance(outputs, list):
        return outputs
    return [] if outputs is None else list(outputs) if isinstance(outputs, tuple) else [outputs]


async def as_text(value: object, hook: str) -> str:
    """What a hook returned, as a string."""
    if isinstance(value, str):
        return value
    if isinstance(value, TextChunk):
        return await as_text(value.text, hook)
    if inspect.iscoroutine(value):
        value.close()
        raise TypeError(f"{hook} returned a coroutine; is an `await` missing?")
    return await as_json(value.json if isinstance(value, JsonChunk) else value)


def as_piece(text: str, chunk: Content) -> Text:
    """A chunk's rendered text, and what the later steps need to know of it."""
    source = getattr(chunk, "text", "")
    is_json = type(chunk) is MaybeJson or kind_of(chunk) in ("json", "link")
    is_cut = text is not source and len(text) < MAX_CUT and TRUNCATED in text
    return Text(text, is_json, type(chunk) is Note, is_cut and TRUNCATED not in str(source))


async def as_json(value: object) -> str:
    return at_once(value) or await _pool.texts.run(write, value)


async def resolved(value: Any) -> Any:
    """Lets a hook be written with or without `async`."""
    return await value if value is not None and inspect.isawaitable(value) else value
