"""Finds out by trying what a server refused, when its words do not say. The least harm first."""

import re
from collections.abc import Iterator
from typing import Any

from .._core.turn import LearnedLimits
from . import window
from .outputs import TEXTS, last_round, outputs_in, tool_parts
from .repair import Change, Repair

MAX_TRIES = 5  # with the first request and its plain repeat, seven are refused at most

# "<|endoftext|>", which some servers refuse in any text.
CONTROL_TOKEN = re.compile(r"<([|｜])([^\s|｜<>][^|｜<>\n]{0,80})\1>")

# By how many tries are left for it, how many times smaller the newest round is made in each.
_DIVISORS = {2: (3, 20), 3: (2.5, 8, 40), 4: (2, 5, 15, 50)}


def candidates(messages: list[Any], limits: LearnedLimits) -> Iterator[Repair]:
    """Gives the repairs to try. Each is an alternative to the one before it."""
    weights = window.weigh(messages)
    newest = last_round(messages)
    older = window.make_room([i for i in outputs_in(messages) if i not in newest], weights)
    half = _oldest_half(older, weights)
    respelled = with_control_tokens(messages)

    tries = []
    if respelled:
        tries.append(Repair(respelled, limits._replace(no_control_tokens=True)))
    elif half != older:
        tries.append(Repair(half, limits))
    if older:
        tries.append(Repair(older, limits))
    held = sum(weights[index] for index in newest)
    tries_left = MAX_TRIES - len(tries) - 1  # the last is for withholding
    for divisor in _DIVISORS[tries_left]:
        shortened = window.shorten(messages, newest, weights, int(held / divisor))
        tries.append(Repair(older + shortened, limits))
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
    """Gives the first changes that take out half of the weight that all would."""
    left = sum(weights[change.item] for change in changes) / 2
    for count, change in enumerate(changes, 1):
        left -= weights[change.item]
        if left <= 0:
            return changes[:count]
    return changes
