"""Developer log events and span attributes.

Logs share one ordered queue with chat messages, so a large event would delay replies.
"""

import re
from collections.abc import Sequence
from typing import Any

from meshagent.agents.context import AgentSessionContext
from meshagent.api import RoomClient
from meshagent.api.messaging import Content
from opentelemetry import trace

from .._base.logger import logger
from .._base.measure import sendable
from .._base.wire import (
    TEXT,
    Item,
    Output,
    attached_bytes,
    field_of,
    holds_parts,
    is_native_output,
    streams_of,
    text_part,
    with_streams,
)
from .conversion import Conversion
from .unpack import kind_of

MAX_TEXT = 1000  # characters
MAX_PART_TEXT = 250  # One part or stream among several gets this many characters.
MAX_NAME = 100  # A raw output's type or id gets this many characters.
MAX_PARTS = 8
MAX_COMMANDS = 4  # the most commands of a shell that are logged, each with two streams
MAX_HANDLES = 100

tracer = trace.get_tracer("meshagent_tool_adapter")

_DATA_URL = re.compile(r";base64,[A-Za-z0-9+/=]+")
_LONG_WORD = re.compile(r"[A-Za-z0-9+/]{76,}=*")


def emit(
    room: RoomClient | None, type: str, context: AgentSessionContext | None, **fields: object
) -> None:
    """Sends one event to the room's developer log. A failure costs only the event."""
    if room is None:
        return
    try:
        agent = room.local_participant
        data = {
            "context": context and context.id,
            "participant_id": agent and agent.id,
            "participant_name": agent and agent.get_attribute("name"),
        }
        room.developer.log_nowait(type=type, data=data | fields)
    except Exception:
        logger.warning("could not log %s to the room", type, exc_info=True)


def emit_call(
    room: RoomClient,
    context: AgentSessionContext | None,
    tool_call: Any,
    result: Content,
    summary: str,
    messages: list[Any],
    conversion: Conversion,
) -> None:
    """Sends the `llm.message` event for one converted result."""
    if conversion.turn and conversion.turn.source == "raised":
        # An exception has an event of its own, `llm.error`.
        return
    kind = _kind_of(result, conversion)
    emit(
        room,
        "llm.message",
        context,
        message=_outline_raw(messages) if kind == "raw" else _outline(messages[0]),
        tool=field_of(tool_call, "name"),
        arguments=shorten(conversion.arguments),
        kind=kind,
        failed=conversion.has_failed,
        summary=shorten(summary),
        cut=conversion.was_cut,
        handles=conversion.handles[:MAX_HANDLES],
        original_bytes=conversion.original_bytes,
        sent_bytes=conversion.sent_bytes,
    )


def _kind_of(result: Content, conversion: Conversion) -> str:
    return "error" if conversion.holds_an_error else kind_of(result)


def shorten(text: str, limit: int = MAX_TEXT) -> str:
    """Gives both ends of a text, without base64."""
    if len(text) <= limit:
        return _scrub(text)
    # Scrubbed first, because a stub of base64 at the cut would look like a word.
    half = limit // 2
    start = _scrub(text[:limit])[:half]
    end = _scrub(text[-limit:])[-half:]
    return f"{start}[shortened from {len(text)} characters]{end}"


def _outline(item: Item) -> dict[str, Any]:
    """Gives an output item with its text shortened and its attachments reduced to their size."""
    output = item["output"]
    if not holds_parts(item) and is_native_output(item) and not isinstance(output, str):
        first = {**item, "output": output[:MAX_COMMANDS]}
        return with_streams(first, [shorten(text, MAX_PART_TEXT) for text in streams_of(first)])
    if isinstance(output, str):
        return {**item, "output": shorten(output)}
    parts = [_outline_part(part) for part in output[:MAX_PARTS]]
    if len(output) > MAX_PARTS:
        parts.append({"type": "omitted", "parts": len(output) - MAX_PARTS})
    return {**item, "output": parts}


def _outline_part(part: Any) -> Any:
    if part["type"] == TEXT:
        return text_part(shorten(part["text"], MAX_PART_TEXT))
    return {"type": part["type"], "bytes": attached_bytes(part)}


def _outline_raw(items: Sequence[Any]) -> list[dict[str, str]]:
    """Gives only the type and id of raw outputs, since their content was never redacted."""
    return [
        {key: shorten(str(item[key]), MAX_NAME) for key in ("type", "call_id") if key in item}
        for item in items[:MAX_PARTS]
        if isinstance(item, dict)
    ]


def start_span() -> trace.Span:
    return tracer.start_span("llm.tool_adapter.create_messages")


def describe(span: trace.Span, conversion: Conversion, result: Content, output: Output) -> None:
    """Puts an output's kind and sizes on a span, and none of its content."""
    if span.is_recording():
        parts = [text_part(output)] if isinstance(output, str) else output
        span.set_attribute("kind", _kind_of(result, conversion))
        span.set_attribute("cut", conversion.was_cut)
        span.set_attribute("text_length", sum(len(part.get("text", "")) for part in parts))
        span.set_attribute("attachments", sum("text" not in part for part in parts))
        span.set_attribute("attached_bytes", sum(map(attached_bytes, parts)))


def _scrub(text: str) -> str:
    text = _DATA_URL.sub(";[base64]", text)
    text = _LONG_WORD.sub(_hide_base64, text)
    return sendable(text)


def _hide_base64(word: re.Match[str]) -> str:
    """Replaces a long word, unless it is of one case, as a digest or a ruler is."""
    is_of_one_case = word[0] in (word[0].lower(), word[0].upper())
    return word[0] if is_of_one_case else "[base64]"
