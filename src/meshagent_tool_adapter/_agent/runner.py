"""Runs one turn of the LLM adapter, and readies the history before each of its requests.

MeshAgent's `create_response` holds the loop of requests and tool calls. We call it once, and again
after each failure that a pause or a repair may cure. While it runs, it reports to the runner
through the hooks in `hooked_adapter.py` and `bindings.py`.
"""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

import httpx
from meshagent.agents.adapter import SteeringCallback
from meshagent.agents.context import AgentSessionContext
from meshagent.api import RoomException
from openai import APIError, AsyncOpenAI

from .._conversation.history import is_chained
from .._conversation.turn import LearnedLimits, Turn, during
from .._core import log
from .._persistence.events import Events
from .._recovery.episode import Recovery
from .._recovery.errors import BrokenStream, failure, is_from_the_stream
from .._recovery.refusals import may_be_a_lost_chain, read_any_refusal, will_recur
from .._tools.raised import RaisedErrors
from .._tools.toolkits import TurnToolkits
from .retries import Retries
from .settings import Settings


class TurnRunner:
    """Runs a `Turn`, which holds what conversions need to know. This holds the requests' state."""

    def __init__(self, turn: Turn, settings: Settings, *, model: str, retries: Retries) -> None:
        self.turn = turn
        turn.limits = turn.conversation.limits.get(model, LearnedLimits())
        self.toolkits: TurnToolkits | None = None  # A compaction has none.
        self.events: Events | None = None
        self.retries = retries
        self.raised = RaisedErrors(turn, self.emit)
        self._recovery = Recovery(turn, self.emit)
        self._model = model
        self._settings = settings
        # The history with the calls that have run in a response which has not ended yet.
        self._finished: list[Any] | None = None
        # While a request is out, this is the error to raise if its stream ends with no answer.
        self._if_unanswered: Exception | None = None
        self.is_steerable = False  # The user may steer its requests.
        self.needs_client = False  # The next client that is fetched is for a request of ours.
        self._wants_retry = False  # Stock would have retried, and left that to us.
        self._has_waited = False  # The retries ran out, and no request has been answered since.
        self._clients: list[AsyncOpenAI] = []

    async def run(self, ask: Callable[[], Awaitable[Any]]) -> Any:
        """Calls `ask` until it succeeds, or fails in a way that nothing here can cure."""
        turn_count = self.turn.context.turn_count
        token = _current.set(self)
        with during(self.turn):
            try:
                await self.before_request()
                while True:
                    try:
                        reply = await ask()
                        self.turn.appended.put_back()
                        return reply
                    except Exception as error:
                        await self._after_failure(error)
                        self.turn.context.turn_count = turn_count  # A retry is no new turn.
            except BaseException as error:
                self._recovery.undo()
                if isinstance(error, Exception):
                    self.retries.turn_failed()
                    # The next turn would take any event that is left in the websocket for its own.
                    await self._recovery.resend_in_full()
                raise
            finally:
                _current.reset(token)
                self.turn.conversation.limits[self._model] = self.turn.limits
                await self._after_tool()
                await self._close_clients(keep=0)

    async def before_request(self) -> None:
        self._finished = None
        await self._close_clients(keep=1)  # The newest may still be reading its stream.
        await self._after_tool()
        await self._recovery.keep_limits(
            self._settings.max_tool_images, self._settings.max_tool_text
        )

    def steering(self, steer: SteeringCallback | None) -> SteeringCallback:
        """Wraps the host's callback, which MeshAgent calls after each tool.

        At that moment the call and its output are in the history. A steered turn then sends its
        next request without any other check.
        """
        self.is_steerable = steer is not None

        async def callback() -> bool:
            self.turn.appended.put_back()
            await self._after_tool()
            self._finished = list(self.turn.context.messages)
            if steer is None or not await steer():
                return False
            await self.before_request()
            # Inside a stream, MeshAgent goes on with its old snapshot, which lacks all of this.
            self.turn.appended.note()
            self._finished = list(self.turn.context.messages)
            return True

        return callback

    def starting_request(self) -> None:
        """Notes that a request is about to go out, and raises if the last one got no answer."""
        if self._if_unanswered:  # MeshAgent would ask again, without limit or pause.
            self._wants_retry = self._is_worth_waiting(self._if_unanswered)
            raise self._if_unanswered
        self._if_unanswered = BrokenStream("the stream ended before the response did")
        self.needs_client = True
        self._finished = None
        self.retries.is_chained = is_chained(self.turn.context)
        self.turn.appended.start_again()
        # A long turn must not hold on to outputs that have left the history.
        self.turn.converted.clear()
        self.raised.start_again()

    def close_afterwards(self, client: AsyncOpenAI) -> None:
        self._clients.append(client)

    def answered(self) -> None:
        self._if_unanswered = None
        self.retries.response_ended()
        self._has_waited = False

    def failed_without_reason(self) -> None:
        """Notes a failure that is raised only if the rest of the stream gives no reason."""
        self._if_unanswered = failure(None)

    async def search_tools(self, search: Callable[[list[Any]], Awaitable[Any]]) -> dict[str, Any]:
        """Runs a search among the host's toolkits, and gives its output."""
        assert self.toolkits is not None  # A compaction makes no search.
        output, found = await search(self.toolkits.of_the_host())
        self.toolkits.load(found)
        return dict(output)

    def may_stock_retry(self, error: Exception) -> bool:
        """Whether stock may retry. That drops the calls that have run, so then we do it instead."""
        if not self._is_worth_waiting(error):
            return False
        self._wants_retry = self._finished is not None
        return not self._wants_retry

    def emit(self, type: str, **fields: object) -> None:
        """Sends a developer log event, if there is a room."""
        room = self.turn.room or getattr(self.turn.tool_adapter, "room", None)
        log.emit(room, type, self.turn.context, **fields)

    async def _close_clients(self, keep: int) -> None:
        """Closes the oldest clients. Each takes a megabyte, and MeshAgent makes one per request."""
        while len(self._clients) > keep:
            await self._clients.pop(0).close()

    async def _after_tool(self) -> None:
        with self.turn.appended.around_hooks():
            await self.raised.convert()
            if self.events:
                await self.events.flush()

    def _is_worth_waiting(self, error: Exception) -> bool:
        """Whether an error gets retries. The repairs that follow them do not wait again."""
        if will_recur(error, self.turn.context.messages):
            return False
        is_repairing = self._has_waited and self._finished is None
        return not (is_repairing and read_any_refusal(error))

    async def _after_failure(self, error: Exception) -> None:
        """Readies the history for the request to be sent again, or raises."""
        has_finished_calls = self._finished is not None
        if self._finished is not None:
            self.turn.context.messages[:] = self._finished
            await self._recovery.resend_in_full()
        wants_retry = self._wants_retry
        if isinstance(error, httpx.TransportError) and is_from_the_stream(error):
            error = BrokenStream(f"the stream broke off ({error!r})")
            wants_retry = True
        self._finished = None
        self._if_unanswered = None
        self._wants_retry = False
        await self._after_tool()

        if wants_retry:
            await self._recovery.resend_in_full()
            if await self.retries.pause(error):
                if has_finished_calls:
                    await self.before_request()
                return
            if has_finished_calls:  # The server took this history, so a repair cannot help.
                raise error
        if not isinstance(error, RoomException | APIError):
            raise error
        if self.retries.is_chained and not has_finished_calls and may_be_a_lost_chain(error):
            self.retries.is_chained = False
            await self._recovery.resend_in_full()
            return
        self._has_waited |= not will_recur(error, self.turn.context.messages)
        await self._recovery.repair(error)


# MeshAgent's hooks have no room for the runner, and one LLM adapter may run several turns at once.
_current: ContextVar[TurnRunner | None] = ContextVar("current_runner", default=None)


def current_runner(context: AgentSessionContext | None = None) -> TurnRunner | None:
    """Gives the runner of this task's turn; with a context, only if the turn is that context's."""
    runner = _current.get()
    return runner if runner and context in (None, runner.turn.context) else None
