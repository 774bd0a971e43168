"""The tool with which the model reads a stored output."""

from meshagent.agents.context import AgentSessionContext
from meshagent.api.messaging import Content
from meshagent.tools import FunctionTool, ToolContext, Toolkit

from .._parts import Page
from .._text import NOTICE_SIZE, READ_TOOL, Budget, fits, head
from ..adapter import OpenAIResponsesToolResponseAdapter
from ..chunks import ErrorChunk
from ..store import OutputStore

MAX_MATCHES = 50
SURROUNDINGS = 120  # characters on each side of a match

_SCHEMA = {
    "type": "object",
    "additionalProperties": False,
    "required": ["handle", "offset", "find"],
    "properties": {
        "handle": {"type": "string", "description": "The handle in the truncation notice."},
        "offset": {
            "type": ["integer", "null"],
            "description": "The character at which to start reading or searching; null for 0.",
        },
        "find": {
            "type": ["string", "null"],
            "description": "Literal, case-sensitive text to search for; null to read a page.",
        },
    },
}


def with_read_tool(
    toolkits: list[Toolkit], adapter: object, context: AgentSessionContext
) -> list[Toolkit]:
    if not isinstance(adapter, OpenAIResponsesToolResponseAdapter) or adapter.store is None:
        return toolkits
    length, lines, _ = adapter._budget()
    # Less room for the footer, which a tiny budget cannot spare.
    page = Budget(length - min(NOTICE_SIZE, length // 2), lines - min(2, lines // 2))
    # A named toolkit would prefix the tool's name for some providers; the notice gives it bare.
    return [*toolkits, Toolkit(name="", tools=[_ReadTool(adapter.store, context.id, page)])]


class _ReadTool(FunctionTool):
    def __init__(self, store: OutputStore, conversation: str, page: Budget) -> None:
        super().__init__(
            name=READ_TOOL,
            description="Reads a page of a tool result that was truncated, or searches it.",
            input_schema=_SCHEMA,
        )
        self.store, self.conversation, self.page = store, conversation, page

    async def execute(  # type: ignore[override]
        self, context: ToolContext, *, handle: str, offset: int | None, find: str | None
    ) -> Content:
        text, offset = self.store._get(self.conversation, handle), offset or 0
        if text is None:
            return ErrorChunk(
                text="That handle is unknown in this conversation, or its output is no longer "
                "stored. Run the tool again to get a new one."
            )
        if not 0 <= offset <= len(text):
            return ErrorChunk(text=f"The offset must be between 0 and {len(text)}.")
        if find:
            return Page(text=_matches(text, offset, find, self.page))
        # At least one character, so that paging always moves on.
        page = (
            head(text[offset : offset + self.page.length + 1], self.page)
            or text[offset : offset + 1]
        )
        end = offset + len(page)
        more = f"next offset={end}" if end < len(text) else "this is the end"
        return Page(text=f"{page}\n[Characters {offset} to {end} of {len(text)}; {more}]")


def _matches(text: str, offset: int, find: str, budget: Budget) -> str:
    shown, count = "", 0
    reach = min(SURROUNDINGS, budget.length // 8)
    while (at := text.find(find, offset)) >= 0:
        around = text[max(0, at - reach) : at + min(len(find), 4 * reach) + reach]
        entry = f"offset {at}: {' '.join(around.splitlines())}\n"
        if count and (count == MAX_MATCHES or not fits(shown + entry, budget)):
            return f"{shown}[There are more matches; next offset={at}]"
        shown, count, offset = shown + entry, count + 1, at + len(find)
    return f"{shown}[No more matches]" if count else "[No matches]"
