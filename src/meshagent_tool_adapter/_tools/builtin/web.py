"""`web_fetch` and `web_grep`. They convert a page before they return, so the request is ours."""

import mimetypes
import re
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlparse

from meshagent.api.http import new_client_session
from meshagent.tools import ToolContext
from meshagent.tools.web_toolkit import WebFetchTool, WebGrepTool

from ... import _private
from ..._base import workers
from ..._base.internal_chunks import HintedText, WholeFile, WholeText
from ..._base.options import Paging, ToolLimit
from ..._files import File, describe, hint_for, text_chunk
from ..._json.parse import container_in
from ..._json.write import indented
from ...chunks import FileChunk, TextChunk
from .search import Search
from .support import Execute, count_in

MAX_DOWNLOAD = 200_000_000  # bytes

_TEXT_TYPE = re.compile(
    r"text/.*|.*\+json|application/(?:x-)?(?:json|xml|xhtml\+xml|javascript|ya?ml)"
)
_UNLABELLED = ("", "application/octet-stream", "binary/octet-stream")
_OFTEN_UNLABELLED = ("yaml", "yml", "json", "jsonl", "ndjson", "geojson")


class _Download(NamedTuple):
    name: str
    mime_type: str
    charset: str
    data: bytes

    @property
    def is_text(self) -> bool:
        if self.mime_type in _UNLABELLED:
            return hint_for(self.name) in _OFTEN_UNLABELLED
        return bool(_TEXT_TYPE.fullmatch(self.mime_type))

    @property
    def is_page(self) -> bool:
        return self.mime_type == "text/html"

    def as_file(self) -> FileChunk:
        label = self.mime_type or "application/octet-stream"
        if self.charset and self.is_text:
            label += f"; charset={self.charset}"
        return FileChunk(name=self.name, mime_type=label, data=self.data)


def _text_of(file: File) -> HintedText:
    """Gives a download's text. JSON is indented, so that it has lines to search."""
    text = file.text or ""
    value = container_in(text) if file.claimed.endswith("json") else None
    return text_chunk(text if value is None else indented(value), file.name, file.claimed)


def _fetched(download: _Download, limit: ToolLimit) -> WholeText | FileChunk:
    """Gives the result of `web_fetch`: a text, or a file that the adapter is to convert."""
    chunk = download.as_file()
    file = describe(chunk)
    if not download.is_text or file.text is None:
        return chunk
    if download.is_page:
        return WholeFile(chunk, limit)
    return WholeText(_text_of(file), limit, file.notes)


def fetch_whole(tool: WebFetchTool) -> Execute:
    """Makes the `execute` of `web_fetch`."""
    characters, agent = tool.max_length, tool.user_agent

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        limit = ToolLimit(characters, Paging(count_in(arguments, "offset")))
        return await workers.files.run(_fetched, await _get(arguments, agent), limit)

    return execute


def grep_whole(tool: WebGrepTool) -> Execute:
    """Makes the `execute` of `web_grep`."""
    characters, agent, grep = tool.max_length, tool.user_agent, _private.text_search()

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        search = Search.of(grep, arguments, characters)
        download = await _get(arguments, agent)
        kinds = (download.mime_type, mimetypes.guess_type(download.name)[0] or "")
        if any(kind.startswith(("image/", "application/pdf")) for kind in kinds):
            return TextChunk(text="web_grep cannot search PDFs or images. Use web_fetch instead.")
        result = await workers.files.run(_fetched, download, ToolLimit(characters))
        return await search.run("web_fetch", result)

    return execute


async def _get(arguments: dict[str, Any], user_agent: str | None) -> _Download:
    """Downloads a URL, with the request and the errors that MeshAgent's tools have."""
    url = str(arguments.get("url", ""))
    if not url:
        raise ValueError("url is required")
    headers = {"User-Agent": user_agent or "Meshagent"}
    async with new_client_session() as session, session.get(url, headers=headers) as response:
        if response.status >= HTTPStatus.BAD_REQUEST:
            raise Exception(f"web fetch failed with status {response.status}")
        mime_type = (response.content_type or "").lower()
        name = urlparse(url).path.rpartition("/")[2]
        name = name or f"downloaded-content{mimetypes.guess_extension(mime_type) or ''}"
        return _Download(name, mime_type, response.charset or "", await _body_of(response))


async def _body_of(response: Any) -> bytes:
    """Reads a response, and stops as soon as it is past the limit."""
    pieces, length = [], 0
    async for piece in response.content.iter_any():  # The pieces have been decompressed.
        pieces.append(piece)
        length += len(piece)
        if length > MAX_DOWNLOAD:
            limit = f"{MAX_DOWNLOAD // 10**6} MB"
            raise ValueError(f"the download was stopped: it is too large (the limit is {limit})")
    return b"".join(pieces)
