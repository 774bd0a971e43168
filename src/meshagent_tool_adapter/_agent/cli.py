"""The `meshagent-tool-adapter` command: the MeshAgent CLI, with this adapter as the default."""

import importlib
import importlib.util
import os
import pkgutil
import sys

from meshagent.agents.adapter import ToolResponseAdapter

from .bindings import install_as_default

SETTING = "MESHAGENT_TOOL_ADAPTER"


def main() -> None:
    if importlib.util.find_spec("meshagent.cli") is None:
        sys.exit(
            "meshagent-tool-adapter: the MeshAgent CLI is missing. "
            'Install the cli extra: in the checkout, run pip install ".[cli]"'
        )
    choice = os.environ.get(SETTING, "").strip()
    try:
        install_as_default(_load(choice) if choice else None)
    except RuntimeError as error:
        sys.exit(f"meshagent-tool-adapter: {error}")
    sys.exit(importlib.import_module("meshagent.cli.cli").app())


def _load(choice: str) -> ToolResponseAdapter:
    """Gives the tool adapter that the setting names, or exits with what is wrong."""
    sys.path.append(os.getcwd())  # Last in the path, no file here can hide an installed module.
    try:
        if not all(choice.partition(":")):
            raise ValueError("it is not of the form module:Class")
        found = pkgutil.resolve_name(choice)
        if isinstance(found, type) and issubclass(found, ToolResponseAdapter):
            found = found()
        if not isinstance(found, ToolResponseAdapter):
            raise TypeError("it is not a ToolResponseAdapter subclass or instance")
        return found
    except Exception as error:  # Importing runs the host's code.
        problem = " ".join(str(error).split()) or type(error).__name__
        sys.exit(
            f"meshagent-tool-adapter: cannot use {SETTING}={choice!r}: {problem}. Set it to "
            "module:Class, naming a ToolResponseAdapter subclass that needs no arguments, "
            "or to module:instance."
        )
