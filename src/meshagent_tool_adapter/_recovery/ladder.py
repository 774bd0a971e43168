"""The ladder: all repairs that might answer one refusal, the least harmful first.

Each rung is a whole repair of the refused history, and takes the place of the rung before it.
"""

from collections.abc import Iterator, Set
from itertools import chain
from typing import Any

from meshagent.agents.adapter import DEFAULT_MAX_TOOL_CALL_LENGTH

from .._base.wire import FILE, IMAGE, attached_bytes
from .._conversation.history import (
    FILES,
    IMAGES,
    MEDIA,
    TEXTS,
    OutputSlot,
    last_call,
    last_round,
    outputs_in,
    parts_of,
    tool_parts,
)
from .._conversation.turn import LearnedLimits
from .limits import changes_to_meet, count_of, total_cost, with_control_tokens
from .refusals import Refusal
from .repair import Change, Repair, reducing
from .window import WindowPlanner

NEW_SUSPECTS = 8  # how many attachments of the latest round are tried one by one
OLD_SUSPECTS = 3  # how many attachments that the API has accepted before are tried
SHORTEST_LIMIT = 200  # characters; no server's limit on a text is taken to be lower
LONGEST_GUESS = 2 * DEFAULT_MAX_TOOL_CALL_LENGTH  # A text is cut to half of a limit.
# A server may count bytes as base64, or count the rest of the request too.
BASE64_SHARE = 0.75
BASE64_SHARE_WITH_MARGIN = 0.72
MIN_SCALE = 0.5  # Our count of bytes is taken to be at least this share of the server's.
# What is kept of the newest round in each guess, by the number of gentler guesses before them.
# With the first request, its repeat and the withholding, seven requests are refused at most.
GUESSED_SHARES = ((0.5, 0.2, 0.07, 0.02), (0.4, 0.125, 0.025), (0.33, 0.05))

# The fields of `LearnedLimits`, by the kinds of part that they limit.
_COUNT_FIELDS: dict[tuple[str, ...], str] = {IMAGES: "images", FILES: "files"}
_BYTES_FIELDS = {IMAGES: "image_bytes", FILES: "file_bytes", MEDIA: "attached_bytes"}


def ladder(
    messages: list[Any], limits: LearnedLimits, refusal: Refusal, kept: Set[int]
) -> Iterator[Repair]:
    """Gives the repairs to try. Only the first may be empty, and then sends the request again.

    `kept` are the outputs that the host does not want pruned.
    """
    planner = WindowPlanner(messages, limits, refusal, kept)
    rungs: Iterator[Repair]
    match refusal.complaint:
        case "window":
            rungs = planner.repairs()
        case "count":
            rungs = _fewer_parts(messages, refusal, limits)
        case "bytes":
            rungs = chain(_fewer_bytes(messages, refusal, limits), planner.repairs())
        case "length":
            rungs = _shorter_texts(messages, refusal, limits)
        case "filter":  # Trimming an output until it passes would be a way around the filter.
            rungs = iter([_withholding(messages, limits)])
        case "unknown":
            if outputs_in(messages):
                # The fault may have passed. Any change would then seem to have cured it, and stay.
                yield Repair([], limits)
            rungs = _guesses(messages, planner, limits)
        case _:
            rungs = _without_attachments(messages, refusal, limits)
    tried: list[set[Change]] = [set()]
    for repair in rungs:
        if set(repair.changes) not in tried:
            tried.append(set(repair.changes))
            yield repair


def _guesses(
    messages: list[Any], planner: WindowPlanner, limits: LearnedLimits
) -> Iterator[Repair]:
    """Finds out by trying what a server refused, when its words do not say."""
    gentle = planner.with_the_newest_whole()[:2]
    respelled = with_control_tokens(messages)
    if respelled:
        gentle = [Repair(respelled, limits._replace(no_control_tokens=True)), *gentle[-1:]]
    yield from gentle
    for share in GUESSED_SHARES[len(gentle)]:
        yield planner.with_the_newest_cut(share * planner.newest_weight)
    yield _withholding(messages, limits)


def _withholding(messages: list[Any], limits: LearnedLimits) -> Repair:
    """Replaces every output of the newest round with a note that gives the server's reason."""
    return Repair([Change(index, how="withheld") for index in last_round(messages)], limits)


def _repair_within(messages: list[Any], limits: LearnedLimits, **learnt: Any) -> Repair:
    """Makes the repair that brings a history within these limits, and some new ones."""
    limits = limits._replace(**learnt)
    return Repair(changes_to_meet(messages, limits), limits)


