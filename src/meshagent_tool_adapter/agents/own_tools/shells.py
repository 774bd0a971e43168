"""The shells. Each takes its limit as an argument, so it is given a higher one."""

import asyncio
from typing import Any

from meshagent.tools import ToolContext, container_shell

from ..._base.wire import STREAMS
from ..._core.turn import ToolLimit, hand_over
from ..._cutters.notices import NOTICE_SIZE
from .support import Execute, Internals

CEILING = 1 << 24  # characters of each stream
LIMIT = "max_output_length"
ARGUMENTS = {"commands", LIMIT, "timeout_ms"}
AROUND_STREAMS = 80  # characters of JSON for each command
LEAST = 260  # and what it needs to keep its outcome and both streams


def run_whole(tool: Any, internals: Internals) -> Execute:
    default = container_shell.DEFAULT_MAX_OUTPUT_LENGTH

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        if (limit := limit_in(arguments, default)) is None:
            return await tool.execute(context, **arguments)
        result = await tool.execute(capped(context, limit), **unlimited(arguments, limit))
        commands = result["results"]
        if sum(len(command[stream]) for command in commands for stream in STREAMS) > limit:
            least = NOTICE_SIZE + LEAST * len(commands)
            hand_over(ToolLimit(max(limit + AROUND_STREAMS * len(commands), least)))
        return result

    return execute


def limit_in(arguments: dict[str, Any], default: int) -> int | None:
    """None for one that the shell will refuse."""
    limit = default if arguments.get(LIMIT) is None else arguments[LIMIT]
    return limit if type(limit) is int and limit > 0 else None


def unlimited(arguments: dict[str, Any], limit: int) -> dict[str, Any]:
    return arguments | {LIMIT: max(limit, CEILING)}


def capped(context: ToolContext, limit: int) -> ToolContext:
    """The limit also bounds the live output that goes to the chat, and goes on doing so."""
    runner, readers, left = asyncio.current_task(), dict[str, object](), dict[str, int]()

    def emit(event: dict[str, Any]) -> None:
        if event.get("type") != "meshagent.handler.output" or not event.get("lines"):
            context.emit(event)
            return
        stream, task, lines = event["lines"][0]["source"], asyncio.current_task(), []
        # Each command's stream is read by a task of its own; the runner adds only its last line.
        if stream not in left or task not in (runner, readers[stream]):
            readers[stream], left[stream] = task, limit
        for line in event["lines"]:
            if (room := left[stream]) < 0:
                break
            left[stream] = room - len(line["text"]) if room else -1
            lines += [line | {"text": line["text"][:room]}] if room else []
            if left[stream] < 0:
                lines.append(line | {"text": f"[output truncated after {limit} characters]"})
        if lines:
            context.emit(event | {"lines": lines})

    return ToolContext(caller=context.caller, on_behalf_of=context.on_behalf_of, event_handler=emit)
