"""Keeps a history sendable: repairs it after a refusal, and undoes repairs that did not help.

`refusals` reads the error, `ladder` lists the repairs for it, and `rewrite` applies one.

An episode is a stack of steps, one for each complaint. While the server repeats a complaint, the
next rung of that step's ladder replaces the last one, so that a wrong guess leaves no trace. A new
complaint shows that the last repair worked, so a new step starts on top of it. If nothing helps,
the history is put back as it was, and the first error surfaces.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

from meshagent.openai.tools.responses_adapter import OpenAIResponsesSessionContext

from .._base.wire import function_call
from .._conversation.history import break_chain, call_of, calls_answered, outputs_in, tool_parts
from .._conversation.turn import LearnedLimits, Turn
from .._core.log import MAX_PARTS
from .._core.options import options_for
from .ladder import ladder
from .limits import changes_to_meet, surplus_images
from .pruning import surplus_text
from .refusals import Refusal, read_any_refusal
from .repair import Change, Repair, reducing
from .rewrite import Rewriter

MAX_ATTEMPTS = 16  # The count starts again after each request that the server accepts.


@dataclasses.dataclass
class _Step:
    """One complaint, the history that it was made about, and the repairs still to try."""

    refusal: Refusal
    messages: list[Any]
    limits: LearnedLimits
    rungs: Iterator[Repair]
    logged: dict[str, Any] | None = None  # the fields of the repair that is applied now


@dataclasses.dataclass
class _Episode:
    """The repairs made since the API last accepted a request."""

    error: Exception  # the first error
    sent: list[Any]  # the history in the latest request
    rewriter: Rewriter
    steps: list[_Step] = dataclasses.field(default_factory=list)
    attempts: int = 0


class Recovery:
    """The repairs of one turn."""

    def __init__(self, turn: Turn, emit: Callable[..., None]) -> None:
        self._turn = turn
        self._context = turn.context
        self._emit = emit
        self._episode: _Episode | None = None
        self._has_waited_for_the_store = False

    async def keep_limits(self, max_images: int | None, max_text: int | None) -> None:
        """Takes out, before a request, what the server would refuse or the host does not allow."""
        messages, limits = self._context.messages, self._turn.limits
        if limits != LearnedLimits():
            await self._replace(
                changes_to_meet(messages, limits), "the server would refuse the request."
            )
        if max_images:
            surplus = surplus_images(messages, max_images)
            await self._prune(surplus, "only the newest images are kept.")
        if max_text:
            surplus = surplus_text(messages, max_text, self._kept_outputs())
            await self._prune(surplus, "only the newest text is kept.")

    async def repair(self, error: Exception) -> None:
        """Changes the history for one more attempt, or raises the error that should surface."""
        refusal = self._read(error)
        if refusal is None:
            raise error
        messages, limits = list(self._context.messages), self._turn.limits
        episode = self._pending() or _Episode(error, messages, Rewriter(self._turn))
        self._episode = episode
        episode.attempts += 1
        if episode.attempts > MAX_ATTEMPTS:
            raise episode.error
        if not episode.steps or episode.steps[-1].refusal != refusal:
            rungs = ladder(messages, limits, refusal, self._kept_outputs())
            episode.steps.append(_Step(refusal, messages, limits, rungs))
        await self._climb(episode, episode.steps[-1])
        await self.resend_in_full()

    def undo(self) -> None:
        """Takes back the repairs that no accepted request has confirmed."""
        episode = self._pending()
        for step in reversed(episode.steps if episode else []):
            self._take_back(step)
        self._episode = None

    async def resend_in_full(self) -> None:
        """Makes the next request carry the whole history, on a new websocket."""
        break_chain(self._context)
        if isinstance(self._context, OpenAIResponsesSessionContext):
            await self._context.close_websocket()  # The server may hang up after an error.

    async def _climb(self, episode: _Episode, step: _Step) -> None:
        """Applies a step's next repair, or raises if none is left."""
        why = f"the API refused the request: {step.refusal.reason}"
        for repair in step.rungs:
            if not repair.changes:
                return
            if episode.attempts == MAX_ATTEMPTS:
                # On the last attempt, all attachments go, and a window gets its last rung.
                if step.refusal.complaint == "window":
                    remaining = [repair, *step.rungs]
                    repair = remaining[-1]
                attachments = reducing(tool_parts(step.messages))
                repair = repair._replace(changes=[*attachments, *repair.changes])
            messages = await episode.rewriter.apply(step.messages, repair, why)
            if messages == episode.sent:  # A `truncate` override may cut nothing.
                continue
            self._take_back(step)
            self._context.messages[:] = messages
            episode.sent = messages
            self._turn.limits = repair.limits
            step.logged = _described(step.messages, repair.changes, step.refusal.reason)
            self._emit("llm.repair", state="applied", **step.logged)
            return
        raise episode.error

    def _take_back(self, step: _Step) -> None:
        """Restores the history that a step started from."""
        if step.logged:
            self._emit("llm.repair", state="undone", **step.logged)
        self._context.messages[:] = step.messages
        self._turn.limits = step.limits

    def _pending(self) -> _Episode | None:
        """Gives the episode, unless the history has moved on: then a request was accepted."""
        episode = self._episode
        return episode if episode and episode.sent == self._context.messages else None

    def _read(self, error: Exception) -> Refusal | None:
        """Reads an error, and drops the index that it names unless an output stands there."""
        refusal = read_any_refusal(error)
        if refusal is None or refusal.index in outputs_in(self._context.messages):
            return refusal
        return dataclasses.replace(refusal, index=None)

    def _kept_outputs(self) -> set[int]:
        """Finds the outputs of the tools that the host has exempted from pruning."""
        adapter = self._turn.own_adapter
        if adapter is None:
            return set()

        @functools.cache
        def is_kept(name: object, namespace: object) -> bool:
            call = function_call({"name": name, "namespace": namespace})
            return not options_for(adapter, call, self._turn).prune

        answered = calls_answered(self._context.messages).items()
        calls = ((index, self._turn.conversation.as_it_was_made(call)) for index, call in answered)
        return {index for index, call in calls if is_kept(call.get("name"), call.get("namespace"))}

    async def _prune(self, changes: list[Change], why: str) -> None:
        """Takes out what the host does not allow, and logs that."""
        before = list(self._context.messages)
        await self._replace(changes, why, can_wait=True)
        made = [each for each in changes if self._context.messages[each.item] != before[each.item]]
        if made:
            self._emit("llm.repair", state="applied", **_described(before, made, why))

    async def _replace(self, changes: list[Change], why: str, can_wait: bool = False) -> None:
        """Changes the history for good, outside any episode.

        With `can_wait`, a store that fails puts the change off by one request, once in a turn.
        """
        if not changes:
            return
        messages = self._context.messages
        repair = Repair(changes, self._turn.limits)
        rewriter = Rewriter(self._turn)
        changed = await rewriter.apply(messages, repair, why)
        if can_wait and rewriter.has_store_failed and not self._has_waited_for_the_store:
            self._has_waited_for_the_store = True  # The notes would have no handles.
            return
        if changed == messages:  # A note may already be as short as it can be.
            return
        messages[:] = changed
        break_chain(self._context)


def _described(messages: list[Any], changes: list[Change], reason: str) -> dict[str, Any]:
    """Gives the fields of a repair's log event."""
    indices = sorted({change.item for change in changes})[:MAX_PARTS]
    calls = [messages[index].get("call_id") for index in indices]
    return {
        "reason": reason,
        "parts": len(set(changes)),
        "calls": [{"call_id": call, "tool": call_of(messages, call).get("name")} for call in calls],
    }
