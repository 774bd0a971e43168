"""The adapter: a chunk goes through its formatter, into parts, into one item, into the log."""

import asyncio
import inspect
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
from openai.types.responses import ResponseFunctionCallOutputItemListParam
from opentelemetry import trace

from . import _files, _log, _mcp, _parts
from ._json.encode import to_text
from ._json.shrink import shrink
from ._output import Output, as_text, current_output, output_item
from ._parts import Page, Part, as_chunk, json_chunk, kind_of
from ._text import NOTICE_SIZE, Budget, cut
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

_tracer = trace.get_tracer("meshagent_tool_adapter")


class OpenAIResponsesToolResponseAdapter(ToolResponseAdapter):
    """Turns a tool's result into a Responses API output and a plain-text summary.

    To change one thing, override `to_plain_text`, a `format_*` method, `truncate` or `log_call`.
    """

    def __init__(
        self,
        *,
        room: RoomClient | None = None,
        max_tool_call_length: int = DEFAULT_MAX_TOOL_CALL_LENGTH,
        max_tool_call_lines: int = DEFAULT_MAX_TOOL_CALL_LINES,
        max_image_patches: int = 2500,
        supports_images: bool = True,
        supports_files: bool = True,
        unwrap_mcp: bool = True,
        store: OutputStore | None = None,
    ) -> None:
        super().__init__(
            max_tool_call_length=max_tool_call_length, max_tool_call_lines=max_tool_call_lines
        )
        if max_image_patches <= 0:
            raise ValueError("max_image_patches must be greater than 0")
        self.room = room
        self.max_image_patches = max_image_patches
        self.supports_images = supports_images
        self.supports_files = supports_files
        self.unwrap_mcp = unwrap_mcp
        self.store = store

    async def to_plain_text(self, *, response: object, room: RoomClient | None = None) -> str:
        """The result as text that fits the budget; for a file, its name.

        Under `create_messages` the text is whole, and is cut afterwards. That way a cut cannot
        split a secret that an override looks for, and the store never holds one.
        """
        chunk = as_chunk(response)
        if current_output.get() is not None:
            return await self._format(response=chunk)
        output = Output(self._format, self._format, self.truncate, self._budget(), [])
        return _log.text_of(await self._fill(output, chunk))

    async def create_messages(
        self,
        *,
        context: AgentSessionContext | None,
        tool_call: Any,
        response: object,
        room: RoomClient | None = None,
    ) -> list[Any]:
        """One `function_call_output` item; for raw outputs, those outputs."""
        chunk = as_chunk(response)
        with _tracer.start_span("llm.tool_adapter.create_messages") as span:
            if isinstance(chunk, RawOutputsChunk):
                messages: list[Any] = chunk.outputs
                summary = await self.format_raw_outputs(response=chunk)
                span.set_attributes({"kind": "raw", "items": len(messages)})
            else:
                output = await self._fill(self._new_output(chunk, context), chunk)
                messages = [output_item(tool_call, output)]
                if isinstance(chunk, FileChunk):
                    summary = as_text(await self.to_plain_text(response=chunk))
                else:
                    summary = _log.text_of(output)
                if span.is_recording():
                    span.set_attributes({"kind": kind_of(chunk), **_log.sizes(output)})

        if turn := _log.current_turn.get():
            turn.converted += messages
            room = room or turn.room
        try:
            logged = self.log_call(
                room=room or self.room,
                context=context,
                tool_call=tool_call,
                response=chunk,
                summary=summary,
                messages=messages,
            )
            if logged is not None and inspect.isawaitable(logged):
                await logged
        except Exception:
            _log.logger.warning("log_call failed", exc_info=True)
        return messages

    async def format_text(self, *, response: TextChunk) -> str:
        return as_text(response.text)

    async def format_json(self, *, response: JsonChunk) -> str:
        return await to_text(response.json)

    async def format_link(self, *, response: LinkChunk) -> str:
        return await to_text({"name": response.name, "url": response.url})

    async def format_empty(self, *, response: EmptyChunk) -> str:
        return "ok"

    async def format_error(self, *, response: ErrorChunk) -> str:
        code = "" if response.code is None else f" (code={response.code})"
        return f"Error{code}: {response.text}"

    async def format_raw_outputs(self, *, response: RawOutputsChunk) -> str:
        count = len(response.outputs)
        return f"{count} raw output{'' if count == 1 else 's'}"

    async def format_file(self, *, response: FileChunk) -> Sequence[Part]:
        """What the model gets for a file: its text, an image or file part, and notes (str)."""
        output = current_output.get()
        allowance = _files.Allowance(
            images=self.supports_images,
            files=self.supports_files,
            patches=min(self.max_image_patches, _parts.MAX_IMAGE_PATCHES),
            space=output.space if output else _parts.MAX_ATTACHED_BYTES,
        )
        return await asyncio.to_thread(_files.convert, response, allowance)

    def truncate(self, *, content: Content) -> Content:
        """Cuts text to its two ends, and shrinks JSON by structure. What fits is left alone."""
        output = current_output.get()
        budget = output.budget if output else self._budget()
        if isinstance(content, TextChunk):
            text = cut(content.text, budget)
            return content if text is content.text else TextChunk(text=text)
        if isinstance(content, JsonChunk):
            value = shrink(content.json, budget)
            return content if value is content.json else json_chunk(value)
        return content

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
            kind = kind_of(response)
            _log.emit(
                room,
                "llm.message",
                context,
                message=_log.outline_raw(messages) if kind == "raw" else _log.outline(messages[0]),
                tool=getattr(tool_call, "name", None),
                kind=kind,
                summary=_log.shorten(summary),
            )
        return None

    async def _format(self, *, response: Content) -> str:
        match response:
            case TextChunk():
                return await self.format_text(response=response)
            case JsonChunk():
                return await self.format_json(response=response)
            case FileChunk():
                return str(response.name or _files.UNNAMED)
            case LinkChunk():
                return await self.format_link(response=response)
            case ErrorChunk():
                return await self.format_error(response=response)
            case RawOutputsChunk():
                return await self.format_raw_outputs(response=response)
            case EmptyChunk():
                return await self.format_empty(response=response)
        raise TypeError(f"no formatter for {type(response).__name__}")

    async def _fill(
        self, output: Output, chunk: Content
    ) -> str | ResponseFunctionCallOutputItemListParam:
        token = current_output.set(output)
        try:
            if self.unwrap_mcp and _mcp.resembles(chunk) and (mcp := await _mcp.unwrap(chunk)):
                blocks, failed = mcp
                for block in blocks:
                    await output.add(block)
                if failed:
                    await output.mark_as_error(self.format_error)
            else:
                await output.add(chunk)
            return await output.finish()
        finally:
            current_output.reset(token)

    def _new_output(self, chunk: Content, context: AgentSessionContext | None) -> Output:
        output = Output(self.to_plain_text, self.format_file, self.truncate, self._budget(), [])
        if type(chunk) is Page:
            # Under a tiny budget, a page's footer must not cost it its text.
            output.budget = Budget(output.budget.length + NOTICE_SIZE, output.budget.lines + 2)
        elif self.store:
            output.store, output.conversation = self.store, context.id if context else None
        return output

    def _budget(self) -> Budget:
        length = min(self.max_tool_call_length, _parts.MAX_TEXT_LENGTH)
        return Budget(length, self.max_tool_call_lines)
