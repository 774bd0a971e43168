"""`web_fetch` and `web_grep`. They convert a page before they return, so the request is ours."""

import contextlib
import mimetypes
import re
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlparse

from meshagent.api.http import new_client_session
from meshagent.api.messaging import Content
from meshagent.tools import ToolContext
from meshagent.tools.web_toolkit import WebFetchTool, WebGrepTool

from ..._base import workers
from ..._core.turn import ToolLimit, hand_over
from ..._cutters.notices import Paging
from ..._files.file import describe
from ..._files.kinds import hint_for, is_html, text_chunk
from ..._json.direct import indented
from ..._json.parse import parse
from ...chunks import FileChunk, TextChunk
from .. import private
from .support import Execute, count_in, hand_over_matches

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

    def text(self) -> str:
        text = self.data.decode(self.charset or "utf-8", "replace")
        if self.mime_type.endswith("json"):
            with contextlib.suppress(ValueError, TypeError):
                return indented(parse(text))  # so that it has lines to search
        return text

    def searchable(self) -> str:
        """Gives the same text that `web_fetch` cuts, so that their offsets and lines agree."""
        if not self.is_page:
            return self.text()
        from ..._files.html import page_of

        file = describe(self.as_file())
        if file.text and is_html(file.text, file.claimed):
            return page_of(file).text
        return file.text or ""


def fetch_whole(tool: WebFetchTool) -> Execute:
    """Makes the `execute` of `web_fetch`."""
    limit, agent = tool.max_length, tool.user_agent

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        offset = count_in(arguments, "offset")
        download = await _get(arguments, agent)
        if not download.is_text:
            return download.as_file()
        result: Content = download.as_file()
        if not download.is_page:
            text = await workers.by_size(len(download.data), download.text)
            result = text_chunk(text, download.name, download.mime_type)
        hand_over(ToolLimit(limit, Paging(), start=offset or None))
        return result

    return execute


def grep_whole(tool: WebGrepTool) -> Execute:
    """Makes the `execute` of `web_grep`."""
    limit, agent, grep = tool.max_length, tool.user_agent, private.text_search()

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        offset = count_in(arguments, "offset")
        before = count_in(arguments, "before")
        after = count_in(arguments, "after")
        download = await _get(arguments, agent)
        kinds = (download.mime_type, mimetypes.guess_type(download.name)[0] or "")
        if any(kind.startswith(("image/", "application/pdf")) for kind in kinds):
            return TextChunk(text="web_grep cannot search PDFs or images. Use web_fetch instead.")
        text = await workers.files.run(download.searchable)

        def search() -> str:
            first = text.count("\n", 0, offset) + 1
            pattern = str(arguments.get("pattern", ""))
            return grep(
                text=text[offset:], pattern=pattern, start_line=first, before=before, after=after
            )

        matches = TextChunk(text=await workers.by_size(len(text), search))
        return await hand_over_matches(matches, text, offset, limit)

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
    async for piece in response.content.iter_any():  # which has been decompressed
        pieces.append(piece)
        length += len(piece)
        if length > MAX_DOWNLOAD:
            limit = f"{MAX_DOWNLOAD // 10**6} MB"
            raise ValueError(f"the download was stopped: it is too large (the limit is {limit})")
    return b"".join(pieces)
