"""MeshAgent's LLM adapter and `ChatBot`, with `tool_adapter=` added."""

import copy
import functools
from typing import Any, Self, cast

from meshagent.agents.adapter import LLMAdapter, ToolResponseAdapter
from meshagent.agents.chat import ChatBot as StockChatBot
from meshagent.agents.context import AgentSessionContext
from meshagent.api import Participant, RoomClient
from meshagent.openai import OpenAIResponsesAdapter as StockAdapter
from meshagent.tools import Toolkit

from .._core.options import check_limit
from .._core.storage import RESTORED_FROM
from .._core.turn import Turn
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ..store import OutputStore
from . import private
from .events import Events, marking
from .other_adapters import with_budget
from .stops import watching_for_stops
from .threads import Restored, restore
from .toolkits import TurnToolkits
from .turn import AgentTurn, running_turn


class OpenAIResponsesAdapter(private.HookedAdapter):
    """The stock LLM adapter, with a choice of tool adapter, recovery and read-back.

    Takes all of stock's arguments. `max_tool_call_length` and `max_tool_call_lines` apply wherever
    the tool adapter has left its own at the default. With `max_tool_images`, the history keeps no
    more than that many of the newest images from tools. With `whole_results=False`, MeshAgent's
    own shell, file and web tools cut their results themselves, as in stock.
    """

    # A stock adapter that is made one of ours never runs `__init__`, and so has these.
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
        private.require(self, private.ADAPTER_ATTRIBUTES)
        self._max_tool_images = max_tool_images
        self._whole_results = whole_results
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
        """Runs one turn as stock does, and asks again if a refusal can be repaired."""
        turn = self._new_turn(context, getattr(caller, "room", None), options.get("model"))
        # A tool-less request for structured output (naming a thread, say) has nothing to read.
        may_read_back = bool(toolkits) or options.get("output_schema") is None
        turn.toolkits = TurnToolkits(
            turn, toolkits, whole_results=self._whole_results, may_read_back=may_read_back
        )
        handler = options.get("event_handler")
        if handler is not None:
            turn.events = Events(handler, turn, context.id)
            options["event_handler"] = turn.events
        options["steering_callback"] = turn.steering(options.get("steering_callback"))
        options["toolkits"] = turn.toolkits
        ask = functools.partial(super().create_response, context=context, caller=caller, **options)
        return await turn.run(ask)

    async def compact(self, *, context: AgentSessionContext, model: str | None = None) -> None:
        ask = functools.partial(super().compact, context=context, model=model)
        if running_turn(context):  # which repairs the history, and compacts again
            await ask()
        else:
            await self._new_turn(context, None, model).run(ask)

    def get_openai_client(self, *, session: Any = None) -> Any:
        client = super().get_openai_client(session=session)
        turn = running_turn()
        may_be_kept = type(self).get_openai_client is not OpenAIResponsesAdapter.get_openai_client
        if turn is None or may_be_kept:
            return client
        # Stock leaves a client for each request to the garbage collector. asyncio then stops
        # watching a descriptor that a shell's pipe may have taken since, and the shell hangs.
        if not (session or private.has_hosts_client(self)):
            turn.close_afterwards(client)
        return watching_for_stops(client) if turn.takes_steerable_request() else client

    def make_agent_event_publisher(
        self, turn_id: str, thread_id: str, callback: Any, custom_event_callback: Any = None
    ) -> Any:
        publish = marking(callback)
        return super().make_agent_event_publisher(
            turn_id, thread_id, publish, custom_event_callback
        )

    async def check_for_termination(self, *, context: AgentSessionContext) -> bool:
        # Stock asks this after each round of tool calls.
        turn = running_turn(context)
        if turn:
            turn.answered()
            await turn.before_request()
        return await super().check_for_termination(context=context)

    async def project_agent_messages(
        self, *, messages: list[Any], **options: Any
    ) -> list[dict[str, Any]]:
        project = functools.partial(super().project_agent_messages, **options)
        turn = Turn(private.tool_adapter_of(self), private.budget_of(self), source="replayed")
        return await restore(messages, turn, lambda converted: project(messages=converted))

    def restore_context_messages(
        self, *, context: AgentSessionContext, messages: list[dict[str, Any]]
    ) -> None:
        super().restore_context_messages(context=context, messages=messages)
        if isinstance(messages, Restored):
            setattr(context, RESTORED_FROM, messages.conversations)

    def _choose_tool_adapter(self) -> ToolResponseAdapter:
        budget = private.budget_of(self)
        if self._tool_adapter is not None:
            return with_budget(self._tool_adapter, budget)
        return Adapter(
            max_tool_call_length=budget.length,
            max_tool_call_lines=budget.lines,
            store=self._default_store,
        )

    def _new_turn(self, context: AgentSessionContext, room: Any, model: str | None) -> AgentTurn:
        return AgentTurn(
            context,
            room,
            private.tool_adapter_of(self),
            budget=private.budget_of(self),
            model=f"{self.provider_name()} {model or self.default_model()}",
            max_images=self._max_tool_images,
            pause=functools.partial(private.pause_before_retry, self),
        )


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
        private.require(self, private.BOT_ATTRIBUTES)

    def bind_runtime_credentials(self, *, room: RoomClient) -> None:
        super().bind_runtime_credentials(room=room)
        # That may have rebuilt the LLM adapter, in a host's subclass in any way it likes.
        private.replace_llm_adapter(self, lambda llm: _adopt(llm, self._chosen_tool_adapter))


