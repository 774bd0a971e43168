"""Plans how to make room in a full context window.

There is no tokenizer here. A history is weighed in bytes, and the server's own token counts, when
it gives them, say what share of that weight fits. Old outputs go first, since the model has seen
them. The newest are only shortened if that is not enough.
"""

from collections.abc import Callable, Iterator, Set
from typing import Any

from .._base.measure import fair_share, size
from .._base.wire import arguments_of, attached_bytes, is_call
from .._conversation.history import FILES, IMAGES, OutputSlot, last_round, outputs_in, parts_of
from .._conversation.turn import LearnedLimits
from .pruning import PruningPlan
from .refusals import Refusal
from .repair import Change, Repair, reducing

# What things weigh.
ITEM = 40  # Every item weighs at least this much.
IMAGE = 5000
NOTICE = 250  # what a cut adds to a text, and the least that it keeps
FILE_BYTES_PER_WEIGHT = 10  # A file's text is a small part of its bytes.

# Shares of the window.
FILL = 0.6  # Old outputs go until this much is used, to spare the next rounds.
FILL_WITH_NEWEST = 0.8  # The rest is for the answer.
# When nothing says how much fits, this share of the refused weight is assumed to.
ASSUMED_WINDOW = 0.8
# The newest outputs go out whole once more, unless the history is this many times the window.
DOUBT_IF_COUNTED, DOUBT_IF_LEARNT = 1.05, 2

# Shares of the newest outputs.
MOST_KEPT = 0.9
# The share that is kept after a cut that was not enough, or if the window's size is unknown.
KEPT_EACH_TIME = 0.5
# The other messages may hold fewer tokens than their weight suggests. So the newest outputs keep
# at least this much of what they would if all messages shrank alike.
LEAST_OF_THEIR_SHARE = 0.25


class WindowPlanner:
    """The ways to make room in one refused history. `kept` are the outputs that go last."""

    def __init__(
        self, messages: list[Any], limits: LearnedLimits, refusal: Refusal, kept: Set[int]
    ) -> None:
        self._messages = messages
        self._limits = limits
        self._kept = kept
        self._weights = list(map(_weight_of_item, messages))
        self._total = sum(self._weights)
        self._newest = last_round(messages)
        self._older = [index for index in outputs_in(messages) if index not in self._newest]
        self.newest_weight = sum(self._weights[index] for index in self._newest)
        self._beside_the_older = self._total - self._plan_for(self._older).weight

        self._window: float | None = None  # the weight that fits, if that is known
        self._is_counted = False  # The server gave its size in this refusal.
        if refusal.complaint == "window" and refusal.limit and refusal.sent:
            self._window = self._total * refusal.limit / refusal.sent
            self._is_counted = True
        elif limits.window and limits.window < self._total:  # The learnt size may still be true.
            self._window = limits.window

    def repairs(self) -> Iterator[Repair]:
        """Gives repairs that take more and more: old outputs first, and then the newest."""
        doubt = DOUBT_IF_COUNTED if self._is_counted else DOUBT_IF_LEARNT
        left = self._total
        for changes, left in self._without_older_outputs():
            if self._window is None or left <= doubt * self._window:
                yield Repair(changes, self._limits)
        keep = self._first_keep(left)
        while keep >= NOTICE:
            yield self.with_the_newest_cut(keep)
            keep *= KEPT_EACH_TIME

        # One round has so many calls that even their notices are too much.
        plan = self._plan_for([*self._older, *self._newest[:-1]])
        for stage in plan.stages:
            stage(0)
        last = self._shortened(self._newest[-1:], 0)
        yield Repair(plan.changes() + last, self._limits)
        plan.drop_handles()
        yield Repair(plan.changes() + last, self._limits)

    def with_the_newest_whole(self) -> list[Repair]:
        """Lists the repairs that change only older outputs, the least harmful first."""
        return [Repair(changes, self._limits) for changes, _ in self._without_older_outputs()]

    def with_the_newest_cut(self, keep: float) -> Repair:
        """Makes notes of the older outputs, and cuts the newest round to a weight."""
        plan = self._plan_for(self._older)
        for stage in _stages_beside(plan, keep):
            stage(0)
        fits = self._beside_the_older + plan.weight - self.newest_weight + keep
        changes = plan.changes() + self._shortened(self._newest, int(keep))
        return Repair(changes, self._limits._replace(window=int(fits)))

    def _without_older_outputs(self) -> Iterator[tuple[list[Change], int]]:
        """Gives ever more changes, each time with the weight of the history after them.

        Each stage first stops where the next rounds have room too, and then takes all that it can.
        """
        fill = FILL * (self._window or ASSUMED_WINDOW * self._total)
        plan = self._plan_for(self._older)
        for stage in _stages_beside(plan, self.newest_weight):
            for target in (fill - self._beside_the_older, 0):
                before = plan.weight
                stage(target)
                if plan.weight < before:
                    yield plan.changes(), self._beside_the_older + plan.weight

    def _plan_for(self, outputs: list[int]) -> PruningPlan:
        weights = {index: self._weights[index] - ITEM for index in outputs}
        return PruningPlan(self._messages, weights, self._kept)

    def _first_keep(self, left: int) -> float:
        """Estimates how much of the newest outputs fits. With them whole, `left` is the weight."""
        held = self.newest_weight
        if self._window is None:
            return KEPT_EACH_TIME * held
        usable = FILL_WITH_NEWEST * self._window if self._is_counted else self._window
        keep = held - (left - usable)
        least = LEAST_OF_THEIR_SHARE * held * self._window / self._total
        return min(max(keep, least, NOTICE), MOST_KEPT * held)

    def _shortened(self, outputs: list[int], keep: int) -> list[Change]:
        """Shares a weight among the outputs of one round, of which the model has seen none."""
        earlier = outputs[:-1]
        if earlier and keep - self._weights[outputs[-1]] >= 2 * NOTICE * len(earlier):
            keep -= self._weights[outputs[-1]]  # The last can stay whole.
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
        cap = max(NOTICE, share - NOTICE)  # Each cut adds a notice.
        cuts = [Change(*slot, keep=cap) for slot, weight in texts.items() if weight > cap + NOTICE]
        return [*reducing(images[: len(images) - shown]), *cuts]


def _stages_beside(plan: PruningPlan, newest: float) -> Iterator[Callable[[float], None]]:
    """Gives the first stage, and each later one while the old outputs outweigh the newest."""
    first, *later = plan.stages
    yield first
    for stage in later:
        if plan.weight > newest:
            yield stage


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
