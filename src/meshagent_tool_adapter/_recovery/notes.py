"""The note that stands for an old output, in its three forms.

The full form keeps how the output began. The brief one keeps only its handle, and the bare one not
even that. Each still shows that the call failed, if it did.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._base.digest import HANDLE
from .._base.measure import Budget
from .._cutters.notices import MARKER, OFFERS_A_HANDLE, READ_TOOL, how_to_read
from .._json.parse import container_in
from .repair import NoteForm

START_LENGTH = 200  # characters
START_SIZE = 250  # bytes
# The most bytes that each form takes, as a rule.
SIZES: dict[NoteForm, int] = {"full": 420, "brief": 70, "bare": 10}

# "Error (code=7):", stock's form of an exception, or a function shell's outcome.
_FAILURE = re.compile(
    r'\AError(?: \(code=\S{1,12}\))?:|\A\{"error":|"exit_code": ?-?[1-9]\d*|"type": ?"timeout"'
)
_NOTE = re.compile(rf'\[[^\[\]]*removed to make room[^\[\]"]*(?:"({HANDLE})"[^\[\]]*)?\]\Z')


class OldOutput(NamedTuple):
    """What a note tells of an output."""

    text: str  # the text as the model got it
    attachments: int  # how many attachments go with it
    call: Mapping[str, Any]
    handle: str | None


class WrittenNote(NamedTuple):
    kept: str  # the output's own words
    marker: str  # ours

    def __str__(self) -> str:
        return f"{self.kept}{self.marker}"


def write_note(output: OldOutput, form: NoteForm) -> WrittenNote:
    """Writes the note for an output, which may itself be a note in a longer form."""
    found = _FAILURE.search(output.text)
    failure = f"{found[0]} " if found else ""
    if form == "bare":
        return WrittenNote(failure, "[removed]")
    page = _page_read_by(output.call)
    if form == "brief":
        way_back = f'; {OFFERS_A_HANDLE}"{output.handle}"' if output.handle else ""
        return WrittenNote(failure, f"[{page}removed to make room{way_back}]")

    start = _start_of(output.text)
    if failure.strip() in start:
        failure = ""
    what = "The rest of this output" if start else "This output"
    if output.attachments:
        what += f", with {output.attachments} attached,"
    marker = f"[{page}{what} was removed to make room.{how_to_read(output.handle)}]"
    return WrittenNote(f"{failure}{start}\n" if start else failure, marker)


def is_a_note(text: str) -> bool:
    return len(text) <= 2 * SIZES["full"] and bool(_NOTE.search(text))


def handle_in(note: str) -> str | None:
    found = _NOTE.search(note)
    return found[1] if found else None


def _start_of(text: str) -> str:
    """Gives how a text begins. It stops before a marker, which would be cut in two."""
    text = _NOTE.sub("", text) if is_a_note(text) else text
    marker = MARKER.search(text, 0, 2 * START_LENGTH)
    start = text[: min(START_LENGTH, marker.start()) if marker else START_LENGTH]
    return Budget(START_SIZE, START_SIZE).head(start).rstrip()


def _page_read_by(call: Mapping[str, Any]) -> str:
    """Says where a call of the read-back tool started, or nothing for any other call."""
    arguments = container_in(str(call.get("arguments"))) if call.get("name") == READ_TOOL else None
    if not isinstance(arguments, dict):
        return ""
    offset = arguments.get("offset") or 0
    return f"From offset {offset:.0f}: " if isinstance(offset, int | float) else ""
