"""The words in which an excerpt says what is missing. Nothing reads them back."""

from collections.abc import Sequence
from typing import NamedTuple

from .._base.measure import size

READ_TOOL, QUERY_TOOL = "read_tool_output", "query_tool_output"
TRUNCATED = "The tool call returned too much data and was truncated."
CLEANED = "Colour codes and redrawn lines were removed."
# After `sed -n 200,700p`, they would otherwise read as the file's.
OWN_LINES = "Line numbers count this output's lines."
CALL_AGAIN = " To read on from an offset, call the same tool with it."
NOTICE_SIZE = 240  # bytes that are left for one
DESCRIPTION_PARTS = 3  # a table's description takes at most one of this many parts of the budget


class Paging(NamedTuple):
    """How the tool itself gives the rest, when it is called with an offset."""

    as_written: bool = False  # the model may edit the text, so its JSON is cut by lines
    line_offsets: Sequence[int] = ()  # for a search: the offset from which it finds each line


class Offer(NamedTuple):
    """What an excerpt's notice says about getting the rest."""

    handle: str | None = None  # under which the whole text is stored
    offsets: bool = False  # whether gaps say where they start
    is_brief: bool = False  # another text of the output has the opening sentence
    paging: Paging | None = None


class Markers:
    """Writes the markers of one excerpt. The first carries the notice."""

    def __init__(self, offer: Offer) -> None:
        self.offer = offer
        self.is_first = True
        self._handle = offer.handle  # which the next marker is to give

    def announce(self, handle: str) -> None:
        """Has the next marker give this handle, for a text that is stored by itself."""
        self._handle = handle

    @property
    def has_full_notice(self) -> bool:
        """Whether the next marker opens with stock's sentence."""
        return self.is_first and not self.offer.is_brief

    def write(self, omitted: str, offset: int | None = None, remarks: Sequence[str] = ()) -> str:
        """Writes one marker, such as "[lines 4-899 omitted from offset 63]"."""
        if self.offer.offsets and offset is not None:
            omitted += f" from offset {offset}"
        opening = f"{TRUNCATED} " if self.has_full_notice else ""
        more = "".join(f" {remark}" for remark in remarks)
        more += how_to_read(self._handle)
        if self.is_first and self.offer.paging and offset is not None:
            more += CALL_AGAIN
        self.is_first = False
        self._handle = None
        return f"[{opening}{omitted}.{more}]" if opening or more else f"[{omitted}]"


def within(sentences: Sequence[str], length: int) -> list[str]:
    """Gives as much of a table's description as fits in its part of the budget."""
    kept, room = [], length // DESCRIPTION_PARTS
    for sentence in sentences:
        cost = size(sentence) + 1
        if cost <= room:
            kept.append(sentence)
            room -= cost
        elif not kept:  # the first has the notes without which a figure could mislead
            return []
    if len(kept) < len(sentences):
        kept.append(f"{len(sentences) - len(kept)} more columns are not described.")
    return kept


def how_to_read(handle: str | None) -> str:
    return f' To read it all, call {READ_TOOL} with handle="{handle}".' if handle else ""


def with_handle(note: str, handle: str | None) -> str:
    """Adds the way to read back to a note, inside its bracket."""
    words = note.removesuffix("]")
    return f"{words}{how_to_read(handle)}{note[len(words) :]}"


def without_handle(text: str, handle: str) -> str:
    """Takes the way to read back out of a text, which may be JSON."""
    words = how_to_read(handle)
    return text.replace(words, "").replace(words.replace('"', '\\"'), "")


def page_footer(start: int, end: int, total: int) -> str:
    more = f"next offset={end}" if end < total else "this is the end"
    return f"\n[Characters {start} to {end} of {total}; {more}]"


def search_footer(offset: int | None) -> str:
    if offset is None:
        return "\n[The rest of this line is left out]"
    return f"\n[There are more matches; next offset={offset}]"
