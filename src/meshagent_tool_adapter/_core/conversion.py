"""What the conversion of one result needs, and what it has done so far."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from meshagent.agents.context import AgentSessionContext
from meshagent.api.messaging import Content

from .._base.internal_chunks import ReadBack, WholeResult, WholeText
from .._base.measure import Budget
from .._base.options import UNLIMITED, Options
from .._base.wire import Attachment, attached_bytes, function_call
from .._conversation.conversation_store import ConversationStore
from .._conversation.turn import Turn, turn_of
from .._secrets.keys import SecretKeys
from . import options

if TYPE_CHECKING:
    from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter


@dataclass
class Conversion:
    adapter: "Adapter"  # The conversion calls this adapter's hooks.
    options: Options
    tool_call: Any = None
    context: AgentSessionContext | None = None
    turn: Turn | None = None
    store: ConversationStore | None = None
    keys: SecretKeys | None = None
    for_model: bool = True  # False for a host that called `to_plain_text`.
    is_read_back: bool = False  # The result comes from the store.
    # True if there is a file other than an image, whose bytes cannot be redacted.
    holds_documents: bool = False
    is_untouched: bool = True  # Nothing in the result was replaced, now or before. It may be cut.
    files_inside_files: int = 0  # how many have been opened, such as a mail's attachments

    # For the log:
    holds_an_error: bool = False  # An MCP result is a text, and may unpack to an error.
    has_failed: bool = False
    arguments: str = ""  # the call's, redacted
    was_cut: bool = False
    handles: list[str] = field(default_factory=list)
    original_bytes: int = 0
    sent_bytes: int = 0

    def guard(self, placeholders: Iterable[str]) -> None:
        """Tells the check on writes of placeholders that the model may see."""
        if self.turn:
            self.turn.conversation.placeholders.update(placeholders)

    def count_attachment(self, part: Attachment) -> None:
        """Takes an attachment off what the output still holds."""
        slots = max(0, self.options.slots - 1)
        space = max(0, self.options.space - attached_bytes(part)) if slots else 0
        self.options = self.options._replace(slots=slots, space=space)


def new_conversion(
    adapter: "Adapter",
    tool_call: Any,
    context: AgentSessionContext | None,
    result: Content | None = None,
    default: Budget | None = None,
) -> Conversion:
    """Prepares a conversion for the model. `default` holds where the host has set no limit."""
    turn = turn_of(adapter, context)
    conversion = _with_options(turn, adapter, tool_call, default)
    conversion.context = context
    if turn:
        conversion.store = turn.store
    elif adapter.store is not None:
        conversion.store = ConversationStore(adapter.store, context.id if context else None)

    if isinstance(result, WholeText | ReadBack):  # Such a text may have been redacted before.
        conversion.is_untouched = result.is_untouched
    # A file's or a page's text is no MCP result, even if it looks like one.
    if isinstance(result, WholeResult):
        conversion.options = conversion.options._replace(limit=result.limit, unwrap_mcp=False)
    elif isinstance(result, ReadBack):
        # A stored page already fits. If a hook lengthens the page, a second cut would skip text
        # between this page and the next offset.
        conversion.is_read_back = True
        conversion.options = conversion.options._replace(
            max_tool_call_length=UNLIMITED.length,
            max_tool_call_lines=UNLIMITED.lines,
            unwrap_mcp=False,
        )
    return conversion


def conversion_in_turn(
    turn: Turn,
    call: Mapping[str, Any],
    result: Content | None = None,
    default: Budget | None = None,
) -> Conversion:
    """Prepares a conversion that MeshAgent does not ask for. The turn's adapter must be ours."""
    assert turn.own_adapter is not None
    return new_conversion(turn.own_adapter, function_call(call), turn.context, result, default)


def conversion_for_host(adapter: "Adapter") -> Conversion:
    """Prepares a conversion that the host asked for, which stores nothing."""
    conversion = _with_options(turn_of(adapter, None), adapter, None, None)
    conversion.turn = None
    conversion.for_model = False
    return conversion


def _with_options(
    turn: Turn | None, adapter: "Adapter", tool_call: Any, default: Budget | None
) -> Conversion:
    found = options.options_for(adapter, tool_call, turn, default)
    return Conversion(adapter, found, tool_call, turn=turn, keys=options.secret_keys_of(adapter))
