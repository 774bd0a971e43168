"""Every private name of MeshAgent's that this package relies on. No other module spells one.

A release that removes a name of the LLM adapter or of `ChatBot` makes their constructors raise.
One that removes a name of a tool makes that tool run as in stock, with a warning.
"""

import asyncio
import contextlib
import copy
import json
from collections.abc import Awaitable, Callable, Iterable
from importlib.metadata import version
from types import FunctionType, MethodType, SimpleNamespace
from typing import TYPE_CHECKING, Any

import meshagent.tools.storage
from meshagent.api import RoomException
from meshagent.api.messaging import FileContent
from meshagent.openai import OpenAIResponsesAdapter as StockAdapter
from openai import APIError

from ._base import wire
from ._base.measure import Budget
from ._base.typed_base import AnyToolAdapter
from ._conversation.turn import current_turn
from ._core.options import of_stocks_defaults

if TYPE_CHECKING:
    from ._agent.runner import TurnRunner

ADAPTER_METHODS = (
    "_client_tool_search_output",
    "_create_response_with_retries",
    "_emit_retry_event",
    "_is_retryable_openai_error",
    "_is_retryable_room_error",
    "_log_retry",
    "_make_tool_response_adapter",
    "_normalize_responses_input_messages",
    "_receive_websocket_payload",
    "_retry_delay_seconds",
    "_set_function_tool_name_resolver",
    "_should_publish_stream_event",
)
ADAPTER_ATTRIBUTES = ("_client", "_max_retries", "_max_tool_call_length", "_max_tool_call_lines")
BOT_ATTRIBUTES = ("_llm_adapter",)

REASON_SECONDS = 0.2  # how long a websocket is given to say why a response failed

_ACCUMULATOR = "StreamOutputAccumulator"


def require(owner: object, names: Iterable[str]) -> None:
    """Raises unless one of MeshAgent's classes, or an instance of it, has all of these names."""
    for name in names:
        if not hasattr(owner, name):
            cls = owner if isinstance(owner, type) else type(owner)
            raise RuntimeError(
                f"MeshAgent {version('meshagent-openai')} has no {cls.__name__}.{name}, which "
                "meshagent-tool-adapter needs. Upgrade meshagent-tool-adapter, or install an "
                "earlier MeshAgent."
            )


def _runner() -> "TurnRunner | None":
    turn = current_turn.get()
    return turn.runner if turn else None


class HookedAdapter(StockAdapter):
    """Stock's LLM adapter, with its private methods tied to the running turn."""

    def _choose_tool_adapter(self) -> AnyToolAdapter:
        raise NotImplementedError

    def _make_tool_response_adapter(self) -> Any:
        return self._choose_tool_adapter()

    def _set_function_tool_name_resolver(self, *, event_handler: Any, resolver: Any) -> None:
        # Stock sets a resolver before each request, and clears it when the turn is over.
        runner = _runner()
        if runner and resolver is not None:
            runner.starting_request()
        handler = getattr(event_handler, "hosts_handler", event_handler)
        super()._set_function_tool_name_resolver(event_handler=handler, resolver=resolver)

    @staticmethod
    def _normalize_responses_input_messages(*, messages: Any) -> Any:
        # Stock gives a failed patch the status "incomplete", which the API's schema lacks.
        items = StockAdapter._normalize_responses_input_messages(messages=messages)
        for item in filter(wire.is_failed_patch, items if isinstance(items, list) else []):
            item["status"] = "failed"
        return items

    def _should_publish_stream_event(self, *, event: Any) -> bool:
        runner = _runner()
        # Stock passes over these two, and sends the same request again without limit.
        if runner and event.type in ("response.failed", "error"):
            fields = event.model_dump(warnings=False)
            if _lacks_its_reason(fields):
                runner.failed_without_reason()
                return False
            response = fields.get("response") or {}
            error = runner.error_for(response.get("error") or fields)
            # After this type of error, stock drops the websocket with whatever is left in it.
            raise RoomException(f"Error from OpenAI: {error}") from error
        if runner:
            runner.retries.response_began()
        if runner and event.type in ("response.completed", "response.incomplete"):
            runner.answered()
        return super()._should_publish_stream_event(event=event)

    async def _create_response_with_retries(self, *, openai: Any, create_kwargs: Any) -> Any:
        runner = _runner()

        async def create(**arguments: Any) -> Any:
            response = await openai.responses.create(**arguments)
            if runner and getattr(response, "status", None) == "failed":
                raise runner.error_for(response.model_dump(warnings=False).get("error"))
            if runner:
                runner.answered()
            return response

        # Raised inside stock's loop, a passing fault gets its bounded retries.
        client: Any = SimpleNamespace(responses=SimpleNamespace(create=create))
        return await super()._create_response_with_retries(
            openai=client, create_kwargs=create_kwargs
        )

    async def _receive_websocket_payload(self, *, websocket: Any, **options: Any) -> dict[str, Any]:
        runner = _runner()
        tap: Any = _RememberingSocket(websocket)
        try:
            payload = await super()._receive_websocket_payload(websocket=tap, **options)
        except RoomException as error:
            if runner and str(error).startswith("Error from OpenAI websocket"):
                raise error from runner.error_for(json.loads(tap.last.data))
            raise
        if runner:
            runner.check_event(payload)
        if runner and _lacks_its_reason(payload):
            # Stock reads no further, but an error event may follow. Receiving that raises it.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(REASON_SECONDS):
                    await self._receive_websocket_payload(websocket=websocket, **options)
        return payload

    async def _client_tool_search_output(
        self, *, toolkits: Any, **options: Any
    ) -> tuple[dict[str, Any], list[Any]]:
        search = super()._client_tool_search_output
        runner = _runner()
        if runner is None:
            return await search(toolkits=toolkits, **options)
        # The runner keeps what is found, since stock would forget it when it is asked again.
        return await runner.search_tools(lambda among: search(toolkits=among, **options)), []

    def _emit_retry_event(self, **event: Any) -> None:
        runner = _runner()
        if runner is None:
            super()._emit_retry_event(**event)
            return
        delay = event.get("delay_seconds")
        runner.retries.report(event["error"], event["retry_number"], event["state"], delay)

    def _is_retryable_room_error(self, *, error: RoomException) -> bool:
        return super()._is_retryable_room_error(error=error) and _may_stock_retry(error)

    def _is_retryable_openai_error(self, *, error: APIError) -> bool:
        return super()._is_retryable_openai_error(error=error) and _may_stock_retry(error)


