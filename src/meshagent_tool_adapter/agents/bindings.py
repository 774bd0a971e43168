"""MeshAgent's classes with `tool_adapter=` added. Only this module uses its private names."""

import asyncio
import copy
import functools
import json
import re
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any, Self, cast

import meshagent.tools
from meshagent.agents.adapter import LLMAdapter, ToolResponseAdapter
from meshagent.agents.chat import ChatBot as StockChatBot
from meshagent.agents.context import AgentSessionContext
from meshagent.api import Participant, RoomClient, RoomException
from meshagent.openai import OpenAIResponsesAdapter as StockAdapter
from meshagent.tools import Toolkit
from openai import APIError, APIStatusError

from .._core.options import check_limit
from .._core.storage import RESTORED_FROM
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ..store import OutputStore
from .errors import failure, read_error
from .events import Events, marking
from .native import with_native_outputs
from .own_tools import with_whole_results
from .own_tools.support import Internals
from .read_back import with_read_tool
from .refusals import read_refusal
from .threads import Restored, restore
from .turn import AgentTurn, running_turn

_HOOKS = (
    "_make_tool_response_adapter",
    "_is_retryable_room_error",
    "_is_retryable_openai_error",
    "_should_publish_stream_event",
    "_create_response_with_retries",
    "_receive_websocket_payload",
    "_set_function_tool_name_resolver",
    "_retry_delay_seconds",
    "_log_retry",
)
_INTERNALS = Internals(
    storage_settings=lambda tool: (tool._mounts, tool._max_length),
    grep=lambda: meshagent.tools._text_utils.grep_text,
)


