"""The limits and options of one conversion, and the chunks that only the adapter makes."""

import logging
import math
from typing import NamedTuple

from meshagent.agents.adapter import DEFAULT_MAX_TOOL_CALL_LENGTH, DEFAULT_MAX_TOOL_CALL_LINES
from meshagent.api.messaging import TextContent

from .wire import MAX_ATTACHED_BYTES, MAX_ATTACHMENTS, MAX_TEXT_LENGTH, Attachment

type Part = str | TextContent | Attachment  # from `format_file`; a str is a note

logger = logging.getLogger("meshagent_tool_adapter")


class Budget(NamedTuple):
    length: int  # UTF-8 bytes
    lines: int

    def share(self, share: float) -> "Budget":
        return Budget(int(self.length * share), math.ceil(self.lines * share))


DEFAULT_BUDGET = Budget(DEFAULT_MAX_TOOL_CALL_LENGTH, DEFAULT_MAX_TOOL_CALL_LINES)
UNLIMITED = Budget(MAX_TEXT_LENGTH, MAX_TEXT_LENGTH)  # as much as the API takes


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


class Note(TextContent):
    """The adapter's own words about a result."""

    def __init__(self, *, text: str, whole: str | None = None) -> None:
        super().__init__(text=text)
        self.whole = whole  # the text of what the note is about, to be offered for read-back


class Surrounding(NamedTuple):
    """Lines of a web page's Markdown that are not its content."""

    name: str  # such as "navigation"
    lines: frozenset[int]  # counted from 0


class PageLayout(NamedTuple):
    """What a web page's HTML says about its Markdown."""

    name: str  # of the file
    surroundings: list[Surrounding]  # the first to go comes first
    hidden: Surrounding  # goes next; a line of the content may hold some too
    link_lists: Surrounding  # inside the content; they go last
    targets: frozenset[str]  # of its links and images


type Hint = str | PageLayout  # a str is the extension that a text has as a file


class HintedText(TextContent):
    """Text of which more is known than its words, such as a file's."""

    def __init__(self, *, text: str, hint: Hint = "", may_be_json: bool = False) -> None:
        super().__init__(text=text)
        self.hint = hint
        self.may_be_json = may_be_json
