"""Keeps the messages that a tool or a host's hook appends to the context during a call.

We give MeshAgent a steering callback. Around each call of that, it restores the history from before
the response, which erases such messages. Without a callback they stay before the response's own
items, so that is where they are put back. At the history's end, a message would end the turn.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from meshagent.agents.context import AgentSessionContext

from .history import break_chain


class Appended:
    """The messages that were appended during the newest response."""

    def __init__(self, context: AgentSessionContext) -> None:
        self._context = context
        self.start_again()

    def start_again(self) -> None:
        """Takes the history as it stands for the one that MeshAgent will restore."""
        self._start = len(self._context.messages)
        self._first = self._context.messages[:1]
        self._items: list[Any] = []

    def note(self) -> None:
        """Notes what has been appended, at the end of a call."""
        self._items = self._context.messages[self._start :]

    def put_back(self) -> None:
        """Puts the messages into the history again, unless they are still there."""
        self._insert([])

    @contextlib.contextmanager
    def around_hooks(self) -> Iterator[None]:
        """Moves what is appended while the history already ends with the response's items."""
        length = len(self._context.messages)
        yield
        new = self._context.messages[length:]
        del self._context.messages[length:]
        if new:
            self._insert(new)

    def _insert(self, new: list[Any]) -> None:
        messages, known = self._context.messages, self._items
        if not known and not new:
            return
        # A compaction in the response has replaced all earlier items with one.
        start = self._start if messages[:1] == self._first else min(1, self._start)
        end = start + len(known) if messages[start : start + len(known)] == known else start
        self._items = [*known, *new]
        messages[start:end] = self._items
        break_chain(self._context)
