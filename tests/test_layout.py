"""The package's shape."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from processes import ROOT

PACKAGE = ROOT / "src" / "meshagent_tool_adapter"
LAYERS = (
    "chunks store _base _json _tables _secrets _cutters _files _redaction _mcp _pieces "
    "_conversation _core adapter _private _recovery _tools _persistence _agent __init__"
).split()
MODULES = {str(path.relative_to(PACKAGE)): path for path in sorted(PACKAGE.rglob("*.py"))}


def layer_of(name):
    return LAYERS.index(name.replace("/", ".").split(".")[0])


def is_for_type_checkers(node):
    return isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"


def imports_of(name, with_types=False):
    package = ".".join(["top", *name.split("/")[:-1]])
    tree = ast.parse(MODULES[name].read_text("utf-8"))
    tree.body = [node for node in tree.body if with_types or not is_for_type_checkers(node)]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}".removeprefix("top.") for alias in node.names)


def test_no_import_points_upward():
    upward = [(n, i) for n in MODULES for i in imports_of(n) if layer_of(i) > layer_of(n)]
    assert upward == []


def test_nothing_below_the_agent_imports_from_it_even_for_a_type():
    below = [name for name in MODULES if layer_of(name) < layer_of("_agent")]
    imports = [(name, imported) for name in below for imported in imports_of(name, with_types=True)]
    assert [pair for pair in imports if pair[1].startswith("_agent")] == []


def module_of(imported):
    """The file that an import names, or in which the name stands."""
    path = imported.replace(".", "/")
    parent = path.rpartition("/")[0]
    files = [f"{path}.py", f"{path}/__init__.py", f"{parent}.py", f"{parent}/__init__.py"]
    return next(name for name in files if name in MODULES)


def test_no_modules_import_each_other_in_a_circle():
    graph = {name: set(map(module_of, imports_of(name))) for name in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


@pytest.mark.parametrize(
    "word", ["input_text", "input_image", "input_file", "function_call_output"]
)
def test_one_module_spells_the_apis_dicts(word):
    spelling = [name for name, path in MODULES.items() if f'"{word}"' in path.read_text("utf-8")]
    assert spelling == ["_base/wire.py"]


def test_other_packages_use_only_the_face_of_files():
    outside = (name for name in MODULES if not name.startswith("_files/"))
    used = {module_of(imported) for name in outside for imported in imports_of(name)}
    assert {module for module in used if module.startswith("_files/")} == {"_files/__init__.py"}


def test_tools_and_persistence_do_not_import_recovery():
    users = {
        name.split("/")[0]
        for name in MODULES
        for i in imports_of(name)
        if i.startswith("_recovery")
    }
    assert users == {"_recovery", "_agent"}


def test_tools_and_persistence_do_not_import_the_adapter():
    outer = [name for name in MODULES if name.startswith(("_tools/", "_persistence/"))]
    assert [name for name in outer if "adapter.py" in map(module_of, imports_of(name))] == []
