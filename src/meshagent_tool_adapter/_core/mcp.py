"""Unpacks the result that MeshAgent's MCP bridge hands over as one string of JSON."""

import json
from itertools import groupby
from typing import Any, TypeGuard
from urllib.parse import unquote

from meshagent.api.messaging import Content

from .._base.measure import fits
from .._base.model import Budget, HintedText, Note
from .._files.kinds import text_chunk
from .._json.encode import write
from .._json.media import decode
from .._json.parse import parse, resembles_json
from ..chunks import EmptyChunk, ErrorChunk, FileChunk, JsonChunk, TextChunk

MIN_ROWS = 3  # JSON blocks in a row that count as one list
MIN_REPEAT = 200  # characters; a shorter field may equal the text by chance

_FIELDS = ["meta", "content", "structuredContent", "isError"]
_WRAPPERS = ("result", "content")  # under which servers repeat the blocks as structured content
_LINK_FIELDS = ("name", "uri", "title", "description", "mimeType", "size")


def resembles(chunk: Content) -> TypeGuard[TextChunk]:
    """A cheap first look, which spares ordinary text the parse."""
    text = getattr(chunk, "text", None)
    return isinstance(text, str) and text.startswith('{"meta":') and isinstance(chunk, TextChunk)


def unwrap(text: str, budget: Budget) -> list[Content] | None:
    """The result's chunks in order; None for any other text."""
    try:
        result = parse(text)
        # The bridge writes the fields that it does not know after its own.
        if [name for name in result if name != "resultType"][:4] != _FIELDS:
            return None
        if type(result["content"]) is not list or type(result["isError"]) is not bool:
            return None
        shown = [(n, b) for n, b in enumerate(result["content"], 1) if not _for_user(b)]
        chunks = [chunk for number, block in shown for chunk in _chunks(block, number)]
    except ValueError:
        return None
    chunks = _with_lists(chunks, budget)
    structured = _news(result["structuredContent"], result["content"])
    if structured is not None:
        chunks.append(JsonChunk(json=structured))
    if result["isError"]:
        chunks = _as_error(chunks)
    if withheld := len(result["content"]) - len(shown):
        count = "1 block was" if withheld == 1 else f"{withheld} blocks were"
        chunks.append(Note(text=f"[{count} meant for the user alone, and left out.]"))
    return chunks or [EmptyChunk()]


def _for_user(block: Any) -> bool:
    match block:
        case {"annotations": {"audience": list(audience)}}:
            return "user" in audience and "assistant" not in audience
    return False


def _chunks(block: Any, number: int) -> list[Content]:
    match block:
        case {"type": "text", "text": str(text)}:
            return [text_chunk(text)]
        case {"type": "image" | "audio" as kind, "data": str(data), "mimeType": str(label)}:
            return [_file(f"{kind} (block {number})", label, data)]
        case {"type": "resource_link", "name": str(), "uri": str()}:
            link = {name: block[name] for name in _LINK_FIELDS if block.get(name) is not None}
            return [JsonChunk(json={"url" if k == "uri" else k: v for k, v in link.items()})]
        case {"type": "resource", "resource": {"uri": str(uri)} as resource}:
            return _resource(uri, str(resource.get("mimeType") or ""), resource)
    raise ValueError("not an MCP block")


def _resource(uri: str, label: str, resource: dict[str, Any]) -> list[Content]:
    name, heading = unquote(uri.partition("?")[0]), TextChunk(text=f"[resource {uri}]")
    match resource:
        case {"text": str(text)} if label.startswith("text/html"):
            data = text.encode(errors="replace")
            return [heading, FileChunk(name=name, mime_type="text/html; charset=utf-8", data=data)]
        case {"text": str(text)}:
            return [heading, text_chunk(text, name, label)]
        case {"blob": str(blob)}:
            return [_file(name, label, blob)]
    raise ValueError("not an MCP resource")


def _file(name: str, mime_type: str, payload: str) -> Content:
    if payload.startswith("data:"):  # against the protocol, but servers do it
        payload = payload.partition(",")[2]
    try:
        return FileChunk(name=name, mime_type=mime_type, data=decode(payload))
    except ValueError:
        return TextChunk(text=f"{name} was not sent: its base64 is damaged.")


def _with_lists(chunks: list[Content], budget: Budget) -> list[Content]:
    """Servers send a list as one block for each row. Over budget, it is shrunk as one array."""
    texts = [chunk.text for chunk in chunks if isinstance(chunk, TextChunk)]
    if sum(map(len, texts)) <= budget.length and fits("\n".join(texts), budget):
        return chunks
    result: list[Content] = []
    for is_json, group in groupby(chunks, may_be_json):
        run = list(group)
        if is_json and len(run) >= MIN_ROWS:
            rows = (write(_value(chunk.text)) for chunk in run if isinstance(chunk, TextChunk))
            run = [HintedText(text="[{}]".format(",\n".join(rows)), may_be_json=True)]
        result += run
    return result


def may_be_json(chunk: Content) -> bool:
    return isinstance(chunk, HintedText) and chunk.may_be_json


def _as_error(chunks: list[Content]) -> list[Content]:
    match chunks:
        case [TextChunk(text=text), *rest]:
            return [ErrorChunk(text=text), *rest]
        case [JsonChunk(json=value), *rest]:
            return [ErrorChunk(text=write(value)), *rest]
    return [ErrorChunk(text="the tool reported a failure"), *chunks]


def _news(structured: Any, blocks: list[Any]) -> Any:
    """The structured content without what repeats the blocks; None if that is all of it."""
    if structured is None or not blocks:
        return structured
    texts = [block["text"] for block in blocks if block.get("type") == "text" and "text" in block]
    values = [_value(text) for text in texts]

    def repeats(value: Any) -> bool:
        if isinstance(value, list) and len(value) == len(blocks) and all(map(_same, value, blocks)):
            return True
        if isinstance(value, list) and texts and len(value) == len(texts):
            return all(item in pair for item, *pair in zip(value, texts, values, strict=True))
        return False

    def is_copy(value: Any) -> bool:
        return value == joined or value in texts or value in values or repeats(value)

    joined = "\n".join(map(str, texts)) if texts else blocks
    if is_copy(structured):
        return None
    if not isinstance(structured, dict):
        return structured
    if len(structured) == 1 and any(is_copy(structured[k]) for k in _WRAPPERS if k in structured):
        return None
    long = {key: value for key, value in structured.items() if _is_long(value)}
    # Looked up in a set, since there may be thousands of keys and of blocks.
    sizes = set(map(len, long.values()))
    given = {_canonical(v) for v in (joined, *texts, *values) if _is_long(v) and len(v) in sizes}
    copies = {key for key, v in long.items() if repeats(v) or (given and _canonical(v) in given)}
    if copies and len(copies) == len(structured):
        return None
    return {key: "[given above]" if key in copies else value for key, value in structured.items()}


def _same(copy: Any, block: Any) -> bool:
    """The bridge adds empty fields to a block, and not to its copy."""
    if not isinstance(copy, dict) or not isinstance(block, dict):
        return bool(copy == block)
    payload = any(name in copy for name in ("text", "data", "blob", "resource", "uri"))
    return payload and all(_same(value, block.get(name)) for name, value in copy.items())


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=write)


def _is_long(value: Any) -> bool:
    least = MIN_REPEAT if isinstance(value, str) else 1
    return isinstance(value, str | dict | list) and len(value) >= least


def _value(text: Any) -> Any:
    try:
        is_likely = isinstance(text, str) and (len(text) < 99 or resembles_json(text))
        return parse(text) if is_likely else text
    except ValueError:
        return text
