"""Prepares an RTF file for the reader, by following the look of its text from group to group."""

import codecs
import re
import struct
from typing import NamedTuple

from ..symbols import as_drawn, symbol_font
from .marks import DOWN, MIN_SHIFT, UP, Look, check_box
from .xml_parts import Parts

MAX_FONT_TABLE = 100_000  # bytes

# Text (\u181?, \'b5, \{ or plain words), a control word (\up6), a brace, or any other character.
_TOKEN = re.compile(
    rb"(?P<text>\\u(?P<code>-?\d{1,5}) ?(?:\\'\w\w|\?)?|\\'(?P<hex>[0-9a-fA-F]{2})"
    rb"|\\[\\{}~_]|[^\\{}\r\n]+)|\\(?P<word>[a-zA-Z]+|\*)(?P<number>-?\d*) ?|[{}]|\\?.",
    re.DOTALL,
)
# \f1\fcharset2 Symbol;
_FONT = re.compile(rb"\\f(\d+)(?:\\[a-z]+\d* ?|\{\\\*[^{}]*\}| )*+([^\\{};]+)")
_SYMBOL_FIELD = re.compile(rb'\{\\field\{\\\*\\fldinst[ {]*SYMBOL (\d{2,3}) \\\\f "([^"]+)"')
_CHECK_BOX = re.compile(rb"\{\\field\b(?:[^\\]++|\\(?!field|fldrslt|formfield))*+\\formfield[^}]*")
_STATE = re.compile(rb"\\ffres([01])\b")
_DEFAULT_STATE = re.compile(rb"\\ffdefres([01])")
_NOT_TEXT = (b"*", b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict")
_BREAKS = (b"par", b"cell", b"row", b"sect", b"line")
_SCRIPTS = {b"super": UP, b"up": UP, b"sub": DOWN, b"dn": DOWN, b"nosupersub": ""}


class _Group(NamedTuple):
    look: Look = Look()
    is_deleted: bool = False
    is_text: bool = True


def prepare(parts: Parts) -> None:
    source = parts.contents["rtf"].removeprefix(codecs.BOM_UTF8)
    table = source.partition(b"\\fonttbl")[2][:MAX_FONT_TABLE].partition(b";}}")[0]
    fonts = {number: symbol_font(name.decode("latin-1")) for number, name in _FONT.findall(table)}
    parts.contents["rtf"] = _with_fields(_marked(source, fonts))


def _marked(source: bytes, fonts: dict[bytes, str]) -> bytes:
    """Copies the source token by token, and writes a mark wherever the look changes."""
    groups = [_Group()]  # the groups that are open
    open_mark = Look()
    output, done = bytearray(), 0
    while True:
        token = _TOKEN.match(source, done)
        if not token:
            break
        piece, group = token[0], groups[-1]
        done = token.end()
        if piece == b"{":
            groups.append(group)
        elif piece == b"}" and len(groups) > 1:
            groups.pop()
        elif token["word"] == b"bin":  # Raw bytes follow.
            done += max(0, int(token["number"].rstrip(b"-") or 0))
            piece = source[token.start() : done]
        elif token["word"]:
            groups[-1] = _after(group, token["word"], token["number"], fonts)

        if any(open_mark) and (groups[-1].look != open_mark or token["word"] in _BREAKS):
            output += _written(open_mark.closing)
            open_mark = Look()
        is_text = group.is_text and token["text"]
        if is_text and group.is_deleted:
            piece = b"{}"  # An empty group still ends the control word before it.
        elif is_text and any(group.look) and piece.strip():
            if not any(open_mark):
                output += _written(group.look.opening)
            open_mark = group.look
            if group.look.font:
                piece = _written(as_drawn(_text(token), group.look.font))
        output += piece
    return bytes(output)


def _after(group: _Group, word: bytes, number: bytes, fonts: dict[bytes, str]) -> _Group:
    """Gives the group's state after a control word."""
    is_on = number != b"0"
    if word in _SCRIPTS:
        is_slight = number.isdigit() and int(number) < MIN_SHIFT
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
        if rb"\fftype1" not in field[0]:  # another kind of field
            return field[0]
        state = _STATE.search(field[0]) or _DEFAULT_STATE.search(field[0])
        return _written(check_box(state is not None and state[1] == b"1")) + field[0]

    return _CHECK_BOX.sub(box, _SYMBOL_FIELD.sub(symbol, source))


def _text(token: re.Match[bytes]) -> str:
    if token["code"]:
        return chr(int(token["code"]) & 0xFFFF)  # RTF writes the code as a signed number.
    if token["hex"]:
        return chr(int(token["hex"], 16))
    return token[0].removeprefix(b"\\").decode("latin-1")


def _written(text: str) -> bytes:
    """Writes text as a group of Unicode escapes."""
    units = struct.iter_unpack("<h", text.encode("utf-16-le", "surrogatepass"))
    return rb"{\uc0%s}" % b"".join(rb"\u%d" % unit for (unit,) in units)
