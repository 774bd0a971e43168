"""Checks the options, and works out those that hold for one call."""

import operator
import re
from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

from meshagent.agents.adapter import DEFAULT_MAX_TOOL_CALL_LENGTH, DEFAULT_MAX_TOOL_CALL_LINES

from .._base.measure import Budget, Unset
from .._base.options import Options
from .._base.wire import MAX_TEXT_LENGTH, field_of
from .._conversation.turn import Turn
from .._secrets.keys import SecretKeys, named

if TYPE_CHECKING:
    from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter

LIMITS = ("max_tool_call_length", "max_tool_call_lines", "max_image_patches", "max_image_tiles")
SWITCHES = ("supports_images", "supports_files", "unwrap_mcp", "check_writes", "prune")
_ATTRIBUTES = operator.attrgetter(*LIMITS, *SWITCHES)

type PerTool = Mapping[str, Mapping[str, int | bool]]


UNSET_LENGTH = Unset(DEFAULT_MAX_TOOL_CALL_LENGTH)
UNSET_LINES = Unset(DEFAULT_MAX_TOOL_CALL_LINES)
UNSET_PATCHES = Unset(2500)


def check_limit(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value <= 0:
        raise ValueError(f"{name} must be greater than 0, not {value}")


def check_size(name: str, value: object) -> None:
    """Checks a limit that may be any number, such as 1e4 or infinity, as stock's may."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not float(value) > 0:
        raise ValueError(f"{name} must be greater than 0, not {value}")


def check_switch(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be True or False, not {value!r}")


def check_all(adapter: "Adapter") -> None:
    """Checks the options that a tool adapter was constructed with."""
    check_size("max_image_patches", adapter.max_image_patches)
    check_limit("max_image_tiles", adapter.max_image_tiles)
    for name in SWITCHES:
        check_switch(name, getattr(adapter, name))
    store = adapter.store
    has_methods = hasattr(store, "put") and hasattr(store, "get") and not isinstance(store, type)
    if store is not None and not has_methods:
        raise TypeError(f"store must be an OutputStore instance, not a {type(store).__name__}")
    if isinstance(adapter.room, str):
        raise TypeError("room must be a RoomClient, not a room's name")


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
            else:
                check_switch(where, value)
        result[_in_a_call(tool)] = dict(options)
    return result


def secret_keys_of(adapter: "Adapter") -> SecretKeys | None:
    """Reads `secret_keys` anew for each call, since a host may assign it at any time."""
    keys = adapter.secret_keys
    if not keys:
        return None
    if not isinstance(keys, Collection):  # An iterator would be used up by the first call.
        raise TypeError(f"secret_keys must be a list of names, not {keys!r}")
    return named(checked_keys(keys))


def is_hiding(adapter: "Adapter | None") -> bool:
    """Whether the host hides anything, by `secret_keys` or by a `redact` of its own."""
    if adapter is None:
        return False
    home = getattr(adapter.redact, "__globals__", {}).get("__name__")
    return bool(adapter.secret_keys) or home != "meshagent_tool_adapter.adapter"


def of_stocks_defaults(length: int, lines: int) -> Budget:
    """Reads the limits of one of MeshAgent's objects. An unset one is MeshAgent's own constant."""
    return Budget(
        UNSET_LENGTH if length is DEFAULT_MAX_TOOL_CALL_LENGTH else length,
        UNSET_LINES if lines is DEFAULT_MAX_TOOL_CALL_LINES else lines,
    )


def inherited(own: Budget, lent: Budget) -> Budget:
    """Gives some limits, with the lent one in the place of each that is unset."""
    length = lent.length if isinstance(own.length, Unset) else own.length
    lines = lent.lines if isinstance(own.lines, Unset) else own.lines
    return Budget(length, lines)


def options_for(
    adapter: "Adapter", tool_call: Any, turn: Turn | None, default: Budget | None = None
) -> Options:
    """Works out the options for one call. `default` holds where the host has set no limit."""
    length, lines, *others = _ATTRIBUTES(adapter)
    budget = Budget(length, lines)
    if turn:
        budget = inherited(budget, turn.budget)
    if default:
        budget = inherited(budget, default)
    options = Options(_whole(budget.length), _whole(budget.lines), *others)
    options = _for_tool(options, adapter._options_per_tool, tool_call)
    if is_hiding(adapter):
        options = options._replace(is_hiding=True)
        options = options.without_files("secrets can be hidden only in its text")
    return turn.limits.applied_to(options) if turn else options


def _whole(limit: float) -> int:
    """Makes a limit an integer. Stock takes any number, such as 1e4 or infinity."""
    return max(1, int(min(MAX_TEXT_LENGTH, limit)))


def _for_tool(options: Options, per_tool: PerTool, tool_call: Any) -> Options:
    """Applies a tool's own options. For "files__read", those of "read" come first."""
    if not per_tool:
        return options
    name = field_of(tool_call, "name")
    if not isinstance(name, str):
        return options
    namespace = field_of(tool_call, "namespace")
    words = _in_a_call(f"{namespace}__{name}" if namespace else name).split("__")
    for start in reversed(range(len(words))):  # The longest name is last, and so wins.
        own = per_tool.get("__".join(words[start:]), {})
        options = options._replace(**own)  # type: ignore[arg-type]
    return options


def _in_a_call(name: str) -> str:
    """Spells a name as MeshAgent does for the API."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)