class _RememberingSocket:
    """Remembers a websocket's last message. Of an error, stock keeps only the words."""

    def __init__(self, websocket: Any) -> None:
        self.websocket = websocket

    async def receive(self) -> Any:
        self.last = await self.websocket.receive()
        return self.last

    def __getattr__(self, name: str) -> Any:
        return getattr(self.websocket, name)


def _lacks_its_reason(event: dict[str, Any]) -> bool:
    """Whether a response failed and does not say why. Azure says that in the next event."""
    response = event.get("response") or {}
    return event.get("type") == "response.failed" and not response.get("error")


def _may_stock_retry(error: Exception) -> bool:
    runner = _runner()
    return runner is None or runner.may_stock_retry(error)


def tool_adapter_of(llm: StockAdapter) -> AnyToolAdapter:
    return llm._make_tool_response_adapter()


def pin_tool_adapter(llm: StockAdapter, make: Callable[[], AnyToolAdapter]) -> None:
    """Sets the hook on the instance, where it wins over a subclass's own."""
    vars(llm)["_make_tool_response_adapter"] = make


def budget_of(llm: StockAdapter) -> Budget:
    return of_stocks_defaults(llm._max_tool_call_length, llm._max_tool_call_lines)


def has_hosts_client(llm: StockAdapter) -> bool:
    return llm._client is not None


def start_retry(llm: StockAdapter, error: Exception, number: int) -> float | None:
    """Logs the retry with this number, and gives stock's pause. None if there is to be no more."""
    if number > llm._max_retries:
        return None
    delay = llm._retry_delay_seconds(retry_number=number, error=error)
    llm._log_retry(error=error, retry_number=number, delay_seconds=delay)
    return delay


def send_retry_event(llm: StockAdapter, **fields: Any) -> None:
    StockAdapter._emit_retry_event(llm, **fields)


def replace_llm_adapter(bot: Any, replace: Callable[[Any], Any]) -> None:
    bot._llm_adapter = replace(bot._llm_adapter)


def storage_limit(tool: Any) -> int:
    """Gives the most characters that `read_file` or `grep_file` returns."""
    return int(tool._max_length)


def file_reader(tool: Any) -> Callable[[str], Awaitable[FileContent]]:
    """Gives the function with which `read_file` or `grep_file` gets the bytes at a path."""
    resolve = tool._resolve_path

    async def read(path: str) -> FileContent:
        resolved = resolve(path)
        file: FileContent = await resolved.mount.read_file(resolved=resolved, path=path)
        return file

    return read


def text_file_test() -> Callable[..., bool]:
    """Gives the function by which `read_file` decides whether its own limit holds for a file."""
    return meshagent.tools.storage._is_text_like_file


def text_search() -> Callable[..., str]:
    """Gives the function with which `grep_file` and `web_grep` search a text."""
    return meshagent.tools._text_utils.grep_text


def runner_of(native_shell: Any) -> Any:
    """Gives the function shell that runs a `ShellTool`'s commands."""
    return native_shell._provider


def with_runner(native_shell: Any, execute: Callable[..., Any]) -> Any:
    """Copies a `ShellTool`. The copy runs its commands through `execute`."""
    copied = copy.copy(native_shell)
    copied._provider = SimpleNamespace(execute=execute)
    return copied


def with_accumulator(shell: Any, wrap: Callable[[Any], Any]) -> Callable[..., Any]:
    """Gives a function shell's own `execute`, with each collector of a stream passed to `wrap`.

    The function is built again from the same code with one global name bound anew, so nothing in
    MeshAgent's module changes.
    """
    function = type(shell).execute
    if _ACCUMULATOR not in function.__code__.co_names:
        raise AttributeError(f"it uses no {_ACCUMULATOR}")
    stock = function.__globals__[_ACCUMULATOR]
    names = function.__globals__ | {_ACCUMULATOR: lambda **options: wrap(stock(**options))}
    rebuilt = FunctionType(
        function.__code__,
        names,
        argdefs=function.__defaults__,
        closure=function.__closure__,
        kwdefaults=function.__kwdefaults__,
    )
    return MethodType(rebuilt, shell)
