"""Plans how to make room in a full context window.

There is no tokenizer here. A history is weighed in bytes, and the server's own token counts, when
it gives them, say what share of that weight fits.
"""

from typing import Any

from ..._base.measure import fair_share, size
from ..._base.wire import arguments_of, attached_bytes, is_call
from ..._core.turn import LearnedLimits
from ..outputs import FILES, IMAGES, OutputSlot, last_round, outputs_in, parts_of
from ..refusals import Refusal
from .repair import Change, Repair, reducing

ITEM = 40  # what any item weighs
IMAGE = 5000  # an image
NOTE = 250  # the note that stands for an output
FEW_WORDS = 30  # and what is left of an output that is erased
FILL = 0.6  # old outputs go until this share of the window is used, to spare the next rounds
FILL_WITH_NEWEST = 0.8  # the rest is for the answer


def plan(
    messages: list[Any], refusal: Refusal, limits: LearnedLimits, fixed: int, tries: int
) -> Repair:
    """`fixed` is the weight of the instructions and tools; `tries` counts the plans that failed."""
    weights = weigh(messages)
    total = fixed + sum(weights)
    known = limits.window if limits.window and limits.window < total and not tries else None
    counted = refusal.complaint == "window" and refusal.limit and refusal.sent
    room = total * (refusal.limit or 0) / (refusal.sent or 1) if counted else known

    newest = last_round(messages)
    held = sum(weights[index] for index in newest)
    older = [index for index in outputs_in(messages) if index not in newest]
    changes, left = [], total
    for change in make_room(older, weights, beside=held):
        if left > FILL * (room or 0.8 * total) / (1 + tries):
            changes.append(change)
            left -= weights[change.item] - (NOTE if change.how == "removed" else ITEM + FEW_WORDS)
    # The newest is given its chance unless it is sure not to fit.
    if changes and (room is None or left <= (1.05 if counted else 2) * room):
        return Repair(changes, limits)

    if room is None:
        keep = held / (2 if tries < 3 else 4)
    else:
        keep = held - (left - room * (FILL_WITH_NEWEST if counted else 1))
        # The other messages may hold fewer tokens than their weight suggests.
        keep = min(max(keep, held * room / total / 4), held * (0.9 if tries < 2 else 0.5))
    changes += shorten(messages, newest, weights, int(keep))
    changes = changes or make_room([*older, *newest[:-1]], weights)  # nothing larger is left
    return Repair(changes, limits._replace(window=int(left - held + keep)))


def make_room(outputs: list[int], weights: list[int], beside: int = 0) -> list[Change]:
    """Long outputs become notes. Short ones are erased, if together they outweigh `beside`."""
    long = [index for index in outputs if weights[index] > 2 * NOTE]
    short = [index for index in outputs if ITEM + FEW_WORDS < weights[index] <= 2 * NOTE]
    if sum(weights[index] - ITEM for index in short) <= beside:
        short = []
    return [Change(i, how="removed") for i in long] + [Change(i, how="erased") for i in short]


def shorten(messages: list[Any], outputs: list[int], weights: list[int], keep: int) -> list[Change]:
    """The outputs of one round share the room, since the model has seen none of them."""
    if outputs[1:] and keep - weights[outputs[-1]] >= 2 * NOTE * (len(outputs) - 1):
        outputs, keep = outputs[:-1], keep - weights[outputs[-1]]
    parts = {
        OutputSlot(i, n): part for i in outputs for n, part in enumerate(parts_of(messages[i]))
    }
    if files := [slot for slot, part in parts.items() if part.get("type") in FILES]:
        return reducing(files)  # as text, they can be cut next
    images = [slot for slot, part in parts.items() if part.get("type") in IMAGES]
    texts = {slot: _weight(part) for slot, part in parts.items() if part.get("text")}
    shown = min(len(images), max(0, keep - min(sum(texts.values()), keep // 2)) // IMAGE)
    cap = max(NOTE, fair_share(list(texts.values()), keep - shown * IMAGE) - NOTE)
    long = [Change(*slot, keep=cap) for slot, weight in texts.items() if weight > cap + NOTE]
    return [*reducing(images[: len(images) - shown]), *long]


def weigh(messages: list[Any]) -> list[int]:
    def arguments(item: Any) -> int:
        return len(str(arguments_of(item))) if is_call(item) else 0

    return [ITEM + arguments(item) + sum(map(_weight, parts_of(item))) for item in messages]


def _weight(part: dict[str, Any]) -> int:
    if part.get("type") in IMAGES:
        return IMAGE
    if part.get("type") in FILES:
        return IMAGE + attached_bytes(part) // 10
    return size(text) if isinstance(text := part.get("text"), str) else 0
