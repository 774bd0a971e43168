"""The order in which old outputs give way to notes, for `max_tool_text` and for a full window.

There are four stages, and within each the oldest output goes first:

1. Long outputs become full notes.
2. Full notes become brief.
3. Short outputs become notes, since one is often a user's answer or the result of an action.
4. The outputs that the host wants kept become notes. Only a full window goes so far.
"""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from .._base.measure import size
from .._conversation.history import last_round, outputs_in, text_in
from .notes import SIZES, is_a_note
from .repair import Change, NoteForm

LONG = 1000  # bytes


class PruningPlan:
    """A plan for some outputs. Each stage goes on until they weigh no more than its target."""

    def __init__(self, messages: list[Any], weights: Mapping[int, int], kept: Set[int]) -> None:
        self._weights = dict(weights)
        self._forms: dict[int, NoteForm] = {}
        self.weight = sum(weights.values())

        free = [index for index in weights if index not in kept]
        self._kept = [index for index in weights if index in kept]
        self._long = [index for index in free if weights[index] > LONG]
        self._short: list[int] = []
        # The long outputs are among these, since they become notes first.
        self._notes: list[int] = []
        for index in free:
            is_noted = weights[index] > LONG or is_a_note(text_in(messages[index]))
            (self._notes if is_noted else self._short).append(index)
        self.stages = (self.long_ones, self.full_notes, self.short_ones, self.kept_ones)

    def long_ones(self, target: float) -> None:
        self._take(self._long, "full", target)

    def full_notes(self, target: float) -> None:
        self._take(self._notes, "brief", target)

    def short_ones(self, target: float) -> None:
        self._take(self._short, "full", target)
        self._take(self._short, "brief", target)

    def kept_ones(self, target: float) -> None:
        self._take(self._kept, "full", target)
        self._take(self._kept, "brief", target)

    def drop_handles(self) -> None:
        """Leaves as little of every output as there can be."""
        self._take(list(self._weights), "bare", 0)

    def weight_of_notes(self) -> int:
        return sum(self._weights[index] for index in self._notes)

    def changes(self, keeps_attachments: bool = False) -> list[Change]:
        return [
            Change(index, how=form, keeps_attachments=keeps_attachments)
            for index, form in self._forms.items()
        ]

    def _take(self, outputs: Iterable[int], form: NoteForm, target: float) -> None:
        for index in outputs:
            saving = self._weights[index] - SIZES[form]
            if self.weight > target and saving > 0:
                self._forms[index] = form
                self._weights[index] -= saving
                self.weight -= saving


def surplus_text(messages: list[Any], bound: int, kept: Set[int]) -> list[Change]:
    """Makes notes of old outputs, once the texts take more bytes than the host allows."""
    counted = [index for index in outputs_in(messages) if index not in kept]
    sizes = {index: size(text_in(messages[index])) for index in counted}
    if sum(sizes.values()) <= bound:
        return []
    newest = last_round(messages)
    previous = last_round(messages[: newest[0]])
    older = {index: sizes[index] for index in sizes if index not in newest}
    # Waiting for this much lets the model see two long outputs together.
    quarter = bound / 4
    if sum(older[index] for index in older if index not in previous) < quarter:
        return []

    held_by_the_newest = sum(sizes.get(index, 0) for index in newest)
    room = bound - held_by_the_newest
    # Half goes at once, since each change to an old item loses the provider's prompt cache.
    target = bound / 2 - held_by_the_newest
    plan = PruningPlan(messages, older, kept)
    plan.long_ones(target)
    if plan.weight > room or plan.weight_of_notes() > quarter:
        plan.full_notes(target)
    if plan.weight > room:
        plan.short_ones(target)
    return plan.changes(keeps_attachments=True)
