"""What the substitutes for MeshAgent's tools have in common."""

from collections.abc import Awaitable, Callable
from typing import Any

from meshagent.api import RoomException

from ..._base.logger import logger

type Execute = Callable[..., Awaitable[Any]]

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
