"""Sends the outputs of native shell and patch calls the one way. MeshAgent asks no adapter."""

import functools
from collections.abc import AsyncIterable, AsyncIterator, Callable
from typing import Any

from meshagent.agents.context import AgentSessionContext
from meshagent.openai.tools import responses_adapter
from meshagent.openai.tools.responses_adapter import OpenAIResponsesTool, ShellTool
from meshagent.tools import ToolContext, Toolkit

from .._base import wire
from .._base.model import logger
from .._core import pipeline
from .._core.options import new_call
from .._core.turn import ToolLimit
from .._json.encode import write
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from .own_tools import shells
from .own_tools.support import is_meshagents, warn_once
from .replay import WITHHELD

type _Handler = Callable[..., Any]


def with_native_outputs(
    toolkits: list[Toolkit], adapter: Adapter, context: AgentSessionContext, *, whole: bool
) -> list[Toolkit]:
    """MeshAgent gives a call to the first tool that has a handler for it, so ours goes first."""
    relay = _Relay(toolkits, adapter, context, whole)
    has_any = relay.get_open_ai_output_handlers()
    return [Toolkit(name="", tools=[relay]), *toolkits] if has_any else toolkits


async def convert(
    adapter: Adapter,
    context: AgentSessionContext,
    call: dict[str, Any],
    item: wire.Item,
    limit: int | None = None,
) -> wire.Item:
    conversion = new_call(adapter, wire.function_call(call), context)
    conversion.tool_limit = ToolLimit(limit) if limit else None
    try:
        return await pipeline.convert_native(conversion, item)
    except Exception:  # a hook raised, so nothing of the output is known to be safe to send
        logger.exception("the tool adapter failed on an output of %s", call["name"])
        return wire.with_streams(item, [text and WITHHELD for text in wire.streams_of(item)])


class _Relay(OpenAIResponsesTool):
    """The model is not told of it, since it has no definition."""

    def __init__(
        self, toolkits: list[Toolkit], adapter: Adapter, context: AgentSessionContext, whole: bool
    ) -> None:
        super().__init__(name="native_output_relay", rules=[])
        self.toolkits, self.adapter, self.context, self.whole = toolkits, adapter, context, whole

    def get_open_ai_output_handlers(self) -> dict[str, _Handler]:
        handlers: dict[str, _Handler] = {}
        for toolkit in self.toolkits:
            for tool in toolkit.tools:
                own = (
                    tool.get_open_ai_output_handlers()
                    if isinstance(tool, OpenAIResponsesTool)
                    else {}
                )
                for kind in own.keys() & wire.NATIVE_CALLS - handlers.keys():
                    handlers[kind] = functools.partial(self._handle, toolkit, tool, own[kind])
        return handlers

    async def _handle(
        self, toolkit: Toolkit, tool: Any, handler: _Handler, context: ToolContext, /, **fields: Any
    ) -> Any:
        call = {"call_id": fields.get("call_id"), "name": tool.name, "namespace": toolkit.name}
        call["arguments"] = write(wire.arguments_of(fields))
        if limit := self._limit(tool, fields):
            context = shells.capped(context, limit)
            fields = fields | {"action": shells.unlimited(fields["action"], limit)}

        async def converted(item: Any) -> Any:
            if not wire.is_native_output(item):
                return item
            return await convert(self.adapter, self.context, call, item, limit)

        async def each(items: AsyncIterable[Any]) -> AsyncIterator[Any]:
            async for item in items:
                yield await converted(item)

        result = await handler(context, **fields)
        return each(result) if isinstance(result, AsyncIterable) else await converted(result)

    def _limit(self, tool: Any, fields: dict[str, Any]) -> int | None:
        """That of a shell which is to hand over its whole output."""
        if not (self.whole and isinstance(tool, ShellTool) and is_meshagents(tool)):
            return None
        try:
            return shells.limit_in(fields["action"], responses_adapter.MAX_SHELL_OUTPUT_SIZE)
        except (AttributeError, KeyError) as error:
            warn_once(type(tool), str(error))
            return None
