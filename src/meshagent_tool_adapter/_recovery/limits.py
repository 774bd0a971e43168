"""Works out what must leave a history for it to be within known limits."""

import re
from collections.abc import Callable
from typing import Any

from meshagent.agents.adapter import DEFAULT_MAX_TOOL_CALL_LENGTH

from .._base.wire import MAX_TEXT_LENGTH, attached_bytes, holds_parts, is_pdf
from .._conversation.history import (
    FILES,
    IMAGES,
    MEDIA,
    TEXTS,
    OutputSlot,
    last_call,
    parts_of,
    tool_parts,
)
from .._conversation.turn import LearnedLimits
from .repair import Change, reducing

# "<|endoftext|>", which some servers refuse in any text.
CONTROL_TOKEN = re.compile(r"<([|｜])([^\s|｜<>][^|｜<>\n]{0,80})\1>")

type Cost = Callable[[dict[str, Any]], int]


def count_of(part: dict[str, Any]) -> int:
    """Gives what a part costs under a limit on their number."""
    return 1


def changes_to_meet(messages: list[Any], limits: LearnedLimits) -> list[Change]:
    """Lists the changes that bring a history within these limits."""
    gone: list[OutputSlot] = []
    if limits.only_pdf:
        gone = [slot for slot, part in tool_parts(messages, FILES).items() if not is_pdf(part)]
    for kinds, cost, limit in (
        (IMAGES, count_of, limits.images),
        (FILES, count_of, limits.files),
        (IMAGES, attached_bytes, limits.image_bytes),
        (FILES, attached_bytes, limits.file_bytes),
        (MEDIA, attached_bytes, limits.attached_bytes),
    ):
        if limit is not None:
            gone += _oldest_to_drop(messages, kinds, cost, limit, gone)
    respelled = with_control_tokens(messages) if limits.no_control_tokens else []
    return [*reducing(gone), *_changes_to_texts(messages, limits), *respelled]


def surplus_images(messages: list[Any], most: int) -> list[Change]:
    """Takes out the oldest images, once there are more than the host allows."""
    slots = list(tool_parts(messages, IMAGES))
    if len(slots) <= most:
        return []
    accepted = last_call(messages)
    unseen = sum(slot.item > accepted for slot in slots)
    # Half go at once, since each change to an old item loses the provider's prompt cache.
    half = most - most // 2
    kept = min(most, max(unseen, half))
    return reducing(slots[:-kept])


def with_control_tokens(messages: list[Any]) -> list[Change]:
    """Lists the changes that break up the control tokens in a history's outputs."""
    texts = tool_parts(messages, TEXTS)
    items = {slot.item for slot, part in texts.items() if CONTROL_TOKEN.search(str(part["text"]))}
    return [Change(item, how="respelled") for item in sorted(items)]


def total_cost(messages: list[Any], kinds: tuple[str, ...], cost: Cost) -> int:
    """Adds up the cost of all parts of these kinds. A user's attachments count too."""
    parts = (part for item in messages for part in parts_of(item))
    return sum(cost(part) for part in parts if part.get("type") in kinds)


def _oldest_to_drop(
    messages: list[Any], kinds: tuple[str, ...], cost: Cost, limit: int, gone: list[OutputSlot]
) -> list[OutputSlot]:
    """Chooses the parts that must go for a total to be met, beside those that are gone already."""
    costs = {slot: cost(part) for slot, part in tool_parts(messages, kinds).items()}
    excess = total_cost(messages, kinds, cost) - limit
    for slot in gone:
        excess -= costs.pop(slot, 0)
    slots = []
    # One that is over the limit by itself goes first: dropping older ones would not save it.
    for slot in sorted(costs, key=lambda slot: costs[slot] <= limit):
        if excess > 0:
            slots.append(slot)
            excess -= costs[slot]
    return slots


def _changes_to_texts(messages: list[Any], limits: LearnedLimits) -> list[Change]:
    """Cuts the texts that are too long, and joins a list of them if the server takes no parts."""
    changes = []
    for slot, part in tool_parts(messages, TEXTS).items():
        if limits.length and len(str(part.get("text"))) > limits.length:
            keep = min(limits.length // 2, DEFAULT_MAX_TOOL_CALL_LENGTH)  # Notices need room too.
            changes.append(Change(*slot, keep=max(1, keep)))
        elif limits.images == limits.files == 0 and _is_a_list(messages[slot.item]):
            changes.append(Change(*slot, keep=MAX_TEXT_LENGTH))  # Any rewrite joins them.
    return changes


def _is_a_list(item: dict[str, Any]) -> bool:
    return holds_parts(item) and isinstance(item["output"], list)
