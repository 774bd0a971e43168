"""The options that hold for one result."""

from collections.abc import Sequence
from typing import NamedTuple

from .measure import Budget
from .wire import MAX_ATTACHED_BYTES, MAX_ATTACHMENTS, MAX_TEXT_LENGTH

UNLIMITED = Budget(MAX_TEXT_LENGTH, MAX_TEXT_LENGTH)  # as much as the API takes


class Paging(NamedTuple):
    """Says that a text is read in order, a page at a time."""

    start: int = 0
    # True if the tool takes an offset. Otherwise only the read-back tool does.
    by_the_tool: bool = True
    as_written: bool = False  # The model may edit the text, so even JSON is paged.
    # For a search, the offset from which it finds each line.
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
