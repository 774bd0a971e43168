"""The shells. Each runs with its own limit, as in stock, while we keep a longer copy."""

import codecs
import os
from typing import Any

from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import ToolContext, container_shell

from ..._base.wire import STREAMS
from ..._core.turn import ToolLimit, hand_over
from ..._cutters.notices import NOTICE_SIZE
from ..._json.encode import write
from .. import private
from .ownership import is_meshagents
from .support import CHANGED, Execute, warn_once

CEILING = 1 << 24  # characters of each stream that are kept
LIMIT = "max_output_length"
ARGUMENTS = {"commands", LIMIT, "timeout_ms"}
AROUND_STREAMS = 80  # characters of JSON for each command
LEAST = 260  # and what it needs to keep its outcome and both streams


def run_whole(tool: Any) -> Execute:
    """Makes the `execute` of a function shell."""
    run = private.with_accumulator(tool, _WholeStream)
    default = container_shell.DEFAULT_MAX_OUTPUT_LENGTH

    async def execute(context: ToolContext, **arguments: Any) -> Any:
        result = await run(context, **arguments)
        limit = limit_in(arguments, default)
        commands = result["results"]
        streams = [command[name] for command in commands for name in STREAMS]
        if any(len(stream) > limit for stream in streams):
            # The limit is for each stream, and does not count the JSON around it.
            allowed = sum(min(limit, len(write(stream[:limit]))) for stream in streams if stream)
            allowed += AROUND_STREAMS * len(commands)
            hand_over(ToolLimit(max(allowed, NOTICE_SIZE + LEAST * len(commands))))
        return result

    return execute


def whole_native_shell(tool: Any) -> Any:
    """Copies a native shell so that it gives its whole output. None if it must run as it is."""
    if not (isinstance(tool, ShellTool) and is_meshagents(tool)):
        return None
    try:
        runner = private.runner_of(tool)
        if not is_meshagents(runner):
            return None
        return private.with_runner(tool, private.with_accumulator(runner, _WholeStream))
    except CHANGED as error:
        warn_once(type(tool), error)
        return None


def limit_in(arguments: Any, default: int) -> int:
    """Gives the limit that the model asked for, or else the default."""
    try:
        return max(1, int(arguments[LIMIT]))
    except (KeyError, TypeError, ValueError, OverflowError):
        return default


class _WholeStream:
    """Collects one stream of a command, beside MeshAgent's own collector.

    That one sends the live output line by line, inside the command's timeout. With a higher limit
    it would slow a chatty command down, so it keeps the limit that it has in stock.
    """

    def __init__(self, collector: Any) -> None:
        self._collector = collector
        encoding = os.device_encoding(1) or "utf-8"  # as MeshAgent's shells choose it
        self._decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
        self._pieces: list[str] = []
        self._length = 0

    def feed_chunk(self, chunk: bytes) -> None:
        self._collector.feed_chunk(chunk)
        if self._length <= CEILING:
            piece = self._decoder.decode(bytes(chunk))
            self._pieces.append(piece)
            self._length += len(piece)

    def finish(self) -> str:
        self._collector.finish()
        text = "".join([*self._pieces, self._decoder.decode(b"", final=True)])
        if len(text) > CEILING:
            return f"{text[:CEILING]}\n\n[output truncated after {CEILING} characters]"
        return text
