"""The adapter, and the one way that every result takes through its hooks:

unpack -> redact -> format -> store -> cut -> assemble -> summarize -> log
"""

import asyncio
import functools
from collections.abc import Awaitable, Iterable, Sequence
from typing import Any

from meshagent.agents.context import AgentSessionContext
from meshagent.api import RoomClient
from meshagent.api.messaging import Content

from . import _files
from ._base import workers
from ._base.measure import sendable
from ._base.model import Part, logger
from ._base.typed_base import ToolResponseAdapter
from ._base.wire import text_of
from ._core import cutting, embedded, hooks, log, options, storing
from ._core.assemble import assemble, output_item
from ._core.budget import NO_ROOM_FOR_IMAGE, Share, allot
from ._core.conversion import Conversion, conversion_for_host, new_conversion
from ._core.hooks import Scope
from ._core.pieces import Media, Piece, Text, piece_of, texts_in, with_mentions
from ._core.unpack import as_chunk, as_text, converted_outputs, file_parts, raw_outputs, unpack
from ._json.write import serialize_async, write_async
from ._tables.table import counted
from .chunks import (
    EmptyChunk,
    ErrorChunk,
    FileChunk,
    JsonChunk,
    LinkChunk,
    RawOutputsChunk,
    TextChunk,
)
from .store import OutputStore

CHUNKS_AT_ONCE = 200  # between pauses, so that thousands of blocks do not hold up the event loop


