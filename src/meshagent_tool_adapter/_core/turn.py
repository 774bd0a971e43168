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
        if options.supports_files and (self.no_files or self.only_strings):
            options = options._replace(
                supports_files=False, why_no_files="the server would not take the file"
            )
        if self.no_images or self.only_strings:
            options = options._replace(supports_images=False)
        if self.length:
            length = min(options.max_tool_call_length, max(self.length // 2, self.length - 1024))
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


# Not an attribute of the adapter, which several rooms may be using at once.
current_turn: ContextVar[Turn | None] = ContextVar("current_turn", default=None)


@contextlib.contextmanager
def during(turn: Turn) -> Iterator[None]:
    token = current_turn.set(turn)
    try:
        yield
    finally:
        current_turn.reset(token)


# A tool and the conversion of its result run in one task, which they have to themselves.
_handover: ContextVar[ToolLimit | None] = ContextVar("handover", default=None)


def hand_over(limit: ToolLimit) -> None:
    """For a tool that is about to return its whole result."""
    _handover.set(limit)


def has_handover() -> bool:
    return _handover.get() is not None


def take_handover() -> ToolLimit | None:
    if limit := _handover.get():
        _handover.set(None)
    return limit
