"""Finds out by trying what a server refused, when its words do not say. The least harm first."""

import re
from collections.abc import Iterator
from typing import Any

from ..._core.turn import LearnedLimits
from ..outputs import TEXTS, last_round, outputs_in, tool_parts
from . import window
from .repair import Change, Repair

MAX_TRIES = 5  # with the first request and its plain repeat, seven are refused at most

CONTROL_TOKEN = re.compile(r"<([|｜])([^\s|｜<>][^|｜<>\n]{0,80})\1>")

# By how many tries are left for it, how many times smaller the newest round is made.
_DIVISORS = {2: (3, 20), 3: (2.5, 8, 40), 4: (2, 5, 15, 50)}


def candidates(messages: list[Any], limits: LearnedLimits) -> Iterator[Repair]:
    """Each is an alternative to the one before it."""
    tries = []
    if respelled := with_control_tokens(messages):
        tries.append(Repair(respelled, limits._replace(no_control_tokens=True)))
    newest, weights = last_round(messages), window.weigh(messages)
    older = window.make_room([i for i in outputs_in(messages) if i not in newest], weights)
    half = _oldest_half(older, weights)
    tries += [Repair(half, limits)] if half != older and not respelled else []
    tries += [Repair(older, limits)] if older else []
    held = sum(weights[index] for index in newest)
    for divisor in _DIVISORS[MAX_TRIES - 1 - len(tries)]:
        tries.append(
            Repair(older + window.shorten(messages, newest, weights, int(held / divisor)), limits)
        )
    tries.append(withholding(messages, limits))
    return iter(tries)


def withholding(messages: list[Any], limits: LearnedLimits) -> Repair:
    """Replaces every output of the newest round with a note that gives the server's reason."""
    return Repair([Change(index, how="withheld") for index in last_round(messages)], limits)


def with_control_tokens(messages: list[Any]) -> list[Change]:
    texts = tool_parts(messages, TEXTS)
    items = {slot.item for slot, part in texts.items() if CONTROL_TOKEN.search(str(part["text"]))}
    return [Change(item, how="respelled") for item in sorted(items)]


def _oldest_half(changes: list[Change], weights: list[int]) -> list[Change]:
    left = sum(weights[change.item] for change in changes) / 2
    for count, change in enumerate(changes, 1):
        if (left := left - weights[change.item]) <= 0:
            return changes[:count]
    return changes
