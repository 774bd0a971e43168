"""Gathers the parts of one tool output and holds them to one budget."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from meshagent.api.messaging import Content
from openai.types.responses import ResponseFunctionCallOutputItemListParam
from openai.types.responses.response_input_param import FunctionCallOutput

from ._json import images
from ._json.encode import encode, to_value
from ._parts import (
    MAX_ATTACHED_BYTES,
    MAX_ATTACHMENTS,
    MAX_TEXT_LENGTH,
    Attachment,
    MaybeJson,
    Part,
    attached_bytes,
    json_chunk,
)
from ._text import Budget, cut, fits, sendable, share
from .chunks import ErrorChunk, FileChunk, JsonChunk, LinkChunk, TextChunk
from .store import OutputStore

FREE_NOTES = 500  # bytes; while the notes are this short they cost the result nothing
MAX_TEXTS = 20  # more are joined before they are cut, or the notices would crowd them out

_NOTES = Budget(FREE_NOTES, FREE_NOTES)
_STRUCTURED = (JsonChunk, LinkChunk, MaybeJson, FileChunk)

# The overridable methods keep stock's signatures, so this is how they learn of the call in hand.
current_output: ContextVar["Output | None"] = ContextVar("current_output", default=None)


@dataclass(slots=True)
class _Text:
    text: str
    is_json: bool = False
    is_note: bool = False


@dataclass(slots=True)
class Output:
    """The callables are the adapter's methods, so that overrides take effect here."""

    render: Callable[..., Awaitable[Any]]
    open_file: Callable[..., Awaitable[Sequence[Part] | Part]]
    truncate: Callable[..., Content]
    budget: Budget  # while a text is being cut, its share
    parts: list[_Text | Attachment]
    store: OutputStore | None = None
    conversation: str | None = None
    attachments: int = 0
    space: int = MAX_ATTACHED_BYTES  # what can still be attached
    left_out: int = 0

    async def add(self, chunk: Content) -> None:
        if type(chunk) is TextChunk or not isinstance(chunk, _STRUCTURED):  # ABC checks are slow
            self.parts.append(_Text(as_text(await self.render(response=chunk))))
        elif not isinstance(chunk, FileChunk):
            self.parts += await self._json(chunk)
        elif self.space or not chunk.mime_type.startswith("image/"):
            self.parts += await self._open(chunk)
        else:
            self.left_out += 1

    async def mark_as_error(self, format_error: Callable[..., Awaitable[str]]) -> None:
        if not self.parts or not isinstance(first := self.parts[0], _Text):
            first = _Text("the tool reported a failure")
            self.parts.insert(0, first)
        self.parts[0] = _Text(as_text(await format_error(response=ErrorChunk(text=first.text))))

    async def finish(self) -> str | ResponseFunctionCallOutputItemListParam:
        """A plain string unless there is media, because some servers take nothing else."""
        if len(self.parts) == 1 and isinstance(only := self.parts[0], _Text) and not only.is_note:
            return _final(await self._fit(only, self.budget))
        if self.left_out:
            note = f"[{self.left_out} more images were not sent: this output holds no more.]"
            self.parts.append(_Text(note, is_note=True))
        await self._fit_all()
        parts = _join_texts(self.parts)
        if not self.attachments:
            return "".join(_final(part.text) for part in parts if isinstance(part, _Text))
        return [
            {"type": "input_text", "text": _final(part.text)} if isinstance(part, _Text) else part
            for part in parts
            if not isinstance(part, _Text) or part.text
        ]

    async def _open(self, file: FileChunk) -> list[_Text | Attachment]:
        found = await self.open_file(response=file)
        if isinstance(found, str) or not isinstance(found, Sequence):
            found = [found]
        parts: list[_Text | Attachment] = []
        for part in found:
            if isinstance(part, dict) and (words := part.get("text")) is not None:
                part = TextChunk(text=str(words))  # an override's own input_text part
            if isinstance(part, MaybeJson):
                parts += await self._json(part)
            elif isinstance(part, dict):
                parts.append(part)
                self.attachments += 1
                full = self.attachments >= MAX_ATTACHMENTS
                self.space = 0 if full else max(0, self.space - attached_bytes(part))
            else:
                chunk = TextChunk(text=part) if isinstance(part, str) else part
                text = as_text(await self.render(response=chunk))
                parts.append(_Text(text, is_note=isinstance(part, str)))
        return parts

    async def _json(self, chunk: Content) -> list[_Text | Attachment]:
        """Moves images out. Notes on them take their place, so that the text stays JSON."""
        text = as_text(await self.render(response=chunk))
        pieces, done = [], 0
        attached: list[Attachment] = []
        for number, (start, end, mime_type, payload) in enumerate(images.find_images(text), 1):
            name, notes = f"image {number}", []
            data = await asyncio.to_thread(images.decode, payload)
            for part in await self._open(FileChunk(name=name, mime_type=mime_type, data=data)):
                if isinstance(part, _Text):
                    notes.append(part.text)
                else:
                    attached.append(part)
                    notes.append(f"{name} is attached.")
            pieces += [text[done:start], encode(f"[{' '.join(notes)}]").decode()[1:-1]]
            done = end
        return [_Text("".join([*pieces, text[done:]]) if done else text, is_json=True), *attached]

    async def _fit_all(self) -> None:
        texts = [part for part in self.parts if isinstance(part, _Text)]
        if len(texts) > MAX_TEXTS:
            self.parts = _join_texts(self.parts, keep_json=sum(t.is_json for t in texts) <= 2)
            texts = [part for part in self.parts if isinstance(part, _Text)]
        if fits("".join(t.text[: FREE_NOTES + 1] for t in texts if t.is_note), _NOTES):
            texts = [text for text in texts if not text.is_note]
        budget = share([text.text for text in texts], self.budget) if texts[1:] else self.budget
        for text in texts:
            text.text = await self._fit(text, budget)

    async def _fit(self, part: _Text, budget: Budget) -> str:
        text = part.text
        content: Content = TextChunk(text=text)
        if (part.is_json or self.store) and not fits(text, budget):
            if self.store:
                budget = budget._replace(handle=self.store._new_handle(text))
            if part.is_json:
                content = await _parsed(text)
        self.budget = budget
        kept = as_text(self.truncate(content=content))
        # An override may write a notice of its own, and then nothing can ask for the text.
        if self.store and budget.handle and budget.handle in kept:
            self.store._put(self.conversation, budget.handle, text)
        return kept


