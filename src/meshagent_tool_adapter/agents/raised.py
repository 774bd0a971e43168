"""Converts the output that MeshAgent writes itself, uncut and unredacted, when a tool raises."""

import json
from collections import Counter
from collections.abc import Callable
from typing import Any

from meshagent.agents.adapter import ToolResponseAdapter
from meshagent.agents.context import AgentSessionContext

from .._base.wire import FUNCTION_OUTPUT, type_of
from .._core import log
from .._core.turn import Turn
from ..chunks import ErrorChunk
from .outputs import call_of
from .replay import replay

_FAILED = "unable to complete tool call"
_RAISED = f'{{"error": "{_FAILED}: '  # how such an output begins


class RaisedErrors:
    def __init__(
        self,
        turn: Turn,
        context: AgentSessionContext,
        tool_adapter: ToolResponseAdapter,
        emit: Callable[..., None],
    ) -> None:
        self._turn, self._context, self._adapter, self._emit = turn, context, tool_adapter, emit
        self._earlier = Counter(self._found().values())
        self._outputs: dict[tuple[str, str], Any] = {}

    async def convert(self) -> None:
        """MeshAgent rebuilds the history after each tool, so one may turn up more than once."""
        earlier, messages = self._earlier.copy(), self._context.messages
        for index, raised in self._found().items():
            earlier[raised] -= 1
            if earlier[raised] < 0:
                if raised not in self._outputs:
                    self._outputs[raised] = await self._output_for(*raised)
                messages[index] = {**messages[index], "output": self._outputs[raised]}

    async def _output_for(self, call_id: str, output: str) -> Any:
        call, turn = call_of(self._context.messages, call_id), self._turn
        try:
            text = str(json.loads(output)["error"])
        except ValueError:
            return output
        try:
            summary = log.shorten(await self._adapter.to_plain_text(response=ErrorChunk(text=text)))
        except Exception:  # an override may be what raised; unredacted text is not logged
            summary = f"Error: {_FAILED}"
        self._emit("llm.error", tool=call.get("name"), call_id=call_id, error=summary)
        # Only the exception's own words, which are what a restored thread has of it.
        error = ErrorChunk(text=text.removeprefix(f"{_FAILED}: ") or _FAILED)
        return await replay(
            self._adapter, self._context, call, error, turn.limits, source="raised", room=turn.room
        )

    def _found(self) -> dict[int, tuple[str, str]]:
        return {
            index: (item.get("call_id", ""), item["output"])
            for index, item in enumerate(self._context.messages)
            if type_of(item) == FUNCTION_OUTPUT
            and isinstance(item.get("output"), str)
            and item["output"].startswith(_RAISED)
            and item not in self._turn.converted
        }
