"""Passes a turn's events on, with each result in a form that thread storage can take.

MeshAgent reports a result before the adapter has seen it, in a call that cannot wait. So an event
that needs work is held, with all that follow it, until the turn can wait for a worker.
"""

from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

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
# The conversation, while an event with a converted result is passed on. `Events._send` sets it for
# that one call, since MeshAgent turns the event into a message on the way to `marking`.
_converted_in: ContextVar[str | None] = ContextVar("converted_in", default=None)


class _Held(NamedTuple):
    event: Event
    has_whole_result: bool  # from one of MeshAgent's own tools, which would have cut it in stock


class Events:
    """Stands in for the host's event handler."""

    def __init__(self, handler: Callable[[Event], None], turn: Turn, conversation: str) -> None:
        self.handler = handler
        self._turn = turn
        self._conversation = conversation
        self._held: deque[_Held] = deque()
        self._call_ids: dict[Any, Any] = {}  # by the id of a call's item

    def __call__(self, event: Event) -> None:
        kind = wire.type_of(event)
        item = event.get("item") if kind == _ADDED else None
        if isinstance(item, dict):
            self._call_ids[item.get("id")] = item.get("call_id")
        has_whole_result = kind == _DONE and "result" in event and has_handover()
        if self._held or has_whole_result or _would_break_storage(event):
            self._held.append(_Held(event, has_whole_result))
        else:
            self._send(event)

    async def flush(self) -> None:
        """Passes on the events that were held, in order."""
        while self._held:
            event, has_whole_result = self._held[0]
            if has_whole_result:
                event = event | {"result": self._as_sent(event)}
            elif _would_break_storage(event):
                event = await workers.texts.run(_storable, event)
            self._held.popleft()  # only now, so that an event which came meanwhile was held too
            self._send(event, is_converted=has_whole_result and event["result"] is not None)

    def _send(self, event: Event, *, is_converted: bool = False) -> None:
        item = event.get("item") if wire.type_of(event) == _DONE else None
        if wire.is_native_output(item):
            is_converted |= any(item is made for made in self._turn.converted)
        token = _converted_in.set(self._conversation if is_converted else None)
        try:
            self.handler(event)
        finally:
            _converted_in.reset(token)

    def _as_sent(self, event: Event) -> Any:
        """Gives the result as the model got it. The whole one is far larger than stock's."""
        call_id = self._call_ids.get(event.get("item_id"))
        for item in reversed(self._turn.converted):
            if wire.type_of(item) and item.get("call_id") == call_id:
                text = wire.text_of(item["output"])
                return _as_object(text) if isinstance(event["result"], dict) else text
        return None


def marking(publish: Callable[[AgentMessage], None]) -> Callable[[AgentMessage], None]:
    """Wraps a publisher to mark converted results, so that a restore leaves them as they are."""

    def callback(message: AgentMessage) -> None:
        conversation = _converted_in.get()
        if conversation and isinstance(message, AgentToolCallEnded):
            metadata = message.metadata | {CONVERTED_IN: conversation}
            message = message.model_copy(update={"metadata": metadata})
        publish(message)

    return callback


def _as_object(text: str) -> Any:
    """Parses the text if it is still a JSON object, and otherwise gives it back."""
    try:
        value = orjson.loads(text)
    except ValueError:
        return text
    return value if isinstance(value, dict) else text


def _would_break_storage(event: Event) -> bool:
    """Whether a result may hold what kills the thread's writer, such as bytes or a data frame."""
    if wire.type_of(event) != _DONE:
        return False
    value = [event.get("result"), event.get("error")]
    if not write_if_small(value):  # too large to look into on the event loop
        return True
    try:
        orjson.dumps(value, option=orjson.OPT_PASSTHROUGH_DATETIME)
    except orjson.JSONEncodeError:
        return True
    return False


def _storable(event: Event) -> Event:
    def plain(value: object) -> object:
        return sendable(value) if isinstance(value, str) else parse(write(value), exact=False)

    return event | {key: plain(event[key]) for key in ("result", "error") if key in event}
