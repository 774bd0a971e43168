"""Passes a turn's events on, with each result in a form that thread storage can take.

MeshAgent reports a result before the adapter has seen it, in a call that cannot wait. So an event
that needs work is held, with all that follow it, until the turn can wait for a worker.
"""

import contextlib
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import orjson
from meshagent.agents.messages import AgentMessage, AgentToolCallEnded

from .._base import wire, workers
from .._base.measure import sendable
from .._core.turn import Turn, has_handover
from .._json.encode import write, write_if_small
from .._json.parse import parse

# In a stored message's metadata: that its result is what the model got, and in which conversation.
CONVERTED_IN = "meshagent_tool_adapter.converted_in"

type Event = dict[str, Any]

_ADDED, _DONE = "meshagent.handler.added", "meshagent.handler.done"
_converted_in: ContextVar[str | None] = ContextVar("converted_in", default=None)


class Events:
    def __init__(self, handler: Callable[[Event], None], turn: Turn, conversation: str) -> None:
        self.handler, self._turn, self._conversation = handler, turn, conversation
        self._held: deque[tuple[Event, bool]] = deque()  # and whether it has a whole result
        self._call_ids: dict[Any, Any] = {}

    def __call__(self, event: Event) -> None:
        kind = wire.type_of(event)
        if kind == _ADDED and isinstance(item := event.get("item"), dict):
            self._call_ids[item.get("id")] = item.get("call_id")
        is_whole = kind == _DONE and "result" in event and has_handover()
        if self._held or is_whole or (kind == _DONE and not _is_storable(event)):
            self._held.append((event, is_whole))
        else:
            self._send(event)

    async def flush(self) -> None:
        while self._held:
            event, is_whole = self._held[0]
            if is_whole:
                event = event | {"result": self._as_sent(event)}
            elif wire.type_of(event) == _DONE and not _is_storable(event):
                event = await workers.texts.run(_storable, event)
            self._held.popleft()
            self._send(event, is_converted=is_whole and event["result"] is not None)

    def _send(self, event: Event, *, is_converted: bool = False) -> None:
        item = event.get("item") if wire.type_of(event) == _DONE else None
        is_converted |= wire.is_native_output(item) and any(item is c for c in self._turn.converted)
        token = _converted_in.set(self._conversation if is_converted else None)
        try:
            self.handler(event)
        finally:
            _converted_in.reset(token)

    def _as_sent(self, event: Event) -> Any:
        """A whole result would be far larger than what the tool gives in stock."""
        call_id = self._call_ids.get(event.get("item_id"))
        items = (item for item in reversed(self._turn.converted) if wire.type_of(item))
        if (item := next((item for item in items if item.get("call_id") == call_id), None)) is None:
            return None
        text = wire.text_of(item["output"])
        with contextlib.suppress(ValueError):
            if isinstance(event["result"], dict) and isinstance(value := orjson.loads(text), dict):
                return value
        return text


def marking(publish: Callable[[AgentMessage], None]) -> Callable[[AgentMessage], None]:
    """So that a restored thread does not convert such a result a second time."""

    def callback(message: AgentMessage) -> None:
        if isinstance(message, AgentToolCallEnded) and (conversation := _converted_in.get()):
            metadata = message.metadata | {CONVERTED_IN: conversation}
            message = message.model_copy(update={"metadata": metadata})
        publish(message)

    return callback


def _is_storable(event: Event) -> bool:
    """Bytes or a data frame would kill the thread's writer. A large value is not looked into."""
    value = [event.get("result"), event.get("error")]
    try:
        return bool(
            write_if_small(value) and orjson.dumps(value, option=orjson.OPT_PASSTHROUGH_DATETIME)
        )
    except orjson.JSONEncodeError:
        return False


def _storable(event: Event) -> Event:
    def plain(value: object) -> object:
        return sendable(value) if isinstance(value, str) else parse(write(value), exact=False)

    return event | {key: plain(event[key]) for key in ("result", "error") if key in event}
