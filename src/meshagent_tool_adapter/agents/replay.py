"""Sends a result through the tool adapter when MeshAgent does not."""

from collections.abc import Mapping
from typing import Any, Literal

from meshagent.agents.adapter import ToolResponseAdapter
from meshagent.agents.context import AgentSessionContext
from meshagent.api import RoomClient
from meshagent.api.messaging import Content

from .._base.model import logger
from .._base.wire import function_call
from .._core.turn import LearnedLimits, Turn, during

WITHHELD = "Error: the tool's result could not be converted"


async def replay(
    adapter: ToolResponseAdapter,
    context: AgentSessionContext,
    call: Mapping[str, Any],
    result: Content,
    limits: LearnedLimits,
    *,
    source: Literal["raised", "replayed"] = "replayed",
    room: RoomClient | None = None,
) -> Any:
    """The `output` of the result's item."""
    tool_call = function_call(call)
    try:
        with during(Turn(room, limits, source)):
            items = await adapter.create_messages(
                context=context, tool_call=tool_call, response=result
            )
        return next(item["output"] for item in items if "output" in item)
    except Exception:  # a hook raised, so nothing of the result is known to be safe to send
        logger.exception("the tool adapter failed on a result of %s", tool_call.name)
        return WITHHELD
