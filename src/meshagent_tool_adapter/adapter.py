"""The adapter. It alone calls its hooks; `__convert` shows the way that a result takes."""

import asyncio
import operator
from collections.abc import Awaitable, Sequence
from typing import Any

from meshagent.agents.adapter import (
    DEFAULT_MAX_TOOL_CALL_LENGTH,
    DEFAULT_MAX_TOOL_CALL_LINES,
    ToolResponseAdapter,
)
from meshagent.agents.context import AgentSessionContext
from meshagent.api import RoomClient
from meshagent.api.messaging import Content
from opentelemetry import trace

from . import _cut, _files, _log, _pool, _settings
from ._json import draft as _json
from ._layout import LEFT_OUT, allot, assemble, field_of, linked, output_item, text_of
from ._model import Budget, Media, Note, Options, Output, Part, Piece, Text
from ._redact import Strings
from ._scope import Entered, Scope, new_scope, scope_of
from ._text.cut import within
from ._turn import current_turn
from ._unpack import (
    as_chunk,
    as_json,
    as_piece,
    as_text,
    file_parts,
    kind_of,
    raw_outputs,
    resolved,
    unpack,
)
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

_OPTIONS = operator.attrgetter(*_settings.LIMITS, *_settings.SWITCHES)
_SEE_WHOLE_JSON = ("format_json", "to_plain_text", "truncate")

_tracer = trace.get_tracer("meshagent_tool_adapter")


