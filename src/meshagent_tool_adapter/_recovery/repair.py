"""A change to a history's tool outputs, as data."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from .._conversation.history import OutputSlot
from .._conversation.turn import LearnedLimits

# "reduce": an image goes, a file becomes its text, and a text is cut or goes.
# The others are for a whole output. It gives way to a note in one of three forms, is "withheld"
# with the server's reason, or is "respelled" without control tokens.
type NoteForm = Literal["full", "brief", "bare"]
type How = Literal["reduce", "withheld", "respelled"] | NoteForm


class Change(NamedTuple):
    """What happens to one part of a history's item, or to all of its output."""

    item: int
    part: int = 0
    keep: int = 0  # bytes to keep of a text, or of a file's text
    how: How = "reduce"
    keeps_attachments: bool = False  # True if only the output's text gives way to the note.


class Repair(NamedTuple):
    changes: list[Change]
    limits: LearnedLimits  # what the conversation has learnt, if the server accepts it


def reducing(slots: Iterable[OutputSlot]) -> list[Change]:
    return [Change(*slot) for slot in slots]
