"""The plain values that pass between the steps, and the API's limits on them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from meshagent.api.messaging import TextContent
from openai.types.responses import (
    ResponseFunctionCallOutputItemListParam,
    ResponseInputFileContentParam,
    ResponseInputImageContentParam,
)

MAX_TEXT_LENGTH = 10_485_760 - 4096  # the API's limit, less room for notes
MAX_IMAGE_BYTES = (20_971_520 - 32) // 4 * 3  # what fits in an image_url as base64
MAX_IMAGE_PATCHES = 30_000
MAX_ATTACHMENTS = 50  # Azure's limit on images
MAX_ATTACHED_BYTES = 50_000_000 - 1

type Attachment = ResponseInputImageContentParam | ResponseInputFileContentParam
type Part = str | TextContent | Attachment  # from `format_file`; a str is a note
type Output = str | ResponseFunctionCallOutputItemListParam


class Budget(NamedTuple):
    length: int  # UTF-8 bytes
    lines: int
    handle: str | None = None  # under which the whole text is stored
    # Filled by a cut in a worker, so that the same cut is quick when a hook asks for it.
    memo: dict[Any, Any] | None = None


class Options(NamedTuple):
    """The settings for one result. The first seven are the constructor's."""

    max_tool_call_length: int
    max_tool_call_lines: int
    max_image_patches: int
    max_image_tiles: int
    supports_images: bool
    supports_files: bool
    unwrap_mcp: bool
    why_no_files: str = "this model takes no files"
    storing: bool = False  # whether what is left out can be read back
    slots: int = MAX_ATTACHMENTS  # how many more attachments the output holds
    space: int = MAX_ATTACHED_BYTES  # and how many more bytes of them

    @property
    def budget(self) -> Budget:
        return Budget(min(self.max_tool_call_length, MAX_TEXT_LENGTH), self.max_tool_call_lines)


class Text(NamedTuple):
    """A rendered piece of text."""

    text: str
    is_json: bool = False  # over budget, `truncate` gets it as a JsonChunk
    is_note: bool = False
    is_cut: bool = False  # the notices in it are the adapter's, and not the tool's words
    whole: str | None = None  # what to store, if that is more than `text`


class Media(NamedTuple):
    """A rendered image or file."""

    part: Attachment
    mention: str | None = None  # it is sent only if these words survive the cut


type Piece = Text | Media


class Note(TextContent):
    """The adapter's own words about a result."""

    def __init__(self, *, text: str, whole: str | None = None) -> None:
        super().__init__(text=text)
        self.whole = whole  # a longer form of the result, to be offered for read-back


class MaybeJson(TextContent):
    """Text that gets the treatment of JSON, if that is what it turns out to be."""


def attached_bytes(part: Mapping[str, Any]) -> int:
    """The decoded size of the data URL in an image or file part."""
    url = part.get("image_url") or part.get("file_data")
    if not isinstance(url, str):
        return 0
    return (len(url) - url.find(",", 0, 200) - 1) * 3 // 4 - url[-2:].count("=")
