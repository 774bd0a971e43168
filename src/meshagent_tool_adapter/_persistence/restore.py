"""Restores the process agent's stored threads."""

from collections.abc import Awaitable, Callable
from typing import Any

from meshagent.agents.messages import (
    AgentMessage,
    AgentToolCallEnded,
    AgentToolCallStarted,
)
from meshagent.api.messaging import Content

from .._base import wire
from .._conversation.replay import replay
from .._conversation.turn import Conversation, Turn, during
from .._json.parse import parse
from .._json.write import write
from .._tools import native
from ..chunks import EmptyChunk, ErrorChunk, JsonChunk, TextChunk
from .marks import CONVERTED_IN, SENT
from .migration import earlier_placeholders

# For a message without our marks. MeshAgent stores all of these alike.
NOT_KNOWN = (
    "[This call's result was not stored when the thread was saved. "
    "It may have been empty, or a file, a link, a number or an error.]"
)

_NATIVE = "openai.responses"  # the namespace of a native call's messages
_SHELL_KEYS = ("outcome", "type", "exit_code", *wire.STREAMS)


class Restored(list[dict[str, Any]]):
    """A history, and what its conversation is to know from the start."""

    conversation: Conversation


async def restore(
    messages: list[AgentMessage],
    turn: Turn,
    project: Callable[[list[AgentMessage]], Awaitable[list[dict[str, Any]]]],
) -> Restored:
    """Makes a history from stored messages. A result that was stored raw is converted again.

    `project` is MeshAgent's own way from messages to a history, and takes only text. So each result
    goes in as its text, and the full output, with its attachments, is put back afterwards.
    """
    restorer = _Restorer(turn)
    started = {m.item_id: m for m in messages if isinstance(m, AgentToolCallStarted)}
    as_text = []
    for message in messages:
        if isinstance(message, AgentToolCallEnded):
            message = await restorer.as_text(message, started.get(message.item_id))
        as_text.append(message)
    restored = Restored([await restorer.in_full(item) for item in await project(as_text)])
    restored.conversation = turn.conversation
    return restored


class _Restorer:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        # Each full output, by its call's id and its text.
        self._outputs: dict[tuple[str, str], Any] = {}
        self._raw_native_calls: dict[str, dict[str, Any]] = {}  # by their ids
        self._failed_patches: set[str] = set()

    async def as_text(
        self, ended: AgentToolCallEnded, started: AgentToolCallStarted | None
    ) -> AgentToolCallEnded:
        """Gives a message whose result is the text that the model is to get."""
        call = _call_of(ended, started)
        converted_in = ended.metadata.get(CONVERTED_IN)
        sent = ended.metadata.get(SENT) or {}
        result = _result_of(ended)
        self._take_in(converted_in, sent, result)
        # A stored result was redacted already, so a second pass cannot tell.
        self._turn.conversation.mark(call["call_id"], is_untouched=bool(sent.get("untouched")))
        if ended.namespace == _NATIVE:
            if not converted_in:
                self._raw_native_calls[call["call_id"]] = call
            if sent.get("failed"):
                self._failed_patches.add(call["call_id"])
            return ended
        self._turn.conversation.restored_call_by_id[call["call_id"]] = call
        if not result:
            return ended
        if converted_in:
            output = sent.get("text", _as_stored(result))
        elif isinstance(result, EmptyChunk):
            output = NOT_KNOWN
        else:
            output = await replay(self._turn, call, result)
        text = wire.text_of(output)
        self._outputs[call["call_id"], text] = output
        return ended.model_copy(update={"result": TextChunk(text=text), "error": None})

    async def in_full(self, item: dict[str, Any]) -> dict[str, Any]:
        """Gives an output its attachments back, or converts a native one that was stored raw."""
        call_id = item.get("call_id", "")
        if wire.type_of(item) == wire.FUNCTION_OUTPUT and isinstance(item["output"], str):
            item["output"] = self._outputs.get((call_id, item["output"]), item["output"])
        if not wire.is_native_output(item):
            return item
        if call_id in self._failed_patches:
            item["status"] = "failed"
        call = self._raw_native_calls.get(call_id)
        if not call or self._turn.own_adapter is None:
            return item
        with during(self._turn):
            return await native.convert(self._turn, call, item, _limit_of(call, item))

    def _take_in(self, converted_in: str | None, sent: Any, result: Content | None) -> None:
        """Notes where a message's texts were stored, and its placeholders."""
        conversation = self._turn.conversation
        conversation.placeholders.update(sent.get("placeholders", ()))
        if "stand_ins" in sent or (converted_in and not sent):
            text = _as_stored(result) if result else ""
            conversation.placeholders |= earlier_placeholders(sent, text)
        if converted_in and converted_in not in conversation.earlier_ids:
            conversation.earlier_ids += (converted_in,)


def _limit_of(call: dict[str, Any], item: wire.Item) -> int | None:
    """Gives the limit for a native output that stock stored, if it is a shell's."""
    if wire.type_of(item) != f"{wire.SHELL_CALL}_output":
        return None
    arguments = parse(call["arguments"])
    return native.limit_after_own_cut(arguments.get("action") or arguments)


def _as_stored(result: Content) -> str:
    """Gives the text of a result that was stored as the model got it."""
    if isinstance(result, JsonChunk):
        return write(_in_the_shells_order(result.json))
    return getattr(result, "text", "")


def _in_the_shells_order(value: Any) -> Any:
    """Puts back the order of a shell's keys, which storage sorts."""
    if isinstance(value, list):
        return list(map(_in_the_shells_order, value))
    if not isinstance(value, dict):
        return value
    keys = [*(key for key in _SHELL_KEYS if key in value), *value]
    return {key: _in_the_shells_order(value[key]) for key in keys}


def _result_of(message: AgentToolCallEnded) -> Content | None:
    """Gives a call's result or its error, or None if it was cancelled."""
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
