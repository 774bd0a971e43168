"""Tells the host of a converted result, through `summarize` and `log_call`."""

from typing import Any

from meshagent.api import RoomClient
from meshagent.api.messaging import Content

from .._base import workers
from .._base.logger import logger
from .._base.measure import sendable
from .._base.wire import field_of
from .._conversation.turn import Conversation, Report
from .._json.write import write_async
from ..chunks import FileChunk, TextChunk
from . import hooks
from .conversion import Conversion
from .formatting import format_chunk
from .hooks import Scope
from .unpack import as_text, converted_outputs


async def summarize_and_log(
    conversion: Conversion,
    result: Content,
    messages: list[Any],
    text: str,
    room: RoomClient | None = None,
) -> None:
    """Summarizes a converted result, and logs it. The tool has run, so nothing here may fail."""
    turn = conversion.turn
    if turn:
        turn.converted |= converted_outputs(result, messages, conversion.holds_documents)
        _mark(turn.conversation, conversion)
        if turn.source == "replayed":
            return
    if isinstance(result, FileChunk):
        name = await format_chunk(conversion, await hooks.redact(conversion, result))
        text = sendable(name.text)
    try:
        text = await summarize(conversion, result, text)
    except Exception:
        logger.warning("summarize failed, so the default summary is logged", exc_info=True)
    conversion.arguments = await _redacted_arguments(conversion)
    if turn:
        turn.report = Report(conversion.arguments, text)
    try:
        await hooks.run(
            Scope(conversion),
            conversion.adapter.log_call,
            room=room or (turn and turn.room) or conversion.adapter.room,
            context=conversion.context,
            tool_call=conversion.tool_call,
            response=result,
            summary=text,
            messages=messages,
        )
    except Exception:
        logger.warning("log_call failed", exc_info=True)


async def _redacted_arguments(conversion: Conversion) -> str:
    """Gives a call's arguments. They are redacted whole, since a cut may part key and value."""
    arguments = field_of(conversion.tool_call, "arguments") or ""
    text = arguments if isinstance(arguments, str) else await write_async(arguments)
    if not text or not conversion.options.is_hiding:
        return text
    return str(await workers.by_size(len(text), hooks.redact_value, conversion, text))


def _mark(conversation: Conversation, conversion: Conversion) -> None:
    """Notes whether the call's output, and so each of its stored texts, was left untouched."""
    call_id = str(field_of(conversion.tool_call, "call_id"))
    conversation.mark(call_id, is_untouched=conversion.is_untouched)
    for handle in conversion.handles:
        conversation.mark(handle, is_untouched=conversation.is_untouched(call_id))


async def summarize(conversion: Conversion, result: Content, text: str) -> str:
    """Gives the host's summary of a result, redacted. `text` is the default one."""
    scope = Scope(conversion, "summarizing")
    said = await hooks.run(scope, conversion.adapter.summarize, response=result, text=text)
    summary = await as_text(said, "summarize")
    if summary is text or summary in text:  # The first test spares the default summary a search.
        return summary
    # The host's summary may quote the tool's own result.
    redacted = await hooks.redact(conversion, TextChunk(text=summary), for_model=False)
    return await as_text(redacted, "redact")
