"""Refuses a call that would write a placeholder over the content that it stands for.

The real content is never put back: that would let the model send a secret that it has not seen to
any address.
"""

from collections.abc import Iterator
from typing import Any

from .._base import workers
from .._base.model import logger
from .._base.wire import function_call
from .._core import placeholders
from .._core.options import options_for
from .._core.turn import Turn
from .._cutters.notices import MARKER
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ..chunks import ErrorChunk

# MeshAgent's tools that only read, by their classes' names.
READERS = frozenset(
    "ReadFileTool GrepFileTool ListFilesTool GetFileDownloadUrl WebFetchTool WebGrepTool "
    "ListTablesTool SearchTool LLMSearchTool AdvancedSearchTool CountTool GetDocumentJSONTool "
    "SearchMemoriesTool GetMemoriesTool GetRecentMemoriesTool GetRecentRelationshipsTool "
    "GetEntityTool ListEntitiesTool ListTools".split()
)

REFUSAL = (
    "The call was not run, because its arguments hold {found}. That is not in the real content: it "
    "stands for {what}, which saving this text would lose. To edit, change only the lines or "
    "fields that you mean to, for example with sed or a patch, so that the rest stays as it is. "
    "{advice} If you only quote these words, write them in round brackets, as in {quoted}, and "
    "call again."
)
PART = "a part that you were not shown"
READ_THE_REST = "Or first read that part."
VALUE = "a hidden value or other content"
ASK_THE_USER = "If you need the value itself, ask the user."


async def refusal_of(
    turn: Turn, tool: Any, call: dict[str, Any], arguments: object
) -> ErrorChunk | None:
    """Gives the error that is to answer a call to a tool, or None if the call may run."""
    known = turn.conversation.placeholders | turn.conversation.notes
    if not known or not isinstance(turn.tool_adapter, Adapter) or _only_reads(tool):
        return None
    if not options_for(turn.tool_adapter, function_call(call), turn).check_writes:
        return None
    text = "\n".join(_strings_in(arguments))
    found = await workers.by_size(len(text), placeholders.first_in, text, known)
    if found is None:
        return None
    logger.warning("a call to %s was not run: it holds the placeholder %s", call["name"], found)
    quoted = placeholders.quotation_of(found, known)
    if MARKER.match(found):
        words = REFUSAL.format(found=f"{found}...]", what=PART, advice=READ_THE_REST, quoted=quoted)
    else:
        words = REFUSAL.format(found=found, what=VALUE, advice=ASK_THE_USER, quoted=quoted)
    return ErrorChunk(text=words)


def _only_reads(tool: object) -> bool:
    own = (cls for cls in type(tool).__mro__ if cls.__module__.startswith("meshagent."))
    return any(cls.__name__ in READERS for cls in own)


def _strings_in(arguments: object) -> Iterator[str]:
    """Gives each key and string of a call's arguments, as the tool would get it."""
    values = [arguments]
    for value in values:  # the list grows as containers are opened
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            values += [*value, *value.values()]
        elif isinstance(value, list):
            values += value
