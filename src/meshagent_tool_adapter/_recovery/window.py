"""Plans how to make room in a full context window.

There is no tokenizer here. A history is weighed in bytes, and the server's own token counts, when
it gives them, say what share of that weight fits. Old outputs go first, since the model has seen
them. The newest are only shortened if that is not enough. Each plan that fails makes the next one
take more.
"""

from typing import Any, NamedTuple

from .._base.measure import fair_share, size
from .._base.wire import arguments_of, attached_bytes, is_call
from .._core.turn import LearnedLimits
from .outputs import FILES, IMAGES, OutputSlot, last_round, outputs_in, parts_of
from .refusals import Refusal
from .repair import BRIEF_NOTE_SIZE, NOTE_SIZE, Change, Repair, reducing

# What things weigh.
ITEM = 40  # any item
IMAGE = 5000
NOTE = NOTE_SIZE
ERASED = ITEM + BRIEF_NOTE_SIZE
LONG = 2 * NOTE  # a longer output is worth a note
FILE_BYTES_PER_WEIGHT = 10  # a file's text is a small part of its bytes

# Shares of the window.
FILL = 0.6  # old outputs go until this much is used, to spare the next rounds
FILL_WITH_NEWEST = 0.8  # the rest is for the answer
ASSUMED_WINDOW = 0.8  # of the refused weight, when nothing says how much fits
# The newest outputs go out whole once more, unless the history is this many times the window.
DOUBT_IF_COUNTED, DOUBT_IF_LEARNT = 1.05, 2

# The share of the newest outputs that is kept, by the number of plans that have failed.
KEPT_OF_UNKNOWN = (0.5, 0.5, 0.5, 0.25)  # when the window's size is unknown
MOST_KEPT = (0.9, 0.9, 0.5)
# The other messages may hold fewer tokens than their weight suggests. So the newest outputs keep
# at least this much of what they would if all messages shrank alike.
LEAST_OF_THEIR_SHARE = 0.25


class _Window(NamedTuple):
    weight: float  # that fits
    is_counted: bool  # by the server in this refusal, or else learnt from an earlier one


def plan(
    messages: list[Any], refusal: Refusal, limits: LearnedLimits, fixed: int, tries: int
) -> Repair:
    """Chooses what to remove or shorten.

    `fixed` is the weight of the instructions and tools, and `tries` counts the plans that failed.
    """
    weights = weigh(messages)
    total = fixed + sum(weights)
    window = _window(total, refusal, limits, tries)
    newest = last_round(messages)
    older = [index for index in outputs_in(messages) if index not in newest]
    held = sum(weights[index] for index in newest)

    fits = window.weight if window else ASSUMED_WINDOW * total
    target = FILL * fits / (1 + tries)
    changes, left = [], total
    for change in make_room(older, weights, beside=held):
        if left > target:
            changes.append(change)
            left -= weights[change.item] - (NOTE if change.how == "removed" else ERASED)
    if changes and _may_fit(left, window):
        return Repair(changes, limits)

    keep = _weight_to_keep(held, left, total, window, tries)
    changes += shorten(messages, newest, weights, int(keep))
    if not changes:  # nothing is left but short outputs
        changes = make_room([*older, *newest[:-1]], weights)
    return Repair(changes, limits._replace(window=int(left - held + keep)))


def _window(total: int, refusal: Refusal, limits: LearnedLimits, tries: int) -> _Window | None:
    """Estimates the size of the window in our own weights, or gives None."""
    if refusal.complaint == "window" and refusal.limit and refusal.sent:
        return _Window(total * refusal.limit / refusal.sent, is_counted=True)
    if tries == 0 and limits.window and limits.window < total:  # not yet proved wrong
        return _Window(limits.window, is_counted=False)
    return None


def _may_fit(weight: int, window: _Window | None) -> bool:
    if window is None:
        return True
    doubt = DOUBT_IF_COUNTED if window.is_counted else DOUBT_IF_LEARNT
    return weight <= doubt * window.weight


def _weight_to_keep(held: int, left: int, total: int, window: _Window | None, tries: int) -> float:
    """Decides how much stays of the newest outputs, which weigh `held` of the `left` in all."""
    if window is None:
        return held * _after(tries, KEPT_OF_UNKNOWN)
    fits = window.weight * FILL_WITH_NEWEST if window.is_counted else window.weight
    keep = held - (left - fits)
    least = held * window.weight / total * LEAST_OF_THEIR_SHARE
    most = held * _after(tries, MOST_KEPT)
    return min(max(keep, least), most)


def _after(tries: int, shares: tuple[float, ...]) -> float:
    """Picks the share for this try. The last one holds for all later tries."""
    return shares[min(tries, len(shares) - 1)]


def make_room(outputs: list[int], weights: list[int], beside: int = 0) -> list[Change]:
    """Replaces long outputs with notes, and erases short ones if they outweigh `beside`."""
    changes = [Change(index, how="removed") for index in outputs if weights[index] > LONG]
    short = [index for index in outputs if ERASED < weights[index] <= LONG]
    if sum(weights[index] - ITEM for index in short) > beside:
        changes += [Change(index, how="erased") for index in short]
    return changes


def shorten(messages: list[Any], outputs: list[int], weights: list[int], keep: int) -> list[Change]:
    """Shares a weight among the outputs of one round, of which the model has seen none."""
    earlier = outputs[:-1]
    if earlier and keep - weights[outputs[-1]] >= LONG * len(earlier):  # the last can stay whole
        keep -= weights[outputs[-1]]
        outputs = earlier
    parts = {
        OutputSlot(index, number): part
        for index in outputs
        for number, part in enumerate(parts_of(messages[index]))
    }
    files = [slot for slot, part in parts.items() if part.get("type") in FILES]
    if files:
        return reducing(files)  # as text, they can be cut next

    images = [slot for slot, part in parts.items() if part.get("type") in IMAGES]
    texts = {slot: _weight(part) for slot, part in parts.items() if part.get("text")}
    for_texts = min(sum(texts.values()), keep // 2)
    shown = min(len(images), max(0, keep - for_texts) // IMAGE)
    share = fair_share(list(texts.values()), keep - shown * IMAGE)
    cap = max(NOTE, share - NOTE)  # each cut adds a notice
    cuts = [Change(*slot, keep=cap) for slot, weight in texts.items() if weight > cap + NOTE]
    return [*reducing(images[: len(images) - shown]), *cuts]


def weigh(messages: list[Any]) -> list[int]:
    weights = []
    for item in messages:
        weight = ITEM + sum(map(_weight, parts_of(item)))
        if is_call(item):
            weight += len(str(arguments_of(item)))
        weights.append(weight)
    return weights


def _weight(part: dict[str, Any]) -> int:
    if part.get("type") in IMAGES:
        return IMAGE
    if part.get("type") in FILES:
        return IMAGE + attached_bytes(part) // FILE_BYTES_PER_WEIGHT
    text = part.get("text")
    return size(text) if isinstance(text, str) else 0
