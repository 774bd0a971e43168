"""The chunks that only this package makes, and the parts that a file's reader gives."""

from collections.abc import Sequence

from meshagent.api.messaging import FileContent, JsonContent, TextContent

from .options import ToolLimit
from .wire import Attachment

type Part = str | TextContent | Attachment  # what `format_file` returns; a str is a note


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
