"""Lists the repairs that might answer a refusal, the least costly first, and applies them."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from meshagent.agents.adapter import DEFAULT_MAX_TOOL_CALL_LENGTH, DEFAULT_MAX_TOOL_CALL_LINES

from .._parts import attached_bytes
from .._text import Budget, cut
from .refusals import Refusal, is_tool_output

NEW_SUSPECTS = 8  # how many attachments of the latest round are tried one by one
OLD_SUSPECTS = 3  # and how many that the API has accepted before

_IMAGES = ("input_image",)
_FILES = ("input_file",)
_MEDIA = _IMAGES + _FILES


class Place(NamedTuple):
    item: int
    part: int  # a string output is its own part 0
    keep: int = 0  # bytes of a text to keep


type Repair = list[Place]


def candidates(messages: list[Any], refusal: Refusal) -> Iterator[Repair]:
    if refusal.index is not None:
        yield from _named(messages, refusal, refusal.index)
    if refusal.complaint in ("count", "bytes"):
        yield from _oldest(messages, refusal)
    elif refusal.complaint == "length":
        yield _long_texts(messages, refusal, range(len(messages)))
    else:
        kinds = {"image": _IMAGES, "file": _FILES}.get(refusal.complaint, _MEDIA)
        yield from _suspects(messages, attachments(messages, kinds))


def attachments(messages: list[Any], kinds: tuple[str, ...] = _MEDIA) -> Repair:
    """Those in tool outputs, oldest first. A user's are never touched."""
    return [
        Place(index, number)
        for index, item in enumerate(messages)
        if is_tool_output(item)
        for number, part in enumerate(_parts(item))
        if part.get("type") in kinds
    ]


def apply(messages: list[Any], repair: Repair, reason: str) -> list[Any]:
    """A repaired history. The items of the given one are not changed."""
    repaired = list(messages)
    for index in {place.item for place in repair}:
        parts = _parts(messages[index])
        for place in repair:
            if place.item == index:
                parts[place.part] = _stand_in(parts[place.part], place.keep, reason)
        only_text = all(part.get("type") == "input_text" for part in parts)
        output = "\n".join(str(part.get("text")) for part in parts) if only_text else parts
        repaired[index] = {**messages[index], "output": output}
    return repaired


def _stand_in(part: dict[str, Any], keep: int, reason: str) -> dict[str, Any]:
    if keep:
        kept = cut(part["text"], Budget(keep, DEFAULT_MAX_TOOL_CALL_LINES))
        text = f"[Shortened, because the API refused this output: {reason}]\n{kept}"
    else:
        what = {"input_image": "An image", "input_file": "A file"}.get(
            str(part.get("type")), "Text"
        )
        text = f"[{what} was removed, because the API refused the request: {reason}]"
    return {"type": "input_text", "text": text}


def _named(messages: list[Any], refusal: Refusal, index: int) -> Iterator[Repair]:
    parts = _parts(messages[index])
    media = [place for place in attachments(messages) if place.item == index]
    if refusal.complaint == "length" and not any(place.part == refusal.part for place in media):
        yield _long_texts(messages, refusal, range(index, index + 1))
    if refusal.part is not None and refusal.part < len(parts):
        yield [Place(index, refusal.part)]
    yield from _suspects(messages, media)
    yield [Place(index, number) for number in range(len(parts))]


def _long_texts(messages: list[Any], refusal: Refusal, indices: range) -> Repair:
    limit = refusal.limit or DEFAULT_MAX_TOOL_CALL_LENGTH
    keep = max(1, min(limit // 2, DEFAULT_MAX_TOOL_CALL_LENGTH))
    return [
        Place(index, number, keep)
        for index in indices
        if is_tool_output(messages[index])
        for number, part in enumerate(_parts(messages[index]))
        if isinstance(part.get("text"), str) and len(part["text"]) > limit
    ]


def _suspects(messages: list[Any], places: Repair) -> Iterator[Repair]:
    """For an error that names no attachment: each alone, newest first, and then all of them."""
    # Whatever precedes the model's last output was in a request that the API accepted.
    accepted = max((i for i, item in enumerate(messages) if _from_model(item)), default=0)
    new = [place for place in places if place.item > accepted]
    old = places[: len(places) - len(new)]
    for group, singles, everything in ((new, NEW_SUSPECTS, new), (old, OLD_SUSPECTS, places)):
        yield from ([place] for place in group[::-1][:singles])
        if group and len(everything) > 1:
            yield everything


def _oldest(messages: list[Any], refusal: Refusal) -> Iterator[Repair]:
    """Just enough to meet a stated limit; failing that, half of what is left each time."""
    kinds: tuple[str, ...] = _MEDIA
    says = refusal.reason.lower()
    if ("image" in says) != ("file" in says):
        named = _IMAGES if "image" in says else _FILES
        kinds = named if refusal.complaint == "count" or attachments(messages, named) else _MEDIA
    limit = math.inf if refusal.limit is None else refusal.limit

    def cost(part: dict[str, Any]) -> int:
        return 1 if refusal.complaint == "count" else attached_bytes(part)

    costs = {at: cost(_parts(messages[at.item])[at.part]) for at in attachments(messages, kinds)}
    # One that is over the limit by itself goes first: dropping older ones would not save it.
    places = sorted(costs, key=lambda place: costs[place] <= limit)
    total = sum(cost(p) for item in messages for p in _parts(item) if p.get("type") in kinds)
    dropped = 0
    while total > limit and dropped < len(places):
        total -= costs[places[dropped]]
        dropped += 1
    if dropped:
        yield places[:dropped]
    while dropped < len(places):
        dropped += max(1, (len(places) - dropped) // 2)
        yield places[:dropped]


def _parts(item: Any) -> list[dict[str, Any]]:
    content = item.get("output", item.get("content")) if isinstance(item, dict) else None
    if isinstance(content, list):
        return [part if isinstance(part, dict) else {"text": part} for part in content]
    return [{"type": "input_text", "text": content}]


def _from_model(item: Any) -> bool:
    return isinstance(item, dict) and item.get("type") == "function_call"
