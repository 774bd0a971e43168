"""Finds the tool outputs in a history, of any item type, and reads and replaces their parts."""

import functools
import io
import re
from typing import Any, NamedTuple

from meshagent.agents.context import AgentSessionContext
from meshagent.openai.tools.responses_adapter import OpenAIResponsesSessionContext
from PIL import Image

from .._base import wire
from .._base.mentions import mention, mentions_in

TEXTS, IMAGES, FILES = (wire.TEXT,), (wire.IMAGE,), (wire.FILE,)
MEDIA = IMAGES + FILES
SQUARE_SIDE = 32  # pixels; some servers refuse a smaller picture

type Parts = list[dict[str, Any]]


class OutputSlot(NamedTuple):
    """One place that holds a tool's text, picture or file."""

    item: int
    part: int  # A string is its own part 0; a shell has two for each command.


def is_chained(context: AgentSessionContext) -> bool:
    """Whether the next request builds on a websocket's earlier response."""
    if not isinstance(context, OpenAIResponsesSessionContext):
        return False
    return context.get_websocket_incremental_request() is not None


def break_chain(context: AgentSessionContext) -> None:
    """Makes the next request carry the whole history, as a websocket's server has an old copy."""
    if isinstance(context, OpenAIResponsesSessionContext):
        context.clear_websocket_incremental_state()


def is_tool_output(item: Any) -> bool:
    if wire.holds_parts(item):
        return "output" in item
    return wire.is_native_output(item) or wire.screenshot_in(item) is not None


def outputs_in(messages: list[Any]) -> list[int]:
    return [index for index, item in enumerate(messages) if is_tool_output(item)]


def last_round(messages: list[Any]) -> list[int]:
    """Gives the indices of the newest outputs that stand together."""
    newest: list[int] = []
    for index in reversed(outputs_in(messages)):
        if newest and index != newest[-1] - 1:
            break
        newest.append(index)
    return newest[::-1]


def last_call(messages: list[Any]) -> int:
    """Gives the index of the model's last call. The API has accepted all that precedes it."""
    return max((index for index, item in enumerate(messages) if wire.is_call(item)), default=-1)


def call_of(messages: list[Any], call_id: str | None) -> dict[str, Any]:
    """Finds the call with this id."""
    for item in reversed(messages):
        if wire.is_call(item) and item.get("call_id") == call_id:
            return wire.with_a_name(item)
    return {}


def calls_answered(messages: list[Any]) -> dict[int, dict[str, Any]]:
    """Gives the call that each output answers, by the output's index."""
    calls, answered = {}, {}
    for index, item in enumerate(messages):
        if wire.is_call(item):
            calls[item.get("call_id")] = wire.with_a_name(item)
        elif is_tool_output(item):
            answered[index] = calls.get(item.get("call_id"), {})
    return answered


def _has_streams(item: Any) -> bool:
    return wire.is_native_output(item) and not wire.holds_parts(item)


def parts_of(item: Any) -> Parts:
    """Gives what any item holds as a list of parts, whatever its own shape."""
    if _has_streams(item):
        return [wire.text_part(text) for text in wire.streams_of(item)]
    screenshot = wire.screenshot_in(item)
    if screenshot is not None:
        return [] if screenshot == _grey_square() else [screenshot]
    content = item.get("output", item.get("content")) if isinstance(item, dict) else None
    if isinstance(content, list):
        return [part if isinstance(part, dict) else {"text": part} for part in content]
    return [wire.text_part(content)]


def text_in(item: Any) -> str:
    """Gives the texts of an item as one."""
    return "\n".join(str(part["text"]) for part in parts_of(item) if part.get("text"))


def with_parts(item: wire.Item, parts: Parts) -> wire.Item:
    """Replaces an output's parts. A shell keeps its commands, and a computer's output a picture."""
    if _has_streams(item):
        return wire.with_streams(item, [str(part["text"]) for part in parts])
    if wire.screenshot_in(item) is not None:
        return item if parts == parts_of(item) else wire.with_screenshot(item, _grey_square())
    parts = [part for part in parts if part.get("text") != ""]
    if all(part.get("type") in TEXTS for part in parts):
        return {**item, "output": "\n".join(str(part.get("text")) for part in parts)}
    return {**item, "output": parts}


def tool_parts(
    messages: list[Any], kinds: tuple[str, ...] = MEDIA
) -> dict[OutputSlot, dict[str, Any]]:
    """Finds the parts of these kinds in tool outputs, oldest first. A user's are never touched."""
    return {
        OutputSlot(index, number): part
        for index in outputs_in(messages)
        for number, part in enumerate(parts_of(messages[index]))
        if part.get("type") in kinds
    }


class _Mention(NamedTuple):
    part: int  # the text in which it stands
    words: re.Match[str]


def without_mentions(parts: Parts, gone: set[int]) -> Parts:
    """Makes a text that says "image 1 is attached" stop saying so when that image goes."""
    waiting: list[_Mention] = []  # Attachments follow in the order of their mentions.
    # The number of pictures that are left, by mention.
    still_attached: dict[_Mention, int] = {}
    for number, part in enumerate(parts):
        if part.get("type") not in MEDIA:
            waiting += [_Mention(number, found) for found in mentions_in(str(part.get("text")))]
        elif waiting and waiting[0].words["noun"] in str(part["type"]):
            said = waiting.pop(0)
            if number in gone:
                count = still_attached.get(said, int(said.words["count"] or 1))
                still_attached[said] = count - 1
    parts = list(parts)
    # Going backwards keeps the earlier places true.
    for (number, found), count in reversed(still_attached.items()):
        text = parts[number]["text"]
        words = mention(found["noun"], found["number"], count)
        parts[number] = wire.text_part(text[: found.start()] + words + text[found.end() :])
    return parts


@functools.cache
def _grey_square() -> Any:
    """Makes the grey square that stands for a screenshot which was removed."""
    buffer = io.BytesIO()
    Image.new("L", (SQUARE_SIDE, SQUARE_SIDE), "grey").save(buffer, "PNG")
    return wire.image_part("image/png", buffer.getvalue())
