"""Unpacks the result that MeshAgent's MCP bridge hands over as one string of JSON."""

from typing import Annotated, Any, Literal, TypeGuard
from urllib.parse import unquote

import pybase64
from meshagent.api.messaging import Content
from pydantic import BaseModel, ConfigDict, Field

from ._files.kinds import text_chunk
from ._json.encode import to_value
from ._parts import Page
from .chunks import EmptyChunk, FileChunk, JsonChunk, TextChunk


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _Text(_Strict):
    type: Literal["text"]
    text: str


class _Media(_Strict):
    type: Literal["image", "audio"]
    data: str
    mimeType: str


class _TextResource(_Strict):
    uri: str
    mimeType: str | None = None
    text: str


class _BlobResource(_Strict):
    uri: str
    mimeType: str | None = None
    blob: str


class _Embedded(_Strict):
    type: Literal["resource"]
    resource: _TextResource | _BlobResource


class _Link(_Strict):
    type: Literal["resource_link"]
    name: str
    uri: str = Field(serialization_alias="url")
    title: str | None = None
    description: str | None = None
    mimeType: str | None = None
    size: int | None = None


type _Block = Annotated[_Text | _Media | _Embedded | _Link, Field(discriminator="type")]


class _Result(_Strict, extra="forbid"):
    meta: dict[str, Any] | None
    content: list[_Block]
    structuredContent: dict[str, Any] | None
    isError: bool


def resembles(chunk: Content) -> TypeGuard[TextChunk]:
    """A cheap first look, which spares ordinary text the parse."""
    if not isinstance(chunk, TextChunk) or not isinstance(chunk.text, str):
        return False
    return chunk.text.startswith('{"meta":') and not isinstance(chunk, Page)


async def unwrap(chunk: TextChunk) -> tuple[list[Content], bool] | None:
    """The result's chunks in order and whether it is an error; None for any other text."""
    try:
        result = _Result.model_validate(await to_value(chunk.text))
    except ValueError:
        return None
    chunks: list[Content] = []
    for number, block in enumerate(result.content, 1):
        chunks += _chunks(block, number)
    structured = result.structuredContent
    texts = [block.text for block in result.content if isinstance(block, _Text)]
    if structured is not None and not await _repeats(structured, texts):
        chunks.append(JsonChunk(json=structured))
    if not chunks and not result.isError:
        chunks.append(EmptyChunk())
    return chunks, result.isError


def _chunks(block: _Block, number: int) -> list[Content]:
    if isinstance(block, _Text):
        return [text_chunk(block.text)]
    if isinstance(block, _Media):
        return [_file(f"{block.type} (block {number})", block.mimeType, block.data)]
    if isinstance(block, _Link):
        return [
            JsonChunk(json=block.model_dump(by_alias=True, exclude_none=True, exclude={"type"}))
        ]
    resource = block.resource
    name = unquote(resource.uri.partition("?")[0])
    if isinstance(resource, _BlobResource):
        return [_file(name, resource.mimeType or "", resource.blob)]
    label = TextChunk(text=f"[resource {resource.uri}]")
    if (resource.mimeType or "").startswith("text/html"):
        data = resource.text.encode(errors="replace")
        return [label, FileChunk(name=name, mime_type="text/html; charset=utf-8", data=data)]
    return [label, text_chunk(resource.text)]


def _file(name: str, mime_type: str, payload: str) -> Content:
    if payload.startswith("data:"):  # against the protocol, but servers do it
        payload = payload.partition(",")[2]
    try:
        data = pybase64.b64decode(payload + "==")
    except ValueError:
        return TextChunk(text=f"{name} was not sent: its base64 is damaged.")
    return FileChunk(name=name, mime_type=mime_type, data=data)


async def _repeats(structured: dict[str, Any], texts: list[str]) -> bool:
    """Servers send the same data as text, and wrap what is no object as {"result": ...}."""
    values = []
    for text in texts:
        try:
            values.append(await to_value(text))
        except ValueError:
            values.append(text)
    if structured in values:
        return True
    forms = [texts, values, *texts, *values] if texts else []
    return list(structured) == ["result"] and structured["result"] in forms
