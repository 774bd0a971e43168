"""Runs one turn of the LLM adapter: asks again after a repair, and logs tools that raised."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from meshagent.agents.adapter import ToolResponseAdapter
from meshagent.agents.context import AgentSessionContext
from meshagent.api import Participant, RoomException
from openai import APIError

from .. import _log
from ..chunks import ErrorChunk
from .recovery import Recovery
from .refusals import is_tool_output, tool_name

# How the output begins that MeshAgent writes by itself for a tool that raised.
_RAISED = '{"error": "unable to complete tool call: '


class AgentTurn(_log.Turn):
    def __init__(
        self, context: AgentSessionContext, caller: Participant, tool_adapter: ToolResponseAdapter
    ) -> None:
        super().__init__(room=getattr(caller, "room", None))
        self.context = context
        self.tool_adapter = tool_adapter
        self.recovery = Recovery(context, self._emit)
        self._logged = self._raised()

    async def run(self, ask: Callable[[], Awaitable[Any]]) -> Any:
        token = _log.current_turn.set(self)
        turn_count = self.context.turn_count
        try:
            while True:
                try:
                    return await ask()
                except (RoomException, APIError) as error:
                    await self.log_raised_errors()
                    await self.recovery.repair(error)
                    self.context.turn_count = turn_count  # it is still the same turn
        except BaseException:
            self.recovery.undo()
            raise
        finally:
            _log.current_turn.reset(token)
            await self.log_raised_errors()

    async def log_raised_errors(self) -> None:
        """Finds them in the history, because they never reach the tool adapter."""
        new = self._raised() - self._logged
        self._logged += new
        for call_id, output in new.elements():
            try:
                error = ErrorChunk(text=json.loads(output)["error"])
                summary = _log.shorten(await self.tool_adapter.to_plain_text(response=error))
            except Exception:  # the override may be what raised; unredacted text is not logged
                summary = "Error: unable to complete tool call"
            tool = tool_name(self.context.messages, call_id)
            self._emit("llm.error", tool=tool, call_id=call_id, error=summary)

    def _raised(self) -> Counter[tuple[str, str]]:
        return Counter(
            (item.get("call_id", ""), item["output"])
            for item in self.context.messages
            if is_tool_output(item)
            and isinstance(item["output"], str)
            and item["output"].startswith(_RAISED)
            and item not in self.converted
        )

    def _emit(self, type: str, **fields: object) -> None:
        room = self.room or getattr(self.tool_adapter, "room", None)
        _log.emit(room, type, self.context, **fields)


def running_turn() -> AgentTurn | None:
    turn = _log.current_turn.get()
    return turn if isinstance(turn, AgentTurn) else None
