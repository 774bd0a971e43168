"""Applies a repair: each part that it names gives way to its next best form."""

from typing import Any

from .._base import workers
from .._base.digest import handle_for
from .._base.typed_base import AnyToolAdapter
from .._base.wire import file_in, noun_for, text_part, with_caller
from .._conversation.history import (
    FILES,
    MEDIA,
    Parts,
    calls_answered,
    parts_of,
    text_in,
    with_parts,
    without_mentions,
)
from .._conversation.replay import replay
from .._conversation.turn import ROOM_FOR_NOTES, LearnedLimits, Turn, during
from .._core.conversion import new_conversion
from .._core.options import options_for
from .._json.media import decode
from .._redaction.placeholders import general_form
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter
from ..chunks import FileChunk
from . import second_cut
from .limits import CONTROL_TOKEN
from .notes import SIZES, OldOutput, handle_in, is_a_note, write_note
from .repair import Change, NoteForm, Repair

RESPELLED = "[Spaces were put inside the control tokens above, such as < |end| >.]"

_REMOVED = {"image": "An image", "file": "A file", "text": "Text"}


class Rewriter:
    """Applies the repairs for one refusal, or one pruning."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn.for_replay()
        # A store that hangs would otherwise be waited for at each output.
        self._turn.store = turn.store and turn.store.until_it_fails()
        # An adapter that is not ours would attach the same file again.
        self._adapter = turn.own_adapter or _ours_like(turn.tool_adapter)
        self._turn.tool_adapter = self._turn.own_adapter = self._adapter

    @property
    def has_store_failed(self) -> bool:
        return self._turn.store is not None and self._turn.store.has_failed

    async def apply(self, messages: list[Any], repair: Repair, why: str) -> list[Any]:
        """Makes a repaired history. The items of the given one are not changed."""
        by_item: dict[int, list[Change]] = {}
        for change in repair.changes:
            by_item.setdefault(change.item, []).append(change)
        calls = calls_answered(messages)
        repaired = list(messages)
        with during(self._turn):
            for index, changes in sorted(by_item.items()):
                item, call = messages[index], calls[index]
                made = self._turn.conversation.as_it_was_made(call)
                parts = await self._changed(parts_of(item), changes, made, repair.limits, why)
                repaired[index] = with_caller(with_parts(item, parts), call)
        return repaired

    async def _changed(
        self,
        parts: Parts,
        changes: list[Change],
        call: dict[str, Any],
        limits: LearnedLimits,
        why: str,
    ) -> Parts:
        """Makes all changes to one output."""
        hows = {change.how for change in changes}
        form = next((form for form in SIZES if form in hows), None)
        if "withheld" in hows:
            parts = [text_part(f"[This output was withheld, because {why}]")]
        elif form:
            stay = MEDIA if all(change.keeps_attachments for change in changes) else ()
            going = [part for part in parts if part.get("type") not in stay]
            note = await self._note_on(going, call, form)
            parts = [text_part(note), *(part for part in parts if part.get("type") in stay)]
        elif "reduce" in hows:
            by_part = {change.part: change for change in changes if change.how == "reduce"}
            parts = await self._reduced(parts, by_part, call, limits, why)
        return _respelled(parts) if "respelled" in hows else parts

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
        if files > 1:  # The files share one output's budget.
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
        turn.limits = limits
        file = FileChunk(name=name, mime_type=label, data=data)
        output = await replay(turn, call, file)
        parts = parts_of({"output": output}) if output else []
        # An override may have attached it again.
        is_attached_again = any(part.get("type") in FILES for part in parts)
        return [] if is_attached_again else parts

    async def _note_on(self, parts: Parts, call: dict[str, Any], form: NoteForm) -> str:
        """Stores an output's text, and writes the note that stands for the output."""
        text = text_in({"output": parts})
        handle = None if form == "bare" else await self._handle_for(text)
        attached = {number for number, part in enumerate(parts) if part.get("type") in MEDIA}
        still_true = text_in({"output": without_mentions(parts, attached)})
        note = write_note(OldOutput(still_true, len(attached), call, handle), form)
        conversation = self._turn.conversation
        conversation.marker_by_note[str(note)] = general_form(note.marker)
        if handle:
            conversation.mark(handle, is_untouched=conversation.is_untouched(call.get("call_id")))
        return str(note)

    async def _handle_for(self, text: str) -> str | None:
        """Gives the handle of an output's fullest text, which is stored now if it was not yet."""
        if is_a_note(text):
            return handle_in(text)
        store = self._turn.store
        if not store or not text:
            return None
        pieces = await second_cut.pieces_of(self._turn, text)
        contents = [piece for piece in pieces if not piece.is_note]
        if len(contents) == 1 and contents[0].handle:
            return contents[0].handle
        # The text is stored as it was sent, so it keeps any handles that it has.
        handle = await workers.by_size(len(text), handle_for, text)
        is_stored = await store.put({handle: text})
        return handle if is_stored else None


def _ours_like(adapter: AnyToolAdapter) -> Adapter:
    """Makes one of our adapters with the limits of another."""
    try:
        length, lines = adapter.max_tool_call_length, adapter.max_tool_call_lines
        return Adapter(max_tool_call_length=length, max_tool_call_lines=lines)
    except (AttributeError, TypeError):  # The host's adapter never called MeshAgent's constructor.
        return Adapter()


def _respelled(parts: Parts) -> Parts:
    """Puts spaces inside each control token, and says so."""
    parts = list(parts)
    for number, part in enumerate(parts):
        text = part.get("text")
        if isinstance(text, str) and CONTROL_TOKEN.search(text):
            text = CONTROL_TOKEN.sub(r"< \1\2\1 >", text)
            parts[number] = text_part(f"{text}\n{RESPELLED}")
    return parts
