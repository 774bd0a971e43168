"""The one way that a result takes: unpack, redact, format, allot, cut, store, assemble, report."""

from typing import Any

from meshagent.api import RoomClient
from meshagent.api.messaging import Content

from .._base.model import Budget, logger
from .._base.wire import Item, Output, failed_outcomes, streams_of, text_of, with_streams
from ..chunks import FileChunk, JsonChunk, RawOutputsChunk, TextChunk
from . import hooks, log
from .assemble import assemble, output_item, pieces_of
from .cutting import as_page, fit, fit_streams
from .formatting import format_all, open_files, summary_of_file
from .model import Call, Piece, texts_in
from .storing import store_wholes
from .turn import current_turn, take_handover
from .unpack import raw_outputs, unpack


async def convert(call: Call, result: Content) -> list[Piece]:
    """Takes a result as far as the pieces of its output."""
    chunks = await unpack(result, call.options)
    pieces = await format_all(call, chunks)
    pieces = as_page(call, pieces)
    pieces = await fit(call, pieces, call.options.budget)
    if any(text.files for text in texts_in(pieces)):  # only those that the cut kept are opened
        pieces = await open_files(call, pieces)
        pieces = await fit(call, pieces, call.options.budget)
    return await store_wholes(call, pieces)


async def create_messages(call: Call, result: Content, room: RoomClient | None) -> list[Any]:
    """Makes the items for the model, and reports them to the host."""
    limit = take_handover()
    if limit:  # the text is a file's or a page's, whatever it looks like
        call.tool_limit = limit
        call.options = call.options._replace(unwrap_mcp=False)
    with log.start_span() as span:
        if isinstance(result, RawOutputsChunk):
            messages = raw_outputs(result)
            text = await hooks.format_raw_outputs(call, result)
            span.set_attributes({"kind": "raw", "items": len(messages)})
        else:
            output = assemble(await convert(call, result))
            messages = [output_item(call.tool_call, output)]
            text = text_of(output)
            log.describe(span, call, result, output)
    await report(call, result, messages, text, room)
    return messages


async def convert_native(call: Call, item: Item) -> Item:
    """Converts the output of a shell, a patch or a custom tool. The item keeps its shape."""
    streams = streams_of(item)
    with log.start_span() as span:
        pieces = await format_all(call, [TextChunk(text=text) for text in streams if text])
        pieces = await fit_streams(call, pieces)
        pieces = await store_wholes(call, pieces)
        texts = [text_of(assemble([piece])) for piece in pieces]
        result = _as_a_result(item)
        log.describe(span, call, result, "\n".join(texts))
    summary = "\n".join([*texts, *failed_outcomes(item)])
    converted = iter(texts)
    item = with_streams(item, [next(converted) if stream else "" for stream in streams])
    await report(call, result, [item], summary, None)
    return item


def _as_a_result(item: Item) -> Content:
    """Gives a native output in the form in which a function tool would have returned it."""
    output = item["output"]
    if isinstance(output, str):
        return TextChunk(text=output)
    return JsonChunk(json={"results": output})


async def report(
    call: Call, result: Content, messages: list[Any], text: str, room: RoomClient | None
) -> None:
    """Summarizes a converted result, and logs it. `text` is the default summary."""
    turn = current_turn.get()
    if turn:
        turn.converted += messages
        room = room or turn.room
        if turn.source == "replayed":
            return
    room = room or call.adapter.room
    if room is None and not hooks.want_summary(call):
        return
    if isinstance(result, FileChunk):
        text = await summary_of_file(call, result)
    try:
        text = await hooks.summarize(call, result, text)
    except Exception:  # the tool has run, and the model must hear of it
        logger.warning("summarize failed, so the default summary is logged", exc_info=True)
    if turn:
        turn.summary = text
    await hooks.log_call(call, room, result, text, messages)


async def to_plain_text(call: Call, result: Content) -> str:
    """Makes a summary for a host that asks for one."""
    output = assemble(await convert(call, result))
    return await hooks.summarize(call, result, text_of(output))


async def cut_again(call: Call, text: str, budget: Budget) -> Output:
    """Shortens a text in the history that the server will not take."""
    pieces = await fit(call, pieces_of(text), budget)
    pieces = await store_wholes(call, pieces)
    return assemble(pieces)
