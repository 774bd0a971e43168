"""The default cut: JSON by its structure, and other text by its lines."""

import re
from typing import Any

from meshagent.api.messaging import Content

from ._json.encode import Encoder
from ._json.parse import parse, resembles_json
from ._json.shrink import shrink
from ._model import Budget, Text
from ._pool import by_size
from ._scope import Scope
from ._text.cut import cut, within
from ._text.notices import TRUNCATED, handles_in, without_notice
from .chunks import JsonChunk, TextChunk

SLACK = 4096  # what a result that was cut before may have beyond the budget

_LABEL = re.compile(r"[^\[{\r\n]{1,200}: (?=[\[{])")  # such as "Error: "


def _shorten(piece: Text, budget: Budget) -> str:
    text = piece.text
    if within(text, budget, is_cut=piece.is_cut):
        return text
    key = id(text), budget.length, budget.lines
    if budget.memo and key in budget.memo:
        return str(budget.memo[key][1])
    kept = _as_json(piece, budget) or cut(text, budget, is_cut=piece.is_cut)
    if budget.memo is not None:
        budget.memo[key] = text, kept  # held, so that its id is not used again
    return kept


async def shortened(piece: Text, share: Budget, handle: str | None) -> str:
    return await by_size(len(piece.text), _shorten, piece, share._replace(handle=handle))


async def prepared(piece: Text, share: Budget, handle: str | None) -> tuple[Content, Budget]:
    """What to hand to an override of `truncate`. The slow work is left in the budget's memo."""
    share = share._replace(handle=handle, memo={})
    return await by_size(len(piece.text), _prepare, piece, share), share


def _prepare(piece: Text, budget: Budget) -> Content:
    if piece.is_json and not within(piece.text, budget, is_cut=piece.is_cut):
        try:
            value = parse(piece.text)
        except ValueError:
            pass
        else:
            shrink(value, budget)
            return JsonChunk(json=value)
    _shorten(piece, budget)
    return TextChunk(text=piece.text)


def truncated(content: Content, scope: Scope) -> Content:
    """What the default `truncate` returns."""
    if (budget := scope.budget) is None:
        return content
    # Up to this size, a notice in it is taken for that of an earlier cut.
    is_verbatim = source_of(content) is scope.verbatim
    longest_cut = 0 if is_verbatim else scope.options.budget.length + SLACK
    if isinstance(content, TextChunk):
        is_cut = len(content.text) <= longest_cut and TRUNCATED in content.text
        text = _shorten(Text(content.text, is_cut=is_cut), budget)
        return content if text is content.text else TextChunk(text=text)
    if not isinstance(content, JsonChunk):
        return content
    data = Encoder().measure(content.json, max(budget.length, longest_cut))
    if data and len(data) <= budget.length:
        return content
    if data and TRUNCATED.encode() in data:
        return JsonChunk(json=parse(_shorten(Text(data.decode(), True, is_cut=True), budget)))
    return JsonChunk(json=parse(shrink(content.json, budget)))


def source_of(content: Content) -> Any:
    return getattr(content, "text", None) or getattr(content, "json", None)


def _as_json(piece: Text, budget: Budget) -> str | None:
    text = piece.text
    if not piece.is_json and not text[-99:].rstrip().endswith(("}", "]")):
        return None
    label = found[0] if (found := _LABEL.match(text)) and text[0] != '"' else ""
    if not piece.is_json and not resembles_json(text[len(label) : len(label) + 2048]):
        return None
    if piece.is_cut:
        budget = budget._replace(handle=next(iter(handles_in(text)), None))
        text = without_notice(text)
    try:
        value = parse(text[len(label) :])
    except ValueError:
        return None
    budget = budget._replace(length=max(1, budget.length - len(label)))
    kept = shrink(value, budget, stored=text if budget.handle else None, is_cut=piece.is_cut)
    return piece.text if piece.is_cut and TRUNCATED not in kept else label + kept
