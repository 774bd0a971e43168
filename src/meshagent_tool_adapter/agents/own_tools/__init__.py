"""Has MeshAgent's own tools hand over their whole result, so that we choose what fills their limit.

A host's toolkits and tools may be shared, so the turn gets views of them and none is changed.
"""

import copy
from collections.abc import Callable
from typing import Any

from meshagent.tools import Toolkit
from meshagent.tools.container_shell import BaseContainerShellTool, ProcessShellTool
from meshagent.tools.storage import GrepFileTool, ReadFileTool
from meshagent.tools.web_toolkit import WebFetchTool, WebGrepTool

from . import files, shells, web
from .support import Internals, is_meshagents, warn_once

_GREP = {"pattern", "offset", "before", "after"}

# Each class, the arguments that it is known to take, and what makes a new `execute` for it.
_TOOLS: tuple[tuple[Any, set[str], Callable[[Any, Internals], Any]], ...] = (
    (ProcessShellTool, shells.ARGUMENTS, shells.run_whole),
    (BaseContainerShellTool, {*shells.ARGUMENTS, "container_id"}, shells.run_whole),
    (ReadFileTool, {"path", "offset"}, files.read_whole),
    (GrepFileTool, {"path", *_GREP}, files.grep_whole),
    (WebFetchTool, {"url", "offset"}, web.fetch_whole),
    (WebGrepTool, {"url", *_GREP}, web.grep_whole),
)


def with_whole_results(toolkits: list[Toolkit], internals: Internals) -> list[Toolkit]:
    return [_View(kit, internals) if _can_be_viewed(kit) else kit for kit in toolkits]


def _can_be_viewed(toolkit: Toolkit) -> bool:
    """One that runs its tools in its own way may check or change what they return."""
    methods = ((getattr(toolkit, name), getattr(Toolkit, name)) for name in ("execute", "get_tool"))
    if any(getattr(own, "__func__", None) is not stock for own, stock in methods):
        return False
    return any(isinstance(tool, cls) for tool in toolkit.tools for cls, _, _ in _TOOLS)


class _View(Toolkit):
    def __init__(self, toolkit: Toolkit, internals: Internals) -> None:
        self.viewed, self.internals = toolkit, internals
        self.stand_ins: dict[int, tuple[Any, Any]] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("viewed"), name)

    @property
    def tools(self) -> list[Any]:  # type: ignore[override]
        """A toolkit may gain tools during a turn."""
        for tool in self.viewed.tools:
            if id(tool) not in self.stand_ins:
                self.stand_ins[id(tool)] = tool, _stand_in(tool, self.internals)
        return [self.stand_ins[id(tool)][1] for tool in self.viewed.tools]


def _stand_in(tool: Any, internals: Internals) -> Any:
    for cls, arguments, make in _TOOLS:
        if isinstance(tool, cls) and is_meshagents(tool):
            try:
                if not {*tool.input_schema["properties"]} <= arguments:
                    raise TypeError("it takes other arguments")
                execute = make(tool, internals)
            except (AttributeError, KeyError, TypeError) as error:
                warn_once(type(tool), str(error))
                return tool
            stand_in = copy.copy(tool)
            stand_in.execute = execute
            return stand_in
    return tool
