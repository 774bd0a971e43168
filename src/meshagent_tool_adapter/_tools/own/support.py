"""What the stand-ins for MeshAgent's tools have in common."""

import itertools
import re
from array import array
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from meshagent.api import RoomException

from ..._base import workers
from ..._base.model import HintedText, Paging, ToolLimit, WholeText, logger
from ..._base.wire import function_call
from ..._core import hooks
from ..._core.call import Call, new_call
from ..._core.turn import current_turn
from ..._core.unpack import as_text

type Execute = Callable[..., Awaitable[Any]]

_NUMBERED = re.compile(r"(\d+)[:-] ")  # "12: a match", "13- its context"
CHANGED = (AttributeError, KeyError, TypeError)  # what a release that changed a tool raises in us

_warned: set[type] = set()  # `warn_once` adds to it, and it lasts as long as the process


def warn_once(cls: type, why: Exception) -> None:
    if cls not in _warned:
        _warned.add(cls)
        logger.warning(
            "%s has changed in MeshAgent (%s), so it cuts its own results", cls.__name__, why
        )


def count_in(arguments: dict[str, Any], name: str) -> int:
    """Reads an argument such as `offset`, and raises as MeshAgent's tools do."""
    value = arguments.get(name) or 0
    if type(value) is not int or value < 0:
        raise RoomException(f"{name} must be a non-negative integer")
    return value


def call_to(name: str) -> Call:
    """Prepares a conversion for one of these tools, in the running turn."""
    turn = current_turn.get()
    assert turn is not None  # a stand-in runs only inside one
    return new_call(turn.tool_adapter, function_call({"name": name}), turn.context)


class Search(NamedTuple):
    """What `grep_file` or `web_grep` was asked for. `offset` counts in the searched text."""

    grep: Callable[..., str]
    pattern: str
    offset: int
    before: int
    after: int
    characters: int  # the tool's limit

    @classmethod
    def of(cls, grep: Callable[..., str], arguments: dict[str, Any], characters: int) -> "Search":
        offset, before, after = (
            count_in(arguments, name) for name in ("offset", "before", "after")
        )
        return cls(grep, str(arguments.get("pattern", "")), offset, before, after, characters)

    async def run(self, tool: str, chunk: HintedText, notes: Sequence[str] = ()) -> WholeText:
        """Searches the redacted text, so that it shows no more than reading does."""
        text = await as_text(await hooks.redact(call_to(tool), chunk), "redact")
        matches, offsets = await workers.by_size(len(text), self._matches_in, text)
        limit = ToolLimit(self.characters, Paging(line_offsets=offsets))
        return WholeText(HintedText(text=matches, hint=chunk.hint), limit, notes)

    def _matches_in(self, text: str) -> tuple[str, Sequence[int]]:
        """Gives the matches, and where each of their lines starts in the text."""
        rest = text[self.offset :]
        first = text.count("\n", 0, self.offset) + 1
        matches = self.grep(
            text=rest, pattern=self.pattern, start_line=first, before=self.before, after=self.after
        )
        lengths = map(len, rest.splitlines(keepends=True))
        starts = list(itertools.accumulate(lengths, initial=self.offset))
        offsets, index = array("q"), 0
        for line in matches.split("\n"):
            numbered = _NUMBERED.match(line)
            index = int(numbered[1]) - first if numbered else index + 1
            offsets.append(starts[max(0, min(index, len(starts) - 1))])
        return matches, offsets
