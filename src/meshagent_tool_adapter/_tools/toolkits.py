"""The toolkits that MeshAgent sees during a turn: the host's, and ours around them."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any

from meshagent.tools import FunctionTool, ToolContext, Toolkit

from .._conversation.turn import Turn
from .._cutters.notices import QUERY_TOOL, READ_TOOL
from .builtin import with_whole_result
from .native import NativeRelay, native_calls_of
from .raised import RaisedErrors
from .read_back import read_back_tools
from .write_check import refusal_of


class TurnToolkits:
    """Stands for the list of toolkits, which MeshAgent goes through for each stream event.

    It reads the host's list each time, so a toolkit that is added during the turn is seen. None of
    the host's objects is changed, since other turns may be using them.
    """

    def __init__(
        self, turn: Turn, raised: RaisedErrors, toolkits: list[Toolkit], *, whole_results: bool
    ) -> None:
        self._turn = turn
        self._raised = raised
        self._given = toolkits
        self._loaded: list[Toolkit] = []  # A tool search found these.
        # By the names that the host has taken. Made once, since MeshAgent builds a model for each.
        self._read_back: dict[frozenset[str], Toolkit] = {}
        self._whole_results = whole_results and turn.own_adapter is not None
        # MeshAgent gives a native call to the first tool that has a handler for it. It also gives
        # a `tool_choice` to the first toolkit of its name, so this one has a name of ours.
        relay = NativeRelay(self.of_the_host, turn, raised, whole_results=self._whole_results)
        self._relay = Toolkit(name="meshagent_tool_adapter", tools=[relay])
        self._give_way_to_the_host(self._names_of_the_host())

    def __iter__(self) -> Iterator[Any]:
        turn = self._turn
        if turn.own_adapter is not None:
            yield self._relay
        for toolkit in self.of_the_host():
            yield _CheckedToolkit(toolkit, turn, self._raised, self._whole_results)
        taken = self._names_of_the_host()
        self._give_way_to_the_host(taken)
        if turn.store and self._has_outputs_to_read():
            if taken not in self._read_back:
                self._read_back[taken] = read_back_tools(turn, turn.store, taken)
            yield self._read_back[taken]

    def _give_way_to_the_host(self, taken: frozenset[str]) -> None:
        """Keeps notes from naming a tool of ours whose name the host has taken."""
        self._turn.has_query_tool = QUERY_TOOL not in taken
        if READ_TOOL in taken:
            self._turn.store = None

    def _names_of_the_host(self) -> frozenset[str]:
        """Gives those of our tools' names that the host has taken."""
        unnamed = (toolkit for toolkit in self.of_the_host() if not toolkit.name)
        names = frozenset(tool.name for toolkit in unnamed for tool in toolkit.tools)
        return names & {READ_TOOL, QUERY_TOOL}

    def _has_outputs_to_read(self) -> bool:
        """Whether a tool of the host's gives outputs that pass through us.

        The read-back tools then come with the first request, since a later change to the tools
        would lose the prompt cache.
        """
        tools = (tool for toolkit in self.of_the_host() for tool in toolkit.tools)
        return any(isinstance(tool, FunctionTool) or native_calls_of(tool) for tool in tools)

    def of_the_host(self) -> list[Toolkit]:
        return [*self._given, *self._loaded]

    def load(self, found: Iterable[Toolkit]) -> None:
        """Adds the toolkits that a search found, apart from those that are here already."""
        for toolkit in found:
            if _signature(toolkit) not in map(_signature, self.of_the_host()):
                self._loaded.append(toolkit)


def _signature(toolkit: Toolkit) -> tuple[str, list[str]]:
    return toolkit.name, [tool.name for tool in toolkit.tools]


class _CheckedToolkit:
    """A host's toolkit, whose calls pass through us on their way to it."""

    def __init__(
        self, toolkit: Toolkit, turn: Turn, raised: RaisedErrors, whole_results: bool
    ) -> None:
        self._raised = raised
        self._toolkit = toolkit
        self._turn = turn
        self._whole_results = whole_results

    def __getattr__(self, name: str) -> Any:
        return getattr(self._toolkit, name)

    async def execute(self, *, context: ToolContext, name: str, input: Any) -> Any:
        self._keep_appended_messages()
        toolkit = self._toolkit
        tool = next((tool for tool in toolkit.tools if tool.name == name), None)
        call = {"name": name, "namespace": toolkit.name}
        refusal = await refusal_of(self._turn, tool, call, getattr(input, "json", None))
        if refusal is not None:
            return refusal
        if self._whole_results:
            toolkit = with_whole_result(toolkit, tool)
        with self._raised.noting(call):
            result = await toolkit.execute(context=context, name=name, input=input)
        return self._each(result, call) if isinstance(result, AsyncIterable) else result

    def _keep_appended_messages(self) -> None:
        """MeshAgent runs a call and its conversion in one task, and then erases what they added."""
        appended = self._turn.appended
        appended.put_back()
        task = asyncio.current_task()
        if task:
            task.add_done_callback(lambda _: appended.note())

    async def _each(self, items: AsyncIterable[Any], call: dict[str, Any]) -> AsyncIterator[Any]:
        with self._raised.noting(call):
            async for item in items:
                yield item
