"""Redacts what a tool's events tell the host and its thread storage."""

from collections.abc import Iterator
from typing import Any

from .._base import wire
from .._core import hooks
from .._core.conversion import Conversion

LIVE_LINE = 2048  # characters; MeshAgent sends a longer line in pieces

type Event = dict[str, Any]


def live_output(conversion: Conversion, held: list[Event], ending: Event) -> Event:
    """Makes one redacted event of all of a call's live output.

    A shell's live output stops at its limit, maybe inside a secret. So its result stands for it.
    """
    texts = list(_streams_in(ending))
    if not texts:
        texts = [
            (source, str(hooks.redact_value(conversion, text)))
            for source, text in _joined(held).items()
        ]
    lines = [
        {"source": source, "text": line} for source, text in texts for line in text.splitlines()
    ]
    return held[0] | {"lines": lines}


def _streams_in(ending: Event) -> Iterator[tuple[str, str]]:
    """Gives the name and text of each stream in a shell's result, which is redacted already."""
    match ending:
        case {"item": {"output": list(commands)}} | {"result": {"results": list(commands)}}:
            for command in commands:
                for name in wire.STREAMS:
                    if isinstance(command, dict) and isinstance(command.get(name), str):
                        yield name, command[name]


def _joined(events: list[Event]) -> dict[str, str]:
    """Joins the lines from each source again."""
    pieces: dict[str, list[str]] = {}
    for event in events:
        for line in event.get("lines") or []:
            text = str(line.get("text"))
            end = "" if len(text) == LIVE_LINE else "\n"
            pieces.setdefault(line.get("source"), []).append(text + end)
    return {source: "".join(texts) for source, texts in pieces.items()}
