"""MeshAgent's LLM adapter and `ChatBot`, with `tool_adapter=` added."""

import copy
import functools
from typing import Any, Self, cast

from meshagent.agents.adapter import LLMAdapter
from meshagent.agents.chat import ChatBot as StockChatBot
from meshagent.agents.context import AgentSessionContext
from meshagent.agents.thread_adapter import ThreadAdapter
from meshagent.api import Participant, RoomClient
from meshagent.openai import OpenAIResponsesAdapter as StockAdapter
from meshagent.tools import Toolkit

from .. import _private
from .._base.typed_base import AnyToolAdapter
from .._conversation.appended import Appended
from .._conversation.conversation_store import ConversationStore
from .._conversation.turn import Conversation, Turn, conversations
from .._persistence.events import LIVE_OUTPUT, Events
from .._persistence.marks import marking
from .._persistence.restore import Restored, restore
from .._recovery.stops import watching_for_stops
from .._tools.toolkits import TurnToolkits
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ..store import OutputStore
from .hooked_adapter import HookedAdapter
from .other_adapters import with_budget
from .retries import Retries
from .runner import TurnRunner, current_runner
from .settings import Settings, check_tool_adapter

# For every tool adapter in the process that has no store of its own.
LENT_STORE = OutputStore(max_bytes=64 * 1024 * 1024)


class OpenAIResponsesAdapter(HookedAdapter):
    """The stock LLM adapter, with a choice of tool adapter, recovery and read-back.

    Takes all of stock's arguments. `max_tool_call_length` and `max_tool_call_lines` apply wherever
    the tool adapter has not set its own. With `max_tool_images`, the history keeps no more than
    that many of the newest images from tools. Past `max_tool_text` bytes of tool text, its oldest
    outputs become notes with handles. With `whole_results=False`, MeshAgent's own shell, file and
    web tools cut their results themselves, as in stock. With `read_back=False`, what a cut leaves
    out is not kept.
    """

    # A stock adapter that is made one of ours never runs `__init__`, and so has the defaults.
    _tool_settings = Settings()

    def __init__(
        self,
        *args: Any,
        tool_adapter: AnyToolAdapter | None = None,
        max_tool_images: int | None = None,
        max_tool_text: int | None = None,
        whole_results: bool = True,
        read_back: bool = True,
        **kwargs: Any,
    ) -> None:
        _require_stocks_methods()
        if tool_adapter is None:  # The CLI may have chosen one before this constructor ran.
            tool_adapter = self._tool_settings.tool_adapter
        settings = Settings(tool_adapter, max_tool_images, max_tool_text, whole_results, read_back)
        super().__init__(*args, **kwargs)
        _private.require(self, _private.ADAPTER_ATTRIBUTES)
        self._tool_settings = settings

    def with_runtime_api_key(self, *, api_key: str | None) -> Self:
        # Stock rebuilds the adapter from its own arguments alone.
        rebuilt = cast(Self, super().with_runtime_api_key(api_key=api_key))
        rebuilt._tool_settings = self._tool_settings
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
        runner = self._new_runner(context, getattr(caller, "room", None), options.get("model"))
        turn = runner.turn
        runner.toolkits = TurnToolkits(
            turn, runner.raised, toolkits, whole_results=self._tool_settings.whole_results
        )
        handler = options.get("event_handler")
        if handler is not None:
            runner.events = Events(handler, turn)
            options["event_handler"] = runner.retries.handler = runner.events
        options["steering_callback"] = runner.steering(options.get("steering_callback"))
        options["toolkits"] = runner.toolkits
        ask = functools.partial(super().create_response, context=context, caller=caller, **options)
        return await runner.run(ask)

    async def compact(self, *, context: AgentSessionContext, model: str | None = None) -> None:
        compact = functools.partial(super().compact, context=context, model=model)
        running = current_runner(context)
        runner = running or self._new_runner(context, None, model)

        async def ask() -> None:
            runner.needs_client = bool(context.messages)  # Stock sends no empty history.
            await compact()

        # A running turn repairs the history itself, and compacts again.
        await (ask() if running else runner.run(ask))

    def get_openai_client(self, *, session: Any = None) -> Any:
        client = super().get_openai_client(session=session)
        runner = current_runner()
        if runner is None or not runner.needs_client:  # A host's tool may keep its client.
            return client
        runner.needs_client = False
        if type(self).get_openai_client is not OpenAIResponsesAdapter.get_openai_client:
            return client  # Do not close it: the subclass may cache it.
        # Stock leaves a client for each request to the garbage collector. asyncio then stops
        # watching a descriptor that a shell's pipe may have taken since, and the shell hangs.
        if not (session or _private.has_hosts_client(self)):
            runner.close_afterwards(client)
        return watching_for_stops(client) if runner.is_steerable else client

    def make_agent_event_publisher(
        self, turn_id: str, thread_id: str, callback: Any, custom_event_callback: Any = None
    ) -> Any:
        publish = marking(callback)
        return super().make_agent_event_publisher(
            turn_id, thread_id, publish, custom_event_callback
        )

    async def check_for_termination(self, *, context: AgentSessionContext) -> bool:
        # Stock asks this after each round of tool calls.
        runner = current_runner(context)
        if runner:
            runner.answered()
            await runner.before_request()
        return await super().check_for_termination(context=context)

    async def project_agent_messages(
        self, *, messages: list[Any], **options: Any
    ) -> list[dict[str, Any]]:
        project = functools.partial(super().project_agent_messages, **options)
        context = AgentSessionContext()
        # With a new id, each restore would put another copy of every text in the store.
        context.id = f"thread:{getattr(messages[0], 'thread_id', '') if messages else ''}"
        turn = self._turn_in(context, Conversation(earlier_ids=(context.id,))).for_replay()
        return await restore(messages, turn, lambda converted: project(messages=converted))

    def restore_context_messages(
        self, *, context: AgentSessionContext, messages: list[dict[str, Any]]
    ) -> None:
        super().restore_context_messages(context=context, messages=messages)
        if isinstance(messages, Restored):
            conversations[context] = messages.conversation

    def _choose_tool_adapter(self) -> AnyToolAdapter:
        chosen, budget = self._tool_settings.tool_adapter, _private.budget_of(self)
        if chosen is None:
            return Adapter(max_tool_call_length=budget.length, max_tool_call_lines=budget.lines)
        return with_budget(chosen, budget)

    def _turn_in(self, context: AgentSessionContext, conversation: Conversation) -> Turn:
        """Makes a turn, with a store if the model will be able to read from it."""
        adapter = _private.tool_adapter_of(self)
        capabilities = getattr(self, "capabilities", None)  # MeshAgent 0.50 has none
        has_functions = capabilities is None or capabilities.supports_tool_type("function")
        own = adapter if isinstance(adapter, Adapter) else None
        store = None
        if own is not None and self._tool_settings.read_back and has_functions:
            texts = LENT_STORE if own.store is None else own.store
            store = ConversationStore(texts, context.id, conversation.earlier_ids)
        budget = _private.budget_of(self)
        return Turn(adapter, own, context, conversation, budget, store, Appended(context))

    def _new_runner(self, context: AgentSessionContext, room: Any, model: str | None) -> TurnRunner:
        turn = self._turn_in(context, conversations.setdefault(context, Conversation()))
        turn.room = room
        return TurnRunner(
            turn,
            self._tool_settings,
            model=f"{self.provider_name()} {model or self.default_model()}",
            retries=Retries(self, context),
        )


