"""Runs one turn of the LLM adapter, and readies the history before each of its requests."""

from collections.abc import Awaitable, Callable
from typing import Any
from weakref import WeakKeyDictionary

import httpx
from meshagent.agents.adapter import SteeringCallback, ToolResponseAdapter
from meshagent.agents.context import AgentSessionContext
from meshagent.api import RoomClient, RoomException
from meshagent.tools import Toolkit
from openai import APIError, AsyncOpenAI

from .._core import log
from .._core.turn import LearnedLimits, Turn, current_turn, during
from .errors import BrokenStream, is_from_the_stream
from .events import Events
from .raised import RaisedErrors
from .recovery import Recovery

# Waits before the retry with this number, or returns False if there are to be no more.
type Pause = Callable[[Exception, int], Awaitable[bool]]

# For each conversation, what the server of each model that it has used refuses.
_learnt: WeakKeyDictionary[AgentSessionContext, dict[str, LearnedLimits]] = WeakKeyDictionary()


class AgentTurn(Turn):
    def __init__(
        self,
        context: AgentSessionContext,
        room: RoomClient | None,
        tool_adapter: ToolResponseAdapter,
        *,
        model: str,
        max_images: int | None,
    ) -> None:
        super().__init__(room, _learnt.setdefault(context, {}).get(model, LearnedLimits()))
        self.context, self.tool_adapter = context, tool_adapter
        self.events: Events | None = None
        self._model, self._max_images = model, max_images
        self._recovery = Recovery(self, context, tool_adapter, self._emit)
        self._raised = RaisedErrors(self, context, tool_adapter, self._emit)
        # The history with the calls that have run in a response which has not ended yet.
        self._finished: list[Any] | None = None
        self._is_unanswered = self._wants_retry = False
        self._retries = 0
        self._clients: list[AsyncOpenAI] = []

    async def run(
        self, ask: Callable[[], Awaitable[Any]], toolkits: list[Toolkit], pause: Pause
    ) -> Any:
        turn_count = self.context.turn_count
        try:
            with during(self):
                await self.before_request()
                while True:
                    try:
                        return await ask()
                    except Exception as error:
                        await self._after_failure(error, toolkits, pause)
                        self.context.turn_count = turn_count  # it is still the same turn
        except BaseException:
            self._recovery.undo()
            raise
        finally:
            _learnt[self.context][self._model] = self.limits
            await self._after_tool()
            while self._clients:
                await self._clients.pop().close()

    async def before_request(self) -> None:
        self._finished = None
        await self._after_tool()
        await self._recovery.keep_limits(self._max_images)

    def steering(self, steer: SteeringCallback | None) -> SteeringCallback:
        """MeshAgent calls this after each tool, with the call and its output in the history.

        A steered turn sends without any other check.
        """

        async def callback() -> bool:
            await self._after_tool()
            self._finished = list(self.context.messages)
            if steered := steer is not None and await steer():
                await self.before_request()
                self._finished = list(self.context.messages)
            return steered

        return callback

    def starting_request(self) -> None:
        """After a stream that just stops, MeshAgent would ask again without limit or pause."""
        if self._is_unanswered:
            raise BrokenStream("the stream ended before the response did")
        self._is_unanswered, self._finished = True, None

    def close_afterwards(self, client: AsyncOpenAI) -> None:
        self._clients.append(client)

    def answered(self) -> None:
        self._is_unanswered, self._retries = False, 0

    def leaves_retry_to_stock(self) -> bool:
        """Its own retry would drop the calls that have run, and the model would make them again."""
        self._wants_retry = self._finished is not None
        return not self._wants_retry

    async def _after_tool(self) -> None:
        if self.events:
            await self.events.flush()
        await self._raised.convert()

    async def _after_failure(self, error: Exception, toolkits: list[Toolkit], pause: Pause) -> None:
        """Returns if the request is to be sent again."""
        if self._finished is not None:
            self.context.messages[:] = self._finished
            await self._recovery.resend_in_full()
        if isinstance(error, httpx.TransportError) and is_from_the_stream(error):
            error = BrokenStream(f"the stream broke off ({error!r})")
        wants_retry = self._wants_retry or isinstance(error, BrokenStream)
        has_finished_calls = self._finished is not None
        self._finished, self._is_unanswered, self._wants_retry = None, False, False
        await self._after_tool()
        if wants_retry:
            self._retries += 1
            await self._recovery.resend_in_full()
            if not await pause(error, self._retries):
                raise error
            if has_finished_calls:
                await self.before_request()
        elif isinstance(error, RoomException | APIError):
            await self._recovery.repair(error, self._fixed_weight(toolkits))
        else:
            raise error

    def _fixed_weight(self, toolkits: list[Toolkit]) -> int:
        tools = (tool for toolkit in toolkits for tool in toolkit.tools)
        described = (f"{t.name} {t.description} {getattr(t, 'input_schema', '')}" for t in tools)
        return len(self.context.instructions or "") + sum(map(len, described))

    def _emit(self, type: str, **fields: object) -> None:
        room = self.room or getattr(self.tool_adapter, "room", None)
        log.emit(room, type, self.context, **fields)


def running_turn(context: AgentSessionContext | None = None) -> AgentTurn | None:
    turn = current_turn.get()
    return turn if isinstance(turn, AgentTurn) and context in (None, turn.context) else None