class OpenAIResponsesToolResponseAdapter(ToolResponseAdapter):
    """Turns a tool's result into a Responses API output and a plain-text summary.

    Override `summarize` to change what the host sees, and `redact` to hide secrets. To change
    what the model gets, override a `format_*` method, `to_plain_text` or `truncate`.
    """

    def __init__(
        self,
        *,
        room: RoomClient | None = None,
        max_tool_call_length: int = DEFAULT_MAX_TOOL_CALL_LENGTH,
        max_tool_call_lines: int = DEFAULT_MAX_TOOL_CALL_LINES,
        max_image_patches: int = 2500,
        max_image_tiles: int = 4,
        supports_images: bool = True,
        supports_files: bool = True,
        unwrap_mcp: bool = True,
        store: OutputStore | None = None,
        per_tool: _settings.PerTool | None = None,
    ) -> None:
        super().__init__(
            max_tool_call_length=max_tool_call_length, max_tool_call_lines=max_tool_call_lines
        )
        if max_image_patches <= 0:
            raise ValueError("max_image_patches must be greater than 0")
        _settings.check_limit("max_image_tiles", max_image_tiles)
        self.room = room
        self.max_image_patches = max_image_patches
        self.max_image_tiles = max_image_tiles
        self.supports_images = supports_images
        self.supports_files = supports_files
        self.unwrap_mcp = unwrap_mcp
        self.store = store
        self.__per_tool = _settings.checked(per_tool)

    async def create_messages(
        self,
        *,
        context: AgentSessionContext | None,
        tool_call: Any,
        response: object,
        room: RoomClient | None = None,
    ) -> list[Any]:
        """One `function_call_output` item; for raw outputs, those outputs."""
        chunk, scope = as_chunk(response), self._scope_for_call(tool_call, context)
        kind = kind_of(chunk)
        with _tracer.start_span("llm.tool_adapter.create_messages") as span:
            if kind == "raw" and isinstance(chunk, RawOutputsChunk):
                messages = raw_outputs(chunk)
                text = await self.format_raw_outputs(response=chunk)
                span.set_attributes({"kind": "raw", "items": len(messages)})
            else:
                output = await self.__convert(chunk, scope)
                messages, text = [output_item(tool_call, output)], text_of(output)
                if span.is_recording():
                    span.set_attributes({"kind": kind, **_log.sizes(output)})

        if turn := current_turn.get():
            turn.converted += messages
            room = room or turn.room
            if turn.source == "replayed":
                return messages
        if kind == "file":  # the summary of a file is its name
            text = text_of(assemble([await self.__write(await self.__redacted(chunk), scope)]))
        summary = await self.__summary(chunk, text)
        try:
            await resolved(
                self.log_call(
                    room=room or self.room,
                    context=context,
                    tool_call=tool_call,
                    response=chunk,
                    summary=summary,
                    messages=messages,
                )
            )
        except Exception:
            _log.logger.warning("log_call failed", exc_info=True)
        return messages

    async def to_plain_text(self, *, response: object, room: RoomClient | None = None) -> str:
        """The result's summary, within the budget; for a file, its name.

        `create_messages` also calls this for each piece of text that the model gets. The text is
        then whole, and is cut afterwards.
        """
        chunk = as_chunk(response)
        if scope_of(self):
            return await self.__format(chunk)
        output = await self.__convert(chunk, self._scope_for_call().for_host())
        return await self.__summary(chunk, text_of(output))

    async def summarize(self, *, response: Content, text: str) -> str:
        """What the host sees in the log and gets from `to_plain_text`. The model never does.

        `text` is the default summary, redacted and cut. `response` is the tool's own result.
        """
        return text

    def redact(self, *, text: str) -> str:
        """Gets each string as the tool wrote it, before any other hook. May run in a thread."""
        return text

    async def format_text(self, *, response: TextChunk) -> str:
        """Also called for a file's text, an MCP block and a note."""
        return await as_text(response.text, "the tool")

    async def format_json(self, *, response: JsonChunk) -> str:
        """Compact JSON of the whole value. Images and files in it are base64 at this point."""
        return await as_json(response.json)

    async def format_link(self, *, response: LinkChunk) -> str:
        """`{"name": ..., "url": ...}`"""
        return await as_json({"name": response.name, "url": response.url})

    async def format_empty(self, *, response: EmptyChunk) -> str:
        """What stands for a tool that returned nothing."""
        return "ok"

    async def format_error(self, *, response: ErrorChunk) -> str:
        """Also called for an MCP failure, and for an exception that a tool raised."""
        code = "" if response.code is None else f" (code={response.code})"
        return f"Error{code}: {response.text}"

    async def format_raw_outputs(self, *, response: RawOutputsChunk) -> str:
        """The summary of raw outputs. The outputs themselves are never changed."""
        count = len(raw_outputs(response))
        return f"{count} raw output{'' if count == 1 else 's'}"

    async def format_file(self, *, response: FileChunk) -> Sequence[Part]:
        """What the model gets for a file: TextChunks, image or file parts, and notes (str)."""
        scope = scope_of(self) or self._scope_for_call()
        return await _pool.files.run(_files.convert, response, scope.options)

    def truncate(self, *, content: Content) -> Content:
        """Cuts a text or shrinks JSON to its share of the budget. An override may be async."""
        return _cut.truncated(content, scope_of(self) or self._scope_for_call())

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
            _log.emit_call(
                room, context, field_of(tool_call, "name"), kind_of(response), summary, messages
            )
        return None

    # The names below are mangled or long, so that no helper in a host's subclass replaces one.

    async def __convert(self, result: Content, scope: Scope) -> Output:
        """The way that every result takes: unpack, render, allot, cut, assemble."""
        chunks = await unpack(result, scope.options)
        pieces = await self.__render_all(chunks, scope)
        shares = allot(pieces, scope.options.budget)
        kept = [await self._cut_to_share(piece, share, scope) for piece, share in shares]
        return assemble(kept)

    async def __render_all(self, chunks: Sequence[Content | Media], scope: Scope) -> list[Piece]:
        pieces: list[Piece] = []
        new: list[Piece] = []
        for number, chunk in enumerate(chunks, 1):
            scope = scope.after(new) if new else scope
            new = [chunk] if isinstance(chunk, Media) else await self.__render(chunk, scope)
            pieces += new
            if number % 200 == 0:
                await asyncio.sleep(0)  # thousands of blocks must not hold up the event loop
        return pieces

    async def __render(self, chunk: Any, scope: Scope) -> list[Piece]:
        chunk = await self.__redacted(chunk)
        if (kind := kind_of(chunk)) == "file":
            return await self.__render_file(chunk, scope)
        # JSON is shrunk before it is written, unless an override is there to see all of it.
        if kind == "json" and not any(map(self.__overrides, _SEE_WHOLE_JSON)):
            draft = await _json.of_value(chunk.json, scope.options)
        elif (piece := await self.__write(chunk, scope)).is_json:
            draft = await _json.of_text(
                piece, scope.options, keep_whole=self.__overrides("truncate")
            )
        else:
            return [piece]
        opened = []
        for number, file in enumerate(draft.files, 1):
            chunks = await _json.chunks_of(file, number, scope.options.slots, scope.for_model)
            opened.append(await self.__render_all(chunks, scope))
            scope = scope.after(opened[-1])
        return _json.finished(draft, opened)

    async def __render_file(self, file: FileChunk, scope: Scope) -> list[Piece]:
        if not scope.for_model:
            return [Text(await self.__format(file), is_note=True)]
        if not scope.options.slots and str(file.mime_type).startswith("image/"):
            return [LEFT_OUT]
        with Entered(scope):
            parts = file_parts(await self.format_file(response=file))
        return linked(await self.__render_all(parts, scope))

    async def __write(self, chunk: Content, scope: Scope) -> Text:
        """One chunk's whole text, from its formatter and any override of `to_plain_text`."""
        with Entered(scope, _cut.source_of(chunk)):
            text = await (
                self.to_plain_text(response=chunk) if scope.for_model else self.__format(chunk)
            )
        piece = as_piece(await as_text(text, "to_plain_text"), chunk)
        if scope.shelf and scope.budget:
            if piece.is_cut:  # an override called `truncate`, but the store needs the whole text
                uncut = await self.__write(chunk, scope._replace(budget=None))
                return uncut._replace(is_cut=False)
            if isinstance(chunk, Note) and chunk.whole:
                whole = await self.__redacted(TextChunk(text=chunk.whole))
                return await scope.shelf.offered(piece, (await self.__write(whole, scope)).text)
        return piece

    async def __format(self, chunk: Any) -> str:
        match kind_of(chunk):
            case "text":
                return await self.format_text(response=chunk)
            case "json":
                return await self.format_json(response=chunk)
            case "link":
                return await self.format_link(response=chunk)
            case "error":
                return await self.format_error(response=chunk)
            case "empty":
                return await self.format_empty(response=chunk)
            case "raw":
                return await self.format_raw_outputs(response=chunk)
        return str(chunk.name or _files.UNNAMED)

    async def _cut_to_share(self, piece: Piece, share: Budget | None, scope: Scope) -> Piece:
        if isinstance(piece, Media):
            return piece
        text, whole, handle = piece.text, piece.whole or piece.text, None
        is_over = share is not None and not within(text, share, is_cut=piece.is_cut)
        if scope.shelf and (is_over or piece.whole):
            handle = await scope.shelf.handle_for(whole)
        if share and self.__overrides("truncate"):
            content, share = await _cut.prepared(piece, share, handle)
            verbatim = None if piece.is_cut else _cut.source_of(content)
            with Entered(scope._replace(budget=share), verbatim):
                text = await as_text(await resolved(self.truncate(content=content)), "truncate")
        elif share and is_over:
            text = await _cut.shortened(piece, share, handle)
        if scope.shelf and handle:
            text = await scope.shelf.keep(whole, handle, text)
        return piece if text is piece.text else Text(text)

    async def __redacted(self, chunk: Content) -> Content:
        def work() -> Content:
            strings = Strings(chunk)
            return strings.replaced({text: self.redact(text=text) for text in strings.found})

        if not self.__overrides("redact"):
            return chunk
        return await _pool.by_size(Strings.size_of(chunk), work)

    async def __summary(self, chunk: Content, text: str) -> str:
        if not self.__overrides("summarize"):
            return text
        summary = await as_text(
            await resolved(self.summarize(response=chunk, text=text)), "summarize"
        )
        if summary not in text:  # it may quote the tool's own result
            summary = await as_text(await self.__redacted(TextChunk(text=summary)), "redact")
        return summary

    def _scope_for_call(
        self, tool_call: Any = None, context: AgentSessionContext | None = None
    ) -> Scope:
        options = _settings.for_tool(Options(*_OPTIONS(self)), self.__per_tool, tool_call)
        return new_scope(id(self), options, self.store, tool_call, context)

    def __overrides(self, hook: str) -> bool:
        return getattr(getattr(self, hook), "__func__", None) is not _DEFAULTS[hook]


_DEFAULTS = dict(vars(OpenAIResponsesToolResponseAdapter))
