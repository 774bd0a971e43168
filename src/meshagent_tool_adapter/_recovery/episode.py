"""Keeps a history sendable: repairs it after a refusal, and undoes repairs that did not help.

`refusals` reads the error, `plans`, `window` and `tries` choose a repair, and `rewrite` applies it.

While the server repeats a complaint, each repair replaces the last one, so that a wrong guess
leaves no trace. A new complaint shows that the last repair worked, so the next is made on top of
it. If none helps, the history is put back as it was, and the first error surfaces.
"""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from meshagent.openai.tools.responses_adapter import OpenAIResponsesSessionContext

from .._core.log import MAX_PARTS
from .._core.turn import LearnedLimits, Turn
from . import plans, window
from .limits import over, surplus_images, surplus_text
from .outputs import call_of, is_tool_output, outputs_in, tool_parts
from .refusals import Refusal, read_refusal, read_unexplained
from .repair import Change, Repair, reducing
from .rewrite import Rewriter

MAX_ATTEMPTS = 16  # after each request that the server accepts


class _State(NamedTuple):
    """A history, and what had been learnt when it was made."""

    messages: list[Any]
    limits: LearnedLimits
    logged: tuple[dict[str, Any], ...] = ()  # the repairs that led to it


@dataclasses.dataclass
class _Episode:
    """The repairs made since the API last accepted a request."""

    error: Exception  # the first
    original: _State
    base: _State  # before the repair that answers `refusal`
    sent: _State  # in the latest request
    refusal: Refusal | None = None
    candidates: Iterator[Repair] = dataclasses.field(default_factory=lambda: iter(()))
    attempts: int = 0
    shortenings: int = 0  # plans for a full window
    has_repeated: bool = False  # whether a refused request was sent again as it was


