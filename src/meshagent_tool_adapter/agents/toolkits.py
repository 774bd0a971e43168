"""The toolkits that MeshAgent sees during a turn: the host's, and ours around them."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any

from meshagent.tools import ToolContext, Toolkit

from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from .native import NativeRelay
from .own_tools import with_whole_result
from .placeholder import refusal_of
from .read_back import with_read_tool
from .turn import AgentTurn


class TurnToolkits:
    """Stands for the list of toolkits, which MeshAgent goes through before each request.

    It reads the host's list each time, so a toolkit that is added during the turn is seen. None of
    the host's objects is changed, since other turns may be using them.
    """

    def __init__(
        self, turn: AgentTurn, toolkits: list[Toolkit], *, whole_results: bool, may_read_back: bool
    ) -> None:
        self._turn = turn
        self._given = toolkits
        self._loaded: list[Toolkit] = []  # by a tool search
        self._whole_results = False
        self._first: list[Toolkit] = []
        self._last: list[Toolkit] = []
        adapter = turn.tool_adapter
        if not isinstance(adapter, Adapter):
            return
        self._whole_results = whole_results
        # MeshAgent gives a native call to the first tool that has a handler for it.
        relay = NativeRelay(self.of_the_host, adapter, turn.context, whole_results=whole_results)
        self._first.append(Toolkit(name="", tools=[relay]))
        if may_read_back:
            self._last = with_read_tool([], adapter, turn.context)

    def __iter__(self) -> Iterator[Any]:
        yield from self._first
        for toolkit in self.of_the_host():
            yield _Watched(toolkit, self._turn, self._whole_results)
        yield from self._last

    def of_the_host(self) -> list[Toolkit]:
        return [*self._given, *self._loaded]

    def load(self, found: Iterable[Toolkit]) -> None:
        """Adds the toolkits that a search found, apart from those that are here already."""
        for toolkit in found:
            if _signature(toolkit) not in map(_signature, self.of_the_host()):
                self._loaded.append(toolkit)


def _signature(toolkit: Toolkit) -> tuple[str, list[str]]:
    return toolkit.name, [tool.name for tool in toolkit.tools]


class _Watched:
    """A host's toolkit, whose calls pass through us on their way to it."""

    def __init__(self, toolkit: Toolkit, turn: AgentTurn, whole_results: bool) -> None:
        self._toolkit = toolkit
        self._turn = turn
        self._whole_results = whole_results

    def __getattr__(self, name: str) -> Any:
        return getattr(self._toolkit, name)

    async def execute(self, *, context: ToolContext, name: str, input: Any) -> Any:
        refusal = await refusal_of(self._turn.tool_adapter, name, getattr(input, "json", None))
        if refusal is not None:
            return refusal
        toolkit = self._toolkit
        if self._whole_results:
            toolkit = with_whole_result(toolkit, name)
        with self._turn.raised.noting():
            result = await toolkit.execute(context=context, name=name, input=input)
        return self._each(result) if isinstance(result, AsyncIterable) else result

    async def _each(self, items: AsyncIterable[Any]) -> AsyncIterator[Any]:
        with self._turn.raised.noting():
            async for item in items:
                yield item
