"""`web_fetch` and `web_grep`. They convert a page before they return, so the request is ours."""

import contextlib
import mimetypes
import re
from typing import Any, NamedTuple
from urllib.parse import urlparse

from meshagent.api.http import new_client_session
from meshagent.tools import ToolContext
from meshagent.tools.web_toolkit import WebFetchTool, WebGrepTool

from ..._base import workers
from ..._core.turn import ToolLimit, hand_over
from ..._cutters.notices import Paging
from ..._files.kinds import hint_for, text_chunk
from ..._json.direct import indented
from ..._json.parse import parse
from ...chunks import FileChunk, TextChunk
from .. import private
from .support import Execute, count_in, hand_over_matches

MAX_DOWNLOAD = 200_000_000  # bytes

_TEXT_TYPE = re.compile(
    r"text/.*|.*\+json|application/(?:x-)?(?:json|xml|xhtml\+xml|javascript|ya?ml)"
)
_TEXT_FILES = (
    "yaml",
    "yml",
    "json",
    "jsonl",
    "ndjson",
    "geojson",
)  # which servers leave unlabelled


class _Download(NamedTuple):
    name: str
    mime_type: str
    charset: str
    data: bytes

    @property
    def is_text(self) -> bool:
        is_unlabelled = self.mime_type in ("", "application/octet-stream", "binary/octet-stream")
        return bool(_TEXT_TYPE.fullmatch(self.mime_type)) or (
            is_unlabelled and hint_for(self.name) in _TEXT_FILES
        )

    def text(self) -> str:
        text = self.data.decode(self.charset or "utf-8", "replace")
        if self.mime_type.endswith("json"):
            with contextlib.suppress(ValueError, TypeError):
                return indented(parse(text))  # so that it has lines to search
        return text

    def searchable(self) -> str:
        from ..._files.html import to_markdown

        return to_markdown(self.text()) if self.mime_type == "text/html" else self.text()


def fetch_whole(tool: WebFetchTool) -> Execute:
    """Makes the `execute` of `web_fetch`."""
    limit, agent = tool.max_length, tool.user_agent

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        offset = count_in(arguments, "offset")
        download = await _get(arguments, agent)
        name, mime_type, charset, data = download
        if download.is_text and mime_type != "text/html":
            text = await workers.by_size(len(data), download.text)
            result: Any = text_chunk(text, name, mime_type)
        else:
            label = f"{mime_type}; charset={charset}" if charset and download.is_text else mime_type
            result = FileChunk(name=name, mime_type=label or "application/octet-stream", data=data)
        if download.is_text:
            hand_over(ToolLimit(limit, Paging(), start=offset or None))
        return result

    return execute


def grep_whole(tool: WebGrepTool) -> Execute:
    """Makes the `execute` of `web_grep`."""
    limit, agent, grep = tool.max_length, tool.user_agent, private.text_search()

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        offset, before, after = (
            count_in(arguments, name) for name in ("offset", "before", "after")
        )
        download = await _get(arguments, agent)
        kinds = (download.mime_type, mimetypes.guess_type(download.name)[0] or "")
        if any(kind.startswith(("image/", "application/pdf")) for kind in kinds):
            return TextChunk(text="web_grep cannot search PDFs or images. Use web_fetch instead.")
        text = await workers.files.run(download.searchable)

        def search() -> str:
            first, pattern = text.count("\n", 0, offset) + 1, str(arguments.get("pattern", ""))
            return grep(
                text=text[offset:], pattern=pattern, start_line=first, before=before, after=after
            )

        matches = TextChunk(text=await workers.by_size(len(text), search))
        return await hand_over_matches(matches, text, offset, limit)

    return execute


async def _get(arguments: dict[str, Any], user_agent: str | None) -> _Download:
    """The request and the errors are those that MeshAgent's tools have."""
    if not (url := str(arguments.get("url", ""))):
        raise ValueError("url is required")
    headers = {"User-Agent": user_agent or "Meshagent"}
    async with new_client_session() as session, session.get(url, headers=headers) as response:
        if response.status >= 400:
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
