"""Applies a repair: each part that it names gives way to its next best form."""

from typing import Any

from .._base import workers
from .._base.digest import handle_for
from .._base.wire import file_in, noun_for, text_part, with_caller
from .._core.conversion import new_conversion
from .._core.history import FILES, MEDIA, Parts, call_of, parts_of, with_parts, without_mentions
from .._core.options import options_for
from .._core.pieces import Text
from .._core.placeholders import general_form
from .._core.replay import replay
from .._core.turn import ROOM_FOR_NOTES, LearnedLimits, Turn
from .._cutters.notices import OFFERS_A_HANDLE, how_to_read
from .._json.media import decode
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ..chunks import FileChunk
from . import second_cut
from .limits import CONTROL_TOKEN
from .repair import Change, Repair

RESPELLED = "[Spaces were put inside the control tokens above, such as < |end| >.]"

_REMOVED = {"image": "An image", "file": "A file", "text": "Text"}


class Rewriter:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        adapter = turn.tool_adapter
        if not isinstance(adapter, Adapter):  # another adapter would attach the same file again
            try:
                length, lines = adapter.max_tool_call_length, adapter.max_tool_call_lines
                adapter = Adapter(max_tool_call_length=length, max_tool_call_lines=lines)
            except (AttributeError, TypeError):  # that adapter never called MeshAgent's constructor
                adapter = Adapter()
        self._adapter = adapter

    async def apply(self, messages: list[Any], repair: Repair, why: str) -> list[Any]:
        """Makes a repaired history. The items of the given one are not changed."""
        repaired = list(messages)
        for index in sorted({change.item for change in repair.changes}):
            item = messages[index]
            call = call_of(messages[:index], item.get("call_id"))
            changes = [change for change in repair.changes if change.item == index]
            hows = {change.how for change in changes}
            parts = parts_of(item)
            if "withheld" in hows:
                parts = [text_part(f"[This output was withheld, because {why}]")]
            elif "erased" in hows or "removed" in hows:
                stay = MEDIA if all(change.keeps_attachments for change in changes) else ()
                going = [part for part in parts if part.get("type") not in stay]
                note = await self._note_on(going, call, is_brief="erased" in hows)
                parts = [text_part(note), *(part for part in parts if part.get("type") in stay)]
            elif "reduce" in hows:
                by_part = {change.part: change for change in changes if change.how == "reduce"}
                parts = await self._reduced(parts, by_part, call, repair.limits, why)
            if "respelled" in hows:
                parts = _respelled(parts)
            repaired[index] = with_caller(with_parts(item, parts), call)
        return repaired

    async def _reduced(
        self,
        parts: Parts,
        changes: dict[int, Change],
        call: dict[str, Any],
        limits: LearnedLimits,
        why: str,
    ) -> Parts:
        """Cuts a text, turns a file into its text, or leaves a note in a part's place."""
        files = sum(parts[number].get("type") in FILES for number in changes)
        if files > 1:  # the files share one output's budget
            budget = options_for(self._adapter, None, self._turn).max_tool_call_length
            share = budget // files + ROOM_FOR_NOTES
            limits = limits._replace(length=min(share, limits.length or share))
        reduced: Parts = []
        for number, part in enumerate(without_mentions(parts, set(changes))):
            change = changes.get(number)
            is_file = part.get("type") in FILES
            if change is None:
                reduced.append(part)
            elif change.keep and not is_file:
                reduced.append(text_part(await self._cut(str(part["text"]), change.keep)))
            else:
                as_text = await self._as_text(part, change, call, limits) if is_file else []
                note = f"[{_REMOVED[noun_for(part)]} was removed, because {why}]"
                reduced += as_text or [text_part(note)]
        return reduced

    async def _cut(self, text: str, keep: int) -> str:
        conversion = new_conversion(self._adapter, None, self._turn.context)
        return await second_cut.cut(conversion, text, keep)

    async def _as_text(
        self, part: dict[str, Any], change: Change, call: dict[str, Any], limits: LearnedLimits
    ) -> Parts:
        """Converts an attached file as if the server took no files. Gives nothing if that fails."""
        name, label, payload = file_in(part)
        try:
            data = await workers.by_size(len(payload), decode, payload)
        except ValueError:
            return []
        if not data:
            return []
        limits = limits._replace(files=0)
        if change.keep:
            limits = limits._replace(length=min(change.keep, limits.length or change.keep))
        if change.keep or limits.attached_bytes is not None:
            # Pictures of the file's pages would add to what must shrink.
            limits = limits._replace(images=0)
        turn = self._turn.for_replay()
        turn.tool_adapter, turn.limits = self._adapter, limits
        file = FileChunk(name=name, mime_type=label, data=data)
        output = await replay(turn, call, file)
        parts = parts_of({"output": output}) if output else []
        is_attached_again = any(part.get("type") in FILES for part in parts)  # by an override
        return [] if is_attached_again else parts

    async def _note_on(self, parts: Parts, call: dict[str, Any], is_brief: bool) -> str:
        """Stores an output's text, and writes the note that stands for the output."""
        texts = [str(part["text"]) for part in parts if part.get("text")]
        text, handle = await self._stored(texts)
        attachments = sum(part.get("type") in MEDIA for part in parts)
        if is_brief:
            way_back = f'; {OFFERS_A_HANDLE}"{handle}"' if handle else ""
            note = f"[removed to make room{way_back}]"
        else:
            note = _full_note(call.get("name", "the tool"), text, attachments, handle)
        conversation = self._turn.conversation
        conversation.notes.add(general_form(note))
        if handle:  # so that a later note on this note leads straight to the text
            conversation.sources[handle_for(note)] = [Text("", handle=handle)]
        return note

    async def _stored(self, texts: list[str]) -> tuple[str, str | None]:
        """Gives an output's fullest text, and the handle by which it can be read back, if any."""
        text = "\n".join(texts)
        store = self._turn.store
        if not store or not text:
            return text, None
        pieces = [
            piece for piece in await second_cut.pieces_of(self._turn, text) if not piece.is_note
        ]
        if len(pieces) == 1 and pieces[0].handle:
            return pieces[0].text, pieces[0].handle
        # Stored as it stands, it keeps any handles that it has.
        handle = await workers.by_size(len(text), handle_for, text)
        is_stored = await store.put({handle: text})
        return text, handle if is_stored else None


def _full_note(tool: str, text: str, attachments: int, handle: str | None) -> str:
    held = []
    if text:
        held.append(f"{len(text)} characters")
    if attachments:
        held.append(f"{attachments} attached")
    what = f"The output of {tool} ({', '.join(held)})"
    return f"[{what} was removed to make room in the context window.{how_to_read(handle)}]"


def _respelled(parts: Parts) -> Parts:
    """Puts spaces inside each control token, and says so."""
    parts = list(parts)
    for number, part in enumerate(parts):
        text = part.get("text")
        if isinstance(text, str) and CONTROL_TOKEN.search(text):
            text = CONTROL_TOKEN.sub(r"< \1\2\1 >", text)
            parts[number] = text_part(f"{text}\n{RESPELLED}")
    return parts
