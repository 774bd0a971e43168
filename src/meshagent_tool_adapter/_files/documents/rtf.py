"""Prepares an RTF file for the reader, by following the look of its text from group to group."""

import re
import struct
from typing import NamedTuple

from ..symbols import as_drawn, symbol_font
from .marks import DOWN, UP, Look, first

_TOKEN = re.compile(
    rb"(?P<text>\\u(?P<code>-?\d{1,5}) ?(?:\\'\w\w|\?)?|\\'(?P<hex>[0-9a-fA-F]{2})"
    rb"|\\[\\{}~_]|[^\\{}\r\n]+)|\\(?P<word>[a-zA-Z]+|\*)(?P<number>-?\d*) ?|[{}]|\\?.",
    re.DOTALL,
)
_FONT = re.compile(rb"\\f(\d+)(?:\\[a-z]+\d* ?|\{\\\*[^{}]*\}| )*+([^\\{};]+)")
_SYMBOL_FIELD = re.compile(rb'\{\\field\{\\\*\\fldinst[ {]*SYMBOL (\d{2,3}) \\\\f "([^"]+)"')
_CHECK_BOX = re.compile(rb"\{\\field\b(?:[^\\]++|\\(?!field|fldrslt|formfield))*+\\formfield[^}]*")
_NOT_TEXT = (b"*", b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict")
_BREAKS = (b"par", b"cell", b"row", b"sect", b"line")
_SCRIPTS = {b"super": UP, b"up": UP, b"sub": DOWN, b"dn": DOWN, b"nosupersub": ""}


class _Group(NamedTuple):
    look: Look = Look()
    is_deleted: bool = False
    is_text: bool = True


def prepared(parts: dict[str, bytes]) -> dict[str, bytes]:
    source = parts["rtf"].removeprefix(b"\xef\xbb\xbf")
    table = source.partition(b"\\fonttbl")[2][:100_000].partition(b";}}")[0]
    fonts = {number: symbol_font(name.decode("latin-1")) for number, name in _FONT.findall(table)}
    return {"rtf": _with_fields(_marked(source, fonts))}


def _marked(source: bytes, fonts: dict[bytes, str]) -> bytes:
    groups, marked = [_Group()], Look()
    output, done = bytearray(), 0
    while token := _TOKEN.match(source, done):
        piece, group, done = token[0], groups[-1], token.end()
        if piece == b"{":
            groups.append(group)
        elif piece == b"}":
            groups = groups[:-1] or groups
        elif token["word"] == b"bin":  # raw bytes follow
            done += max(0, int(token["number"].rstrip(b"-") or 0))
            piece = source[token.start() : done]
        elif token["word"]:
            groups[-1] = _after(group, token["word"], token["number"], fonts)
        is_text = group.is_text and token["text"]
        if any(marked) and (groups[-1].look != marked or token["word"] in _BREAKS):
            output += _written(marked.ends()[1])
            marked = Look()
        if is_text and group.is_deleted:
            piece = b"{}"  # which still ends the control word before it
        elif is_text and any(group.look) and piece.strip():
            output += b"" if any(marked) else _written(group.look.ends()[0])
            marked = group.look
            piece = _written(as_drawn(_text(token), marked.font)) if marked.font else piece
        output += piece
    return bytes(output)


def _after(group: _Group, word: bytes, number: bytes, fonts: dict[bytes, str]) -> _Group:
    is_on = number != b"0"
    if word in _SCRIPTS:
        is_slight = number.isdigit() and int(number) < 6  # half-points
        return group._replace(look=group.look._replace(script="" if is_slight else _SCRIPTS[word]))
    if word == b"f":
        return group._replace(look=group.look._replace(font=fonts.get(number, "")))
    if word == b"v":
        return group._replace(look=group.look._replace(is_hidden=is_on))
    if word == b"deleted":
        return group._replace(is_deleted=is_on)
    if word == b"plain":
        return _Group(is_text=group.is_text)
    if word in (b"footnote", b"shptxt"):
        return group._replace(is_text=True)
    return group._replace(is_text=False) if word in _NOT_TEXT else group


def _with_fields(source: bytes) -> bytes:
    """Writes out the symbols and check boxes that are stored as fields."""

    def symbol(field: re.Match[bytes]) -> bytes:
        font = symbol_font(field[2].decode("latin-1"))
        return _written(as_drawn(chr(int(field[1])), font) if font else "") + field[0]

    def box(field: re.Match[bytes]) -> bytes:
        state = first(rb"\\ffres([01])\b", field[0]) or first(rb"\\ffdefres([01])", field[0])
        return _written(("☒" if state == "1" else "☐") * (rb"\fftype1" in field[0])) + field[0]

    return _CHECK_BOX.sub(box, _SYMBOL_FIELD.sub(symbol, source))


def _text(token: re.Match[bytes]) -> str:
    if token["code"] or token["hex"]:
        return chr(int(token["code"]) & 0xFFFF if token["code"] else int(token["hex"], 16))
    return token[0].removeprefix(b"\\").decode("latin-1")


def _written(text: str) -> bytes:
    units = struct.iter_unpack("<h", text.encode("utf-16-le", "surrogatepass"))
    return rb"{\uc0%s}" % b"".join(rb"\u%d" % unit for (unit,) in units)
