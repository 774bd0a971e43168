"""Sends the outputs of native calls the one way. For these, MeshAgent asks no tool adapter."""

import functools
from collections.abc import AsyncIterable, AsyncIterator, Callable
from typing import Any

from meshagent.openai.tools import responses_adapter
from meshagent.openai.tools.responses_adapter import OpenAIResponsesTool
from meshagent.tools import ToolContext, Toolkit

from .._base import wire
from .._base.logger import logger
from .._base.options import UNLIMITED
from .._base.wire import WITHHELD
from .._conversation.turn import Turn
from .._core import log
from .._core.assemble import assemble
from .._core.budget import Share, shares_of
from .._core.conversion import Conversion, conversion_in_turn
from .._core.fitting import fit
from .._core.formatting import redact_and_format
from .._core.reporting import summarize_and_log
from .._json.write import write
from ..chunks import JsonChunk, TextChunk
from .builtin import shells
from .raised import RaisedErrors
from .write_check import refusal_of

OWN_NOTICE = 100  # characters that a shell may add when it cuts: "[output truncated after ...]"

type _Handler = Callable[..., Any]


async def convert(
    turn: Turn,
    tool_call: dict[str, Any],
    item: wire.Item,
    shell_limit: int | None,
    was_refused: bool = False,
) -> wire.Item:
    """Converts a native output. A shell's limit holds for each stream, in characters."""
    # Stock sends all that a shell's limit lets through, so our default budget must not cut it.
    default = UNLIMITED if shell_limit else None
    try:
        conversion = conversion_in_turn(turn, tool_call, default=default)
        conversion.has_failed = was_refused
        return await _converted(conversion, item, shell_limit or UNLIMITED.length)
    except Exception:  # A hook raised, so nothing of the output is known to be safe to send.
        logger.exception("the tool adapter failed on an output of %s", tool_call["name"])
        return wire.with_streams(item, [text and WITHHELD for text in wire.streams_of(item)])


async def _converted(conversion: Conversion, item: wire.Item, limit: int) -> wire.Item:
    """Takes an item's streams through the adapter's steps. The item keeps its shape."""
    streams, output = wire.streams_of(item), item["output"]
    # The form in which a function tool would have returned it.
    result = (
        TextChunk(text=output) if isinstance(output, str) else JsonChunk(json={"results": output})
    )
    with log.start_span() as span:
        pieces = await redact_and_format(
            conversion, [TextChunk(text=text) for text in streams if text]
        )
        shares = shares_of(pieces, conversion.options.budget)
        shares = [Share(piece, budget and budget.narrowed(limit)) for piece, budget in shares]
        texts = [
            wire.text_of(assemble(conversion, [piece])) for piece in await fit(conversion, shares)
        ]
        log.describe(span, conversion, result, "\n".join(texts))
    failures = wire.failed_outcomes(output)
    conversion.has_failed |= bool(failures) or wire.is_failed_patch(item)
    summary = "\n".join([*texts, *failures])
    converted = iter(texts)
    item = wire.with_streams(item, [next(converted) if stream else "" for stream in streams])
    await summarize_and_log(conversion, result, [item], summary)
    return item


def limit_after_own_cut(action: Any) -> int:
    """Gives the limit for a shell that has cut its output itself, and added a notice."""
    return _shell_limit(action) + OWN_NOTICE


def _shell_limit(action: Any) -> int:
    return shells.limit_in(action, responses_adapter.MAX_SHELL_OUTPUT_SIZE)


def native_calls_of(tool: object) -> frozenset[str]:
    """Gives the types of native call that a tool handles, and that we relay."""
    if not isinstance(tool, OpenAIResponsesTool):
        return frozenset()
    return wire.NATIVE_CALLS.intersection(tool.get_open_ai_output_handlers())


class NativeRelay(OpenAIResponsesTool):
    """Takes each native call to the host's tool, and converts its output.

    The model is not told of it, since it has no definition.
    """

    def __init__(
        self,
        toolkits: Callable[[], list[Toolkit]],
        turn: Turn,
        raised: RaisedErrors,
        *,
        whole_results: bool,
    ) -> None:
        super().__init__(name="native_output_relay", rules=[])
        self.toolkits = toolkits
        self.turn = turn
        self.raised = raised
        self.whole_results = whole_results

    def get_open_ai_output_handlers(self) -> dict[str, _Handler]:
        handlers: dict[str, _Handler] = {}
        for toolkit in self.toolkits():
            for tool in toolkit.tools:
                for kind in native_calls_of(tool):
                    handlers.setdefault(kind, functools.partial(self._handle, toolkit, tool, kind))
        return handlers

    async def _handle(
        self, toolkit: Toolkit, tool: Any, kind: str, context: ToolContext, /, **fields: Any
    ) -> Any:
        """Runs a native tool's handler, and converts its output."""
        call = {
            "call_id": fields.get("call_id"),
            "name": fields.get("name") or tool.name,  # A custom tool's call has one.
            "namespace": toolkit.name,
            "arguments": write(wire.arguments_of(fields)),
        }
        limit = None
        if kind == wire.SHELL_CALL:
            tool, limit = self._shell_and_limit(tool, fields.get("action"))

        async def converted(item: Any, was_refused: bool = False) -> Any:
            if wire.is_native_output(item):
                item = wire.with_caller(item, fields)
                item = await convert(self.turn, call, item, limit, was_refused)
            self.turn.appended.note()
            return item

        async def each(items: AsyncIterable[Any]) -> AsyncIterator[Any]:
            with self.raised.noting(call):
                async for item in items:
                    yield await converted(item)

        self.turn.appended.put_back()
        refusal = await refusal_of(self.turn, tool, call, wire.arguments_of(fields))
        if refusal is not None:
            output = wire.failed_output(kind, fields, f"Error: {refusal.text}")
            return await converted(output, was_refused=True)
        handler = tool.get_open_ai_output_handlers()[kind]
        with self.raised.noting(call):
            result = await handler(context, **fields)
        return each(result) if isinstance(result, AsyncIterable) else await converted(result)

    def _shell_and_limit(self, tool: Any, action: Any) -> tuple[Any, int]:
        """Gives the shell that is to run the call, and the limit for each of its streams."""
        whole = shells.whole_native_shell(tool) if self.whole_results else None
        if whole is None:
            return tool, limit_after_own_cut(action)
        return whole, _shell_limit(action)
