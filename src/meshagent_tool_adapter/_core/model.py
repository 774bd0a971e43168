"""The values that pass between the steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from meshagent.agents.context import AgentSessionContext

from .._base.model import Hint, Options
from .._base.wire import Attachment, attached_bytes
from .._cutters.excerpt import Excerpt
from .._json.media import Embedded
from .storage import ConversationStore
from .turn import ToolLimit


class Text(NamedTuple):
    """A formatted piece of text."""

    text: str
    is_json: bool = False  # over budget, `truncate` gets it as a JsonChunk
    is_note: bool = False
    hint: Hint = ""
    excerpt: Excerpt | None = None  # from which `text` was rendered, if it was cut
    handle: str | None = None
    whole: str | None = None  # what is still to be stored under the handle
    files: Sequence[Embedded] = ()  # for which `text` has tokens
    is_settled: bool = False  # it has been through `truncate`

    def cut_to(self, excerpt: Excerpt) -> "Text":
        return self._replace(text=excerpt.render(), excerpt=excerpt)


class Media(NamedTuple):
    """An image or a file, ready to send."""

    part: Attachment
    mention: str = ""  # it is sent only if these words survive the cut


type Piece = Text | Media


@dataclass
class Call:
    """What one conversion needs, and what it has done so far."""

    adapter: Any  # whose hooks it calls
    options: Options
    tool_call: Any = None
    context: AgentSessionContext | None = None
    store: ConversationStore | None = None
    for_model: bool = True  # and not for a host that called `to_plain_text`
    tool_limit: ToolLimit | None = None
    is_read_back: bool = False  # the result comes from the store
    was_cut: bool = False
    handles: list[str] = field(default_factory=list)

    def count_attachment(self, part: Attachment) -> None:
        slots = max(0, self.options.slots - 1)
        space = max(0, self.options.space - attached_bytes(part)) if slots else 0
        self.options = self.options._replace(slots=slots, space=space)


def texts_in(pieces: Sequence[Piece]) -> list[Text]:
    return [piece for piece in pieces if isinstance(piece, Text)]


def field_of(tool_call: Any, name: str) -> Any:
    """A tool call may be any object, and may raise anything for a field that it lacks."""
    try:
        return getattr(tool_call, name)
    except Exception:
        return None
