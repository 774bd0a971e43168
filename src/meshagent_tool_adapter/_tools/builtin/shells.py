"""The shells. Each runs with its own limit, as in stock, while we keep a longer copy."""

import codecs
import os
from collections import deque
from typing import Any

from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import ToolContext, container_shell

from ... import _private
from ..._base.internal_chunks import WholeJson
from ..._base.options import ToolLimit
from ..._base.wire import STREAMS
from ..._json.write import write
from .ownership import is_meshagents
from .support import CHANGED, Execute, warn_once

KEPT_OF_EACH_END = 1 << 23  # characters of a stream
LIMIT = "max_output_length"
ARGUMENTS = {"commands", LIMIT, "timeout_ms"}
AROUND_STREAMS = 80  # characters of JSON for each command
LEAST = 500  # A command needs this much to keep its outcome, both streams and their notices.


def run_whole(tool: Any) -> Execute:
    """Makes the `execute` of a function shell."""
    run = _private.with_accumulator(tool, _WholeStream)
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
            return WholeJson(result, ToolLimit(max(allowed, LEAST * len(commands))))
        return result

    return execute


def whole_native_shell(tool: Any) -> Any:
    """Copies a native shell so that it gives its whole output. None if it must run as it is."""
    if not (isinstance(tool, ShellTool) and is_meshagents(tool)):
        return None
    try:
        runner = _private.runner_of(tool)
        if not is_meshagents(runner):
            return None
        return _private.with_runner(tool, _private.with_accumulator(runner, _WholeStream))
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
        encoding = os.device_encoding(1) or "utf-8"  # MeshAgent's shells choose the encoding so.
        self._decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
        self._start: list[str] = []
        self._end: deque[str] = deque()
        self._start_length = self._end_length = 0
        self._lost_characters = self._lost_lines = 0

    def feed_chunk(self, chunk: bytes) -> None:
        self._collector.feed_chunk(chunk)
        piece = self._decoder.decode(bytes(chunk))
        if self._start_length < KEPT_OF_EACH_END:
            self._start.append(piece)
            self._start_length += len(piece)
            return
        self._end.append(piece)
        self._end_length += len(piece)
        while self._end_length - len(self._end[0]) >= KEPT_OF_EACH_END:
            lost = self._end.popleft()
            self._end_length -= len(lost)
            self._lost_characters += len(lost)
            self._lost_lines += lost.count("\n")

    def finish(self) -> str:
        self._collector.finish()
        start = "".join(self._start)
        end = "".join([*self._end, self._decoder.decode(b"", final=True)])
        if not self._lost_characters:
            return start + end
        # The gap is named at the end too, where every cut keeps it.
        missing = f"{self._lost_characters} characters and {self._lost_lines} line ends"
        line = start.count("\n") + 1
        return (
            f"{start}[{missing} are missing here]{end}\n"
            f"[The command printed more than is kept: {missing} are missing inside line {line}.]"
        )
