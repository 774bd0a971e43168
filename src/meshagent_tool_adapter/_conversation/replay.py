"""Sends a result through the tool adapter when MeshAgent does not."""

from collections.abc import Mapping
from typing import Any

from meshagent.api.messaging import Content

from .._base.logger import logger
from .._base.wire import WITHHELD, function_call
from .turn import Turn, during


async def replay(turn: Turn, call: Mapping[str, Any], result: Content) -> Any:
    """Converts a result with the turn's tool adapter, and gives the `output` of its item."""
    tool_call = function_call(call)
    try:
        with during(turn):
            items = await turn.tool_adapter.create_messages(
                context=turn.context, tool_call=tool_call, response=result
            )
        return next(item["output"] for item in items if "output" in item)
    except Exception:  # A hook raised, so nothing of the result is known to be safe to send.
        logger.exception("the tool adapter failed on a result of %s", tool_call.name)
        return WITHHELD
