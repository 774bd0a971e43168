"""The package's shape."""

import ast
from importlib.util import resolve_name

import pytest

from processes import ROOT

PACKAGE = ROOT / "src" / "meshagent_tool_adapter"
LAYERS = "chunks store _base _json _secrets _tables _cutters _files _core adapter agents".split()
LAYERS.append("__init__")
MODULES = {str(path.relative_to(PACKAGE)): path for path in sorted(PACKAGE.rglob("*.py"))}


def layer_of(name):
    return LAYERS.index(name.replace("/", ".").split(".")[0])


def imports_of(name):
    package = ".".join(["top", *name.split("/")[:-1]])
    for node in ast.walk(ast.parse(MODULES[name].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}".removeprefix("top.") for alias in node.names)


def test_no_import_points_upward():
    upward = [(n, i) for n in MODULES for i in imports_of(n) if layer_of(i) > layer_of(n)]
    assert upward == []


@pytest.mark.parametrize(
    "word", ["input_text", "input_image", "input_file", "function_call_output"]
)
def test_one_module_spells_the_apis_dicts(word):
    spelling = [name for name, path in MODULES.items() if f'"{word}"' in path.read_text("utf-8")]
    assert spelling == ["_base/wire.py"]
