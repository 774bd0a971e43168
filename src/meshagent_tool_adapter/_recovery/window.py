"""Plans how to make room in a full context window.

There is no tokenizer here. A history is weighed in bytes, and the server's own token counts, when
it gives them, say what share of that weight fits. Old outputs go first, since the model has seen
them. The newest are only shortened if that is not enough.
"""

from collections.abc import Iterator
from typing import Any

from .._base.measure import fair_share, size
from .._base.wire import arguments_of, attached_bytes, is_call
from .._core.history import FILES, IMAGES, OutputSlot, last_round, outputs_in, parts_of
from .._core.turn import LearnedLimits
from .refusals import Refusal
from .repair import BRIEF_NOTE_SIZE, NOTE_SIZE, Change, Repair, reducing

# What things weigh.
ITEM = 40  # any item
IMAGE = 5000
ERASED = ITEM + BRIEF_NOTE_SIZE  # an output that is only a brief note
LONG = 2 * NOTE_SIZE  # a longer output is worth a note
FILE_BYTES_PER_WEIGHT = 10  # a file's text is a small part of its bytes

# Shares of the window.
FILL = 0.6  # old outputs go until this much is used, to spare the next rounds
FILL_WITH_NEWEST = 0.8  # the rest is for the answer
ASSUMED_WINDOW = 0.8  # of the refused weight, when nothing says how much fits
# The newest outputs go out whole once more, unless the history is this many times the window.
DOUBT_IF_COUNTED, DOUBT_IF_LEARNT = 1.05, 2

# Shares of the newest outputs.
MOST_KEPT = 0.9
KEPT_EACH_TIME = 0.5  # after a cut that was not enough, or when the window's size is unknown
# The other messages may hold fewer tokens than their weight suggests. So the newest outputs keep
# at least this much of what they would if all messages shrank alike.
LEAST_OF_THEIR_SHARE = 0.25


class WindowPlanner:
    """The ways to make room in one refused history."""

    def __init__(self, messages: list[Any], limits: LearnedLimits, refusal: Refusal) -> None:
        self._messages = messages
        self._limits = limits
        self._weights = list(map(_weight_of_item, messages))
        self._total = sum(self._weights)
        self._newest = last_round(messages)
        self._older = [index for index in outputs_in(messages) if index not in self._newest]
        self.newest_weight = sum(self._weights[index] for index in self._newest)
        self._older_notes = self._notes_for(self._older, beside=self.newest_weight)

        self._window: float | None = None  # the weight that fits, if that is known
        self._is_counted = False  # by the server in this refusal, and not learnt earlier
        if refusal.complaint == "window" and refusal.limit and refusal.sent:
            self._window = self._total * refusal.limit / refusal.sent
            self._is_counted = True
        elif limits.window and limits.window < self._total:  # the learnt size may still be true
            self._window = limits.window

    def repairs(self) -> Iterator[Repair]:
        """Gives repairs that take more and more: old outputs first, and then the newest."""
        everything = self.without_the_older()
        left = self._weight_after(everything.changes)
        doubt = DOUBT_IF_COUNTED if self._is_counted else DOUBT_IF_LEARNT
        if self._window is None or left <= doubt * self._window:
            yield self.without_the_oldest()
            yield everything
        keep = self._first_keep(left)
        while keep >= NOTE_SIZE:
            yield self.with_the_newest_cut(keep)
            keep *= KEPT_EACH_TIME
        # Nothing is left but short outputs.
        notes = self._notes_for([*self._older, *self._newest[:-1]])
        yield Repair(notes + self._shortened(self._newest[-1:], 0), self._limits)

    def without_the_oldest(self) -> Repair:
        """Makes notes of the oldest outputs, until the next rounds have room too."""
        target = FILL * (self._window or ASSUMED_WINDOW * self._total)
        changes, left = [], self._total
        for change in self._older_notes:
            if left > target:
                changes.append(change)
                left -= self._saving(change)
        return Repair(changes, self._limits)

    def without_the_older(self) -> Repair:
        """Makes notes of all outputs but the newest round."""
        return Repair(self._older_notes, self._limits)

    def with_the_newest_cut(self, keep: float) -> Repair:
        """Makes notes of the older outputs, and cuts the newest round to a weight."""
        notes = self._notes_for(self._older, beside=keep)
        fits = self._weight_after(notes) - self.newest_weight + keep
        changes = notes + self._shortened(self._newest, int(keep))
        return Repair(changes, self._limits._replace(window=int(fits)))

    def _first_keep(self, left: int) -> float:
        """Estimates how much of the newest outputs fits. With them whole, `left` is the weight."""
        held = self.newest_weight
        if self._window is None:
            return KEPT_EACH_TIME * held
        usable = FILL_WITH_NEWEST * self._window if self._is_counted else self._window
        keep = held - (left - usable)
        least = LEAST_OF_THEIR_SHARE * held * self._window / self._total
        return min(max(keep, least, NOTE_SIZE), MOST_KEPT * held)

    def _notes_for(self, outputs: list[int], beside: float = 0) -> list[Change]:
        """Makes notes of long outputs, and brief ones of the short if those outweigh `beside`."""
        weights = self._weights
        changes = [Change(index, how="removed") for index in outputs if weights[index] > LONG]
        short = [index for index in outputs if ERASED < weights[index] <= LONG]
        if sum(weights[index] - ITEM for index in short) > beside:
            changes += [Change(index, how="erased") for index in short]
        return changes

    def _saving(self, note: Change) -> int:
        return self._weights[note.item] - (NOTE_SIZE if note.how == "removed" else ERASED)

    def _weight_after(self, notes: list[Change]) -> int:
        return self._total - sum(map(self._saving, notes))

    def _shortened(self, outputs: list[int], keep: int) -> list[Change]:
        """Shares a weight among the outputs of one round, of which the model has seen none."""
        earlier = outputs[:-1]
        if earlier and keep - self._weights[outputs[-1]] >= LONG * len(earlier):
            keep -= self._weights[outputs[-1]]  # the last can stay whole
            outputs = earlier
        parts = {
            OutputSlot(index, number): part
            for index in outputs
            for number, part in enumerate(parts_of(self._messages[index]))
        }
        images = [slot for slot, part in parts.items() if part.get("type") in IMAGES]
        # A file is cut as its text.
        texts = {
            slot: _weight(part) for slot, part in parts.items() if part.get("type") not in IMAGES
        }
        for_texts = min(sum(texts.values()), keep // 2)
        shown = min(len(images), max(0, keep - for_texts) // IMAGE)
        share = fair_share(list(texts.values()), keep - shown * IMAGE)
        cap = max(NOTE_SIZE, share - NOTE_SIZE)  # each cut adds a notice
        cuts = [
            Change(*slot, keep=cap) for slot, weight in texts.items() if weight > cap + NOTE_SIZE
        ]
        return [*reducing(images[: len(images) - shown]), *cuts]


def _weight_of_item(item: Any) -> int:
    arguments = len(str(arguments_of(item))) if is_call(item) else 0
    return ITEM + sum(map(_weight, parts_of(item))) + arguments


def _weight(part: dict[str, Any]) -> int:
    if part.get("type") in IMAGES:
        return IMAGE
    if part.get("type") in FILES:
        return IMAGE + attached_bytes(part) // FILE_BYTES_PER_WEIGHT
    text = part.get("text")
    return size(text) if isinstance(text, str) else 0