def install_as_default(tool_adapter: ToolResponseAdapter | None) -> None:
    """Makes every Responses adapter that this process builds one of ours. For the CLI alone."""
    _check(tool_adapter)
    store = OutputStore()

    def new(cls: type[StockAdapter], *args: Any, **kwargs: Any) -> StockAdapter:
        adapter = object.__new__(_upgraded(cast(type, cls)))
        adapter._tool_adapter = tool_adapter
        adapter._default_store = store
        return adapter

    # The CLI imports the class by name in many modules, and Grok's derives from it.
    StockAdapter.__new__ = staticmethod(new)  # type: ignore[assignment, method-assign]


def _adopt(llm: LLMAdapter[Any], tool_adapter: ToolResponseAdapter | None) -> LLMAdapter[Any]:
    """Gives the LLM adapter, or a copy of it that has our behaviour and uses the tool adapter."""
    if not isinstance(llm, StockAdapter):
        if tool_adapter is None:
            return llm
        raise TypeError(
            f"tool_adapter needs an OpenAIResponsesAdapter, or a subclass, as llm_adapter; "
            f"{type(llm).__name__} cannot use one"
        )
    if tool_adapter is None and isinstance(llm, OpenAIResponsesAdapter):
        return llm
    private.require(llm, private.ADAPTER_ATTRIBUTES)
    adopted = copy.copy(llm)
    adopted.__class__ = _upgraded(cast(type, type(llm)))
    if tool_adapter is not None:
        _pin(adopted, tool_adapter)
    return adopted


def _pin(llm: StockAdapter, tool_adapter: ToolResponseAdapter) -> None:
    """Makes the LLM adapter use the tool adapter, however its class chooses one or is rebuilt."""

    def rebuild(*, api_key: str | None) -> LLMAdapter[Any]:
        rebuilt = type(llm).with_runtime_api_key(llm, api_key=api_key)
        return llm if rebuilt is llm else _adopt(rebuilt, tool_adapter)

    private.pin_tool_adapter(llm, lambda: with_budget(tool_adapter, private.budget_of(llm)))
    vars(llm)["with_runtime_api_key"] = rebuild


@functools.cache  # one class for each of the host's, for as long as the process runs
def _upgraded(cls: type[StockAdapter]) -> type[OpenAIResponsesAdapter]:
    """Gives the class with ours slipped in between it and stock, so that its overrides lead."""
    if issubclass(cls, OpenAIResponsesAdapter):
        return cls
    if cls is StockAdapter:
        return OpenAIResponsesAdapter
    return type(cls.__name__, (cls, OpenAIResponsesAdapter), {"__module__": cls.__module__})


def _check(tool_adapter: object) -> None:
    private.require(StockAdapter, private.ADAPTER_METHODS)
    if tool_adapter is not None and not isinstance(tool_adapter, ToolResponseAdapter):
        raise TypeError(f"tool_adapter must be a ToolResponseAdapter instance: {tool_adapter!r}")
