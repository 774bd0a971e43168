"""The values that pass between the steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Any, NamedTuple

from meshagent.agents.context import AgentSessionContext

from .._base.digest import handle_for
from .._base.model import Hint, Options
from .._base.wire import Attachment, attached_bytes
from .._cutters.excerpt import Excerpt
from .._cutters.shrink import JsonExcerpt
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
    wholes: Mapping[str, str] = MappingProxyType({})  # what is still to be stored, by handle
    has_streams: bool = False  # its handles are those of texts inside it, and none is its own
    files: Sequence[Embedded] = ()  # for which `text` has tokens
    is_settled: bool = False  # it has been through `truncate`

    def cut_to(self, excerpt: Excerpt) -> "Text":
        """Gives this piece with the text of an excerpt of it."""
        piece = self
        if isinstance(excerpt, JsonExcerpt) and excerpt.streams:
            handle = excerpt.offer.handle
            piece = self._replace(handle=handle, wholes=excerpt.streams, has_streams=True)
            excerpt = replace(excerpt, streams={})
        return piece._replace(text=excerpt.render(), excerpt=excerpt)

    def offering(self, whole: str) -> "Text":
        """Gives this piece with a handle, under which a text is to be stored."""
        handle = handle_for(whole)
        return self._replace(handle=handle, wholes={handle: whole})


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
        """Takes an attachment off what the output still holds."""
        slots = max(0, self.options.slots - 1)
        space = max(0, self.options.space - attached_bytes(part)) if slots else 0
        self.options = self.options._replace(slots=slots, space=space)


def texts_in(pieces: Sequence[Piece]) -> list[Text]:
    return [piece for piece in pieces if isinstance(piece, Text)]


def field_of(tool_call: Any, name: str) -> Any:
    """Gives a field or None. A tool call may be any object, and may raise anything."""
    try:
        return getattr(tool_call, name)
    except Exception:
        return None
