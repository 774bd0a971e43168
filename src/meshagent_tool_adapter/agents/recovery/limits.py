"""Works out what must leave a history for it to be within known limits."""

from collections.abc import Callable
from typing import Any

from meshagent.agents.adapter import DEFAULT_MAX_TOOL_CALL_LENGTH

from ..._base.wire import MAX_TEXT_LENGTH, attached_bytes, holds_parts, is_pdf
from ..._core.turn import LearnedLimits
from ..outputs import FILES, IMAGES, MEDIA, TEXTS, OutputSlot, last_call, parts_of, tool_parts
from .repair import Change, reducing
from .tries import with_control_tokens

type Cost = Callable[[dict[str, Any]], int]


def one(part: dict[str, Any]) -> int:
    return 1


def over(messages: list[Any], limits: LearnedLimits) -> list[Change]:
    gone: dict[OutputSlot, None] = {}
    for place, part in tool_parts(messages).items():
        is_image = part["type"] in IMAGES
        unfit_file = limits.no_files or (limits.only_pdf and not is_pdf(part))
        unfit = limits.no_images if is_image else unfit_file
        if unfit or limits.only_strings:
            gone[place] = None
    for kinds, cost, limit in (
        (IMAGES, one, limits.images),
        (FILES, one, limits.files),
        (IMAGES, attached_bytes, limits.image_bytes),
        (FILES, attached_bytes, limits.file_bytes),
        (MEDIA, attached_bytes, limits.attached_bytes),
    ):
        if limit is not None:
            gone |= dict.fromkeys(_oldest(messages, kinds, cost, limit, gone))
    respelled = with_control_tokens(messages) if limits.no_control_tokens else []
    return [*reducing(gone), *_texts(messages, limits), *respelled]


def surplus_images(messages: list[Any], most: int) -> list[Change]:
    """Half go at once: each change to an old item loses the provider's prompt cache."""
    places = list(tool_parts(messages, IMAGES))
    if len(places) <= most:
        return []
    accepted = last_call(messages)
    unseen = sum(place.item > accepted for place in places)
    return reducing(places[: -min(most, max(unseen, most - most // 2))])


def total(messages: list[Any], kinds: tuple[str, ...], cost: Cost) -> int:
    """A user's attachments count too."""
    parts = (part for item in messages for part in parts_of(item))
    return sum(cost(part) for part in parts if part.get("type") in kinds)


def _oldest(
    messages: list[Any],
    kinds: tuple[str, ...],
    cost: Cost,
    limit: int,
    gone: dict[OutputSlot, None],
) -> list[OutputSlot]:
    costs = {place: cost(part) for place, part in tool_parts(messages, kinds).items()}
    excess = total(messages, kinds, cost) - limit - sum(costs.pop(place, 0) for place in gone)
    places = []
    # One that is over the limit by itself goes first: dropping older ones would not save it.
    for place in sorted(costs, key=lambda place: costs[place] <= limit):
        if excess > 0:
            places.append(place)
            excess -= costs[place]
    return places


def _texts(messages: list[Any], limits: LearnedLimits) -> list[Change]:
    places = []
    for place, part in tool_parts(messages, TEXTS).items():
        if limits.length and len(str(part.get("text"))) > limits.length:
            keep = min(limits.length // 2, DEFAULT_MAX_TOOL_CALL_LENGTH)
            places.append(Change(*place, keep=max(1, keep)))
        elif limits.only_strings and _is_a_list(messages[place.item]):
            places.append(Change(*place, keep=MAX_TEXT_LENGTH))  # only to be joined into a string
    return places


def _is_a_list(item: dict[str, Any]) -> bool:
    return holds_parts(item) and isinstance(item["output"], list)
