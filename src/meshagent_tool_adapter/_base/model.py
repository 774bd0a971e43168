"""The options of one conversion, and the chunks that only this package makes."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from meshagent.api.messaging import FileContent, JsonContent, TextContent

from .measure import Budget
from .wire import MAX_ATTACHED_BYTES, MAX_ATTACHMENTS, MAX_TEXT_LENGTH, Attachment

type Part = str | TextContent | Attachment  # `format_file` returns these. A str is a note.

UNLIMITED = Budget(MAX_TEXT_LENGTH, MAX_TEXT_LENGTH)  # This is as much as the API takes.
WITHHELD = "Error: the tool's result could not be converted"
BYTE_ORDER_MARK = "\ufeff"
WEB_PAGE = "web page"  # the hint of a page's Markdown
CODE_FILES = frozenset(  # the hints of source code
    "c cc cjs cpp cs cxx dart ex exs go groovy h hpp hs java javascript js jsx kt kts lua m mjs "
    "php pl pm py pyi python rb rs ruby rust scala svelte swift tf ts tsx typescript vue "
    "zig".split()
)

logger = logging.getLogger("meshagent_tool_adapter")


class Paging(NamedTuple):
    """Says that a text is read in order, a page at a time."""

    start: int = 0
    # True if the tool takes an offset. Otherwise only the read-back tool does.
    by_the_tool: bool = True
    as_written: bool = False  # The model may edit the text, so even JSON is paged.
    # For a search, this has the offset from which it finds each line.
    line_offsets: Sequence[int] = ()


class ToolLimit(NamedTuple):
    """What one of MeshAgent's own tools would have cut its result to."""

    characters: int
    paging: Paging | None = None


class Options(NamedTuple):
    """The settings for one result. The first nine are the constructor's."""

    max_tool_call_length: int
    max_tool_call_lines: int
    max_image_patches: int
    max_image_tiles: int
    supports_images: bool
    supports_files: bool
    unwrap_mcp: bool
    check_writes: bool
    prune: bool
    why_no_files: str = "this model takes no files"
    is_hiding: bool = False  # The host hides secrets.
    limit: ToolLimit | None = None
    slots: int = MAX_ATTACHMENTS  # how many more attachments the output holds
    space: int = MAX_ATTACHED_BYTES  # how many more bytes of attachments the output holds

    @property
    def budget(self) -> Budget:
        budget = Budget(min(self.max_tool_call_length, MAX_TEXT_LENGTH), self.max_tool_call_lines)
        return budget.narrowed(self.limit.characters) if self.limit else budget

    def without_files(self, why: str) -> "Options":
        if not self.supports_files:
            return self
        return self._replace(supports_files=False, why_no_files=why)


class Note(TextContent):
    """The adapter's own words about a result."""


class Enclosure(str):
    """The heading of a file inside another, such as a mail's attachment. It carries that file.

    To a host's `format_file` it is a note. The file then takes the way of any other.
    """

    file: FileContent


class HintedText(TextContent):
    """Text of which more is known than its words. `hint` is its extension as a file."""

    def __init__(self, *, text: str, hint: str = "", may_be_json: bool = False) -> None:
        super().__init__(text=text)
        self.hint = hint
        self.may_be_json = may_be_json


class WholeResult:
    """The whole result of one of MeshAgent's own tools, with the limit that it did not apply."""

    limit: ToolLimit


class WholeText(HintedText, WholeResult):
    is_untouched = True  # A search sets this to false if it has redacted the text.

    def __init__(self, text: HintedText, limit: ToolLimit, notes: Sequence[str] = ()) -> None:
        super().__init__(text=text.text, hint=text.hint, may_be_json=text.may_be_json)
        self.limit = limit
        self.notes = notes


class WholeJson(JsonContent, WholeResult):
    def __init__(self, value: dict[str, object], limit: ToolLimit) -> None:
        super().__init__(json=value)
        self.limit = limit


class WholeFile(FileContent, WholeResult):
    def __init__(self, file: FileContent, limit: ToolLimit) -> None:
        super().__init__(name=file.name, mime_type=file.mime_type, data=file.data)
        self.limit = limit


class ReadBack(TextContent):
    """An answer from the store. It is redacted already, and was made to fit."""

    is_untouched = False  # True only if the stored text is known to hold no placeholder of ours.

    def __init__(self, text: str, page_of: str | None = None, start: int = 0) -> None:
        super().__init__(text=text)
        self.page_of = page_of  # the handle, if this is a page
        self.start = start