def output_item(
    tool_call: Any, output: str | ResponseFunctionCallOutputItemListParam
) -> FunctionCallOutput:
    item: FunctionCallOutput = {
        "type": "function_call_output",
        "call_id": tool_call.call_id,
        "output": output,
    }
    # openai 2.25 keeps this as an untyped extra, and a failed getattr on a model is slow.
    extra = getattr(tool_call, "__pydantic_extra__", None)
    if extra is None:
        caller = getattr(tool_call, "caller", None)
    else:
        caller = extra.get("caller") or vars(tool_call).get("caller")
    if caller is not None:
        item["caller"] = json.loads(encode(caller))  # type: ignore[typeddict-unknown-key]
    return item


def as_text(value: object) -> str:
    """What a formatter, `truncate` or an override returned, as a string."""
    if isinstance(value, str):
        return value
    if isinstance(value, TextChunk):
        return as_text(value.text)
    return encode(value.json if isinstance(value, JsonChunk) else value).decode()


async def _parsed(text: str) -> Content:
    try:
        return json_chunk(await to_value(text))
    except ValueError:
        return TextChunk(text=text)


def _final(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH + 2048:  # only a `truncate` override lets this much through
        text = cut(text, Budget(MAX_TEXT_LENGTH, MAX_TEXT_LENGTH))
    return sendable(str.__str__(text))  # a str subclass would drag its attributes into the history


def _join_texts(
    parts: list[_Text | Attachment], *, keep_json: bool = False
) -> list[_Text | Attachment]:
    """Joins neighbours with a line break. Some servers would join them with nothing."""
    joined: list[_Text | Attachment] = []
    for is_text, run in groupby(
        parts, lambda part: isinstance(part, _Text) and not (keep_json and part.is_json)
    ):
        if is_text:
            joined.append(_Text("\n".join(part.text for part in run if isinstance(part, _Text))))
        else:
            joined += run
    return joined
