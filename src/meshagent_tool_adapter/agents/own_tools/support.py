"""What the stand-ins for MeshAgent's tools have in common."""

import itertools
import re
from array import array
from collections.abc import Awaitable, Callable
from typing import Any

from meshagent.api import RoomException
from meshagent.api.messaging import Content

from ..._base import workers
from ..._base.measure import lines_in
from ..._base.model import logger
from ..._core.turn import ToolLimit, hand_over
from ..._cutters.notices import Paging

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


async def hand_over_matches(matches: Any, text: str, offset: int, limit: int) -> Content:
    """Hands over a search's result. Its `offset` counts in the text, and not in the matches."""
    starts = await workers.by_size(len(text), _line_offsets, matches.text, text, offset)
    hand_over(ToolLimit(limit, Paging(line_offsets=starts), start=0 if offset else None))
    return matches  # type: ignore[no-any-return]


def _line_offsets(matches: str, text: str, offset: int) -> "array[int]":
    """Finds where each line of the matches starts in the text, numbered as in the search."""
    first_number = text.count("\n", 0, offset) + 1
    lengths = map(len, text[offset:].splitlines(keepends=True))
    starts = list(itertools.accumulate(lengths, initial=offset))
    offsets, index = array("q"), 0
    for _, line in lines_in(matches):
        numbered = _NUMBERED.match(line)
        index = int(numbered[1]) - first_number if numbered else index + 1
        offsets.append(starts[max(0, min(index, len(starts) - 1))])
    return offsets
