"""What the tool adapter knows of the agent's running turn."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from meshagent.agents.adapter import ToolResponseAdapter
from meshagent.api import RoomClient

from .._base.model import Budget, Options
from .._cutters.notices import Paging

ROOM_FOR_NOTICES = 1024  # bytes; they come on top of the budget, and a server counts them


class LearnedLimits(NamedTuple):
    """What a conversation's server has refused in general."""

    no_images: bool = False
    no_files: bool = False
    only_pdf: bool = False
    only_strings: bool = False
    images: int | None = None  # the most in one request
    files: int | None = None
    image_bytes: int | None = None  # decoded, in one request
    file_bytes: int | None = None
    attached_bytes: int | None = None
    no_control_tokens: bool = False
    length: int | None = None  # of one text
    window: int | None = None  # the weight of a history that is known to fit

    def applied_to(self, options: Options) -> Options:
        """Narrows the options, so that a new result is within these limits from the start."""
        if options.supports_files and (self.no_files or self.only_strings):
            options = options._replace(
                supports_files=False, why_no_files="the server would not take the file"
            )
        if self.no_images or self.only_strings:
            options = options._replace(supports_images=False)
        if self.length:
            usable = max(self.length // 2, self.length - ROOM_FOR_NOTICES)
            length = min(options.max_tool_call_length, usable)
            options = options._replace(max_tool_call_length=max(1, length))
        return options


class ToolLimit(NamedTuple):
    """What one of MeshAgent's own tools would have cut its result to."""

    characters: int
    paging: Paging | None = None  # if the tool takes an offset
    start: int | None = None  # of the one run of text that the call asked for


# A raised error has a log event of its own, and a replayed result was logged when it was new.
type ResultSource = Literal["tool", "raised", "replayed"]


@dataclass
class Turn:
    """One call of the LLM adapter, from the user's message to the model's answer."""

    tool_adapter: ToolResponseAdapter
    budget: Budget  # the LLM adapter's, for each limit that the tool adapter left at its default
    room: RoomClient | None = None
    limits: LearnedLimits = field(default_factory=LearnedLimits)
    source: ResultSource = "tool"
    converted: list[Any] = field(default_factory=list)  # the items that the adapter has made
    summary: str | None = None  # of the newest result, if anything was to read it

    def for_replay(self, source: ResultSource = "replayed") -> "Turn":
        """Makes a turn in which to convert one result that does not come straight from a tool."""
        return Turn(self.tool_adapter, self.budget, self.room, self.limits, source)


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


# Set by one of MeshAgent's own tools as it returns, and cleared when its result is converted. Only
# MeshAgent's code lies between the two. They run in one task, which ends with the call.
_handover: ContextVar[ToolLimit | None] = ContextVar("handover", default=None)


def hand_over(limit: ToolLimit) -> None:
    """Tells the conversion what limit a tool would have applied to the whole result it returns."""
    _handover.set(limit)


def has_handover() -> bool:
    return _handover.get() is not None


def take_handover() -> ToolLimit | None:
    limit = _handover.get()
    if limit:
        _handover.set(None)
    return limit
