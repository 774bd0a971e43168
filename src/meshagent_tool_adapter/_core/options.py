"""Checks the options, and works out those that hold for one call."""

import operator
import re
from collections.abc import Iterable, Mapping
from typing import Any

from meshagent.agents.context import AgentSessionContext

from .._base.model import DEFAULT_BUDGET, UNLIMITED, Budget, Options
from .._base.wire import MAX_TEXT_LENGTH
from .._cutters.notices import QUERY_TOOL, READ_TOOL
from .hooks import Scope, scope_of
from .model import Call, field_of
from .storage import ConversationStore
from .turn import current_turn

LIMITS = ("max_tool_call_length", "max_tool_call_lines", "max_image_patches", "max_image_tiles")
SWITCHES = ("supports_images", "supports_files", "unwrap_mcp")
_ATTRIBUTES = operator.attrgetter(*LIMITS, *SWITCHES)

type PerTool = Mapping[str, Mapping[str, int | bool]]


def check_limit(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value <= 0:
        raise ValueError(f"{name} must be greater than 0, not {value}")


def checked_keys(keys: Iterable[str]) -> tuple[str, ...]:
    """Checks `secret_keys`, and gives a copy."""
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        raise TypeError(f"secret_keys must be a list of names, not {keys!r}")
    names = tuple(keys)
    for key in names:
        if not isinstance(key, str):
            raise TypeError(f"secret_keys must hold only names, not {key!r}")
        if not re.search(r"[^\W_]", key):
            raise ValueError(f"secret_keys has {key!r}, which is no name")
    return names


def checked_per_tool(per_tool: PerTool | None) -> dict[str, dict[str, Any]]:
    """Checks `per_tool`, and gives a copy under the names that the tools have in a call."""
    if per_tool is not None and not isinstance(per_tool, Mapping):
        raise TypeError(f"per_tool must map tool names to options, not be {per_tool!r}")
    result = {}
    for tool, options in (per_tool or {}).items():
        if not isinstance(tool, str) or not isinstance(options, Mapping):
            raise TypeError(f"per_tool must map tool names to options: {tool!r}: {options!r}")
        for name, value in options.items():
            where = f"per_tool[{tool!r}][{name!r}]"
            if name in LIMITS:
                check_limit(where, value)
            elif name not in SWITCHES:
                raise ValueError(f"{where} is no option; use {', '.join(LIMITS + SWITCHES)}")
            elif not isinstance(value, bool):
                raise TypeError(f"{where} must be True or False, not {value!r}")
        result[_in_a_call(tool)] = dict(options)
    return result


def inherited(own: Budget, lent: Budget) -> Budget:
    """Gives a tool adapter's limits, with the LLM adapter's in the place of each default one."""
    length = lent.length if own.length == DEFAULT_BUDGET.length else own.length
    lines = lent.lines if own.lines == DEFAULT_BUDGET.lines else own.lines
    return Budget(length, lines)


def options_for(adapter: Any, tool_call: Any, default: Budget = DEFAULT_BUDGET) -> Options:
    """Works out the options for one call. `default` holds where the host has set no limit."""
    length, lines, *others = _ATTRIBUTES(adapter)
    turn = current_turn.get()
    if turn and turn.tool_adapter is adapter:
        length, lines = inherited(Budget(length, lines), turn.budget)
    if default is not DEFAULT_BUDGET:
        length, lines = inherited(Budget(length, lines), default)
    options = Options(_whole(length), _whole(lines), *others)
    options = _for_tool(options, adapter._options_per_tool, tool_call)
    return turn.limits.applied_to(options) if turn else options


def _whole(limit: float) -> int:
    """Makes a limit an integer. Stock takes any number, such as 1e4 or infinity."""
    if type(limit) is int:
        return limit
    return max(1, int(min(MAX_TEXT_LENGTH, limit)))


def new_call(
    adapter: Any,
    tool_call: Any = None,
    context: AgentSessionContext | None = None,
    *,
    for_model: bool = True,
    default: Budget = DEFAULT_BUDGET,
) -> Call:
    """Gathers what the conversion of one result needs."""
    options = options_for(adapter, tool_call, default)
    call = Call(adapter, options, tool_call, context, for_model=for_model)
    if adapter.store is None or not for_model:
        return call
    if _is_read_back(tool_call):
        # The answer was made to fit. If a hook adds to it, a cut would skip text.
        call.is_read_back = True
        call.options = options._replace(
            max_tool_call_length=UNLIMITED.length,
            max_tool_call_lines=UNLIMITED.lines,
            unwrap_mcp=False,
        )
    else:
        call.options = options._replace(storing=True)
        call.store = ConversationStore.of(adapter.store, context)
    return call


def _is_read_back(tool_call: Any) -> bool:
    is_named_so = field_of(tool_call, "name") in (READ_TOOL, QUERY_TOOL)
    return is_named_so and not field_of(tool_call, "namespace")


def scope_for(adapter: Any) -> Scope:
    """Gives the running hook's scope, or a new one for a host that calls a default by itself."""
    scope = scope_of(adapter)
    if scope:
        return scope
    call = new_call(adapter, for_model=False)
    return Scope(call, call.options.budget)


def _for_tool(options: Options, per_tool: PerTool, tool_call: Any) -> Options:
    """Applies a tool's own options. For "files__read", those of "read" come first."""
    if not per_tool:
        return options
    name = field_of(tool_call, "name")
    if not isinstance(name, str):
        return options
    namespace = field_of(tool_call, "namespace")
    words = _in_a_call(f"{namespace}__{name}" if namespace else name).split("__")
    for start in reversed(range(len(words))):  # the longest name is last, and so wins
        own = per_tool.get("__".join(words[start:]), {})
        options = options._replace(**own)  # type: ignore[arg-type]
    return options


def _in_a_call(name: str) -> str:
    """Spells a name as MeshAgent does for the API."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)
