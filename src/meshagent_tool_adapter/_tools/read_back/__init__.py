"""The two tools with which the model gets at a stored output."""

from collections.abc import Container
from typing import Any, NamedTuple

from meshagent.api.messaging import Content
from meshagent.openai.tools.responses_adapter import OpenAIResponsesTool
from meshagent.tools import FunctionTool, ToolContext, Toolkit

from ..._base import workers
from ..._base.internal_chunks import ReadBack
from ..._base.measure import Budget
from ..._conversation.conversation_store import ConversationStore
from ..._conversation.turn import Turn
from ..._core.conversion import conversion_in_turn
from ..._cutters.notices import QUERY_TOOL, READ_TOOL
from ..._cutters.page import stored_page
from ..._redaction.placeholders import markers_in
from ...chunks import ErrorChunk
from . import query
from .find import matches

_UNKNOWN = (
    "That handle is unknown in this conversation, or its output is gone from the store. "
    "Run the tool that gave it again only if doing so is harmless."
)


def read_back_tools(turn: Turn, store: ConversationStore, taken: Container[str] = ()) -> Toolkit:
    """Makes the tools, apart from one whose name a tool of the host's has taken."""
    tools = [cls(turn, store) for cls in (_Read, _Query) if cls.NAME not in taken]
    # A named toolkit would prefix the tools' names for some providers; the notice gives them bare.
    return Toolkit(name="", tools=[*tools])


class _Argument(NamedTuple):
    name: str
    type: str | list[str]
    description: str


_HANDLE = _Argument("handle", "string", "The handle in the truncation notice.")


class _StoreTool(FunctionTool, OpenAIResponsesTool):
    """It writes its own definition, or under `tool_search` MeshAgent would hide it until sought."""

    NAME: str
    DESCRIPTION: str
    ARGUMENTS: tuple[_Argument, ...]  # those after the handle

    def __init__(self, turn: Turn, store: ConversationStore) -> None:
        properties = {
            argument.name: {"type": argument.type, "description": argument.description}
            for argument in (_HANDLE, *self.ARGUMENTS)
        }
        schema = {
            "type": "object",
            "additionalProperties": False,
            "required": list(properties),
            "properties": properties,
        }
        super().__init__(
            name=self.NAME, description=self.DESCRIPTION, input_schema=schema, rules=[]
        )
        self.turn = turn
        self.store = store

    def get_open_ai_tool_definitions(self) -> list[dict[str, Any]]:
        definition = {
            "type": "function",
            "name": self.name,
            "description": self.description,
            "parameters": self.input_schema,
            "strict": True,
        }
        return [definition]

    @property
    def budget(self) -> Budget:
        return conversion_in_turn(self.turn, {"name": self.NAME}).options.budget


class _Read(_StoreTool):
    NAME = READ_TOOL
    DESCRIPTION = "Reads a page of a tool result that was truncated, or searches it."
    ARGUMENTS = (
        _Argument("offset", ["integer", "null"], "The character at which to start; null for 0."),
        _Argument(
            "find", ["string", "null"], "Literal text whose lines to list; null to read a page."
        ),
        _Argument("lines", ["integer", "null"], "The most lines to give; null for a whole page."),
    )

    async def execute(  # type: ignore[override]
        self,
        context: ToolContext,
        *,
        handle: str,
        offset: int | None = None,
        find: str | None = None,
        lines: int | None = None,
    ) -> Content:
        text = await self.store.get(handle)
        if text is None:
            return ErrorChunk(text=_UNKNOWN)
        offset = int(offset or 0)  # By the schema, 28.0 is an integer too.
        if not 0 <= offset <= len(text):
            return ErrorChunk(text=f"The offset must be between 0 and {len(text)}.")
        if lines is not None and lines < 1:
            return ErrorChunk(text="lines must be at least 1, or null.")
        budget = self.budget
        lines = int(lines or budget.lines)
        conversation = self.turn.conversation
        if find:
            answer = ReadBack(await workers.texts.run(matches, text, offset, find, budget, lines))
        else:
            page = stored_page(text, offset, budget, lines)
            conversation.placeholders |= markers_in(page.rpartition("\n")[2])
            answer = ReadBack(page, page_of=handle, start=offset)
        answer.is_untouched = conversation.is_untouched(handle)
        return answer


class _Query(_StoreTool):
    NAME = QUERY_TOOL
    DESCRIPTION = (
        "Runs one SQLite SELECT over the whole of a tool result that was truncated. Use it to "
        "count, add up, group or filter, rather than reading pages.\n"
        "- lines(number, text) has every line: SELECT * FROM lines WHERE text REGEXP '(?i)fail' "
        "OR number BETWEEN 120 AND 180\n"
        "- rows has the result's main table, if there is one (JSON, CSV, Markdown), under its "
        'own column names: SELECT status, count(*), sum("unit price") FROM rows GROUP BY 1\n'
        '- In JSON, a nested field is a column such as "total.amount", and each array of records '
        "is also a table under its own key.\n"
        "- Another result's handle, in double quotes, names that result's rows: "
        'FROM rows JOIN "0123456789ab" USING (id)\n'
        "- totals has the total rows that were set aside from rows, if there are any.\n"
        "- There are also median(x), stddev(x) of a sample, and strptime(text, format), which "
        "gives an ISO date or NULL.\n"
        "- / on integers drops the remainder, so multiply by 1.0 first. strftime gives text, so "
        "compare it with '2024', not 2024."
    )
    ARGUMENTS = (_Argument("sql", "string", "One SELECT statement."),)

    async def execute(self, context: ToolContext, *, handle: str, sql: str) -> Content:  # type: ignore[override]
        text = await self.store.get(handle)
        if text is None:
            return ErrorChunk(text=_UNKNOWN)
        joined = await query.joined_texts(self.store, sql, len(text))
        return await query.answer(text, joined, sql, self.budget)