class ChatBot(StockChatBot):
    """The stock ChatBot, with a choice of tool adapter. `llm_adapter` is never changed."""

    def __init__(
        self,
        *,
        llm_adapter: LLMAdapter[Any],
        tool_adapter: AnyToolAdapter | None = None,
        **kwargs: Any,
    ) -> None:
        _require_stocks_methods()
        check_tool_adapter(tool_adapter)
        self._chosen_tool_adapter = tool_adapter
        super().__init__(llm_adapter=_adopt(llm_adapter, tool_adapter), **kwargs)
        _private.require(self, _private.BOT_ATTRIBUTES)

    def bind_runtime_credentials(self, *, room: RoomClient) -> None:
        super().bind_runtime_credentials(room=room)
        # Binding may have rebuilt the LLM adapter, in a host's subclass in any way it likes.
        _private.replace_llm_adapter(self, lambda llm: _adopt(llm, self._chosen_tool_adapter))

    def create_thread_adapter(self, *, path: str) -> ThreadAdapter:
        writer = super().create_thread_adapter(path=path)
        push = writer.push

        def push_unless_live(*, event: dict[str, Any]) -> None:
            # After a native shell's call, the writer stops for good at any event but its end.
            if event.get("type") != LIVE_OUTPUT:
                push(event=event)

        vars(writer)["push"] = push_unless_live
        return writer


def install_as_default(tool_adapter: AnyToolAdapter | None) -> None:
    """Makes every Responses adapter that this process builds one of ours. For the CLI alone."""
    _require_stocks_methods()
    settings = Settings(tool_adapter)

    def new(cls: type[StockAdapter], *args: Any, **kwargs: Any) -> StockAdapter:
        adapter = object.__new__(_upgraded(cast(type, cls)))
        adapter._tool_settings = settings
        return adapter

    # The CLI imports the class by name in many modules, and Grok's derives from it.
    StockAdapter.__new__ = staticmethod(new)  # type: ignore[assignment, method-assign]


def _adopt(llm: LLMAdapter[Any], tool_adapter: AnyToolAdapter | None) -> LLMAdapter[Any]:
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
    _private.require(llm, _private.ADAPTER_ATTRIBUTES)
    adopted = copy.copy(llm)
    adopted.__class__ = _upgraded(cast(type, type(llm)))
    if tool_adapter is not None:
        _pin(adopted, tool_adapter)
    return adopted


def _pin(llm: StockAdapter, tool_adapter: AnyToolAdapter) -> None:
    """Makes the LLM adapter use the tool adapter, however its class chooses one or is rebuilt."""

    def rebuild(*, api_key: str | None) -> LLMAdapter[Any]:
        rebuilt = type(llm).with_runtime_api_key(llm, api_key=api_key)
        return llm if rebuilt is llm else _adopt(rebuilt, tool_adapter)

    _private.pin_tool_adapter(llm, lambda: with_budget(tool_adapter, _private.budget_of(llm)))
    vars(llm)["with_runtime_api_key"] = rebuild


@functools.cache  # One class is kept for each of the host's until the process ends.
def _upgraded(cls: type[StockAdapter]) -> type[OpenAIResponsesAdapter]:
    """Gives the class with ours slipped in between it and stock, so that its overrides lead."""
    if issubclass(cls, OpenAIResponsesAdapter):
        return cls
    if cls is StockAdapter:
        return OpenAIResponsesAdapter
    return type(cls.__name__, (cls, OpenAIResponsesAdapter), {"__module__": cls.__module__})


def _require_stocks_methods() -> None:
    _private.require(StockAdapter, _private.ADAPTER_METHODS)
