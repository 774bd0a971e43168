"""`read_file` and `grep_file`. They would read every text as UTF-8, so the decoding is ours."""

import codecs
from typing import Any

from meshagent.api.messaging import Content
from meshagent.tools import ToolContext
from meshagent.tools.storage import GrepFileTool, ReadFileTool

from ... import _files, _private
from ..._base import workers
from ..._base.model import BYTE_ORDER_MARK, HintedText, Paging, ToolLimit, WholeText
from ..._files.file import describe
from ..._files.kinds import hint_for
from ...chunks import FileChunk, TextChunk
from .support import Execute, Search, count_in


def read_whole(tool: ReadFileTool) -> Execute:
    """Makes the `execute` of `read_file`."""
    characters, read = _private.storage_limit(tool), _private.file_reader(tool)

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        # From the start, so that an offset neither splits a secret nor counts what was redacted.
        limit = ToolLimit(characters, Paging(count_in(arguments, "offset"), as_written=True))
        chunk = await read(arguments["path"])

        def as_written() -> Content:
            file = describe(chunk)
            if file.data and not _files.is_source(file):
                return chunk
            # A patch of the first line needs the mark, and a rewrite would drop it.
            mark = BYTE_ORDER_MARK if file.data.startswith(codecs.BOM_UTF8) else ""
            text = HintedText(text=mark + (file.text or ""), hint=hint_for(str(arguments["path"])))
            return WholeText(text, limit, file.guess)

        return await workers.by_size(len(chunk.data), as_written)

    return execute


def grep_whole(tool: GrepFileTool) -> Execute:
    """Makes the `execute` of `grep_file`."""
    characters, read = _private.storage_limit(tool), _private.file_reader(tool)
    grep = _private.text_search()

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        search = Search.of(grep, arguments, characters)
        chunk: FileChunk = await read(arguments["path"])
        file = describe(chunk)
        if file.claimed.startswith(("image/", "application/pdf")):
            return TextChunk(
                text="grep_file does not support PDFs or images. Use read_file instead."
            )
        # Like stock, it searches a binary file too.
        text = await workers.by_size(
            len(file.data), lambda: file.text or file.data.decode(errors="replace")
        )
        found = HintedText(text=text, hint=hint_for(str(arguments["path"])))
        return await search.run(tool.name, found, file.guess)

    return execute
