"""Has MeshAgent's built-in tools hand over their whole result, so that we choose what is kept.

A host's toolkits and tools may be shared, so a call gets a substitute and none of them is changed.
"""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

from meshagent.tools import Toolkit
from meshagent.tools.container_shell import BaseContainerShellTool, ProcessShellTool
from meshagent.tools.storage import GrepFileTool, ReadFileTool
from meshagent.tools.web_toolkit import WebFetchTool, WebGrepTool

from . import files, shells, web
from .ownership import is_meshagents
from .support import CHANGED, Execute, warn_once


class _KnownTool(NamedTuple):
    cls: type
    arguments: set[str]  # The tool is known to take these.
    make_execute: Callable[[Any], Execute]


_GREP = {"pattern", "offset", "before", "after"}
_TOOLS = (
    _KnownTool(ProcessShellTool, shells.ARGUMENTS, shells.run_whole),
    _KnownTool(BaseContainerShellTool, {*shells.ARGUMENTS, "container_id"}, shells.run_whole),
    _KnownTool(ReadFileTool, {"path", "offset"}, files.read_whole),
    _KnownTool(GrepFileTool, {"path", *_GREP}, files.grep_whole),
    _KnownTool(WebFetchTool, {"url", "offset"}, web.fetch_whole),
    _KnownTool(WebGrepTool, {"url", *_GREP}, web.grep_whole),
)


def with_whole_result(toolkit: Toolkit, tool: Any) -> Toolkit:
    """Gives the toolkit through which to call one tool: itself, or a view with a substitute."""
    # One that runs its tools in its own way may check or change what they return.
    for method in ("execute", "get_tool"):
        if getattr(getattr(toolkit, method, None), "__func__", None) is not vars(Toolkit)[method]:
            return toolkit
    substitute = _substitute_for(tool)
    return toolkit if substitute is None else _View(toolkit, substitute)


class _View(Toolkit):
    def __init__(self, toolkit: Toolkit, substitute: Any) -> None:
        self.viewed = toolkit
        self.substitute = substitute

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("viewed"), name)

    def get_tool(self, name: str) -> Any:
        return self.substitute


def _substitute_for(tool: Any) -> Any:
    """Copies a tool, with an `execute` that gives the whole result. None if it must run as is."""
    known = next((known for known in _TOOLS if isinstance(tool, known.cls)), None)
    if known is None or not is_meshagents(tool):
        return None
    try:
        if not known.arguments.issuperset(tool.input_schema["properties"]):
            raise TypeError("it takes other arguments")
        execute = known.make_execute(tool)
    except CHANGED as error:
        warn_once(type(tool), error)
        return None
    substitute = copy.copy(tool)
    substitute.execute = execute
    return substitute
