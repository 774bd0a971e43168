"""The process agent's stored threads: results that it can store, and their way back."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

import orjson
from meshagent.agents.adapter import ToolResponseAdapter
from meshagent.agents.context import AgentSessionContext
from meshagent.agents.messages import AgentMessage, AgentToolCallEnded, AgentToolCallStarted
from meshagent.api.messaging import Content

from .._base.measure import sendable
from .._base.wire import text_of
from .._core.turn import LearnedLimits
from .._json.direct import TooLarge, dumps_if_ordinary
from .._json.encode import write
from ..chunks import EmptyChunk, ErrorChunk, TextChunk
from .outputs import is_tool_output
from .replay import replay

# MeshAgent stores these just as it stores a result of None.
NOT_STORED = (
    "[If this call returned a file or a link, it was not stored when the thread was saved.]"
)
MAX_CHECKED = 20_000_000  # items and characters; a larger value is rewritten without a look

_STRICT = orjson.OPT_PASSTHROUGH_DATETIME


class Storable:
    """Wraps an event handler. Bytes or a data frame in a result would kill the thread's writer."""

    def __init__(self, handler: Callable[[dict[str, Any]], None]) -> None:
        self.handler = handler

    def __call__(self, event: dict[str, Any]) -> None:
        if isinstance(event, dict) and event.get("type") == "meshagent.handler.done":
            event = event | {key: _plain(event[key]) for key in ("result", "error") if key in event}
        self.handler(event)


def _plain(value: object) -> object:
    if isinstance(value, str):
        return sendable(value)
    try:
        if dumps_if_ordinary(value, MAX_CHECKED) and orjson.dumps(value, option=_STRICT):
            return value
    except (TooLarge, orjson.JSONEncodeError):
        pass
    return json.loads(write(value))


class Restored(list[dict[str, Any]]):
    """A history, and the conversation under which its whole texts were put in the store."""

    conversation: str


async def restore(
    messages: list[AgentMessage],
    tool_adapter: ToolResponseAdapter,
    project: Callable[[list[AgentMessage]], Awaitable[list[dict[str, Any]]]],
) -> Restored:
    """MeshAgent stores raw results, so each goes through the adapter again."""
    context = AgentSessionContext()
    # Not a new id, or each restore would put another copy of every text in the store.
    context.id = f"thread:{next((getattr(m, 'thread_id', '') for m in messages), '')}"
    started = {m.item_id: m for m in messages if isinstance(m, AgentToolCallStarted)}
    outputs, converted = {}, []
    for message in messages:
        if isinstance(message, AgentToolCallEnded) and (result := _result_of(message)):
            call = _call_of(message, started.get(message.item_id))
            output = await replay(tool_adapter, context, call, result, LearnedLimits())
            if isinstance(result, EmptyChunk):
                output = f"{text_of(output)}\n{NOT_STORED}"
            text = text_of(output)
            outputs[call["call_id"], text] = output
            message = message.model_copy(update={"result": TextChunk(text=text), "error": None})
        converted.append(message)
    restored = Restored(await project(converted))
    for item in filter(is_tool_output, restored):
        if isinstance(item["output"], str):  # the projection carries only text
            item["output"] = outputs.get((item.get("call_id"), item["output"]), item["output"])
    restored.conversation = context.id
    return restored


def _result_of(message: AgentToolCallEnded) -> Content | None:
    """None for a provider's own tools, and for a call that was cancelled."""
    if message.namespace == "openai.responses":
        return None
    if message.error is None:
        return message.result
    if message.error.code == "cancelled":
        return None
    code = message.error.code or ""
    return ErrorChunk(text=message.error.message, code=int(code) if code.isdecimal() else None)


def _call_of(ended: AgentToolCallEnded, started: AgentToolCallStarted | None) -> dict[str, Any]:
    named = started or ended
    return {
        "call_id": named.call_id or ended.item_id,
        "name": named.tool or "",
        # MeshAgent has these words for a tool that is in no toolkit.
        "namespace": None if named.toolkit in ("", "function", "tool") else named.toolkit,
        "arguments": write(started.arguments or {}) if started else "{}",
    }
