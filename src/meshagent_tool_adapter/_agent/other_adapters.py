"""Lends the LLM adapter's limits to a tool adapter that is not one of ours."""

import functools

from .._base.measure import Budget
from .._base.typed_base import AnyToolAdapter
from .._core.options import inherited, of_stocks_defaults
from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter


def with_budget(adapter: AnyToolAdapter, budget: Budget) -> AnyToolAdapter:
    """Gives the adapter, or a view of it in which each default limit is that of the budget.

    The view shares the adapter's attributes, so what it counts or caches reaches the host's object.
    """
    if isinstance(adapter, Adapter):  # Our adapter learns of the budget from the turn.
        return adapter
    try:
        own = of_stocks_defaults(adapter.max_tool_call_length, adapter.max_tool_call_lines)
    except AttributeError:  # The adapter's constructor never called MeshAgent's.
        return adapter
    wanted = inherited(own, budget)
    if wanted == own:
        return adapter
    cls: type = type(adapter)
    view: AnyToolAdapter = object.__new__(_with_limits(cls, wanted))
    view.__dict__ = adapter.__dict__
    return view


# One class is kept for each of the host's classes and budgets until the process ends.
@functools.cache
def _with_limits(cls: type, budget: Budget) -> type:
    limits = {
        "max_tool_call_length": property(lambda self: budget.length),
        "max_tool_call_lines": property(lambda self: budget.lines),
    }
    return type(cls.__name__, (cls,), limits)
