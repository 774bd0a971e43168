"""Applies a repair: each part that it names gives way to its next best form."""

import re
from typing import Any

from meshagent.agents.context import AgentSessionContext

from ..._base import workers
from ..._base.digest import handle_for
from ..._base.mentions import mention, mentions_in
from ..._base.model import Budget
from ..._base.wire import SHEET_ROWS_NOTE, file_in, noun_for, text_of, text_part, with_caller
from ..._core import pipeline
from ..._core.assemble import pieces_of
from ..._core.model import Text
from ..._core.options import new_call, options_for
from ..._core.turn import LearnedLimits, Turn
from ..._cutters.notices import with_handle
from ..._json.media import decode
from ...adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ...chunks import FileChunk
from ..outputs import FILES, MEDIA, Parts, call_of, parts_of, with_parts
from ..replay import replay
from .repair import Change, Repair
from .tries import CONTROL_TOKEN

ERASED = "[removed to make room]"
RESPELLED = "[Spaces were put inside the control tokens above, such as < |end| >.]"

_ROWS_NOTE = re.compile(rf"\A(?:\[{SHEET_ROWS_NOTE}.*\]\n?)+")


class Rewriter:
    def __init__(self, turn: Turn, context: AgentSessionContext) -> None:
        self._context, self._budget, tool_adapter = context, turn.budget, turn.tool_adapter
        if not isinstance(tool_adapter, Adapter):  # it would attach the same file again
            length, lines = tool_adapter.max_tool_call_length, tool_adapter.max_tool_call_lines
            tool_adapter = Adapter(max_tool_call_length=length, max_tool_call_lines=lines)
        self._adapter = tool_adapter

    async def apply(self, messages: list[Any], repair: Repair, why: str) -> list[Any]:
        """A repaired history. The items of the given one are not changed."""
        repaired = list(messages)
        for index in sorted({change.item for change in repair.changes}):
            item, changes = messages[index], [c for c in repair.changes if c.item == index]
            call, parts = call_of(messages[:index], item.get("call_id")), parts_of(item)
            hows = {change.how for change in changes}
            if "withheld" in hows:
                parts = [text_part(f"[This output was withheld, because {why}]")]
            elif "erased" in hows:
                parts = [text_part(ERASED)]
            elif "removed" in hows:
                parts = [text_part(await self._note_on(parts, call))]
            elif reduced := {change.part: change for change in changes if change.how == "reduce"}:
                parts = await self._changed(parts, reduced, call, repair.limits, why)
            item = with_parts(item, _respelled(parts) if "respelled" in hows else parts)
            repaired[index] = with_caller(item, call)
        return repaired

    async def _changed(
        self,
        parts: Parts,
        places: dict[int, Change],
        call: dict[str, Any],
        limits: LearnedLimits,
        why: str,
    ) -> Parts:
        files = sum(parts[number].get("type") in FILES for number in places)
        if files > 1:  # they share one output's budget
            share = options_for(self._adapter, None).max_tool_call_length // files + 1024
            limits = limits._replace(length=min(share, limits.length or share))
        changed: Parts = []
        after_file = False
        for number, part in enumerate(_without_mentions(parts, set(places))):
            if after_file and "text" in part:  # what the API would have read of it no longer holds
                part = text_part(_ROWS_NOTE.sub("", str(part["text"])))
            place, kind = places.get(number), part.get("type")
            after_file = bool(place) and kind in FILES
            if place is None:
                changed.append(part)
            elif place.keep:
                changed.append(text_part(await self._cut(str(part["text"]), place.keep)))
            elif kind in FILES and (converted := await self._as_text(part, call, limits)):
                changed += converted
            else:
                what = {"image": "An image", "file": "A file", "text": "Text"}[noun_for(part)]
                changed.append(text_part(f"[{what} was removed, because {why}]"))
        return changed

    async def _cut(self, text: str, keep: int) -> str:
        call = new_call(self._adapter, None, self._context)
        budget = Budget(keep, max(call.options.budget.lines, text.count("\n", 0, keep) + 1))
        return text_of(await pipeline.cut_again(call, text, budget))

    async def _as_text(
        self, part: dict[str, Any], call: dict[str, Any], limits: LearnedLimits
    ) -> Parts:
        name, label, payload = file_in(part)
        try:
            data = await workers.by_size(len(payload), decode, payload)
        except ValueError:
            return []
        file = FileChunk(name=name, mime_type=label, data=data)
        # Pictures of its pages would add to what must shrink.
        by_size = limits.attached_bytes is not None
        limits = limits._replace(no_files=True, no_images=limits.no_images or by_size)
        turn = Turn(self._adapter, self._budget, limits=limits, source="replayed")
        output = data and await replay(turn, self._context, call, file)
        parts = parts_of({"output": output}) if output else []
        return [] if any(part.get("type") in FILES for part in parts) else parts

    async def _note_on(self, parts: Parts, call: dict[str, Any]) -> str:
        """What stands for a whole output."""
        text = "\n".join(str(part["text"]) for part in parts if part.get("text"))
        media = sum(part.get("type") in MEDIA for part in parts)
        store, handle = new_call(self._adapter, None, self._context).store, None
        if store and text:
            pieces = [
                piece for part in parts if part.get("text") for piece in pieces_of(part["text"])
            ]
            handles = [piece.handle for piece in pieces if piece.handle]
            if len(handles) == 1 and _is_all(pieces) and (whole := await store.get(handles[0])):
                text, handle = whole, handles[0]
            else:  # stored as it stands, it keeps any handles that it has
                handle = await workers.by_size(len(text), handle_for, text)
                handle = handle if await store.put({handle: text}) else None
        held = [f"{len(text)} characters"] * bool(text) + [f"{media} attached"] * bool(media)
        what = f"The output of {call.get('name', 'the tool')} ({', '.join(held)})"
        return with_handle(f"[{what} was removed to make room in the context window.]", handle)


def _is_all(pieces: list[Text]) -> bool:
    """Whether what is stored is all that the output said, apart from notes."""
    return all((piece.handle and not piece.has_streams) or piece.is_note for piece in pieces)


def _respelled(parts: Parts) -> Parts:
    parts = list(parts)
    for number, part in enumerate(parts):
        if isinstance(text := part.get("text"), str) and CONTROL_TOKEN.search(text):
            text = CONTROL_TOKEN.sub(r"< \1\2\1 >", text)
            parts[number] = text_part(f"{text}\n{RESPELLED}")
    return parts


def _without_mentions(parts: Parts, gone: set[int]) -> Parts:
    """Text that says "image 1 is attached" stops saying so when that image goes."""
    waiting: list[tuple[int, re.Match[str]]] = []
    left: dict[tuple[int, re.Match[str]], int] = {}
    for number, part in enumerate(parts):
        if part.get("type") not in MEDIA:
            waiting += [(number, found) for found in mentions_in(str(part.get("text")))]
        elif waiting and waiting[0][1][1] in str(part["type"]):
            said = waiting.pop(0)
            if number in gone:
                left[said] = left.get(said, int(said[1][3] or 1)) - 1
    parts = list(parts)
    for (number, found), count in reversed(left.items()):
        text = parts[number]["text"]
        words = mention(found[1], found[2], count)
        parts[number] = text_part(text[: found.start()] + words + text[found.end() :])
    return parts
