"""The words in which a cut says what is missing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._base.measure import size

READ_TOOL, QUERY_TOOL = "read_tool_output", "query_tool_output"
TRUNCATED = "The tool call returned too much data and was truncated."
OFFERS_A_HANDLE = f"{READ_TOOL} with handle="
CLEANED = "Colour codes and redrawn lines were removed"
CALL_AGAIN = " The same tool reads on from any offset above 0."
USE_A_QUERY = f"To count, filter or add up all rows, call {QUERY_TOOL}."
DESCRIPTION_SHARE = 1 / 3  # the most of a budget that a table's description takes
MAX_DESCRIPTION = 2400  # bytes

# The start of any marker, as far as it tells one from another.
MARKER = re.compile(
    rf"\[(?:{re.escape(TRUNCATED)} )?(?:at least )?"
    r"(?:(?:lines \d+-\d+|\d+ (?:characters|items|keys|value))"
    r" omitted(?: in lines? [\d-]+)?(?: from offset \d+)?|Characters \d+ to \d+ of \d+"
    rf"|There are more matches after \d+ lines|{CLEANED})"
)


@dataclass
class Markers:
    """Writes the markers of one cut. The first opens with stock's sentence."""

    handle: str | None = None  # The whole text is stored under this handle.
    handle_by_inner_text: Mapping[str, str] = field(default_factory=dict)
    by_the_tool: bool = False  # The tool itself takes an offset.
    has_true_line_numbers: bool = True  # False if the text holds the gaps of an earlier cut.
    can_query: bool = False  # The model has the query tool.
    written: list[str] = field(default_factory=list)

    @property
    def notice_size(self) -> int:
        """The most bytes that the opening sentence and the handles add to the markers."""
        handles = [self.handle, *self.handle_by_inner_text.values()]
        ways = sum(len(how_to_read(handle)) + len(r"\\") for handle in handles if handle)
        return len(f"{TRUNCATED} .") + ways + (len(CALL_AGAIN) if self.by_the_tool else 0)

    def write(self, omitted: str, remarks: Sequence[str] = (), handle: str | None = None) -> str:
        """Writes one marker, such as "[lines 4-899 omitted]". Each handle is given once."""
        opening = "" if self.written else f"{TRUNCATED} "
        if not self.has_true_line_numbers:  # What is left out may hold earlier gaps.
            omitted = f"at least {omitted}"
        more = "".join(f" {remark}" for remark in remarks)
        if self.by_the_tool and not self.written:
            more += CALL_AGAIN
        handle = handle or self.handle
        if handle and not any(handle in marker for marker in self.written):
            more += how_to_read(handle)
        self.written.append(f"[{opening}{omitted}.{more}]" if opening or more else f"[{omitted}]")
        return self.written[-1]

    def description(self, sentences: Sequence[str], length: int) -> list[str]:
        """Gives as much of a table's description as fits in its part of a budget."""
        if not sentences:
            return []
        room = min(MAX_DESCRIPTION, length * DESCRIPTION_SHARE)
        kept: list[str] = []
        for sentence in sentences:
            cost = size(sentence) + 1
            if cost <= room:
                kept.append(sentence)
                room -= cost
            elif not kept:  # The first has the notes without which a figure could mislead.
                return []
        if len(kept) < len(sentences):
            kept.append(f"{len(sentences) - len(kept)} more columns are not described.")
        if self.can_query and self.handle:
            kept.append(USE_A_QUERY)
        return kept

    def write_footer(self, place: str, following: int) -> str:
        """Writes the marker that ends a page. Its last words say where the next one starts."""
        marker = self.write(place).removesuffix("]")
        return f"{marker} To go on: next offset={following}]"


def how_to_read(handle: str | None) -> str:
    return f' To read it all, call {OFFERS_A_HANDLE}"{handle}".' if handle else ""
