"""Unpacks the result that MeshAgent's MCP bridge hands over as one string of JSON.

The string looks like {"meta":null,"content":[{"type":"text",...}],"structuredContent":null,...}.
Each block becomes the chunk that an ordinary tool would have returned. Structured content is added
only as far as it says something new. Any field that we do not know follows as JSON.
"""

from itertools import groupby
from typing import Any, TypeGuard
from urllib.parse import unquote

from meshagent.api.messaging import Content

from .._base.internal_chunks import HintedText, Note
from .._base.measure import Budget
from .._files import text_chunk
from .._json.media import decode
from .._json.parse import parse
from .._json.write import write
from ..chunks import EmptyChunk, ErrorChunk, FileChunk, JsonChunk, TextChunk
from .copies import value_of, without_copies

MIN_ROWS = 3  # JSON blocks in a row that count as one list

_FIELDS = ["meta", "content", "structuredContent", "isError"]
_NOT_FOR_THE_MODEL = {"meta", "_meta", "annotations", "icons", "resultType"}


def resembles_mcp(chunk: Content) -> TypeGuard[TextChunk]:
    """Whether a chunk starts as the bridge's do. This spares ordinary text the parse."""
    text = getattr(chunk, "text", None)
    return isinstance(text, str) and text.startswith('{"meta":') and isinstance(chunk, TextChunk)


def unwrap_mcp(text: str, budget: Budget) -> list[Content] | None:
    """Gives the result's chunks in order; None for any other text."""
    try:
        result = parse(text)
        # The bridge writes the fields that it does not know after its own.
        names = [name for name in result if name != "resultType"]
        if names[: len(_FIELDS)] != _FIELDS:
            return None
        if type(result["content"]) is not list or type(result["isError"]) is not bool:
            return None
        numbered = enumerate(result["content"], 1)
        shown = [(number, block) for number, block in numbered if not _is_for_the_user(block)]
        chunks = [chunk for number, block in shown for chunk in _chunks(block, number)]
    except ValueError:
        return None
    chunks = _with_lists(chunks, budget)
    given = [block for _, block in shown]
    structured = without_copies(result["structuredContent"], result["content"], given)
    if structured is not None:
        chunks.append(JsonChunk(json=structured))
    chunks += _as_json({name: result[name] for name in names[len(_FIELDS) :]})
    if result["isError"]:
        chunks = _as_error(chunks)
    withheld = len(result["content"]) - len(shown)
    if withheld:
        count = "1 block was" if withheld == 1 else f"{withheld} blocks were"
        chunks.append(Note(text=f"[{count} meant for the user alone, and left out.]"))
    return chunks or [EmptyChunk()]


def _is_for_the_user(block: Any) -> bool:
    match block:
        case {"annotations": {"audience": list(audience)}}:
            return "user" in audience and "assistant" not in audience
    return False


def _chunks(block: Any, number: int) -> list[Content]:
    """Converts one block. Raises ValueError for what the protocol does not have."""
    match block:
        case {"type": "text", "text": str(text), **others}:
            return [text_chunk(text), *_as_json(others)]
        case {"type": "image" | "audio", "data": str(data), "mimeType": str(label), **others}:
            return [_file(f"{block['type']} (block {number})", label, data), *_as_json(others)]
        case {"type": "resource_link", "name": str(name), "uri": str(uri), **others}:
            return _as_json({"name": name, "url": uri, **others})
        case {"type": "resource", "resource": {"uri": str(uri), **fields}, **others}:
            heading = TextChunk(text=f"[resource {uri}]")
            return [heading, *_resource(uri, fields), *_as_json(others)]
    raise ValueError("not an MCP block")


def _resource(uri: str, fields: dict[Any, Any]) -> list[Content]:
    """Converts a resource. A text stays as written, since servers label source code as HTML."""
    name = unquote(uri.partition("?")[0])
    label = str(fields.pop("mimeType", None) or "")
    text, blob = fields.pop("text", None), fields.pop("blob", None)
    if isinstance(blob, str) and not text:
        return [_file(name, label, blob), *_as_json(fields)]
    if isinstance(text, str):
        return [text_chunk(text, name, label), *_as_json(fields)]
    raise ValueError("not an MCP resource")


def _as_json(fields: dict[Any, Any]) -> list[Content]:
    """Gives the fields that tell the model something, such as `nextCursor`, as one chunk."""
    given = {name: value for name, value in fields.items() if name not in _NOT_FOR_THE_MODEL}
    given = {name: value for name, value in given.items() if value is not None}
    return [JsonChunk(json=given)] if given else []


def _file(name: str, mime_type: str, payload: str) -> Content:
    if payload.startswith("data:"):  # Servers send a data URL here, against the protocol.
        payload = payload.partition(",")[2]
    try:
        return FileChunk(name=name, mime_type=mime_type, data=decode(payload))
    except ValueError:
        return TextChunk(text=f"{name} was not sent: its base64 is damaged.")


def _with_lists(chunks: list[Content], budget: Budget) -> list[Content]:
    """Over budget, joins a run of JSON blocks into an array. Servers send a list in that way."""
    texts = [chunk.text for chunk in chunks if isinstance(chunk, TextChunk)]
    if sum(map(len, texts)) <= budget.length and budget.holds("\n".join(texts)):
        return chunks
    result: list[Content] = []
    for is_json, group in groupby(chunks, _may_be_json):
        run = list(group)
        if is_json and len(run) >= MIN_ROWS:
            rows = (write(value_of(chunk.text)) for chunk in run if isinstance(chunk, TextChunk))
            run = [HintedText(text="[{}]".format(",\n".join(rows)), may_be_json=True)]
        result += run
    return result


def _may_be_json(chunk: Content) -> bool:
    return isinstance(chunk, HintedText) and chunk.may_be_json


def _as_error(chunks: list[Content]) -> list[Content]:
    """Makes the first chunk the error's text, or puts an error in front."""
    match chunks:
        case [TextChunk(text=text), *rest]:
            return [ErrorChunk(text=text), *rest]
        case [JsonChunk(json=value), *rest]:
            return [ErrorChunk(text=write(value)), *rest]
    return [ErrorChunk(text="the tool reported a failure"), *chunks]