class Recovery:
    """The repairs of one turn."""

    def __init__(self, turn: Turn, emit: Callable[..., None]) -> None:
        self._turn = turn
        self._context = turn.context
        self._emit = emit
        self._rewriter = Rewriter(turn)
        self._episode: _Episode | None = None

    async def keep_limits(self, max_images: int | None, max_text: int | None) -> None:
        """Takes out, before a request, what the server would refuse or the host does not allow."""
        messages, limits = self._context.messages, self._turn.limits
        if limits != LearnedLimits():
            await self._replace(over(messages, limits), "the server would refuse the request.")
        if max_images:
            surplus = surplus_images(messages, max_images)
            await self._replace(surplus, "only the newest images are kept.")
        if max_text:
            await self._replace(surplus_text(messages, max_text), "only the newest text is kept.")

    async def repair(self, error: Exception, fixed_weight: int) -> None:
        """Changes the history for one more attempt, or raises the error that should surface."""
        readings = self._read(error)
        if not readings:
            raise error
        now = _State(list(self._context.messages), self._turn.limits)
        episode = self._pending() or _Episode(error, original=now, base=now, sent=now)
        self._episode = episode
        episode.attempts += 1
        if episode.attempts > MAX_ATTEMPTS:
            raise episode.error

        refusal = readings[0]
        if len(readings) > 1:
            pass  # once the request is sent in full, the next error's index has one meaning
        elif (
            refusal.complaint == "unknown" and outputs_in(now.messages) and not episode.has_repeated
        ):
            # The fault may have passed. Any change would then seem to have cured it, and stay.
            episode.has_repeated = True
        else:
            await self._apply_next(episode, refusal, fixed_weight)
        await self.resend_in_full()

    def undo(self) -> None:
        """Takes back the repairs that no accepted request has confirmed."""
        episode = self._pending()
        if episode:
            self._go_back(episode, episode.original)
        self._episode = None

    async def resend_in_full(self) -> None:
        """Makes the next request carry the whole history, on a new websocket."""
        if isinstance(self._context, OpenAIResponsesSessionContext):
            # The server's copy of the history is now wrong, and it may hang up after an error.
            self._context.clear_websocket_incremental_state()
            await self._context.close_websocket()

    async def _apply_next(self, episode: _Episode, refusal: Refusal, fixed_weight: int) -> None:
        """Applies the next repair that changes the request, or raises if there is none."""
        why = f"the API refused the request: {refusal.reason}"
        for _ in range(MAX_ATTEMPTS):  # a `truncate` override may cut nothing
            repair = self._next(episode, refusal, fixed_weight)
            if repair is None:
                break
            base = episode.base
            messages = await self._rewriter.apply(base.messages, repair, why)
            if messages == episode.sent.messages:
                continue
            self._go_back(episode, base)
            fields = _described(base.messages, repair, refusal)
            episode.sent = _State(messages, repair.limits, (*base.logged, fields))
            self._context.messages[:] = messages
            self._turn.limits = repair.limits
            self._emit("llm.repair", state="applied", **fields)
            return
        raise episode.error

    def _next(self, episode: _Episode, refusal: Refusal, fixed_weight: int) -> Repair | None:
        """Chooses the next repair, and sets the episode's base to the history that it is for."""
        if refusal != episode.refusal:
            # A new complaint means that the last repair worked, so it stays.
            episode.refusal = refusal
            episode.base = base = episode.sent
            episode.candidates = plans.candidates(base.messages, base.limits, refusal)
        repair = next(episode.candidates, None)
        if repair is None and refusal.complaint in ("window", "bytes"):
            # Each shortening builds on the one before it.
            episode.base = base = episode.sent
            tries = episode.shortenings
            repair = window.plan(base.messages, refusal, base.limits, fixed_weight, tries)
            episode.shortenings += 1
        if repair and episode.attempts == MAX_ATTEMPTS:  # the last chance: all attachments go too
            attachments = reducing(tool_parts(episode.base.messages))
            repair = repair._replace(changes=[*attachments, *repair.changes])
        return repair if repair and repair.changes else None

    def _go_back(self, episode: _Episode, state: _State) -> None:
        """Restores an earlier state, and logs each repair since then as undone."""
        for fields in reversed(episode.sent.logged[len(state.logged) :]):
            self._emit("llm.repair", state="undone", **fields)
        self._context.messages[:] = state.messages
        self._turn.limits = state.limits
        episode.sent = state

    def _pending(self) -> _Episode | None:
        """Gives the episode, unless the history has moved on: then a request was accepted."""
        episode = self._episode
        return episode if episode and episode.sent.messages == self._context.messages else None

    def _read(self, error: Exception) -> list[Refusal]:
        """Lists what the error may mean, with the index that it names made one of the history."""
        refusal = read_refusal(error) or read_unexplained(error)
        if refusal is None:
            return []
        if refusal.index is None:
            return [refusal]
        messages = self._context.messages
        indices = {refusal.index, self._items_left_out() + refusal.index}
        named = [i for i in indices if i < len(messages) and is_tool_output(messages[i])]
        readings = [dataclasses.replace(refusal, index=index) for index in named]
        return readings or [dataclasses.replace(refusal, index=None)]

    def _items_left_out(self) -> int:
        """Counts the old items that a websocket request omits. A server may count them, or not."""
        if not isinstance(self._context, OpenAIResponsesSessionContext):
            return 0
        incremental = self._context.get_websocket_incremental_request()
        if not incremental:
            return 0
        _, new_items = incremental
        return len(self._context.messages) - len(new_items)

    async def _replace(self, changes: list[Change], why: str) -> None:
        """Changes the history for good, outside any episode."""
        if not changes:
            return
        messages = self._context.messages
        repair = Repair(changes, self._turn.limits)
        messages[:] = await self._rewriter.apply(messages, repair, why)
        if isinstance(self._context, OpenAIResponsesSessionContext):
            self._context.clear_websocket_incremental_state()  # the server's copy is out of date


def _described(messages: list[Any], repair: Repair, refusal: Refusal) -> dict[str, Any]:
    """Gives the fields of a repair's log event."""
    indices = sorted({change.item for change in repair.changes})[:MAX_PARTS]
    calls = [messages[index].get("call_id") for index in indices]
    return {
        "reason": refusal.reason,
        "parts": len(set(repair.changes)),
        "calls": [{"call_id": call, "tool": call_of(messages, call).get("name")} for call in calls],
    }