class OpenAIResponsesAdapter(StockAdapter):
    """The stock LLM adapter, with a choice of tool adapter, recovery and read-back.

    Takes all of stock's arguments. `max_tool_call_length` and `max_tool_call_lines` apply to the
    default tool adapter; one that is passed in keeps its own. With `max_tool_images`, the history
    keeps no more than that many of the newest images from tools. With `whole_results=False`,
    MeshAgent's own shell, file and web tools cut their results themselves, as in stock.
    """

    _tool_adapter: ToolResponseAdapter | None = None
    _default_store: OutputStore | None = None
    _max_tool_images: int | None = None
    _whole_results = True

    def __init__(
        self,
        *args: Any,
        tool_adapter: ToolResponseAdapter | None = None,
        max_tool_images: int | None = None,
        whole_results: bool = True,
        **kwargs: Any,
    ) -> None:
        _check(tool_adapter)
        if max_tool_images is not None:
            check_limit("max_tool_images", max_tool_images)
        super().__init__(*args, **kwargs)
        self._max_tool_images, self._whole_results = max_tool_images, whole_results
        if tool_adapter is not None:
            self._tool_adapter = tool_adapter

    def with_runtime_api_key(self, *, api_key: str | None) -> Self:
        # Stock rebuilds the adapter from its own arguments alone.
        rebuilt = cast(Self, super().with_runtime_api_key(api_key=api_key))
        if rebuilt is not self:
            rebuilt._tool_adapter = self._tool_adapter
            rebuilt._max_tool_images = self._max_tool_images
            rebuilt._whole_results = self._whole_results
        return rebuilt

    async def create_response(
        self,
        *,
        context: AgentSessionContext,
        caller: Participant,
        toolkits: list[Toolkit],
        **options: Any,
    ) -> Any:
        turn = self._new_turn(context, getattr(caller, "room", None), options.get("model"))
        if isinstance(adapter := turn.tool_adapter, Adapter):
            if self._whole_results:
                toolkits = with_whole_results(toolkits, _INTERNALS)
            toolkits = with_native_outputs(toolkits, adapter, context, whole=self._whole_results)
        # A tool-less request for structured output (naming a thread, say) has nothing to read.
        if toolkits or options.get("output_schema") is None:
            toolkits = with_read_tool(toolkits, adapter, context)
        if (handler := options.get("event_handler")) is not None:
            options["event_handler"] = turn.events = Events(handler, turn, context.id)
        options["steering_callback"] = turn.steering(options.get("steering_callback"))
        ask = functools.partial(
            super().create_response, context=context, caller=caller, toolkits=toolkits, **options
        )
        return await turn.run(ask, toolkits, self._pause_before_retry)

    async def compact(self, *, context: AgentSessionContext, model: str | None = None) -> None:
        ask = functools.partial(super().compact, context=context, model=model)
        if running_turn(context):  # which repairs the history, and compacts again
            await ask()
        else:
            await self._new_turn(context, None, model).run(ask, [], self._pause_before_retry)

    def get_openai_client(self, *, session: Any = None) -> Any:
        # Stock leaves a client for each request to the garbage collector. asyncio then stops
        # watching a descriptor that a shell's pipe may have taken since, and the shell hangs.
        client = super().get_openai_client(session=session)
        is_kept = type(self).get_openai_client is not OpenAIResponsesAdapter.get_openai_client
        if (turn := running_turn()) and not (session or self._client or is_kept):
            turn.close_afterwards(client)
        return client

    def make_agent_event_publisher(
        self, turn_id: str, thread_id: str, callback: Any, custom_event_callback: Any = None
    ) -> Any:
        publish = marking(callback)
        return super().make_agent_event_publisher(
            turn_id, thread_id, publish, custom_event_callback
        )

    async def check_for_termination(self, *, context: AgentSessionContext) -> bool:
        # Stock asks this after each round of tool calls.
        if turn := running_turn(context):
            turn.answered()
            await turn.before_request()
        return await super().check_for_termination(context=context)

    async def project_agent_messages(
        self, *, messages: list[Any], **options: Any
    ) -> list[dict[str, Any]]:
        project = functools.partial(super().project_agent_messages, **options)
        adapter = self._make_tool_response_adapter()
        return await restore(messages, adapter, lambda converted: project(messages=converted))

    def restore_context_messages(
        self, *, context: AgentSessionContext, messages: list[dict[str, Any]]
    ) -> None:
        super().restore_context_messages(context=context, messages=messages)
        if isinstance(messages, Restored):
            setattr(context, RESTORED_FROM, messages.conversations)

    def _make_tool_response_adapter(self) -> Any:
        if self._tool_adapter is not None:
            return self._tool_adapter
        length, lines = self._max_tool_call_length, self._max_tool_call_lines
        return Adapter(
            max_tool_call_length=length, max_tool_call_lines=lines, store=self._default_store
        )

    def _set_function_tool_name_resolver(self, *, event_handler: Any, resolver: Any) -> None:
        handler = event_handler.handler if isinstance(event_handler, Events) else event_handler
        # Stock sets this before each request, and clears it when it is done.
        if resolver is not None and (turn := running_turn()):
            turn.starting_request()
        super()._set_function_tool_name_resolver(event_handler=handler, resolver=resolver)

    def _should_publish_stream_event(self, *, event: Any) -> bool:
        # Stock passes over these two, and sends the same request again without limit.
        if event.type in ("response.failed", "error"):
            fields = event.model_dump(warnings=False)
            raise failure((fields.get("response") or {}).get("error") or fields)
        if event.type in ("response.completed", "response.incomplete") and (turn := running_turn()):
            turn.answered()
        return super()._should_publish_stream_event(event=event)

    async def _create_response_with_retries(self, *, openai: Any, create_kwargs: Any) -> Any:
        async def create(**arguments: Any) -> Any:
            response = await openai.responses.create(**arguments)
            if getattr(response, "status", None) == "failed":
                raise failure(response.model_dump(warnings=False).get("error"))
            if turn := running_turn():
                turn.answered()
            return response

        # Raised inside stock's loop, a passing fault gets its bounded retries.
        client: Any = SimpleNamespace(responses=SimpleNamespace(create=create))
        return await super()._create_response_with_retries(
            openai=client, create_kwargs=create_kwargs
        )

    async def _receive_websocket_payload(self, *, websocket: Any, **options: Any) -> dict[str, Any]:
        tap: Any = _Tap(websocket)
        try:
            return await super()._receive_websocket_payload(websocket=tap, **options)
        except RoomException as error:
            if str(error).startswith("Error from OpenAI websocket"):
                raise error from failure(json.loads(tap.last.data))
            raise

    def _is_retryable_room_error(self, *, error: RoomException) -> bool:
        return _stock_may_retry(error, super()._is_retryable_room_error(error=error))

    def _is_retryable_openai_error(self, *, error: APIError) -> bool:
        return _stock_may_retry(error, super()._is_retryable_openai_error(error=error))

    async def _pause_before_retry(self, error: Exception, number: int) -> bool:
        if number > self._max_retries:
            return False
        delay = self._retry_delay_seconds(retry_number=number, error=error)
        self._log_retry(error=error, retry_number=number, delay_seconds=delay)
        await asyncio.sleep(delay)
        return True

    def _new_turn(self, context: AgentSessionContext, room: Any, model: str | None) -> AgentTurn:
        adapter, most = self._make_tool_response_adapter(), self._max_tool_images
        model = f"{self.provider_name()} {model or self.default_model()}"
        return AgentTurn(context, room, adapter, model=model, max_images=most)