class OpenAIResponsesToolResponseAdapter(ToolResponseAdapter):
    """Turns a tool's result into a Responses API output and a plain-text summary.

    Override `summarize` to change what the host sees, and `redact` to hide secrets. To change
    what the model gets, override a `format_*` method, `to_plain_text` or `truncate`.
    """

    secret_keys: Iterable[str] = ()

    def __init__(
        self,
        *,
        room: RoomClient | None = None,
        max_tool_call_length: int = options.UNSET_LENGTH,
        max_tool_call_lines: int = options.UNSET_LINES,
        max_image_patches: int = 2500,
        max_image_tiles: int = 4,
        supports_images: bool = True,
        supports_files: bool = True,
        unwrap_mcp: bool = True,
        check_writes: bool = True,
        store: OutputStore | None = None,
        per_tool: options.PerTool | None = None,
        secret_keys: Iterable[str] = (),
    ) -> None:
        options.check_size("max_tool_call_length", max_tool_call_length)
        options.check_size("max_tool_call_lines", max_tool_call_lines)
        super().__init__(
            max_tool_call_length=max_tool_call_length, max_tool_call_lines=max_tool_call_lines
        )
        self.room = room
        self.max_image_patches = max_image_patches
        self.max_image_tiles = max_image_tiles
        self.supports_images = supports_images
        self.supports_files = supports_files
        self.unwrap_mcp = unwrap_mcp
        self.check_writes = check_writes
        self.store = store
        options.check_all(self)
        self._options_per_tool = options.checked_per_tool(per_tool)
        declared, given = map(options.checked_keys, (self.secret_keys or (), secret_keys))
        if given:
            self.secret_keys = declared + given

    async def create_messages(
        self,
        *,
        context: AgentSessionContext | None,
        tool_call: Any,
        response: object,
        room: RoomClient | None = None,
    ) -> list[Any]:
        """Gives one `function_call_output` item; for raw outputs, those outputs."""
        result = as_chunk(response)
        conversion = new_conversion(self, tool_call, context, result)
        with log.start_span() as span:
            if isinstance(result, RawOutputsChunk):
                messages = raw_outputs(result)
                said = await hooks.run(Scope(conversion), self.format_raw_outputs, response=result)
                text = await as_text(said, "format_raw_outputs")
                span.set_attributes({"kind": "raw", "items": len(messages)})
            else:
                output = assemble(conversion, await _convert(conversion, result))
                messages = [output_item(tool_call, output)]
                text = text_of(output)
                log.describe(span, conversion, result, output)
        await report(conversion, result, messages, text, room)
        return messages

    async def to_plain_text(self, *, response: object, room: RoomClient | None = None) -> str:
        """Gives the result's summary, within the budget; for a file, its name.

        `create_messages` also calls this for each piece of text that the model gets. The text is
        then whole, and is cut afterwards.
        """
        chunk = as_chunk(response)
        scope = hooks.scope_of(self)
        if scope.chunk is not None:
            if chunk is not scope.chunk:  # a hook has brought it, so it is not redacted yet
                chunk = await hooks.redact(scope.conversion, chunk)
            return await _dispatch(self, response=chunk)
        conversion = conversion_for_host(self)
        text = text_of(assemble(conversion, await _convert(conversion, chunk)))
        return text if scope.is_summarizing else await _summarize(conversion, chunk, text)

    async def format_text(self, *, response: TextChunk) -> str:
        """Gives a text as it is. It also gets a file's text, an MCP block and a note."""
        return await as_text(response.text, "the tool")

    async def format_json(self, *, response: JsonChunk) -> str:
        """Writes the whole value as compact JSON. Its images and files are base64 at this point."""
        scope = hooks.scope_of(self)
        scope.serialized = await serialize_async(response.json)
        return scope.serialized.text

    async def format_link(self, *, response: LinkChunk) -> str:
        """Writes `{"name": ..., "url": ...}`."""
        return await write_async({"name": response.name, "url": response.url})

    async def format_empty(self, *, response: EmptyChunk) -> str:
        """Gives what stands for a tool that returned nothing."""
        return "ok"

    async def format_error(self, *, response: ErrorChunk) -> str:
        """Writes an error. It also gets an MCP failure, and an exception that a tool raised."""
        code = "" if response.code is None else f" (code={response.code})"
        return f"Error{code}: {response.text}"

    async def format_raw_outputs(self, *, response: RawOutputsChunk) -> str:
        """Gives the summary of raw outputs. The outputs themselves are never changed."""
        return counted(len(raw_outputs(response)), "raw output")

    async def format_file(self, *, response: FileChunk) -> Sequence[Part]:
        """Gives what the model gets for a file: TextChunks, image or file parts, and notes."""
        file = await _files.as_the_host_reads_it(self, response)
        return await _files.convert(file, hooks.scope_of(self).conversion.options)

    def redact(self, *, text: str) -> str:
        """Gets each string as the tool wrote it, before any other hook. May run in a thread."""
        return text

    def truncate(self, *, content: Content) -> Any:
        """Cuts a text or shrinks JSON to its share of the budget, and gives a chunk.

        The type is left open, so that an override may be async.
        """
        return cutting.truncate(hooks.scope_of(self), content)

    async def summarize(self, *, response: Content, text: str) -> str:
        """Gives what the host sees in the log and gets from `to_plain_text`. The model never does.

        `text` is the default summary, redacted and cut. `response` is the tool's own result.
        """
        return text

    def log_call(
        self,
        *,
        room: RoomClient | None,
        context: AgentSessionContext | None,
        tool_call: Any,
        response: Content,
        summary: str,
        messages: list[Any],
    ) -> Awaitable[None] | None:
        """Sends one `llm.message` event to the room, if there is one. An override may be async."""
        if room is not None:
            conversion = hooks.scope_of(self).conversion
            log.emit_call(room, context, tool_call, response, summary, messages, conversion)
        return None


async def _dispatch(adapter: OpenAIResponsesToolResponseAdapter, *, response: Any) -> str:
    """Hands a chunk to the formatter for its type."""
    match response:
        case TextChunk():
            return await adapter.format_text(response=response)
        case JsonChunk():
            return await adapter.format_json(response=response)
        case LinkChunk():
            return await adapter.format_link(response=response)
        case ErrorChunk():
            return await adapter.format_error(response=response)
        case EmptyChunk():
            return await adapter.format_empty(response=response)
        case RawOutputsChunk():
            return await adapter.format_raw_outputs(response=response)
    return str(response.name or _files.UNNAMED)


