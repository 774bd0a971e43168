"""Turns what a tool or a hook returned into chunks and text."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

from meshagent.api.messaging import BinaryContent, Content

from .._base import workers
from .._base.internal_chunks import Enclosure, Note, ReadBack, WholeResult, WholeText
from .._base.options import Options
from .._base.wire import failed_outcomes
from .._conversation.turn import ConvertedOutput
from .._json.parse import parse
from .._json.write import write_async
from .._mcp.results import resembles_mcp, unwrap_mcp
from .._pieces import Media
from ..chunks import (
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


class WrittenJson(JsonChunk):
    """JSON that is at hand as text. It is parsed only if a hook looks at its value."""

    def __init__(self, text: str) -> None:
        self._text = text

    @functools.cached_property
    def json(self) -> Any:  # type: ignore[override]
        return parse(self._text)

    @property
    def untouched(self) -> str | None:
        """Its text, unless a hook has had the chance to change the value."""
        return None if "json" in vars(self) else self._text


def as_chunk(value: Any) -> Content:
    """Gives any value as one of the seven chunk types."""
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
            return JsonChunk(json=value.to_json())
    return JsonChunk(json=value)  # MeshAgent annotates it as a dict, but any value travels in it


def kind_of(chunk: Content) -> str:
    return next(kind for cls, kind in KINDS.items() if isinstance(chunk, cls))


def is_a_failure(chunk: Content) -> bool:
    """Whether a chunk is an error, or a function shell's result with a command that failed."""
    match chunk:
        case JsonChunk(json={"results": [{"outcome": _, "stdout": _}, *_] as commands}):
            return bool(failed_outcomes(commands))
    return isinstance(chunk, ErrorChunk)


async def unpack(chunk: Content, options: Options) -> Sequence[Content]:
    """Gives the chunks that a result holds: an MCP result's blocks, or itself and its notes."""
    if options.unwrap_mcp and resembles_mcp(chunk):
        blocks = await workers.by_size(len(chunk.text), unwrap_mcp, chunk.text, options.budget)
        return blocks or [chunk]
    if isinstance(chunk, WholeText):
        return [chunk, *(Note(text=note) for note in chunk.notes)]
    return [chunk]


def converted_outputs(
    result: Content, messages: list[Any], holds_documents: bool
) -> dict[str, ConvertedOutput]:
    """Notes, for each item that answers a call, what thread storage would make of its result."""
    is_kept_as_sent = isinstance(result, WholeResult | ReadBack)
    is_an_object = isinstance(result, JsonChunk) and isinstance(result.json, dict)
    survives = is_an_object or isinstance(result, TextChunk)
    items = [item for item in messages if isinstance(item, dict)]
    return {
        str(item.get("call_id")): ConvertedOutput(item, is_kept_as_sent, holds_documents, survives)
        for item in items
    }


def file_parts(found: Any) -> list[Content | Media]:
    """Sorts out what `format_file` returned, which is one part or several."""
    if isinstance(found, str) or not isinstance(found, Sequence):
        found = [found]
    parts: list[Content | Media] = []
    for part in found:
        if isinstance(part, Enclosure):
            parts += [TextChunk(text=str(part)), part.file]
        elif isinstance(part, str):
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
    if isinstance(value, WrittenJson) and value.untouched:
        return value.untouched
    return await write_async(value.json if isinstance(value, JsonChunk) else value)
