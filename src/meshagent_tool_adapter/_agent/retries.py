"""Pauses before our own retries, and tells the chat of those and of MeshAgent's.

MeshAgent reports that its retries have failed whenever it hands an error over to us. We may still
cure that error, so the report waits until the turn has failed.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from meshagent.agents.context import AgentSessionContext
from meshagent.openai import OpenAIResponsesAdapter as StockAdapter

from .. import _private


class Retries:
    """The retries of a turn's newest request."""

    def __init__(self, llm: StockAdapter, context: AgentSessionContext) -> None:
        self._llm = llm
        self._context = context
        self.handler: Callable[[dict[str, Any]], None] | None = None  # the turn's event handler
        self.is_chained = False  # The request builds on an earlier response, as no retry does.
        self._count = 0
        self._newest: dict[str, Any] = {}  # the error and the number of the newest retry
        self._is_pending = False  # The chat has not heard how that retry ended.

    async def pause(self, error: Exception) -> bool:
        """Waits as stock does before a retry. Gives False if there are to be no more."""
        self._count += 1
        delay = _private.start_retry(self._llm, error, self._count)
        if delay is None:
            return False
        self.report(error, self._count, "in_progress", delay)
        await asyncio.sleep(delay)
        return True

    def report(self, error: Exception, number: int, state: str, delay: float | None) -> None:
        """Tells the chat of a retry's state, unless it has failed."""
        self.is_chained = False
        self._newest = {"error": error, "retry_number": number}
        self._is_pending = state != "completed"
        if state != "failed":
            self._send(state=state, delay_seconds=delay)

    def response_began(self) -> None:
        if self._is_pending:
            self._is_pending = False
            self._send(state="completed")

    def response_ended(self) -> None:
        self._count = 0
        self._newest = {}

    def turn_failed(self) -> None:
        if self._newest:
            self._send(state="failed")

    def _send(self, **state: Any) -> None:
        _private.send_retry_event(
            self._llm, context=self._context, event_handler=self.handler, **self._newest, **state
        )