def _shorter_texts(
    messages: list[Any], refusal: Refusal, limits: LearnedLimits
) -> Iterator[Repair]:
    """Cuts all texts over the limit at once, although the error names only the first."""
    if refusal.limit:
        yield _repair_within(messages, limits, length=refusal.limit)
    refused = [
        len(str(part.get("text")))
        for slot, part in tool_parts(messages, TEXTS).items()
        if refusal.index in (slot.item, None)
    ]
    length = min(max(refused, default=0) - 1, LONGEST_GUESS)
    while length >= SHORTEST_LIMIT:
        yield _repair_within(messages, limits, length=length)
        length //= 2
    if refusal.index is not None:  # Then it is an attachment's base64 that is too long.
        yield Repair(reducing(_attachments_of(messages, refusal.index)), limits)


def _fewer_parts(messages: list[Any], refusal: Refusal, limits: LearnedLimits) -> Iterator[Repair]:
    """Meets a limit on the number of images or of files."""
    field = _COUNT_FIELDS[refusal.kinds]
    stated = [] if refusal.limit is None else [refusal.limit]
    for most in _steps_down(total_cost(messages, refusal.kinds, count_of), stated):
        yield _repair_within(messages, limits, **{field: most})


def _fewer_bytes(messages: list[Any], refusal: Refusal, limits: LearnedLimits) -> Iterator[Repair]:
    """Meets a limit on the bytes of images, of files, or of both."""
    kinds = refusal.kinds if tool_parts(messages, refusal.kinds) else MEDIA
    held = total_cost(messages, kinds, attached_bytes)

    stated = []
    if refusal.limit is not None:
        scale = min(1, held / refusal.sent) if refusal.sent else 1
        shares = (max(scale, MIN_SCALE), BASE64_SHARE_WITH_MARGIN)
        stated = [int(refusal.limit * share) for share in shares]
    for most in _steps_down(held, stated):
        yield _repair_within(messages, limits, **{_BYTES_FIELDS[kinds]: most})


def _steps_down(held: int, stated: list[int]) -> Iterator[int]:
    """Gives the stated limits that would help, and then half of the last each time, down to 0."""
    helpful = [limit for limit in stated if limit < held]
    yield from helpful
    last = helpful[-1] if helpful else held
    while last > 0:
        last //= 2
        yield last


def _without_attachments(
    messages: list[Any], refusal: Refusal, limits: LearnedLimits
) -> Iterator[Repair]:
    """Finds the refused image or file, or finds that the server takes none of its kind."""
    parts = tool_parts(messages, refusal.kinds)
    accepted = last_call(messages)
    present = {part["type"] for part in parts.values()}
    general = _repair_within(messages, _limits_learnt(refusal, limits, present))

    # A server that took such a part before may mean only one of them, whatever it says.
    are_all_new = all(slot.item > accepted for slot in parts)
    if refusal.complaint == "pdf only" or (refusal.is_general and are_all_new):
        yield general
    if refusal.limit:
        for limit in (refusal.limit, refusal.limit * BASE64_SHARE):
            large = [slot for slot, part in parts.items() if attached_bytes(part) > limit]
            yield Repair(reducing(large), limits)
    if refusal.index is not None:
        if refusal.is_general and refusal.index < accepted:
            # The named part was accepted before, so the server or the model has changed.
            yield general
        for changes in _in_the_named_output(messages, refusal, refusal.index, accepted):
            yield Repair(changes, limits)
    for slots in _suspects(list(parts), accepted):
        is_all = refusal.is_general and len(slots) == len(parts)
        yield general if is_all else Repair(reducing(slots), limits)
    yield general


def _in_the_named_output(
    messages: list[Any], refusal: Refusal, index: int, accepted: int
) -> Iterator[list[Change]]:
    """Tries the part that the error names, then the output's attachments, then all its parts."""
    count = len(parts_of(messages[index]))
    if not refusal.is_general and refusal.part is not None and refusal.part < count:
        yield [Change(index, refusal.part)]
    yield from map(reducing, _suspects(_attachments_of(messages, index), accepted))
    if not refusal.is_general:
        yield [Change(index, number) for number in range(count)]


def _attachments_of(messages: list[Any], index: int) -> list[OutputSlot]:
    return [slot for slot in tool_parts(messages) if slot.item == index]


def _limits_learnt(refusal: Refusal, limits: LearnedLimits, present: set[str]) -> LearnedLimits:
    """Adds what a general refusal teaches. `present` are the types of part that it may mean."""
    if not refusal.is_general:
        return limits
    if refusal.complaint == "strings":
        return limits._replace(images=0, files=0)
    if refusal.complaint == "pdf only":
        return limits._replace(only_pdf=True)
    return limits._replace(
        images=0 if IMAGE in present else limits.images,
        files=0 if FILE in present else limits.files,
    )


def _suspects(slots: list[OutputSlot], accepted: int) -> Iterator[list[OutputSlot]]:
    """Gives each new attachment alone and then all of them, and then the same for the old ones."""
    new = [slot for slot in slots if slot.item > accepted]
    old = [slot for slot in slots if slot.item <= accepted]
    if new:
        yield from ([slot] for slot in reversed(new[-NEW_SUSPECTS:]))
        yield new
    if old:
        yield from ([slot] for slot in reversed(old[-OLD_SUSPECTS:]))
        yield slots
