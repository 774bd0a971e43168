"""MeshAgent's classes with `tool_adapter=` added. Only this module uses its private names."""

import copy
import functools
from importlib.metadata import version
from typing import Any, Self, cast

from meshagent.agents.adapter import LLMAdapter, ToolResponseAdapter
from meshagent.agents.chat import ChatBot as StockChatBot
from meshagent.agents.context import AgentSessionContext
from meshagent.api import Participant, RoomClient, RoomException
from meshagent.openai import OpenAIResponsesAdapter as StockAdapter
from meshagent.tools import Toolkit
from openai import APIError

from ..adapter import OpenAIResponsesToolResponseAdapter
from .read_back import with_read_tool
from .turn import AgentTurn, running_turn

_HOOKS = ("_make_tool_response_adapter", "_is_retryable_room_error", "_is_retryable_openai_error")


class OpenAIResponsesAdapter(StockAdapter):
    """The stock LLM adapter, with a choice of tool adapter, recovery and read-back.

    Takes all of stock's arguments. `max_tool_call_length` and `max_tool_call_lines` apply to the
    default tool adapter; one that is passed in keeps its own.
    """

    _tool_adapter: ToolResponseAdapter | None = None

    def __init__(
        self, *args: Any, tool_adapter: ToolResponseAdapter | None = None, **kwargs: Any
    ) -> None:
        _check(tool_adapter)
        super().__init__(*args, **kwargs)
        if tool_adapter is not None:
            self._tool_adapter = tool_adapter

    def with_runtime_api_key(self, *, api_key: str | None) -> Self:
        # Stock rebuilds the adapter from its own arguments alone.
        rebuilt = cast(Self, super().with_runtime_api_key(api_key=api_key))
        if rebuilt is not self:
            rebuilt._tool_adapter = self._tool_adapter
        return rebuilt

    async def create_response(
        self,
        *,
        context: AgentSessionContext,
        caller: Participant,
        toolkits: list[Toolkit],
        **options: Any,
    ) -> Any:
        tool_adapter = self._make_tool_response_adapter()
        # A tool-less request for structured output (naming a thread, say) has nothing to read.
        if toolkits or options.get("output_schema") is None:
            toolkits = with_read_tool(toolkits, tool_adapter, context)
        ask = functools.partial(
            super().create_response, context=context, caller=caller, toolkits=toolkits, **options
        )
        return await AgentTurn(context, caller, tool_adapter).run(ask)

    async def check_for_termination(self, *, context: AgentSessionContext) -> bool:
        # Stock asks this after each round of tool calls.
        if turn := running_turn():
            await turn.log_raised_errors()
        return await super().check_for_termination(context=context)

    def _make_tool_response_adapter(self) -> Any:
        if self._tool_adapter is not None:
            return self._tool_adapter
        return OpenAIResponsesToolResponseAdapter(
            max_tool_call_length=self._max_tool_call_length,
            max_tool_call_lines=self._max_tool_call_lines,
        )

    def _is_retryable_room_error(self, *, error: RoomException) -> bool:
        return not _needs_repair(error) and super()._is_retryable_room_error(error=error)

    def _is_retryable_openai_error(self, *, error: APIError) -> bool:
        return not _needs_repair(error) and super()._is_retryable_openai_error(error=error)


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

    def new(cls: type[StockAdapter], *args: Any, **kwargs: Any) -> StockAdapter:
        adapter = object.__new__(_upgraded(cls))
        adapter._tool_adapter = tool_adapter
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
    adopted.__class__ = _upgraded(type(llm))
    if tool_adapter is not None:
        # On the instance, so that it also wins over a subclass's own hook.
        vars(adopted)["_make_tool_response_adapter"] = lambda: tool_adapter
    return adopted


_upgrades: dict[type, type[OpenAIResponsesAdapter]] = {StockAdapter: OpenAIResponsesAdapter}


def _upgraded(cls: type[StockAdapter]) -> type[OpenAIResponsesAdapter]:
    """The class with ours slipped in between it and stock, so that its overrides still lead."""
    if issubclass(cls, OpenAIResponsesAdapter):
        return cls
    if cls not in _upgrades:
        bases = (cls, OpenAIResponsesAdapter)
        _upgrades[cls] = type(cls.__name__, bases, {"__module__": cls.__module__})
    return _upgrades[cls]


def _needs_repair(error: Exception) -> bool:
    turn = running_turn()
    return turn is not None and turn.recovery.claims(error)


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
