"""Runs one turn of the LLM adapter, and readies the history before each of its requests."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any
from weakref import WeakKeyDictionary

from meshagent.agents.adapter import SteeringCallback, ToolResponseAdapter
from meshagent.agents.context import AgentSessionContext
from meshagent.api import Participant, RoomException
from meshagent.tools import Toolkit
from openai import APIError

from .._core import log
from .._core.turn import LearnedLimits, Turn, current_turn, during
from ..chunks import ErrorChunk
from .outputs import call_of, is_tool_output
from .recovery import Recovery
from .replay import replay

_FAILED = "unable to complete tool call"
_RAISED = f'{{"error": "{_FAILED}: '  # how MeshAgent's own output for an exception begins

# For each conversation, what the server of each model that it has used refuses.
_learnt: WeakKeyDictionary[AgentSessionContext, dict[str, LearnedLimits]] = WeakKeyDictionary()


class AgentTurn(Turn):
    def __init__(
        self,
        context: AgentSessionContext,
        caller: Participant,
        tool_adapter: ToolResponseAdapter,
        *,
        model: str,
        max_images: int | None,
    ) -> None:
        limits = _learnt.setdefault(context, {}).get(model, LearnedLimits())
        super().__init__(getattr(caller, "room", None), limits)
        self.context, self.tool_adapter = context, tool_adapter
        self._model, self._max_images = model, max_images
        self._recovery = Recovery(self, context, tool_adapter, self._emit)
        self._earlier = Counter(self._raised().values())
        self._errors: dict[tuple[str, str], Any] = {}

    async def run(self, ask: Callable[[], Awaitable[Any]], toolkits: list[Toolkit]) -> Any:
        turn_count = self.context.turn_count
        try:
            with during(self):
                await self.before_request()
                while True:
                    try:
                        return await ask()
                    except (RoomException, APIError) as error:
                        await self._convert_raised()
                        await self._recovery.repair(error, self._fixed_weight(toolkits))
                        self.context.turn_count = turn_count  # it is still the same turn
        except BaseException:
            self._recovery.undo()
            raise
        finally:
            _learnt[self.context][self._model] = self.limits
            await self._convert_raised()

    async def before_request(self) -> None:
        await self._convert_raised()
        await self._recovery.keep_limits(self._max_images)

    def steering(self, steer: SteeringCallback | None) -> SteeringCallback:
        """MeshAgent calls this after each tool. A steered turn sends without any other check."""

        async def callback() -> bool:
            await self._convert_raised()
            if steered := steer is not None and await steer():
                await self.before_request()
            return steered

        return callback

    async def _convert_raised(self) -> None:
        """MeshAgent writes the output for an exception itself, uncut and unredacted.

        It also rebuilds the history after each tool, so one may turn up more than once.
        """
        earlier, messages = self._earlier.copy(), self.context.messages
        for index, raised in self._raised().items():
            earlier[raised] -= 1
            if earlier[raised] < 0:
                if raised not in self._errors:
                    self._errors[raised] = await self._error_output(*raised)
                messages[index] = {**messages[index], "output": self._errors[raised]}

    async def _error_output(self, call_id: str, output: str) -> Any:
        call = call_of(self.context.messages, call_id)
        try:
            text = str(json.loads(output)["error"])
        except ValueError:
            return output
        try:
            summary = await self.tool_adapter.to_plain_text(response=ErrorChunk(text=text))
            summary = log.shorten(summary)
        except Exception:  # an override may be what raised; unredacted text is not logged
            summary = f"Error: {_FAILED}"
        self._emit("llm.error", tool=call.get("name"), call_id=call_id, error=summary)
        # Only the exception's own words, which are what a restored thread has of it.
        error = ErrorChunk(text=text.removeprefix(f"{_FAILED}: ") or _FAILED)
        adapter, limits = self.tool_adapter, self.limits
        return await replay(
            adapter, self.context, call, error, limits, source="raised", room=self.room
        )

    def _raised(self) -> dict[int, tuple[str, str]]:
        return {
            index: (item.get("call_id", ""), item["output"])
            for index, item in enumerate(self.context.messages)
            if is_tool_output(item)
            and isinstance(item["output"], str)
            and item["output"].startswith(_RAISED)
            and item not in self.converted
        }

    def _fixed_weight(self, toolkits: list[Toolkit]) -> int:
        tools = (tool for toolkit in toolkits for tool in toolkit.tools)
        described = (f"{t.name} {t.description} {getattr(t, 'input_schema', '')}" for t in tools)
        return len(self.context.instructions or "") + sum(map(len, described))

    def _emit(self, type: str, **fields: object) -> None:
        room = self.room or getattr(self.tool_adapter, "room", None)
        log.emit(room, type, self.context, **fields)


def running_turn(context: AgentSessionContext) -> AgentTurn | None:
    turn = current_turn.get()
    return turn if isinstance(turn, AgentTurn) and turn.context is context else None
