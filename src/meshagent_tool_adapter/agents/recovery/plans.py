"""Lists the repairs that might answer a refusal, the least costly first."""

from collections.abc import Iterator
from typing import Any

from meshagent.agents.adapter import DEFAULT_MAX_TOOL_CALL_LENGTH

from ..._base.wire import FILE, IMAGE, attached_bytes
from ..._core.turn import LearnedLimits
from ..outputs import FILES, IMAGES, MEDIA, TEXTS, OutputSlot, last_call, parts_of, tool_parts
from ..refusals import Refusal
from . import tries
from .limits import one, over, total
from .repair import Change, Repair, reducing

NEW_SUSPECTS = 8  # how many attachments of the latest round are tried one by one
OLD_SUSPECTS = 3  # and how many that the API has accepted before


def candidates(messages: list[Any], limits: LearnedLimits, refusal: Refusal) -> Iterator[Repair]:
    """Each is an alternative to the one before it."""
    match refusal.complaint:
        case "count" | "bytes":
            found = _totals(messages, refusal, limits)
        case "length":
            found = _lengths(messages, refusal, limits)
        case "unknown":
            found = tries.candidates(messages, limits)
        case "filter":  # trimming an output until it passes would be a way around the filter
            found = iter([tries.withholding(messages, limits)])
        case "window":
            found = iter(())
        case _:
            found = _attachments(messages, refusal, limits)
    tried: list[set[Change]] = [set()]
    for repair in found:
        if set(repair.changes) not in tried:
            tried.append(set(repair.changes))
            yield repair


def _within(messages: list[Any], limits: LearnedLimits) -> Repair:
    return Repair(over(messages, limits), limits)


def _lengths(messages: list[Any], refusal: Refusal, limits: LearnedLimits) -> Iterator[Repair]:
    """All texts over the limit at once, although the error names only the first."""
    if refusal.limit:
        yield _within(messages, limits._replace(length=refusal.limit))
    texts = tool_parts(messages, TEXTS)
    named = [len(str(p.get("text"))) for at, p in texts.items() if refusal.index in (at.item, None)]
    length = min(max(named, default=0) - 1, 2 * DEFAULT_MAX_TOOL_CALL_LENGTH)
    while length >= 200:
        yield _within(messages, limits._replace(length=length))
        length //= 2
    if refusal.index is not None:
        yield Repair(
            reducing(at for at in tool_parts(messages) if at.item == refusal.index), limits
        )


def _totals(messages: list[Any], refusal: Refusal, limits: LearnedLimits) -> Iterator[Repair]:
    """Just enough to meet a stated limit; failing that, half of what is left each time."""
    says, counting = refusal.reason.lower(), refusal.complaint == "count"
    kinds: tuple[str, ...] = IMAGES if "image" in says else FILES
    if not counting and (("image" in says) == ("file" in says) or not tool_parts(messages, kinds)):
        kinds = MEDIA
    names = {IMAGES: "image_bytes", FILES: "file_bytes", MEDIA: "attached_bytes"}
    name = ("images" if kinds == IMAGES else "files") if counting else names[kinds]
    held = total(messages, kinds, one if counting else attached_bytes)

    steps = []
    if (limit := refusal.limit) is not None:
        # A server may count bytes as base64, or count the rest of the request too.
        scale = min(1, held / refusal.sent) if refusal.sent else 1
        steps = [limit] if counting else [int(limit * max(scale, 0.5)), int(limit * 0.72)]
    steps = [step for step in steps if step < held]
    while (last := steps[-1] if steps else held) > 0:
        steps.append(last // 2)
    for step in steps:
        learnt: dict[str, Any] = {name: step} if step or not counting else {f"no_{name}": True}
        yield _within(messages, limits._replace(**learnt))


def _attachments(messages: list[Any], refusal: Refusal, limits: LearnedLimits) -> Iterator[Repair]:
    kinds = {"image": IMAGES, "file": FILES, "pdf only": FILES}.get(refusal.complaint, MEDIA)
    parts, accepted = tool_parts(messages, kinds), last_call(messages)
    general = _within(messages, _lesson(refusal, limits, {part["type"] for part in parts.values()}))
    # A server that took such a part before may mean only one of them, whatever it says.
    if refusal.complaint == "pdf only" or (
        refusal.is_general and all(at.item > accepted for at in parts)
    ):
        yield general
    if refusal.limit:
        for share in (1, 0.75):  # it may count base64
            large = [at for at in parts if attached_bytes(parts[at]) > refusal.limit * share]
            yield Repair(reducing(large), limits)
    if refusal.index is not None:
        count = len(parts_of(messages[refusal.index]))
        if refusal.part is not None and refusal.part < count and not refusal.is_general:
            yield Repair([Change(refusal.index, refusal.part)], limits)
        elif refusal.is_general and refusal.index < accepted:
            yield general  # it took that very part before, so this is another server or model
        own = [at for at in tool_parts(messages) if at.item == refusal.index]
        yield from (Repair(reducing(places), limits) for places in _suspects(own, accepted))
        if not refusal.is_general:
            yield Repair([Change(refusal.index, number) for number in range(count)], limits)
    for places in _suspects(list(parts), accepted):
        is_all = refusal.is_general and len(places) == len(parts)
        yield general if is_all else Repair(reducing(places), limits)
    yield general


def _lesson(refusal: Refusal, limits: LearnedLimits, present: set[str]) -> LearnedLimits:
    if not refusal.is_general:
        return limits
    if refusal.complaint == "strings":
        return limits._replace(only_strings=True)
    if refusal.complaint == "pdf only":
        return limits._replace(only_pdf=True)
    no_images, no_files = limits.no_images or IMAGE in present, limits.no_files or FILE in present
    return limits._replace(no_images=no_images, no_files=no_files)


def _suspects(places: list[OutputSlot], accepted: int) -> Iterator[list[OutputSlot]]:
    """For an error that names no attachment: each alone, newest first, and then all of them."""
    new = [place for place in places if place.item > accepted]
    old = places[: len(places) - len(new)]
    for group, singles, everything in ((new, NEW_SUSPECTS, new), (old, OLD_SUSPECTS, places)):
        yield from ([place] for place in group[::-1][:singles])
        if group:
            yield everything
