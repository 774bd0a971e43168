"""Sends the outputs of native calls the one way. For these, MeshAgent asks no tool adapter."""

import functools
from collections.abc import AsyncIterable, AsyncIterator, Callable
from typing import Any

from meshagent.agents.context import AgentSessionContext
from meshagent.openai.tools import responses_adapter
from meshagent.openai.tools.responses_adapter import OpenAIResponsesTool
from meshagent.tools import ToolContext, Toolkit

from .._base import wire
from .._base.model import DEFAULT_BUDGET, UNLIMITED, logger
from .._core import pipeline
from .._core.options import new_call
from .._core.turn import ToolLimit
from .._json.encode import write
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from .own_tools import shells
from .placeholder import refusal_of
from .replay import WITHHELD

OWN_NOTICE = 100  # characters that a shell may add when it cuts: "[output truncated after ...]"

type _Handler = Callable[..., Any]


async def convert(
    adapter: Adapter,
    context: AgentSessionContext,
    call: dict[str, Any],
    item: wire.Item,
    shell_limit: int | None,
) -> wire.Item:
    """Converts a native output. A shell's limit holds for each stream, in characters."""
    # Stock sends all that a shell's limit lets through, so our default budget must not cut it.
    default = UNLIMITED if shell_limit else DEFAULT_BUDGET
    conversion = new_call(adapter, wire.function_call(call), context, default=default)
    if shell_limit:
        conversion.tool_limit = ToolLimit(shell_limit)
    try:
        return await pipeline.convert_native(conversion, item)
    except Exception:  # a hook raised, so nothing of the output is known to be safe to send
        logger.exception("the tool adapter failed on an output of %s", call["name"])
        return wire.with_streams(item, [text and WITHHELD for text in wire.streams_of(item)])


def limit_after_own_cut(action: Any) -> int:
    """Gives the limit for a shell that has cut its output itself, and added a notice."""
    return _shell_limit(action) + OWN_NOTICE


def _shell_limit(action: Any) -> int:
    return shells.limit_in(action, responses_adapter.MAX_SHELL_OUTPUT_SIZE)


class NativeRelay(OpenAIResponsesTool):
    """Takes each native call to the host's tool, and converts its output.

    The model is not told of it, since it has no definition.
    """

    def __init__(
        self,
        toolkits: Callable[[], list[Toolkit]],
        adapter: Adapter,
        context: AgentSessionContext,
        *,
        whole_results: bool,
    ) -> None:
        super().__init__(name="native_output_relay", rules=[])
        self.toolkits = toolkits
        self.adapter = adapter
        self.context = context
        self.whole_results = whole_results

    def get_open_ai_output_handlers(self) -> dict[str, _Handler]:
        handlers: dict[str, _Handler] = {}
        for toolkit in self.toolkits():
            for tool in toolkit.tools:
                if not isinstance(tool, OpenAIResponsesTool):
                    continue
                for kind in wire.NATIVE_CALLS.intersection(tool.get_open_ai_output_handlers()):
                    handlers.setdefault(kind, functools.partial(self._handle, toolkit, tool, kind))
        return handlers

    async def _handle(
        self, toolkit: Toolkit, tool: Any, kind: str, context: ToolContext, /, **fields: Any
    ) -> Any:
        """Runs a native tool's handler, and converts its output."""
        call = {
            "call_id": fields.get("call_id"),
            "name": fields.get("name") or tool.name,  # a custom tool's call has one
            "namespace": toolkit.name,
            "arguments": write(wire.arguments_of(fields)),
        }
        limit = None
        if kind == wire.SHELL_CALL:
            tool, limit = self._shell_and_limit(tool, fields.get("action"))

        async def converted(item: Any) -> Any:
            if not wire.is_native_output(item):
                return item
            item = wire.with_caller(item, fields)
            return await convert(self.adapter, self.context, call, item, limit)

        async def each(items: AsyncIterable[Any]) -> AsyncIterator[Any]:
            async for item in items:
                yield await converted(item)

        refusal = await refusal_of(self.adapter, call["name"], wire.arguments_of(fields))
        if refusal is not None:
            return await converted(wire.failed_output(kind, fields, f"Error: {refusal.text}"))
        handler = tool.get_open_ai_output_handlers()[kind]
        result = await handler(context, **fields)
        return each(result) if isinstance(result, AsyncIterable) else await converted(result)

    def _shell_and_limit(self, tool: Any, action: Any) -> tuple[Any, int]:
        """Gives the shell that is to run the call, and the limit for each of its streams."""
        whole = shells.whole_native_shell(tool) if self.whole_results else None
        if whole is None:
            return tool, limit_after_own_cut(action)
        return whole, _shell_limit(action)
