"""Finds the tool outputs in a history, and reads and replaces their parts."""

from typing import Any, NamedTuple

from .._base import wire
from .._core.turn import LearnedLimits

TEXTS, IMAGES, FILES = (wire.TEXT,), (wire.IMAGE,), (wire.FILE,)
MEDIA = IMAGES + FILES

WHOLE = -1  # as a part's number: the whole output


class Place(NamedTuple):
    """A part to change. An image goes, a file becomes its text, and a text is cut or goes."""

    item: int
    part: int  # a string output is its own part 0
    keep: int = 0  # bytes of a text to keep


class Repair(NamedTuple):
    places: list[Place]
    limits: LearnedLimits  # what the conversation has learnt, if the server accepts it


def type_of(item: Any) -> Any:
    return item.get("type") if isinstance(item, dict) else None


def is_tool_output(item: Any) -> bool:
    return type_of(item) == wire.FUNCTION_OUTPUT and "output" in item


def call_of(messages: list[Any], call_id: str | None) -> dict[str, Any]:
    calls = (item for item in reversed(messages) if isinstance(item, dict) and "name" in item)
    return next((call for call in calls if call.get("call_id") == call_id), {})


def parts_of(item: Any) -> list[dict[str, Any]]:
    content = item.get("output", item.get("content")) if isinstance(item, dict) else None
    if isinstance(content, list):
        return [part if isinstance(part, dict) else {"text": part} for part in content]
    return [wire.text_part(content)]


def with_parts(item: wire.Item, parts: list[dict[str, Any]]) -> wire.Item:
    only_text = all(part.get("type") in TEXTS for part in parts)
    return {**item, "output": "\n".join(str(p.get("text")) for p in parts) if only_text else parts}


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
    calls = (i for i, item in enumerate(messages) if type_of(item) == wire.FUNCTION_CALL)
    return max(calls, default=-1)