class _Tap:
    """Remembers a websocket's last message. Of an error, stock keeps only the words."""

    def __init__(self, websocket: Any) -> None:
        self._websocket = websocket

    async def receive(self) -> Any:
        self.last = await self._websocket.receive()
        return self.last

    def __getattr__(self, name: str) -> Any:
        return getattr(self._websocket, name)


class ChatBot(StockChatBot):
    """The stock ChatBot, with a choice of tool adapter. `llm_adapter` is never changed."""

    def __init__(
        self,
        *,
        llm_adapter: LLMAdapter[Any],
        tool_adapter: ToolResponseAdapter | None = None,
        **kwargs: Any,
    ) -> None:
        _check(tool_adapter)
        self._chosen_tool_adapter = tool_adapter
        super().__init__(llm_adapter=_adopt(llm_adapter, tool_adapter), **kwargs)

    def bind_runtime_credentials(self, *, room: RoomClient) -> None:
        super().bind_runtime_credentials(room=room)
        # That may have rebuilt the LLM adapter, in a host's subclass in any way it likes.
        self._llm_adapter = _adopt(self._llm_adapter, self._chosen_tool_adapter)


def install_as_default(tool_adapter: ToolResponseAdapter | None) -> None:
    """Makes every Responses adapter that this process builds one of ours. For the CLI alone."""
    _check(tool_adapter)
    store = OutputStore()

    def new(cls: type[StockAdapter], *args: Any, **kwargs: Any) -> StockAdapter:
        adapter = object.__new__(_upgraded(cast(type, cls)))
        adapter._tool_adapter, adapter._default_store = tool_adapter, store
        return adapter

    # The CLI imports the class by name in many modules, and Grok's derives from it.
    StockAdapter.__new__ = staticmethod(new)  # type: ignore[assignment, method-assign]


def _adopt(llm: LLMAdapter[Any], tool_adapter: ToolResponseAdapter | None) -> LLMAdapter[Any]:
    """The LLM adapter, or a copy of it that has our behaviour and uses the tool adapter."""
    if not isinstance(llm, StockAdapter):
        if tool_adapter is None:
            return llm
        raise TypeError(
            f"tool_adapter needs an OpenAIResponsesAdapter, or a subclass, as llm_adapter; "
            f"{type(llm).__name__} cannot use one"
        )
    if tool_adapter is None and isinstance(llm, OpenAIResponsesAdapter):
        return llm
    adopted = copy.copy(llm)
    adopted.__class__ = _upgraded(cast(type, type(llm)))
    if tool_adapter is not None:
        _pin(adopted, tool_adapter)
    return adopted


def _pin(llm: StockAdapter, tool_adapter: ToolResponseAdapter) -> None:
    """On the instance, so that it wins over a subclass's own hook and its own way to rebuild."""

    def rebuild(*, api_key: str | None) -> LLMAdapter[Any]:
        rebuilt = type(llm).with_runtime_api_key(llm, api_key=api_key)
        return llm if rebuilt is llm else _adopt(rebuilt, tool_adapter)

    vars(llm).update(_make_tool_response_adapter=lambda: tool_adapter, with_runtime_api_key=rebuild)


@functools.cache
def _upgraded(cls: type[StockAdapter]) -> type[OpenAIResponsesAdapter]:
    """The class with ours slipped in between it and stock, so that its overrides still lead."""
    if issubclass(cls, OpenAIResponsesAdapter):
        return cls
    if cls is StockAdapter:
        return OpenAIResponsesAdapter
    return type(cls.__name__, (cls, OpenAIResponsesAdapter), {"__module__": cls.__module__})


def _stock_may_retry(error: Exception, would: bool) -> bool:
    if not would or _will_recur(error):
        return False
    return (turn := running_turn()) is None or turn.leaves_retry_to_stock()


def _will_recur(error: Exception) -> bool:
    """Whether waiting and sending the same request again is pointless."""
    if read_refusal(error) is not None:
        return True
    found = read_error(error)
    if found is None or isinstance(error, APIStatusError):  # stock goes by the status
        return False
    # These concern the websocket, which stock opens anew for its next try.
    return found.is_lasting and not re.search("previous_response|connection", found.codes)


def _check(tool_adapter: object) -> None:
    for hook in _HOOKS:
        if not hasattr(StockAdapter, hook):
            raise RuntimeError(
                f"meshagent-openai {version('meshagent-openai')} has no "
                f"OpenAIResponsesAdapter.{hook}, which meshagent-tool-adapter needs. "
                "Upgrade meshagent-tool-adapter, or install an earlier MeshAgent."
            )
    if tool_adapter is not None and not isinstance(tool_adapter, ToolResponseAdapter):
        raise TypeError(f"tool_adapter must be a ToolResponseAdapter instance: {tool_adapter!r}")
