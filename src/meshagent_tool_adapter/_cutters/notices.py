"""The words in which an excerpt says what is missing. Nothing reads them back."""

from typing import NamedTuple

READ_TOOL = "read_tool_output"
TRUNCATED = "The tool call returned too much data and was truncated."
CLEANED = "Colour codes and redrawn lines were removed."
NOTICE_SIZE = 240  # bytes; no notice is longer


class Offer(NamedTuple):
    """How the model can get what an excerpt lacks."""

    handle: str | None = None  # under which the whole text is stored
    offsets: bool = False  # whether gaps say where they start


class Markers:
    """Writes the markers of one excerpt. The first carries the notice."""

    def __init__(self, offer: Offer) -> None:
        self.offer, self.has_notice = offer, False

    def write(self, omitted: str, offset: int | None = None, remark: str = "") -> str:
        if self.offer.offsets and offset is not None:
            omitted += f" from offset {offset}"
        remark = remark and f" {remark}"
        if self.has_notice:
            return f"[{omitted}{remark and '.'}{remark}]"
        self.has_notice = True
        return f"[{TRUNCATED} {omitted}.{remark}{how_to_read(self.offer.handle)}]"


def how_to_read(handle: str | None) -> str:
    return f' To read it all, call {READ_TOOL} with handle="{handle}".' if handle else ""


def with_handle(note: str, handle: str | None) -> str:
    words = note.removesuffix("]")
    return f"{words}{how_to_read(handle)}{note[len(words) :]}"


def without_handle(text: str, handle: str) -> str:
    words = how_to_read(handle)
    return text.replace(words, "").replace(words.replace('"', '\\"'), "")


def page_footer(start: int, end: int, total: int) -> str:
    more = f"next offset={end}" if end < total else "this is the end"
    return f"\n[Characters {start} to {end} of {total}; {more}]"
