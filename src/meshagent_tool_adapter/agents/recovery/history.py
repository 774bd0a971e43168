"""Looks at a conversation's history: its tool outputs, their parts, and changes to them."""

from typing import Any, NamedTuple

from ..._turn import Limits

IMAGES, FILES = ("input_image",), ("input_file",)
MEDIA = IMAGES + FILES

WHOLE = -1  # as a part's number: the whole output


class Place(NamedTuple):
    """A part to change. An image goes, a file becomes its text, and a text is cut or goes."""

    item: int
    part: int  # a string output is its own part 0
    keep: int = 0  # bytes of a text to keep


class Repair(NamedTuple):
    places: list[Place]
    limits: Limits  # what the conversation has learnt, if the server accepts it


def is_tool_output(item: Any) -> bool:
    return (
        isinstance(item, dict) and item.get("type") == "function_call_output" and "output" in item
    )


def call_of(messages: list[Any], call_id: str | None) -> dict[str, Any]:
    calls = (item for item in reversed(messages) if isinstance(item, dict) and "name" in item)
    return next((call for call in calls if call.get("call_id") == call_id), {})


def parts_of(item: Any) -> list[dict[str, Any]]:
    content = item.get("output", item.get("content")) if isinstance(item, dict) else None
    if isinstance(content, list):
        return [part if isinstance(part, dict) else {"text": part} for part in content]
    return [{"type": "input_text", "text": content}]


def tool_parts(messages: list[Any], kinds: tuple[str, ...] = MEDIA) -> dict[Place, dict[str, Any]]:
    """Those in tool outputs, oldest first. A user's are never touched."""
    return {
        Place(index, number): part
        for index, item in enumerate(messages)
        if is_tool_output(item)
        for number, part in enumerate(parts_of(item))
        if part.get("type") in kinds
    }


def last_call(messages: list[Any]) -> int:
    """Whatever precedes the model's last call was in a request that the API accepted."""
    calls = (
        i
        for i, item in enumerate(messages)
        if isinstance(item, dict) and item.get("type") == "function_call"
    )
    return max(calls, default=-1)
