"""The adapter: two entry points, a formatter for each type of chunk, and each hook's default."""

from collections.abc import Awaitable, Iterable, Sequence
from typing import Any

from meshagent.agents.adapter import (
    DEFAULT_MAX_TOOL_CALL_LENGTH,
    DEFAULT_MAX_TOOL_CALL_LINES,
    ToolResponseAdapter,
)
from meshagent.agents.context import AgentSessionContext
from meshagent.api import RoomClient
from meshagent.api.messaging import Content

from . import _files
from ._base.model import Part
from ._core import cutting, hooks, log, options, pipeline
from ._core.unpack import as_chunk, as_json, as_text, raw_outputs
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


@hooks.holds_the_defaults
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
        per_tool: options.PerTool | None = None,
        secret_keys: Iterable[str] = (),
    ) -> None:
        super().__init__(
            max_tool_call_length=max_tool_call_length, max_tool_call_lines=max_tool_call_lines
        )
        if max_image_patches <= 0:
            raise ValueError("max_image_patches must be greater than 0")
        options.check_limit("max_image_tiles", max_image_tiles)
        self.room = room
        self.max_image_patches = max_image_patches
        self.max_image_tiles = max_image_tiles
        self.supports_images = supports_images
        self.supports_files = supports_files
        self.unwrap_mcp = unwrap_mcp
        self.store = store
        self._keys_to_hide = options.checked_keys(secret_keys)
        self._options_per_tool = options.checked_per_tool(per_tool)

    async def create_messages(
        self,
        *,
        context: AgentSessionContext | None,
        tool_call: Any,
        response: object,
        room: RoomClient | None = None,
    ) -> list[Any]:
        """One `function_call_output` item; for raw outputs, those outputs."""
        call = options.new_call(self, tool_call, context)
        return await pipeline.create_messages(call, as_chunk(response), room)

    async def to_plain_text(self, *, response: object, room: RoomClient | None = None) -> str:
        """The result's summary, within the budget; for a file, its name.

        `create_messages` also calls this for each piece of text that the model gets. The text is
        then whole, and is cut afterwards.
        """
        chunk: Any = as_chunk(response)
        if not hooks.is_formatting(self):
            return await pipeline.to_plain_text(options.new_call(self, for_model=False), chunk)
        match chunk:
            case TextChunk():
                return await self.format_text(response=chunk)
            case JsonChunk():
                return await self.format_json(response=chunk)
            case LinkChunk():
                return await self.format_link(response=chunk)
            case ErrorChunk():
                return await self.format_error(response=chunk)
            case EmptyChunk():
                return await self.format_empty(response=chunk)
            case RawOutputsChunk():
                return await self.format_raw_outputs(response=chunk)
        return str(chunk.name or _files.UNNAMED)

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
        return await _files.convert(response, options.scope_for(self).call.options)

    def redact(self, *, text: str) -> str:
        """Gets each string as the tool wrote it, before any other hook. May run in a thread."""
        return text

    def truncate(self, *, content: Content) -> Content:
        """Cuts a text or shrinks JSON to its share of the budget. An override may be async."""
        return cutting.truncate(options.scope_for(self), content)

    async def summarize(self, *, response: Content, text: str) -> str:
        """What the host sees in the log and gets from `to_plain_text`. The model never does.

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
            call = options.scope_for(self).call
            log.emit_call(room, context, tool_call, response, summary, messages, call)
        return None
