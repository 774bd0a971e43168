"""Finds the tool outputs in a history, of any item type, and reads and replaces their parts."""

import functools
import io
from typing import Any, NamedTuple

from PIL import Image

from .._base import wire

TEXTS, IMAGES, FILES = (wire.TEXT,), (wire.IMAGE,), (wire.FILE,)
MEDIA = IMAGES + FILES

type Parts = list[dict[str, Any]]


class OutputSlot(NamedTuple):
    """One place that holds a tool's text, picture or file."""

    item: int
    part: int  # a string is its own part 0; a shell has two for each command


def is_tool_output(item: Any) -> bool:
    if wire.holds_parts(item):
        return "output" in item
    return wire.is_native_output(item) or wire.screenshot_in(item) is not None


def outputs_in(messages: list[Any]) -> list[int]:
    return [index for index, item in enumerate(messages) if is_tool_output(item)]


def last_round(messages: list[Any]) -> list[int]:
    """The newest outputs that stand together."""
    outputs = outputs_in(messages)
    return [index for n, index in enumerate(outputs) if outputs[-1] - index == len(outputs) - 1 - n]


def last_call(messages: list[Any]) -> int:
    """Whatever precedes the model's last call was in a request that the API accepted."""
    return max((index for index, item in enumerate(messages) if wire.is_call(item)), default=-1)


def call_of(messages: list[Any], call_id: str | None) -> dict[str, Any]:
    """A native call is named after its type."""
    for item in reversed(messages):
        if wire.is_call(item) and item.get("call_id") == call_id:
            return {"name": item["type"].removesuffix("_call"), **item}
    return {}


def _has_streams(item: Any) -> bool:
    return wire.is_native_output(item) and not wire.holds_parts(item)


def parts_of(item: Any) -> Parts:
    if _has_streams(item):
        return [wire.text_part(text) for text in wire.streams_of(item)]
    if (screenshot := wire.screenshot_in(item)) is not None:
        return [] if screenshot == _placeholder() else [screenshot]
    content = item.get("output", item.get("content")) if isinstance(item, dict) else None
    if isinstance(content, list):
        return [part if isinstance(part, dict) else {"text": part} for part in content]
    return [wire.text_part(content)]


def with_parts(item: wire.Item, parts: Parts) -> wire.Item:
    """The item keeps its shape: a shell its commands, and a computer's output a picture."""
    if _has_streams(item):
        return wire.with_streams(item, [str(part["text"]) for part in parts])
    if wire.screenshot_in(item) is not None:
        return item if parts == parts_of(item) else wire.with_screenshot(item, _placeholder())
    parts = [part for part in parts if part.get("text") != ""]
    only_text = all(part.get("type") in TEXTS for part in parts)
    return {**item, "output": "\n".join(str(p.get("text")) for p in parts) if only_text else parts}


def tool_parts(
    messages: list[Any], kinds: tuple[str, ...] = MEDIA
) -> dict[OutputSlot, dict[str, Any]]:
    """Those in tool outputs, oldest first. A user's are never touched."""
    return {
        OutputSlot(index, number): part
        for index in outputs_in(messages)
        for number, part in enumerate(parts_of(messages[index]))
        if part.get("type") in kinds
    }


@functools.cache
def _placeholder() -> Any:
    """Some servers refuse a smaller picture."""
    Image.new("L", (32, 32), 128).save(buffer := io.BytesIO(), "PNG")
    return wire.image_part("image/png", buffer.getvalue())
