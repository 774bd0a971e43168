"""Keeps a history sendable: repairs it after a refusal, and undoes repairs that did not help.

`refusals` reads the error, `plans`, `window` and `tries` choose a repair, and `rewrite` applies it.
"""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from meshagent.agents.context import AgentSessionContext
from meshagent.openai.tools.responses_adapter import OpenAIResponsesSessionContext

from ..._core.log import MAX_PARTS
from ..._core.turn import LearnedLimits, Turn
from ..outputs import call_of, is_tool_output, outputs_in, tool_parts
from ..refusals import Refusal, read_refusal, read_unexplained
from . import plans, window
from .limits import over, surplus_images
from .repair import Repair, reducing
from .rewrite import Rewriter

MAX_ATTEMPTS = 16  # after each request that the server accepts


class _State(NamedTuple):
    messages: list[Any]
    limits: LearnedLimits
    logged: tuple[dict[str, Any], ...] = ()  # the repairs that led to it


@dataclasses.dataclass
class _Episode:
    """The repairs made since the API last accepted a request."""

    error: Exception  # the first
    original: _State
    base: _State  # before the repair that answers `refusal`
    sent: _State
    refusal: Refusal | None = None
    candidates: Iterator[Repair] = dataclasses.field(default_factory=lambda: iter(()))
    attempts: int = 0
    shortenings: int = 0
    has_repeated: bool = False  # whether a refused request was sent again as it was


class Recovery:
    def __init__(
        self,
        turn: Turn,
        context: AgentSessionContext,
        emit: Callable[..., None],
    ) -> None:
        self._turn, self._context, self._emit = turn, context, emit
        self._rewriter = Rewriter(turn, context)
        self._episode: _Episode | None = None

    async def keep_limits(self, max_images: int | None) -> None:
        """Before a request: takes out what the server is known to refuse."""
        messages, limits = self._context.messages, self._turn.limits
        if limits != LearnedLimits() and (places := over(messages, limits)):
            await self._replace(Repair(places, limits), "the server would refuse the request.")
        if max_images and (places := surplus_images(messages, max_images)):
            await self._replace(Repair(places, limits), "only the newest images are kept.")

    async def repair(self, error: Exception, fixed_weight: int) -> None:
        """Changes the history for one more attempt, or raises the error that should surface."""
        readings = self._read(error)
        if not readings:
            raise error
        now = _State(list(self._context.messages), self._turn.limits)
        episode = self._episode = self._pending() or _Episode(error, now, now, now)
        episode.attempts += 1
        if episode.attempts > MAX_ATTEMPTS:
            raise episode.error
        if len(readings) > 1:
            await self.resend_in_full()  # the next error's index then has one meaning
            return
        (refusal,) = readings
        if refusal.complaint == "unknown" and outputs_in(now.messages) and not episode.has_repeated:
            # The fault may have passed. Any change would then seem to have cured it, and stay.
            episode.has_repeated = True
            await self.resend_in_full()
            return
        why = f"the API refused the request: {refusal.reason}"
        for _ in range(MAX_ATTEMPTS):  # a `truncate` override may cut nothing
            if (repair := self._next(episode, refusal, fixed_weight)) is None:
                raise episode.error
            messages = await self._rewriter.apply((base := episode.base).messages, repair, why)
            if messages != episode.sent.messages:
                break
        else:
            raise episode.error
        self._go_back(episode, base)
        fields = _described(base.messages, repair, refusal)
        episode.sent = _State(messages, repair.limits, (*base.logged, fields))
        self._context.messages[:], self._turn.limits = messages, repair.limits
        self._emit("llm.repair", state="applied", **fields)
        await self.resend_in_full()

    def undo(self) -> None:
        if episode := self._pending():
            self._go_back(episode, episode.original)
        self._episode = None

    def _next(self, episode: _Episode, refusal: Refusal, fixed_weight: int) -> Repair | None:
        if refusal != episode.refusal:
            # A new complaint means that the last repair worked, so it stays.
            episode.refusal, episode.base = refusal, episode.sent
            episode.candidates = plans.candidates(*episode.base[:2], refusal)
        repair = next(episode.candidates, None)
        if repair is None and refusal.complaint in ("window", "bytes"):
            # Each shortening builds on the one before it.
            episode.base = episode.sent
            messages, limits, _ = episode.base
            repair = window.plan(messages, refusal, limits, fixed_weight, episode.shortenings)
            episode.shortenings += 1
        if repair and episode.attempts == MAX_ATTEMPTS:  # the last chance
            repair = repair._replace(
                changes=[*reducing(tool_parts(episode.base.messages)), *repair.changes]
            )
        return repair if repair and repair.changes else None

    def _go_back(self, episode: _Episode, state: _State) -> None:
        for fields in reversed(episode.sent.logged[len(state.logged) :]):
            self._emit("llm.repair", state="undone", **fields)
        self._context.messages[:], self._turn.limits = state.messages, state.limits
        episode.sent = state

    def _pending(self) -> _Episode | None:
        """The history moves on only when a request is accepted, and that settles the repairs."""
        episode = self._episode
        return episode if episode and episode.sent.messages == self._context.messages else None

    def _read(self, error: Exception) -> list[Refusal]:
        """What the error may mean, with the index that it names made one of the history."""
        refusal = read_refusal(error) or read_unexplained(error)
        if refusal is None or refusal.index is None:
            return [refusal] if refusal else []
        messages, indices = self._context.messages, {refusal.index}
        # A websocket request holds only the new items. A server may count those, or all.
        if isinstance(self._context, OpenAIResponsesSessionContext) and (
            incremental := self._context.get_websocket_incremental_request()
        ):
            indices.add(len(messages) - len(incremental[1]) + refusal.index)
        named = [i for i in indices if i < len(messages) and is_tool_output(messages[i])]
        readings = [dataclasses.replace(refusal, index=index) for index in named]
        return readings or [dataclasses.replace(refusal, index=None)]

    async def _replace(self, repair: Repair, why: str) -> None:
        messages = self._context.messages
        messages[:] = await self._rewriter.apply(messages, repair, why)
        if isinstance(self._context, OpenAIResponsesSessionContext):
            self._context.clear_websocket_incremental_state()  # the server's copy is out of date

    async def resend_in_full(self) -> None:
        if isinstance(self._context, OpenAIResponsesSessionContext):
            # The server's copy of the history is now wrong, and it may hang up after an error.
            self._context.clear_websocket_incremental_state()
            await self._context.close_websocket()


def _described(messages: list[Any], repair: Repair, refusal: Refusal) -> dict[str, Any]:
    indices = sorted({place.item for place in repair.changes})[:MAX_PARTS]
    calls = [messages[index].get("call_id") for index in indices]
    return {
        "reason": refusal.reason,
        "parts": len(set(repair.changes)),
        "calls": [{"call_id": call, "tool": call_of(messages, call).get("name")} for call in calls],
    }
