"""Turns what a tool or a hook returned into chunks and text."""

import inspect
from collections.abc import Sequence
from typing import Any

from meshagent.api.messaging import BinaryContent, Content

from .._base import workers
from .._base.model import Note, Options
from .._json.encode import write, write_if_small
from ..chunks import (
    EmptyChunk,
    ErrorChunk,
    FileChunk,
    JsonChunk,
    LinkChunk,
    RawOutputsChunk,
    TextChunk,
)
from . import mcp
from .model import Media

KINDS: dict[type[Content], str] = {
    TextChunk: "text",
    JsonChunk: "json",
    FileChunk: "file",
    LinkChunk: "link",
    EmptyChunk: "empty",
    ErrorChunk: "error",
    RawOutputsChunk: "raw",
}


def as_chunk(value: Any) -> Content:
    """Gives any value as one of the seven chunk types."""
    if isinstance(value, Content) and isinstance(value, tuple(KINDS)):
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
            return JsonChunk(json=value.to_json())
    return JsonChunk(json=value)  # MeshAgent annotates it as a dict, but any value travels in it


def kind_of(chunk: Content) -> str:
    return next(kind for cls, kind in KINDS.items() if isinstance(chunk, cls))


async def unpack(chunk: Content, options: Options) -> list[Content]:
    """Gives the chunks that a result holds: an MCP result's blocks, or else itself."""
    if options.unwrap_mcp and mcp.resembles(chunk):
        blocks = await workers.by_size(len(chunk.text), mcp.unwrap, chunk.text, options.budget)
        return blocks or [chunk]
    return [chunk]


def file_parts(found: Any) -> list[Content | Media]:
    """Sorts out what `format_file` returned, which is one part or several."""
    if isinstance(found, str) or not isinstance(found, Sequence):
        found = [found]
    parts: list[Content | Media] = []
    for part in found:
        if isinstance(part, str):
            parts.append(Note(text=part))
        elif not isinstance(part, dict):
            parts.append(as_chunk(part))
        elif part.get("text") is None:
            parts.append(Media(part))  # type: ignore[arg-type]
        else:
            parts.append(TextChunk(text=str(part["text"])))
    return parts


def raw_outputs(chunk: RawOutputsChunk) -> list[Any]:
    """Gives a chunk's outputs as a list, whatever the tool put there."""
    outputs: Any = chunk.outputs
    if isinstance(outputs, list):
        return outputs
    if isinstance(outputs, tuple):
        return list(outputs)
    return [] if outputs is None else [outputs]


async def as_text(value: object, hook: str) -> str:
    """Gives what a hook returned as a string."""
    if isinstance(value, str):
        return value
    if isinstance(value, TextChunk):
        return await as_text(value.text, hook)
    if inspect.iscoroutine(value):
        value.close()
        raise TypeError(f"{hook} returned a coroutine; is an `await` missing?")
    return await as_json(value.json if isinstance(value, JsonChunk) else value)


async def as_json(value: object) -> str:
    return write_if_small(value) or await workers.texts.run(write, value)
