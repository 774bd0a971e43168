"""Applies a repair: each part that it names gives way to its next best form."""

import re
from typing import Any

from meshagent.agents.adapter import ToolResponseAdapter
from meshagent.agents.context import AgentSessionContext

from ... import _pool
from ..._json.media import decode
from ..._model import Budget, Text
from ..._text.mentions import mention, mentions_in
from ..._text.notices import ROWS_READ, TRUNCATED, handles_in, offer
from ..._turn import Limits
from ...adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ...chunks import FileChunk
from ..replay import replay
from .history import FILES, MEDIA, WHOLE, Place, Repair, call_of, parts_of

type _Parts = list[dict[str, Any]]

_ROWS_NOTE = re.compile(rf"\A\[{ROWS_READ}.*\]\n?")


class Rewriter:
    def __init__(self, tool_adapter: ToolResponseAdapter, context: AgentSessionContext) -> None:
        self._context = context
        if not isinstance(tool_adapter, Adapter):  # it would attach the same file again
            length, lines = tool_adapter.max_tool_call_length, tool_adapter.max_tool_call_lines
            tool_adapter = Adapter(max_tool_call_length=length, max_tool_call_lines=lines)
        self._adapter = tool_adapter

    async def apply(self, messages: list[Any], repair: Repair, why: str) -> list[Any]:
        """A repaired history. The items of the given one are not changed."""
        repaired = list(messages)
        for index in sorted({place.item for place in repair.places}):
            item, places = messages[index], {p.part: p for p in repair.places if p.item == index}
            call = call_of(messages[:index], item.get("call_id"))
            if WHOLE in places:
                parts = [_text(await self._note_on(parts_of(item), call))]
            else:
                parts = await self._changed(parts_of(item), places, call, repair.limits, why)
            only_text = all(part.get("type") == "input_text" for part in parts)
            output = "\n".join(str(part.get("text")) for part in parts) if only_text else parts
            repaired[index] = {**item, "output": output}
        return repaired

    async def _changed(
        self,
        parts: _Parts,
        places: dict[int, Place],
        call: dict[str, Any],
        limits: Limits,
        why: str,
    ) -> _Parts:
        files = sum(parts[number].get("type") in FILES for number in places)
        if files > 1:  # they share one output's budget
            share = self._adapter.max_tool_call_length // files + 1024
            limits = limits._replace(length=min(share, limits.length or share))
        changed: _Parts = []
        after_file = False
        for number, part in enumerate(_without_mentions(parts, set(places))):
            if after_file and "text" in part:  # what the API would have read of it no longer holds
                part = _text(_ROWS_NOTE.sub("", str(part["text"])))
            place, kind = places.get(number), part.get("type")
            after_file = bool(place) and kind in FILES
            if place is None:
                changed += [part] if part.get("text") != "" else []
            elif place.keep:
                changed.append(_text(await self._cut(str(part["text"]), place.keep)))
            elif kind in FILES and (converted := await self._as_text(part, call, limits)):
                changed += converted
            else:
                what = {"input_image": "An image", "input_file": "A file"}.get(str(kind), "Text")
                changed.append(_text(f"[{what} was removed, because {why}]"))
        return changed

    async def _cut(self, text: str, keep: int) -> str:
        scope = self._adapter._scope_for_call(None, self._context)
        # With several handles, the text is stored as it stands, and so keeps them all.
        piece = Text(text, is_cut=TRUNCATED in text and len(handles_in(text)) <= 1)
        if piece.is_cut and scope.shelf and not handles_in(text):
            piece = Text(text)
        share = Budget(keep, max(scope.options.budget.lines, text.count("\n", 0, keep) + 1))
        kept = await self._adapter._cut_to_share(piece, share, scope)
        return kept.text if isinstance(kept, Text) else text

    async def _as_text(self, part: dict[str, Any], call: dict[str, Any], limits: Limits) -> _Parts:
        label, _, payload = str(part.get("file_data")).removeprefix("data:").partition(";base64,")
        try:
            data = await _pool.by_size(len(payload), decode, payload)
        except ValueError:
            return []
        file = FileChunk(name=str(part.get("filename", "")), mime_type=label, data=data)
        # Pictures of its pages would add to what must shrink.
        by_size = limits.attached_bytes is not None
        limits = limits._replace(no_files=True, no_images=limits.no_images or by_size)
        output = data and await replay(self._adapter, self._context, call, file, limits)
        parts = parts_of({"output": output}) if output else []
        return [] if any(part.get("type") in FILES for part in parts) else parts

    async def _note_on(self, parts: _Parts, call: dict[str, Any]) -> str:
        """What stands for a whole output."""
        text = "\n".join(str(part["text"]) for part in parts if part.get("text"))
        media = sum(part.get("type") in MEDIA for part in parts)
        shelf, handle = self._adapter._scope_for_call(None, self._context).shelf, None
        if shelf and text:
            handles = handles_in(text)
            whole = await shelf.fetch(handles[0]) if len(handles) == 1 else None
            text = whole or text
            handle = handles[0] if whole else await shelf.handle_for(text)
        held = [f"{len(text)} characters"] * bool(text) + [f"{media} attached"] * bool(media)
        name = call.get("name", "the tool")
        note = (
            f"[The output of {name} ({', '.join(held)}) was removed to make room in the context "
            f"window.{offer(handle)}]"
        )
        return await shelf.keep(text, handle, note) if shelf and handle else note


def _without_mentions(parts: _Parts, gone: set[int]) -> _Parts:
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
        parts[number] = _text(text[: found.start()] + words + text[found.end() :])
    return parts


def _text(text: str) -> dict[str, Any]:
    return {"type": "input_text", "text": text}
