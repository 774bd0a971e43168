"""MeshAgent's `ToolResponseAdapter`, with a description of it for type checkers.

MeshAgent ships no types, so a host's checker takes the real class for `Any`, and then misses a
misspelt override or attribute. A checker that does read it would forbid an async `truncate`.
"""

from typing import TYPE_CHECKING, Any

from meshagent.agents import adapter
from meshagent.api.messaging import Content, TextContent

__all__ = ["AnyToolAdapter", "ToolResponseAdapter"]

if TYPE_CHECKING:

    class ToolResponseAdapter:
        max_tool_call_length: int
        max_tool_call_lines: int

        def __init__(self, *, max_tool_call_length: int, max_tool_call_lines: int) -> None: ...

        async def file_content_to_text_content(self, *, content: Content) -> TextContent | None: ...

        async def to_plain_text(self, *, response: Content) -> str: ...

        async def create_messages(
            self, *, context: Any, tool_call: Any, response: Content
        ) -> list[Any]: ...

else:
    ToolResponseAdapter = adapter.ToolResponseAdapter

# Ours or any other. At run time, the two are one class.
type AnyToolAdapter = ToolResponseAdapter | adapter.ToolResponseAdapter
