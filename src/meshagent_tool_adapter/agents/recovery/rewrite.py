"""Applies a repair: each part that it names gives way to its next best form."""

import re
from typing import Any, NamedTuple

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
from ..._core.turn import ROOM_FOR_NOTICES, LearnedLimits, Turn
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
_REMOVED = {"image": "An image", "file": "A file", "text": "Text"}


class Rewriter:
    def __init__(self, turn: Turn, context: AgentSessionContext) -> None:
        self._context = context
        self._budget = turn.budget
        adapter = turn.tool_adapter
        if not isinstance(adapter, Adapter):  # it would attach the same file again
            adapter = Adapter(
                max_tool_call_length=adapter.max_tool_call_length,
                max_tool_call_lines=adapter.max_tool_call_lines,
            )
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
            elif "erased" in hows:
                parts = [text_part(ERASED)]
            elif "removed" in hows:
                parts = [text_part(await self._note_on(parts, call))]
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
        if files > 1:  # they share one output's budget
            budget = options_for(self._adapter, None).max_tool_call_length
            share = budget // files + ROOM_FOR_NOTICES
            limits = limits._replace(length=min(share, limits.length or share))
        reduced: Parts = []
        follows_a_file = False
        for number, part in enumerate(_without_mentions(parts, set(changes))):
            if follows_a_file and "text" in part:  # the note on what the API reads no longer holds
                part = text_part(_ROWS_NOTE.sub("", str(part["text"])))
            change = changes.get(number)
            is_file = part.get("type") in FILES
            follows_a_file = is_file and change is not None
            if change is None:
                reduced.append(part)
            elif change.keep:
                reduced.append(text_part(await self._cut(str(part["text"]), change.keep)))
            else:
                as_text = await self._as_text(part, call, limits) if is_file else []
                note = f"[{_REMOVED[noun_for(part)]} was removed, because {why}]"
                reduced += as_text or [text_part(note)]
        return reduced

    async def _cut(self, text: str, keep: int) -> str:
        call = new_call(self._adapter, None, self._context)
        lines = max(call.options.budget.lines, text.count("\n", 0, keep) + 1)
        return text_of(await pipeline.cut_again(call, text, Budget(keep, lines)))

    async def _as_text(
        self, part: dict[str, Any], call: dict[str, Any], limits: LearnedLimits
    ) -> Parts:
        """Converts an attached file as if the server took no files. Gives nothing if that fails."""
        name, label, payload = file_in(part)
        try:
            data = await workers.by_size(len(payload), decode, payload)
        except ValueError:
            return []
        if not data:
            return []
        # Pictures of its pages would add to what must shrink.
        is_about_size = limits.attached_bytes is not None
        limits = limits._replace(no_files=True, no_images=limits.no_images or is_about_size)
        turn = Turn(self._adapter, self._budget, limits=limits, source="replayed")
        file = FileChunk(name=name, mime_type=label, data=data)
        output = await replay(turn, self._context, call, file)
        parts = parts_of({"output": output}) if output else []
        is_attached_again = any(part.get("type") in FILES for part in parts)  # by an override
        return [] if is_attached_again else parts

    async def _note_on(self, parts: Parts, call: dict[str, Any]) -> str:
        """Writes the note that stands for a whole output."""
        texts = [str(part["text"]) for part in parts if part.get("text")]
        text, handle = await self._stored(texts)
        attachments = sum(part.get("type") in MEDIA for part in parts)
        held = []
        if text:
            held.append(f"{len(text)} characters")
        if attachments:
            held.append(f"{attachments} attached")
        what = f"The output of {call.get('name', 'the tool')} ({', '.join(held)})"
        return with_handle(f"[{what} was removed to make room in the context window.]", handle)

    async def _stored(self, texts: list[str]) -> tuple[str, str | None]:
        """Gives an output's fullest text, and the handle by which it can be read back, if any."""
        text = "\n".join(texts)
        store = new_call(self._adapter, None, self._context).store
        if not store or not text:
            return text, None
        pieces = [piece for each in texts for piece in pieces_of(each)]
        handles = [piece.handle for piece in pieces if piece.handle]
        if len(handles) == 1 and _is_all(pieces):
            whole = await store.get(handles[0])
            if whole:
                return whole, handles[0]
        # Stored as it stands, it keeps any handles that it has.
        handle = await workers.by_size(len(text), handle_for, text)
        is_stored = await store.put({handle: text})
        return text, handle if is_stored else None


def _is_all(pieces: list[Text]) -> bool:
    """Whether what is stored is all that the output said, apart from notes."""
    return all((piece.handle and not piece.has_streams) or piece.is_note for piece in pieces)


def _respelled(parts: Parts) -> Parts:
    """Puts spaces inside each control token, and says so."""
    parts = list(parts)
    for number, part in enumerate(parts):
        text = part.get("text")
        if isinstance(text, str) and CONTROL_TOKEN.search(text):
            text = CONTROL_TOKEN.sub(r"< \1\2\1 >", text)
            parts[number] = text_part(f"{text}\n{RESPELLED}")
    return parts


class _Mention(NamedTuple):
    part: int  # the text in which it stands
    words: re.Match[str]


def _without_mentions(parts: Parts, gone: set[int]) -> Parts:
    """Makes a text that says "image 1 is attached" stop saying so when that image goes."""
    waiting: list[_Mention] = []  # attachments follow in the order of their mentions
    still_attached: dict[_Mention, int] = {}  # of the pictures that a mention stands for
    for number, part in enumerate(parts):
        if part.get("type") not in MEDIA:
            waiting += [_Mention(number, found) for found in mentions_in(str(part.get("text")))]
        elif waiting and waiting[0].words["noun"] in str(part["type"]):
            said = waiting.pop(0)
            if number in gone:
                count = still_attached.get(said, int(said.words["count"] or 1))
                still_attached[said] = count - 1
    parts = list(parts)
    for (number, found), count in reversed(still_attached.items()):  # so that places stay true
        text = parts[number]["text"]
        words = mention(found["noun"], found["number"], count)
        parts[number] = text_part(text[: found.start()] + words + text[found.end() :])
    return parts
