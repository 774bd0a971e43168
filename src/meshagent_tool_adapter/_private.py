"""Lists and reads the private names of MeshAgent's that this package relies on.

`_agent/hooked_adapter.py` overrides some of them. No other module spells one.

A release that removes a name of the LLM adapter or of `ChatBot` makes their constructors raise.
One that removes a name of a tool makes that tool run as in stock, with a warning.
"""

import copy
from collections.abc import Awaitable, Callable, Iterable
from importlib.metadata import version
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any

import meshagent.tools.storage
from meshagent.api.messaging import FileContent
from meshagent.openai import OpenAIResponsesAdapter as StockAdapter

from ._base.measure import Budget
from ._base.typed_base import AnyToolAdapter
from ._core.options import of_stocks_defaults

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
