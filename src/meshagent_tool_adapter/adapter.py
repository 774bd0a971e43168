"""The adapter, and the one way that every result takes through its hooks:

unpack -> redact_and_format -> store_and_cut -> assemble -> summarize_and_log
"""

from collections.abc import Awaitable, Iterable, Sequence
from typing import Any

from meshagent.agents.context import AgentSessionContext
from meshagent.api import RoomClient
from meshagent.api.messaging import Content

from . import _files
from ._base.counting import counted
from ._base.internal_chunks import Part
from ._base.typed_base import ToolResponseAdapter
from ._base.wire import text_of
from ._core import cutting, hooks, log, options
from ._core.assemble import assemble, output_item
from ._core.conversion import conversion_for_host, new_conversion
from ._core.fitting import store_and_cut
from ._core.formatting import redact_and_format
from ._core.reporting import summarize, summarize_and_log
from ._core.unpack import as_chunk, as_text, raw_outputs, unpack
from ._json.write import serialize_async, write_async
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
        max_image_patches: int = options.UNSET_PATCHES,
        max_image_tiles: int = 4,
        supports_images: bool = True,
        supports_files: bool = True,
        unwrap_mcp: bool = True,
        check_writes: bool = True,
        prune: bool = True,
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
        self.prune = prune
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
                scope = hooks.Scope(conversion)
                said = await hooks.run(scope, self.format_raw_outputs, response=result)
                text = await as_text(said, "format_raw_outputs")
                span.set_attributes({"kind": "raw", "items": len(messages)})
            else:
                chunks = await unpack(result, conversion.options)
                pieces = await redact_and_format(conversion, chunks)
                pieces = await store_and_cut(conversion, pieces)
                output = assemble(conversion, pieces)
                messages = [output_item(tool_call, output)]
                text = text_of(output)
                log.describe(span, conversion, result, output)
        await summarize_and_log(conversion, result, messages, text, room)
        return messages

    async def to_plain_text(self, *, response: object, room: RoomClient | None = None) -> str:
        """Gives the result's summary, within the budget; for a file, its name.

        `create_messages` also calls this for each piece of text that the model gets. The text is
        then whole, and is cut afterwards.
        """
        chunk = as_chunk(response)
        scope = hooks.scope_of(self)
        if scope.phase in ("formatting", "cutting"):
            if chunk is not scope.chunk:  # A hook's own chunk is not redacted yet.
                chunk = await hooks.redact(scope.conversion, chunk)
            return await self._format_by_type(response=chunk)
        conversion = conversion_for_host(self)
        chunks = await unpack(chunk, conversion.options)
        pieces = await redact_and_format(conversion, chunks)
        pieces = await store_and_cut(conversion, pieces)
        text = text_of(assemble(conversion, pieces))
        if scope.phase == "summarizing":  # Another summary from here would never end.
            return text
        return await summarize(conversion, chunk, text)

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

    async def _format_by_type(self, *, response: Any) -> str:
        """Hands a chunk to the formatter for its type. A file's text here is its name."""
        match response:
            case TextChunk():
                return await self.format_text(response=response)
            case JsonChunk():
                return await self.format_json(response=response)
            case LinkChunk():
                return await self.format_link(response=response)
            case ErrorChunk():
                return await self.format_error(response=response)
            case EmptyChunk():
                return await self.format_empty(response=response)
            case RawOutputsChunk():
                return await self.format_raw_outputs(response=response)
        return str(response.name or _files.UNNAMED)