async def _convert(conversion: Conversion, result: Content) -> list[Piece]:
    """Takes a result as far as the pieces of its output."""
    chunks = await unpack(result, conversion.options)
    pieces = await format_all(conversion, chunks)
    limit = conversion.options.limit
    if limit and isinstance(pieces[0], Text) and not pieces[0].is_note:
        pieces[0] = pieces[0]._replace(paging=limit.paging)
    pieces = await fit(conversion, allot(pieces, conversion.options.budget))
    if any(text.files for text in texts_in(pieces)):  # only those that the cut kept are opened
        pieces = await _open_files(conversion, pieces)
        pieces = await fit(conversion, allot(pieces, conversion.options.budget))
    return pieces


async def format_all(conversion: Conversion, chunks: Sequence[Content | Media]) -> list[Piece]:
    """Redacts and formats chunks. A file gives several pieces, and any other chunk one."""
    pieces: list[Piece] = []
    for number, chunk in enumerate(chunks, 1):
        if isinstance(chunk, Media):
            conversion.count_attachment(chunk.part)
            pieces.append(chunk)
            continue
        chunk = await hooks.redact(conversion, chunk)
        if isinstance(chunk, FileChunk):
            pieces += await _format_file(conversion, chunk)
        else:
            pieces.append(await _format_text(conversion, chunk))
        if number % CHUNKS_AT_ONCE == 0:
            await asyncio.sleep(0)
    return pieces


async def _format_text(conversion: Conversion, chunk: Content) -> Text:
    """Gives one chunk's whole text, through `to_plain_text` and the chunk's formatter."""
    # A host's own call has been through its override of `to_plain_text` already.
    hook = conversion.adapter.to_plain_text
    if not conversion.for_model:
        hook = functools.partial(_dispatch, conversion.adapter)
    scope = Scope(conversion, chunk)
    text = await as_text(await hooks.run(scope, hook, response=chunk), "to_plain_text")
    piece = piece_of(chunk, text, scope.serialized)
    if piece.is_json:
        piece = await workers.by_size(len(text), embedded.with_tokens, conversion, piece)
        conversion.holds_documents |= any(file.kind != "image" for file in piece.files)
    return piece


async def _format_file(conversion: Conversion, file: FileChunk) -> list[Piece]:
    if not conversion.for_model:
        name = await _format_text(conversion, file)
        return [name._replace(is_note=True)]
    is_image = str(file.mime_type).startswith("image/")
    conversion.holds_documents |= not is_image
    if is_image and not conversion.options.slots:
        return [NO_ROOM_FOR_IMAGE]
    parts = await hooks.run(Scope(conversion, file), conversion.adapter.format_file, response=file)
    return with_mentions(await format_all(conversion, file_parts(parts)))


async def _open_files(conversion: Conversion, pieces: list[Piece]) -> list[Piece]:
    """Formats the files inside JSON, and refers to each in the place of its token."""
    result: list[Piece] = []
    for piece in pieces:
        if not isinstance(piece, Text):
            result.append(piece)
            continue
        opened = {}
        for number, (token, file) in enumerate(embedded.files_in(piece).items(), 1):
            opened[token] = await format_all(
                conversion, await embedded.chunks_of(conversion, file, number)
            )
        result += embedded.with_references(conversion, piece._replace(was_truncated=True), opened)
    return result


async def fit(conversion: Conversion, shares: list[Share]) -> list[Piece]:
    """Stores each text that is over its share of the budget, and then cuts it."""
    return [
        await cutting.cut(conversion, share) for share in await storing.store(conversion, shares)
    ]


async def report(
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
        if turn.source == "replayed":
            return
    if isinstance(result, FileChunk):
        name = await _format_text(conversion, await hooks.redact(conversion, result))
        text = sendable(name.text)
    try:
        text = await _summarize(conversion, result, text)
    except Exception:
        logger.warning("summarize failed, so the default summary is logged", exc_info=True)
    if turn:
        turn.summary = text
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


async def _summarize(conversion: Conversion, result: Content, text: str) -> str:
    scope = Scope(conversion, is_summarizing=True)
    said = await hooks.run(scope, conversion.adapter.summarize, response=result, text=text)
    summary = await as_text(said, "summarize")
    if summary in text:
        return summary
    # It may quote the tool's own result.
    redacted = await hooks.redact(conversion, TextChunk(text=summary), for_model=False)
    return await as_text(redacted, "redact")
