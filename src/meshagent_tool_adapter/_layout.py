"""Shares the budget among an output's pieces, and puts them together as the API's item."""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from openai.types.responses.response_input_param import FunctionCallOutput

from ._json.encode import write
from ._model import MAX_TEXT_LENGTH, Budget, Media, Output, Piece, Text
from ._text.cut import cut
from ._text.measure import count_lines, fits, level, sendable, size
from ._text.mentions import mentions_in
from ._text.notices import NOTICE_SIZE, TRUNCATED

FREE_NOTES = 500  # bytes; while the notes are this short they cost the result nothing
MAX_TEXTS = 20  # under a small budget; more are joined, or their notices would crowd them out
MIN_SHARE = 600  # bytes

# Stands for an image that was not opened, because the output had no room for it.
LEFT_OUT = Text("An image was not sent: this output holds no more attachments.", is_note=True)


def allot(pieces: Sequence[Piece], budget: Budget) -> list[tuple[Piece, Budget | None]]:
    """Each piece with its share, or with None if it costs nothing.

    Short texts stay whole, and long ones split the rest.
    """
    if len(pieces) == 1 and isinstance(pieces[0], Text) and not pieces[0].is_note:
        return [(pieces[0], budget)]
    if left_out := sum(piece is LEFT_OUT for piece in pieces):
        note = f"[{left_out} more images were not sent: this output holds no more.]"
        pieces = [*(piece for piece in pieces if piece is not LEFT_OUT), Text(note, is_note=True)]
    texts = [piece for piece in pieces if isinstance(piece, Text)]
    if len(texts) > max(MAX_TEXTS, min(budget.length // MIN_SHARE, budget.lines // 10)):
        pieces = _joined(pieces, keep_json=sum(text.is_json for text in texts) <= 2)
        texts = [piece for piece in pieces if isinstance(piece, Text)]
    notes = "".join(text.text[: FREE_NOTES + 1] for text in texts if text.is_note)
    free = size(notes) <= FREE_NOTES

    def pays(piece: Piece) -> bool:
        return isinstance(piece, Text) and not (free and piece.is_note)

    paying = [text.text for text in texts if pays(text)]
    share = _share(paying, budget) if len(paying) > 1 else budget
    return [(piece, share if pays(piece) else None) for piece in pieces]


def linked(pieces: Sequence[Piece]) -> list[Piece]:
    """Ties a file's attachments to the words in its text that mention them."""
    waiting: list[str] = []
    result: list[Piece] = []
    has_media = any(isinstance(piece, Media) for piece in pieces)
    for piece in pieces:
        if isinstance(piece, Text) and has_media and not piece.is_note:
            waiting += [found[0] for found in mentions_in(piece.text)]
        elif isinstance(piece, Media) and waiting and not piece.mention:
            piece = piece._replace(mention=waiting.pop(0))
        result.append(piece)
    return result


def assemble(pieces: Sequence[Piece]) -> Output:
    """A plain string unless there is media, because some servers take nothing else."""
    if len(pieces) == 1 and isinstance(pieces[0], Text):
        return _final(pieces[0].text)
    texts = [piece.text for piece in pieces if isinstance(piece, Text)]
    wanted = [
        piece._replace(whole=None) if isinstance(piece, Text) else piece
        for piece in pieces
        if isinstance(piece, Text) or not piece.mention or any(piece.mention in t for t in texts)
    ]
    joined = _joined(wanted)
    if all(isinstance(piece, Text) for piece in joined):
        return "".join(_final(piece.text) for piece in joined if isinstance(piece, Text))
    return [
        {"type": "input_text", "text": _final(piece.text)}
        if isinstance(piece, Text)
        else piece.part
        for piece in joined
        if isinstance(piece, Media) or piece.text
    ]


def output_item(tool_call: Any, output: Output) -> FunctionCallOutput:
    item: FunctionCallOutput = {
        "type": "function_call_output",
        "call_id": tool_call.call_id,
        "output": output,
    }
    if (caller := field_of(tool_call, "caller")) is not None:
        item["caller"] = json.loads(write(caller))  # type: ignore[typeddict-unknown-key]
    return item


def field_of(tool_call: Any, name: str) -> Any:
    """A tool call may be any object, and may raise anything for a field that it lacks."""
    try:
        if hasattr(type(tool_call), "__pydantic_fields__"):
            # openai 2.25 keeps some as untyped extras, and a failed getattr on a model is slow.
            return vars(tool_call).get(name) or (tool_call.model_extra or {}).get(name)
        return getattr(tool_call, name)
    except Exception:
        return None


def text_of(output: str | Sequence[Mapping[str, Any]]) -> str:
    if isinstance(output, str):
        return output
    return "\n".join(part.get("text", f"[{part['type']}]") for part in output)


def _share(texts: Sequence[str], budget: Budget) -> Budget:
    ends = [
        text if len(text) <= 2 * budget.length else text[: budget.length] + text[-budget.length :]
        for text in texts
    ]
    sizes, lines = [size(text) for text in ends], [count_lines(text) for text in ends]
    each = Budget(level(sizes, budget.length), level(lines, budget.lines))
    # The first two notices are free. More are paid for, so that the output stays bounded.
    notices = max(0, sum(not fits(text, each) for text in texts) - 2)
    length = level(sizes, budget.length - notices * NOTICE_SIZE)
    return Budget(length, level(lines, budget.lines - notices))


def _final(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH + 2048:  # only a `truncate` override lets this much through
        text = cut(text, Budget(MAX_TEXT_LENGTH, MAX_TEXT_LENGTH), is_cut=TRUNCATED in text)
    return sendable(str.__str__(text))  # a str subclass would drag its attributes into the history


def _joined(pieces: Sequence[Piece], *, keep_json: bool = False) -> list[Piece]:
    """Joins neighbours with a line break. Some servers would join them with nothing."""

    def joins(piece: Piece) -> bool:
        return isinstance(piece, Text) and not piece.whole and not (keep_json and piece.is_json)

    joined: list[Piece] = []
    for is_text, run in groupby(pieces, joins):
        if is_text:
            joined.append(Text("\n".join(piece.text for piece in run if isinstance(piece, Text))))
        else:
            joined += run
    return joined
