"""What the tool adapter knows of the agent's running turn, and of its conversation."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple
from weakref import WeakKeyDictionary

from meshagent.agents.context import AgentSessionContext
from meshagent.api import RoomClient

from .._base.measure import Budget
from .._base.options import Options
from .._base.typed_base import AnyToolAdapter
from .._base.wire import Item
from .._pieces import Text
from .appended import Appended
from .conversation_store import ConversationStore

if TYPE_CHECKING:
    from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter

ROOM_FOR_NOTES = 1024  # bytes; they come on top of the budget, and a server counts them


class LearnedLimits(NamedTuple):
    """What a conversation's server has refused in general."""

    only_pdf: bool = False
    images: int | None = None  # the most in one request; 0 if it takes none
    files: int | None = None
    image_bytes: int | None = None  # the most decoded bytes in one request
    file_bytes: int | None = None
    attached_bytes: int | None = None
    no_control_tokens: bool = False
    length: int | None = None  # the most characters in one text
    window: int | None = None  # the weight of a history that is known to fit

    def applied_to(self, options: Options) -> Options:
        """Narrows the options, so that a new result is within these limits from the start."""
        if self.files == 0:
            options = options.without_files("the server would not take the file")
        if self.images == 0:
            options = options._replace(supports_images=False)
        if self.length:
            usable = max(self.length // 2, self.length - ROOM_FOR_NOTES)
            length = min(options.max_tool_call_length, usable)
            options = options._replace(max_tool_call_length=max(1, length))
        return options


@dataclass
class Conversation:
    """What outlasts a turn."""

    # The texts of its restored thread were stored under these ids.
    earlier_ids: tuple[str, ...] = ()
    limits: dict[str, LearnedLimits] = field(default_factory=dict)  # Each model has its own.
    placeholders: set[str] = field(default_factory=set)  # The check on writes guards these.
    # Our words in each note for a removed output. They are guarded while it is in the history.
    marker_by_note: dict[str, str] = field(default_factory=dict)
    # MeshAgent restores a call under the name "toolkit_tool", which `per_tool` cannot match.
    restored_call_by_id: dict[str, Item] = field(default_factory=dict)
    # For each text that was sent with a handle, by its digest: the pieces that it was made of.
    sources: dict[str, list[Text]] = field(default_factory=dict)
    # By a call's id, or by a handle: whether nothing in that output was replaced.
    _untouched: dict[str, bool] = field(default_factory=dict)

    def as_it_was_made(self, call: Item) -> Item:
        """Gives a call of the history with the names that it had before a restart."""
        return self.restored_call_by_id.get(str(call.get("call_id")), call)

    def mark(self, output: str, *, is_untouched: bool) -> None:
        """Notes whether an output is as its tool gave it. Once it is not, it never is again."""
        self._untouched[output] = is_untouched and self._untouched.get(output, True)

    def is_untouched(self, output: object) -> bool:
        """Whether a call's id, or a handle, is marked so. An output without a mark is not."""
        return self._untouched.get(str(output), False)


# An entry goes when the host lets go of the context.
conversations: WeakKeyDictionary[AgentSessionContext, Conversation] = WeakKeyDictionary()


class ConvertedOutput(NamedTuple):
    """An output that the adapter made, and whether thread storage should keep the raw result."""

    item: Item
    is_kept_as_sent: bool = False  # The result is far larger than in stock, or is from the store.
    holds_documents: bool = False
    survives_storage: bool = False  # MeshAgent would give the result back as it was


class Report(NamedTuple):
    """What the log may say of a call. Both texts are redacted."""

    arguments: str
    summary: str


# A raised error has a log event of its own, and a replayed result was logged when it was new.
type ResultSource = Literal["tool", "raised", "replayed"]


@dataclass
class Turn:
    """One call of the LLM adapter, from the user's message to the model's answer."""

    tool_adapter: AnyToolAdapter
    own_adapter: "Adapter | None"  # the same object, if it is one of ours
    context: AgentSessionContext
    conversation: Conversation
    # The LLM adapter's budget holds for each limit that the tool adapter left unset.
    budget: Budget
    store: ConversationStore | None  # None if the model could not read from one
    appended: Appended
    has_query_tool: bool = True  # False if a tool of the host's has taken its name
    room: RoomClient | None = None
    limits: LearnedLimits = field(default_factory=LearnedLimits)
    source: ResultSource = "tool"
    is_in_tool: bool = False  # A tool is running, so any event is that tool's own.
    # The outputs for the newest response, by their calls' ids.
    converted: dict[str, ConvertedOutput] = field(default_factory=dict)
    report: Report | None = None  # of the newest result
    # The metadata for the message that is being stored.
    marks: dict[str, object] = field(default_factory=dict)

    def for_replay(self, source: ResultSource = "replayed") -> "Turn":
        """Makes a turn in which to convert one result that does not come straight from a tool."""
        return replace(self, source=source, is_in_tool=False, converted={}, report=None, marks={})


# MeshAgent calls the tool adapter with no room for the turn, and one adapter may serve several at
# once. `during` sets this for a turn, or for one replayed result, and resets it at the end.
current_turn: ContextVar[Turn | None] = ContextVar("current_turn", default=None)


@contextlib.contextmanager
def during(turn: Turn) -> Iterator[None]:
    token = current_turn.set(turn)
    try:
        yield
    finally:
        current_turn.reset(token)


def turn_of(adapter: object, context: AgentSessionContext | None) -> Turn | None:
    """Gives the running turn, unless the call is another agent's, which a tool has started."""
    turn = current_turn.get()
    if turn is None:
        return None
    belongs = turn.tool_adapter is adapter if context is None else turn.context is context
    return turn if belongs else None
