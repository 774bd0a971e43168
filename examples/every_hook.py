"""A subclass that overrides every hook, with types. It passes `mypy --strict` as it stands."""

import logging
from collections.abc import Sequence
from typing import Any

from meshagent.api.messaging import Content

from meshagent_tool_adapter import (
    EmptyChunk,
    ErrorChunk,
    FileChunk,
    JsonChunk,
    LinkChunk,
    OpenAIResponsesToolResponseAdapter,
    Part,
    RawOutputsChunk,
    TextChunk,
)

logger = logging.getLogger("tool_calls")


class EveryHook(OpenAIResponsesToolResponseAdapter):
    secret_keys = ("password",)

    def redact(self, *, text: str) -> str:
        return text.replace("db.internal", "[host]")

    async def format_text(self, *, response: TextChunk) -> str:
        return (await super().format_text(response=response)).expandtabs(4)

    async def format_json(self, *, response: JsonChunk) -> str:
        return await super().format_json(response=response) if response.json else "No data."

    async def format_link(self, *, response: LinkChunk) -> str:
        return f"[{response.name}]({response.url})"

    async def format_empty(self, *, response: EmptyChunk) -> str:
        return "Done."

    async def format_error(self, *, response: ErrorChunk) -> str:
        return f"The tool failed: {response.text}"

    async def format_raw_outputs(self, *, response: RawOutputsChunk) -> str:
        return "The tool answered by itself."

    async def format_file(self, *, response: FileChunk) -> Sequence[Part]:
        return [*await super().format_file(response=response), f"[{len(response.data)} bytes]"]

    async def to_plain_text(self, *, response: object, room: Any = None) -> str:
        return (await super().to_plain_text(response=response, room=room)).strip()

    async def truncate(self, *, content: Content) -> Content:
        logger.debug("cutting a %s", type(content).__name__)
        cut: Content = super().truncate(content=content)
        return cut

    async def summarize(self, *, response: Content, text: str) -> str:
        return text.partition("\n")[0]

    async def log_call(self, *, summary: str, **rest: Any) -> None:
        logger.info("a tool returned %r", summary)
        super().log_call(summary=summary, **rest)
