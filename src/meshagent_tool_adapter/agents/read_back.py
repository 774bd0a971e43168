"""The tool with which the model reads a stored output."""

from meshagent.agents.context import AgentSessionContext
from meshagent.api.messaging import Content
from meshagent.tools import FunctionTool, ToolContext, Toolkit

from .._base.measure import fits
from .._base.model import Budget
from .._base.workers import by_size
from .._core.options import new_call
from .._cutters.excerpt import Page
from .._cutters.notices import READ_TOOL
from ..adapter import OpenAIResponsesToolResponseAdapter
from ..chunks import ErrorChunk, TextChunk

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
    # A named toolkit would prefix the tool's name for some providers; the notice gives it bare.
    return [*toolkits, Toolkit(name="", tools=[_ReadTool(adapter, context)])]


class _ReadTool(FunctionTool):
    def __init__(
        self, adapter: OpenAIResponsesToolResponseAdapter, context: AgentSessionContext
    ) -> None:
        description = "Reads a page of a tool result that was truncated, or searches it."
        super().__init__(name=READ_TOOL, description=description, input_schema=_SCHEMA)
        self.adapter, self.conversation = adapter, context

    async def execute(  # type: ignore[override]
        self, context: ToolContext, *, handle: str, offset: int | None, find: str | None
    ) -> Content:
        call = new_call(self.adapter, None, self.conversation)
        text, offset = await call.store.get(handle) if call.store else None, offset or 0
        if text is None:
            return ErrorChunk(
                text="That handle is unknown in this conversation, or its output is no longer "
                "stored. Run the tool again to get a new one."
            )
        if not 0 <= offset <= len(text):
            return ErrorChunk(text=f"The offset must be between 0 and {len(text)}.")
        budget = call.options.budget
        if find:
            return TextChunk(text=await by_size(len(text), _matches, text, offset, find, budget))
        return TextChunk(text=Page.of(text, offset, budget).render())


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
