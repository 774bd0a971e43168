"""Passes a turn's events on, with each result in a form that thread storage can take and give back.

MeshAgent reports a function's result before the adapter has seen it, in a call that cannot wait. So
that event is held, with all that follow it, until the result has been converted.
"""

import json
from collections import deque
from collections.abc import Callable
from typing import Any

from .._base import wire, workers
from .._base.measure import sendable
from .._conversation.history import MEDIA, is_tool_output, parts_of, without_mentions
from .._conversation.turn import ConvertedOutput, Turn
from .._core import hooks
from .._core.conversion import Conversion, conversion_in_turn
from .._core.options import is_hiding
from .._json.parse import container_in
from .._json.write import serialize_async, write
from .hiding import Event, live_output
from .marks import CONVERTED_IN, SENT

NOT_STORED = (
    "[This call's attachment was not stored when the thread was saved. "
    "Call the tool again to get it.]"
)

_ADDED, _DONE = "meshagent.handler.added", "meshagent.handler.done"
LIVE_OUTPUT = "meshagent.handler.output"


class Events:
    """Stands in for the host's event handler."""

    def __init__(self, handler: Callable[[Event], None], turn: Turn) -> None:
        self.hosts_handler = handler
        self._turn = turn
        self._is_hiding = is_hiding(turn.own_adapter)
        self._held: deque[Event] = deque()
        # Live output waits while secrets are hidden, since half a text cannot be redacted safely.
        self._live: list[Event] = []
        # The newest call's item. MeshAgent runs one call at a time.
        self._item: dict[str, Any] = {}
        self._is_running = False
        self._saved = set(turn.conversation.placeholders)

    def __call__(self, event: Event) -> None:
        ends_a_function = wire.type_of(event) == _DONE and "item_id" in event
        if self._turn.is_in_tool:  # A sub-agent's events start and end none of this turn's calls.
            self._from_a_tool(event)
        elif self._held or ends_a_function:
            self._held.append(event)
        else:
            self._pass_on(event)

    async def flush(self) -> None:
        """Passes on the events that were held, in order."""
        while self._held:
            event = self._held[0]
            if wire.type_of(event) == _DONE and "item_id" in event:
                await self._end_function(event)
            else:
                self._pass_on(event)
            # The event leaves the queue only now, so that any which came meanwhile was held too.
            self._held.popleft()
        self._send_live_output({})  # A call that was cancelled may have left some.

    def _pass_on(self, event: Event) -> None:
        kind = wire.type_of(event)
        if kind == _DONE:
            self._end_native(event)
        elif kind == _ADDED:
            self._item = event.get("item") or {}
            self._is_running = True
            self.hosts_handler(event)
        elif self._is_running:
            self._from_a_tool(event)
        else:
            self.hosts_handler(event)

    def _from_a_tool(self, event: Event) -> None:
        """Passes on a tool's own event, such as a shell's live output or an item of a stream."""
        if not self._is_hiding:
            self.hosts_handler(event)
        elif wire.type_of(event) == LIVE_OUTPUT:
            self._live.append(event)
        else:
            redacted = hooks.redact_value(self._conversion(), event)
            if isinstance(redacted, dict):
                self.hosts_handler(redacted)

    def _end_native(self, event: Event) -> None:
        """Ends a native call, whose output has been converted before MeshAgent reports it."""
        item = event.get("item")
        converted = self._turn.converted.get(str(self._item.get("call_id")))
        if self._is_hiding and "error" in event:
            event = event | {"error": hooks.redact_value(self._conversion(), event["error"])}
        sent = {"failed": True} if wire.is_failed_patch(item) else {}
        self._end(event, sent, is_converted=converted is not None and converted.item is item)

    async def _end_function(self, event: Event) -> None:
        converted = self._turn.converted.get(str(self._item.get("call_id")))
        # A document's bytes cannot be redacted, so then its text is kept in their place.
        hides_documents = converted and converted.holds_documents and self._is_hiding
        if converted and (converted.is_kept_as_sent or hides_documents):
            text = self._as_sent(converted)
            value = container_in(text) if isinstance(event.get("result"), dict) else None
            result = json.loads(text) if isinstance(value, dict) else text
            self._end(event | {"result": result}, {}, is_converted=True)
            return
        for key in ("result", "error"):
            if event.get(key) is not None:
                event = event | {key: await self._storable(event[key])}
        if converted and not converted.survives_storage:
            self._end(event, {"text": self._as_sent(converted)}, is_converted=True)
        else:
            self._end(event, {}, is_converted=False)

    def _end(self, event: Event, sent: dict[str, Any], is_converted: bool) -> None:
        """Passes on the event that ends a call, with the marks for the message that is stored."""
        turn = self._turn
        self._is_running = False
        self._send_live_output(event)
        new = turn.conversation.placeholders - self._saved
        if new or is_converted:  # A converted message with no list is one that 0.1 stored.
            self._saved |= new
            sent = sent | {"placeholders": sorted(new)}
        if self._is_hiding and turn.conversation.is_untouched(self._item.get("call_id")):
            sent = sent | {"untouched": True}
        if sent:
            turn.marks[SENT] = sent
        if is_converted:
            turn.marks[CONVERTED_IN] = turn.context.id
        try:
            self.hosts_handler(event)
        finally:
            turn.marks.clear()

    def _send_live_output(self, ending: Event) -> None:
        if self._live:
            held, self._live = self._live, []
            self.hosts_handler(live_output(self._conversion(), held, ending))

    def _conversion(self) -> Conversion:
        return conversion_in_turn(self._turn, wire.with_a_name(self._item))

    async def _storable(self, value: object) -> object:
        """Gives a value without secrets, and without what would kill the thread's writer."""
        if isinstance(value, str):
            value = sendable(value)
            length = len(value)
        else:
            text, plain = await serialize_async(value)
            length = len(text)
            if plain is not value:  # The value holds bytes or a data frame, say.
                value = await workers.by_size(length, json.loads, text)
        if not self._is_hiding:
            return value
        redacted = await workers.by_size(length, hooks.redact_value, self._conversion(), value)
        return value if redacted is value else await workers.by_size(length, _plain, redacted)

    def _as_sent(self, converted: ConvertedOutput) -> str:
        """Gives the text that the model got. A host's `create_messages` may have changed ours."""
        outputs = filter(is_tool_output, reversed(self._turn.context.messages))
        call_id = converted.item.get("call_id")
        parts = parts_of(
            next((item for item in outputs if item.get("call_id") == call_id), converted.item)
        )
        attached = {number for number, part in enumerate(parts) if part.get("type") in MEDIA}
        texts = [str(part["text"]) for part in without_mentions(parts, attached) if "text" in part]
        return "\n".join([*texts, NOT_STORED] if attached else texts)


def _plain(value: object) -> object:
    return json.loads(write(value))
