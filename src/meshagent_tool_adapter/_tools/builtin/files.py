"""`read_file` and `grep_file`. They would read every text as UTF-8, so the decoding is ours."""

import codecs
from typing import Any

from meshagent.tools import ToolContext
from meshagent.tools.storage import GrepFileTool, ReadFileTool

from ... import _private
from ..._base import workers
from ..._base.internal_chunks import HintedText, WholeText
from ..._base.measure import BYTE_ORDER_MARK
from ..._base.options import UNLIMITED, Paging, ToolLimit
from ..._files import describe, hint_for, is_source
from ...chunks import FileChunk, TextChunk
from .search import Search
from .support import Execute, count_in


def read_whole(tool: ReadFileTool) -> Execute:
    """Makes the `execute` of `read_file`."""
    characters, read = _private.storage_limit(tool), _private.file_reader(tool)
    is_text_for_stock = _private.text_file_test()

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        # The whole file is read, so that an offset neither splits a secret nor counts one.
        paging = Paging(count_in(arguments, "offset"), as_written=True)
        path = arguments["path"]
        file = await read(path)
        # Stock hands any other file over whole, so only the adapter's budget holds for it.
        has_own_limit = is_text_for_stock(mime_type=file.mime_type, path=path)
        limit = ToolLimit(characters if has_own_limit else UNLIMITED.length, paging)
        result = await workers.by_size(len(file.data), _as_written, file, path, limit)
        if isinstance(result, WholeText) and file.data.startswith(codecs.BOM_UTF8):
            # A patch of the first line needs the mark, and a rewrite would drop it.
            result.text = BYTE_ORDER_MARK + result.text
        return result

    return execute


def grep_whole(tool: GrepFileTool) -> Execute:
    """Makes the `execute` of `grep_file`."""
    characters, read = _private.storage_limit(tool), _private.file_reader(tool)
    grep = _private.text_search()

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        search = Search.of(grep, arguments, characters)
        file = await read(arguments["path"])
        if describe(file).claimed.startswith(("image/", "application/pdf")):
            return TextChunk(
                text="grep_file does not support PDFs or images. Use read_file instead."
            )
        limit = ToolLimit(characters)
        result = await workers.by_size(len(file.data), _as_written, file, arguments["path"], limit)
        return await search.run("read_file", result)

    return execute


def _as_written(chunk: FileChunk, path: object, limit: ToolLimit) -> WholeText | FileChunk:
    """Gives a file's text if the model may edit it, and otherwise the file."""
    file = describe(chunk)
    if file.data and not is_source(file):
        return chunk
    text = HintedText(text=file.text or "", hint=hint_for(str(path)))
    return WholeText(text, limit, file.notes)
