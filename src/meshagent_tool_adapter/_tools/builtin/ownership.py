"""Tells whether a tool is still the one that MeshAgent wrote, and so may be replaced."""

import inspect
from collections.abc import Iterator
from types import FunctionType
from typing import Any


def is_meshagents(tool: object) -> bool:
    """Whether no host has subclassed the tool, or patched it, its class or what it calls."""
    if not _is_from_meshagent(type(tool)):
        return False
    for name, method in _methods(type(tool)):
        if name in vars(tool) or not _is_from_meshagent(method):
            return False
        if name == "execute" and not all(map(_is_from_meshagent, _called_by(method))):
            return False
    return True


def _methods(cls: type) -> Iterator[tuple[str, Any]]:
    """Gives each method of a class and its bases by name, apart from those such as `__init__`."""
    for base in cls.__mro__:
        for name, value in vars(base).items():
            method = value.__func__ if isinstance(value, staticmethod | classmethod) else value
            is_method = callable(method) or inspect.ismethoddescriptor(method)
            if is_method and not name.startswith("__"):
                yield name, method


def _called_by(function: FunctionType) -> list[Any]:
    """Gives the functions and classes of its module that a function names."""
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    return list(filter(callable, named))


def _is_from_meshagent(code: Any) -> bool:
    if type(code) is FunctionType:
        # `__module__` would mislead, since `functools.wraps` copies it to a host's wrapper.
        return str(code.__globals__.get("__name__")).startswith("meshagent.")
    return isinstance(code, type) and code.__module__.startswith("meshagent.")
