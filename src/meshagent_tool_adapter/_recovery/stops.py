"""Catches a provider's safety stop in the events that MeshAgent skips.

Once a user has steered a turn, MeshAgent passes over the rest of that response and sends a new
request. If the response ended in a safety stop, that request must not be sent.
"""

import copy
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from types import SimpleNamespace
from typing import Any

from .errors import failure, read_error


def raise_if_stopped(event: Mapping[str, Any]) -> None:
    """Raises the error that a stream's event reports, if it is a safety stop."""
    if event.get("type") not in ("response.failed", "error"):
        return
    response = event.get("response") or {}
    error = failure(response.get("error") or event)
    found = read_error(error)
    if found and found.is_safety_stop:
        raise error


def watching_for_stops(client: Any) -> Any:
    """Copies an `openai` client. The copy's streams raise at a safety stop."""

    async def create(**arguments: Any) -> Any:
        response = await client.responses.create(**arguments)
        return _watched(response) if arguments.get("stream") else response

    watching = copy.copy(client)
    compact = getattr(client.responses, "compact", None)  # A host's own client may lack it.
    vars(watching)["responses"] = SimpleNamespace(create=create, compact=compact)
    return watching


async def _watched(events: AsyncIterable[Any]) -> AsyncIterator[Any]:
    async for event in events:
        if event.type in ("response.failed", "error"):
            raise_if_stopped(event.model_dump(warnings=False))
        yield event
