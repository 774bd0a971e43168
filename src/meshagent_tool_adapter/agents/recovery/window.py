"""Plans how to make room in a full context window.

There is no tokenizer here. A history is weighed in bytes, and the server's own token counts, when
it gives them, say what share of that weight fits.
"""

from typing import Any

from ..._base.measure import fair_share, size
from ..._base.wire import attached_bytes
from ..._core.turn import LearnedLimits
from ..outputs import FILES, IMAGES, WHOLE, Place, Repair, is_tool_output, parts_of
from ..refusals import Refusal

IMAGE = 5000  # what an image weighs
NOTE = 250  # and the note that stands for an output
FILL = 0.6  # old outputs go until this share of the window is used, to spare the next rounds
FILL_WITH_NEWEST = 0.8  # the rest is for the answer


def plan(
    messages: list[Any], refusal: Refusal, limits: LearnedLimits, fixed: int, tries: int
) -> Repair:
    """`fixed` is the weight of the instructions and tools; `tries` counts the plans that failed."""
    weights = [sum(map(_weight, parts_of(item))) + _call(item) for item in messages]
    total = fixed + sum(weights)
    known = limits.window if limits.window and limits.window < total and not tries else None
    counted = refusal.complaint == "window" and refusal.limit and refusal.sent
    room = total * (refusal.limit or 0) / (refusal.sent or 1) if counted else known

    outputs = [index for index, item in enumerate(messages) if is_tool_output(item)]
    newest = _last_round(outputs)
    places, left = [], total
    for index in outputs[: len(outputs) - len(newest)]:
        if weights[index] > 2 * NOTE and left > FILL * (room or 0.8 * total) / (1 + tries):
            places.append(Place(index, WHOLE))
            left -= weights[index] - NOTE
    # The newest is given its chance unless it is sure not to fit.
    if places and (room is None or left <= (1.05 if counted else 2) * room):
        return Repair(places, limits)

    held = sum(weights[index] for index in newest)
    if room is None:
        keep = held / (2 if tries < 3 else 4)
    else:
        keep = held - (left - room * (FILL_WITH_NEWEST if counted else 1))
        # The other messages may hold fewer tokens than their weight suggests.
        keep = min(max(keep, held * room / total / 4), held * (0.9 if tries < 2 else 0.5))
    places += _shortened(messages, newest, weights, int(keep))
    return Repair(places, limits._replace(window=int(left - held + keep)))


def _last_round(outputs: list[int]) -> list[int]:
    return [index for n, index in enumerate(outputs) if outputs[-1] - index == len(outputs) - 1 - n]


def _shortened(
    messages: list[Any], outputs: list[int], weights: list[int], keep: int
) -> list[Place]:
    """The outputs of one round share the room, since the model has seen none of them."""
    if outputs[1:] and keep - weights[outputs[-1]] >= 2 * NOTE * (len(outputs) - 1):
        outputs, keep = outputs[:-1], keep - weights[outputs[-1]]
    parts = {Place(i, n): part for i in outputs for n, part in enumerate(parts_of(messages[i]))}
    if files := [place for place, part in parts.items() if part.get("type") in FILES]:
        return files  # as text, they can be cut next
    images = [place for place, part in parts.items() if part.get("type") in IMAGES]
    texts = {place: _weight(part) for place, part in parts.items() if part.get("text")}
    shown = min(len(images), max(0, keep - min(sum(texts.values()), keep // 2)) // IMAGE)
    cap = max(NOTE, fair_share(list(texts.values()), keep - shown * IMAGE) - NOTE)
    long = [place._replace(keep=cap) for place, weight in texts.items() if weight > cap + NOTE]
    return [*images[: len(images) - shown], *long]


def _weight(part: dict[str, Any]) -> int:
    if part.get("type") in IMAGES:
        return IMAGE
    if part.get("type") in FILES:
        return IMAGE + attached_bytes(part) // 10
    return size(text) if isinstance(text := part.get("text"), str) else 0


def _call(item: Any) -> int:
    return 40 + len(str(item.get("arguments", ""))) if isinstance(item, dict) else 0
