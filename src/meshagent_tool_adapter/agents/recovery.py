"""Repairs a conversation's history after a refusal, and undoes repairs that did not help."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from meshagent.agents.context import AgentSessionContext
from meshagent.openai.tools.responses_adapter import OpenAIResponsesSessionContext

from .._log import MAX_PARTS
from . import repairs
from .refusals import Refusal, is_tool_output, read_refusal, tool_name

MAX_ATTEMPTS = 16  # in a row; an accepted request starts the count again


@dataclasses.dataclass
class _Episode:
    """The repairs made since the API last accepted a request."""

    error: Exception  # the first
    original: list[Any]  # the history before any repair
    sent: list[Any]  # and after the latest
    base: list[Any]  # and before those that answer `refusal`
    refusal: Refusal | None = None
    candidates: Iterator[repairs.Repair] = dataclasses.field(default_factory=lambda: iter(()))
    attempts: int = 0
    logged: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    logged_for_base: int = 0


class Recovery:
    def __init__(self, context: AgentSessionContext, emit: Callable[..., None]) -> None:
        self._context = context
        self._emit = emit
        self._episode: _Episode | None = None

    def claims(self, error: Exception) -> bool:
        """Whether this error calls for a repair, so that waiting and resending is pointless."""
        pending, messages = self._pending(), self._context.messages
        return any(
            pending or any(repairs.candidates(messages, refusal)) for refusal in self._read(error)
        )

    async def repair(self, error: Exception) -> None:
        """Changes the history for one more attempt, or raises the error that should surface."""
        messages = self._context.messages
        if not self.claims(error):
            raise error
        episode = self._pending() or _Episode(error, list(messages), list(messages), [])
        self._episode = episode
        episode.attempts += 1

        refusal, *other_readings = self._read(error)
        if other_readings:
            await self._resend_in_full()  # which leaves only one
            return
        if refusal != episode.refusal:
            # A new complaint means that the last repair worked, so it stays.
            episode.refusal, episode.base = refusal, list(messages)
            episode.candidates = filter(None, repairs.candidates(episode.base, refusal))
            episode.logged_for_base = len(episode.logged)
        repair = next(episode.candidates, None)
        if repair is None or episode.attempts > MAX_ATTEMPTS:
            raise episode.error
        if episode.attempts == MAX_ATTEMPTS:
            repair = list({*repair, *repairs.attachments(episode.base)})

        self._log_undone(episode, keep=episode.logged_for_base)
        episode.sent = repairs.apply(episode.base, repair, refusal.reason)
        messages[:] = episode.sent
        self._log_applied(episode, repair, refusal)
        await self._resend_in_full()

    def undo(self) -> None:
        if episode := self._pending():
            self._context.messages[:] = episode.original
            self._log_undone(episode, keep=0)
        self._episode = None

    def _pending(self) -> _Episode | None:
        """The history moves on only when a request is accepted, and that settles the repairs."""
        episode = self._episode
        return episode if episode and episode.sent == self._context.messages else None

    def _read(self, error: Exception) -> list[Refusal]:
        """What the error may mean, with the index that it names made one of the history."""
        refusal = read_refusal(error)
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

    async def _resend_in_full(self) -> None:
        if isinstance(self._context, OpenAIResponsesSessionContext):
            # The server's copy of the history is now wrong, and it may hang up after an error.
            self._context.clear_websocket_incremental_state()
            await self._context.close_websocket()

    def _log_applied(self, episode: _Episode, repair: repairs.Repair, refusal: Refusal) -> None:
        indices = sorted({place.item for place in repair})[:MAX_PARTS]
        calls = [episode.base[index].get("call_id") for index in indices]
        fields = {
            "reason": refusal.reason,
            "parts": len(repair),
            "calls": [{"call_id": call, "tool": tool_name(episode.base, call)} for call in calls],
        }
        episode.logged.append(fields)
        self._emit("llm.repair", state="applied", **fields)

    def _log_undone(self, episode: _Episode, *, keep: int) -> None:
        while len(episode.logged) > keep:
            self._emit("llm.repair", state="undone", **episode.logged.pop())
