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

_NUMBERED = re.compile(r"(\d+)[:-] ")


CHANGED = (AttributeError, KeyError, TypeError)  # what a release that changed a tool raises in us

_warned: set[type] = set()  # `warn_once` adds to it, and it lasts as long as the process


def warn_once(cls: type, why: Exception) -> None:
    if cls not in _warned:
        _warned.add(cls)
        logger.warning(
            "%s has changed in MeshAgent (%s), so it cuts its own results", cls.__name__, why
        )


def count_in(arguments: dict[str, Any], name: str) -> int:
    value = arguments.get(name) or 0
    if type(value) is not int or value < 0:
        raise RoomException(f"{name} must be a non-negative integer")
    return value


async def hand_over_matches(matches: Any, text: str, offset: int, limit: int) -> Content:
    """A search's `offset` counts in the text that it searches, and not in its matches."""
    starts = await workers.by_size(len(text), _line_offsets, matches.text, text, offset)
    hand_over(ToolLimit(limit, Paging(line_offsets=starts), start=0 if offset else None))
    return matches  # type: ignore[no-any-return]


def _line_offsets(matches: str, text: str, offset: int) -> "array[int]":
    """Where each line of the matches starts in the text. It numbers lines as the search does."""
    first = text.count("\n", 0, offset) + 1
    starts = list(itertools.accumulate(map(len, text[offset:].splitlines(True)), initial=offset))
    found, place = array("q"), 0
    for _, line in lines_in(matches):
        place = int(numbered[1]) - first if (numbered := _NUMBERED.match(line)) else place + 1
        found.append(starts[max(0, min(place, len(starts) - 1))])
    return found
