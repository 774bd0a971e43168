"""`read_file` and `grep_file`."""

from typing import Any

from meshagent.tools import ToolContext
from meshagent.tools.storage import GrepFileTool, ReadFileTool

from ..._base import workers
from ..._base.model import HintedText
from ..._core.turn import ToolLimit, hand_over
from ..._cutters.notices import Paging
from ..._files.kinds import hint_for
from ...chunks import FileChunk, TextChunk
from .. import private
from .ownership import is_meshagents
from .support import Execute, count_in, hand_over_matches


def read_whole(tool: ReadFileTool) -> Execute:
    """Makes the `execute` of `read_file`."""
    limit = private.storage_limit(tool)
    reader = private.unlimited_storage_tool(ReadFileTool, like=tool)

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        # From the start, so that an offset neither splits a secret nor counts what was redacted.
        offset = count_in(arguments, "offset")
        result = await reader.execute(context, **arguments | {"offset": None})
        if not isinstance(result, TextChunk):
            return result
        hand_over(ToolLimit(limit, Paging(as_written=True), start=offset or None))
        return HintedText(text=result.text, hint=hint_for(str(arguments["path"])))

    return execute


def grep_whole(tool: GrepFileTool) -> Execute:
    """Makes the `execute` of `grep_file`."""
    limit = private.storage_limit(tool)
    searcher = private.unlimited_storage_tool(GrepFileTool, like=tool)
    reader = private.unlimited_storage_tool(ReadFileTool, like=tool)
    if not is_meshagents(reader):  # a host's check on reading must not run for a search
        return tool.execute

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        matches = await searcher.execute(context, **arguments)
        if not matches.text[:1].isdigit():  # there are none
            return matches
        file = await reader.execute(context, path=arguments["path"], offset=None)
        if isinstance(file, FileChunk):
            text = await workers.by_size(len(file.data), file.data.decode, "utf-8", "replace")
        else:
            text = file.text
        return await hand_over_matches(matches, text, count_in(arguments, "offset"), limit)

    return execute
