"""Restores the process agent's stored threads."""

from collections.abc import Awaitable, Callable
from typing import Any

from meshagent.agents.context import AgentSessionContext
from meshagent.agents.messages import AgentMessage, AgentToolCallEnded, AgentToolCallStarted
from meshagent.api.messaging import Content

from .._base import wire
from .._core.turn import Turn, during
from .._json.encode import write
from .._json.parse import parse
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ..chunks import EmptyChunk, ErrorChunk, JsonChunk, TextChunk
from . import native
from .events import CONVERTED_IN
from .replay import replay

# MeshAgent stores these just as it stores a result of None.
NOT_STORED = (
    "[If this call returned a file or a link, it was not stored when the thread was saved.]"
)

_SHELL_KEYS = ("outcome", "type", "exit_code", *wire.STREAMS)


class Restored(list[dict[str, Any]]):
    """A history, and the conversations under which its whole texts were put in the store."""

    conversations: tuple[str, ...]


async def restore(
    messages: list[AgentMessage],
    turn: Turn,
    project: Callable[[list[AgentMessage]], Awaitable[list[dict[str, Any]]]],
) -> Restored:
    """A result that was stored raw goes through the adapter again."""
    context = AgentSessionContext()
    # Not a new id, or each restore would put another copy of every text in the store.
    context.id = f"thread:{next((getattr(m, 'thread_id', '') for m in messages), '')}"
    started = {m.item_id: m for m in messages if isinstance(m, AgentToolCallStarted)}
    outputs, natives, converted, conversations = {}, {}, list(messages), {context.id: None}
    for index, message in enumerate(messages):
        if not isinstance(message, AgentToolCallEnded):
            continue
        call = _call_of(message, started.get(message.item_id))
        if converted_in := message.metadata.get(CONVERTED_IN):
            conversations[converted_in] = None
        if message.namespace == "openai.responses":
            natives[call["call_id"]] = None if converted_in else call
        elif result := _result_of(message):
            output = (
                _as_stored(result) if converted_in else await _again(turn, context, call, result)
            )
            outputs[call["call_id"], text := wire.text_of(output)] = output
            converted[index] = message.model_copy(
                update={"result": TextChunk(text=text), "error": None}
            )
    restored = Restored(await project(converted))
    for index, item in enumerate(restored):
        call_id = item.get("call_id")
        if wire.type_of(item) == wire.FUNCTION_OUTPUT and isinstance(item["output"], str):
            item["output"] = outputs.get(
                (call_id, item["output"]), item["output"]
            )  # with its media
        elif (
            wire.is_native_output(item)
            and (raw := natives.get(call_id))
            and isinstance(turn.tool_adapter, Adapter)
        ):
            with during(turn):
                restored[index] = await native.convert(
                    turn.tool_adapter, context, raw, item, _limit_of(raw, item)
                )
    restored.conversations = tuple(conversations)
    return restored


def _limit_of(call: dict[str, Any], item: wire.Item) -> int | None:
    """Gives the limit for a native output that stock stored, if it is a shell's."""
    if wire.type_of(item) != f"{wire.SHELL_CALL}_output":
        return None
    arguments = parse(call["arguments"])
    return native.limit_after_own_cut(arguments.get("action") or arguments)


async def _again(
    turn: Turn,
    context: AgentSessionContext,
    call: dict[str, Any],
    result: Content,
) -> Any:
    output = await replay(turn, context, call, result)
    return f"{wire.text_of(output)}\n{NOT_STORED}" if isinstance(result, EmptyChunk) else output


def _as_stored(result: Content) -> str:
    """Storage sorts the keys of a shell's JSON."""

    def ordered(value: Any) -> Any:
        if isinstance(value, dict):
            keys = [*(key for key in _SHELL_KEYS if key in value), *value]
            return {key: ordered(value[key]) for key in keys}
        return list(map(ordered, value)) if isinstance(value, list) else value

    return (
        write(ordered(result.json))
        if isinstance(result, JsonChunk)
        else getattr(result, "text", "")
    )


def _result_of(message: AgentToolCallEnded) -> Content | None:
    """None for a call that was cancelled."""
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
