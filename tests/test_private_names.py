"""MeshAgent's private names stand in two modules, and the loss of any of them is reported."""

import ast
from importlib.metadata import version
from typing import NamedTuple

import meshagent.tools
import pytest
from meshagent.agents.chat import ChatBot as StockChatBot
from meshagent.openai import OpenAIResponsesAdapter as Stock
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import Toolkit
from meshagent.tools.container_shell import ProcessShellTool
from meshagent.tools.storage import GrepFileTool, ReadFileTool, StorageToolkit
from meshagent.tools.storage import StorageToolLocalMount as Mount
from meshagent.tools.web_toolkit import WebGrepTool

from meshagent_tool_adapter import ChatBot, OpenAIResponsesAdapter
from meshagent_tool_adapter import _private as private
from meshagent_tool_adapter._tools.builtin import shells, support, with_whole_result
from processes import ROOT

PACKAGE = ROOT / "src" / "meshagent_tool_adapter"
TREES = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
PRIVATE = [TREES.pop(PACKAGE / name) for name in ("_private.py", "_agent/hooked_adapter.py")]
ELSEWHERE = [node for tree in TREES.values() for node in ast.walk(tree)]
OF_TOOLS = {"_is_text_like_file", "_max_length", "_provider", "_resolve_path", "_text_utils"}


class Pair(NamedTuple):
    pass


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def attributes(nodes):
    return {
        node.attr for node in nodes if isinstance(node, ast.Attribute) and is_private(node.attr)
    }


def defined(nodes):
    names = set()
    for node in nodes:
        match node:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                names.add(name)
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                names.add(name)
            case ast.Name(id=name, ctx=ast.Store()):
                names.add(name)
    return set(filter(is_private, names))


def test_other_modules_use_only_private_names_that_they_define():
    assert attributes(ELSEWHERE) - defined(ELSEWHERE) - set(dir(Pair)) == set()


def test_the_bindings_use_and_override_no_private_name_of_their_bases():
    nodes = list(ast.walk(TREES[PACKAGE / "_agent" / "bindings.py"]))
    theirs = {*dir(Stock()), *dir(StockChatBot(llm_adapter=Stock()))}
    assert (attributes(nodes) | defined(nodes)) & theirs == set()


def test_no_other_module_imports_a_private_name_from_meshagent():
    imports = [node for node in ELSEWHERE if isinstance(node, ast.ImportFrom) and not node.level]
    paths = [f"{node.module}.{alias.name}" for node in imports for alias in node.names]
    assert [path for path in paths if path.startswith("meshagent.") and "._" in path] == []


def test_every_private_name_has_a_test_below():
    nodes = [node for tree in PRIVATE for node in ast.walk(tree)]
    overridden = defined(nodes) & set(dir(Stock))
    checked = {*private.ADAPTER_METHODS, *private.ADAPTER_ATTRIBUTES, *private.BOT_ATTRIBUTES}
    assert (attributes(nodes) | overridden) - {"_choose_tool_adapter"} == checked | OF_TOOLS


def never_sets(monkeypatch, cls, name):
    construct = cls.__init__

    def without(self, *args, **kwargs):
        construct(self, *args, **kwargs)
        delattr(self, name)

    monkeypatch.setattr(cls, "__init__", without)


@pytest.mark.parametrize("build", [OpenAIResponsesAdapter, lambda: ChatBot(llm_adapter=Stock())])
@pytest.mark.parametrize("name", [*private.ADAPTER_METHODS, *private.ADAPTER_ATTRIBUTES])
def test_a_lost_name_of_the_llm_adapter_stops_the_constructor(monkeypatch, name, build):
    if name in private.ADAPTER_ATTRIBUTES:
        never_sets(monkeypatch, Stock, name)
    else:
        for cls in Stock.__mro__:
            if name in vars(cls):
                monkeypatch.delattr(cls, name)
    with pytest.raises(RuntimeError, match=f"{version('meshagent-openai')} has no .*{name}"):
        build()


@pytest.mark.parametrize("name", private.BOT_ATTRIBUTES)
def test_a_lost_name_of_the_bot_stops_the_constructor(monkeypatch, name):
    never_sets(monkeypatch, StockChatBot, name)
    with pytest.raises(RuntimeError, match=name):
        ChatBot(llm_adapter=Stock())


@pytest.fixture
def warnings(monkeypatch, caplog):
    monkeypatch.setattr(support, "_warned", set())
    return caplog


def runs_as_in_stock(tool):
    toolkit = Toolkit(name="tools", tools=[tool])
    return with_whole_result(toolkit, tool) is toolkit


@pytest.mark.parametrize("cls", [ReadFileTool, GrepFileTool])
@pytest.mark.parametrize("name", ["_max_length", "_resolve_path"])
def test_a_lost_name_of_a_file_tool_is_a_warning(tmp_path, monkeypatch, warnings, cls, name):
    storage = StorageToolkit(mounts=[Mount(path="/", local_path=str(tmp_path))])
    tool = next(tool for tool in storage.tools if isinstance(tool, cls))
    owner = next(each for each in (tool, *cls.__mro__) if name in vars(each))
    monkeypatch.delattr(owner, name)
    assert runs_as_in_stock(tool)
    assert name in warnings.text


def test_a_lost_search_function_is_a_warning(monkeypatch, warnings):
    monkeypatch.delattr(meshagent.tools, "_text_utils")
    assert runs_as_in_stock(WebGrepTool())
    assert "_text_utils" in warnings.text


def test_a_lost_test_for_text_is_a_warning(monkeypatch, warnings):
    monkeypatch.delattr(meshagent.tools.storage, "_is_text_like_file")
    assert runs_as_in_stock(meshagent.tools.storage.ReadFileTool(mounts=[]))
    assert "_is_text_like_file" in warnings.text


def test_a_lost_runner_of_the_native_shell_is_a_warning(warnings):
    tool = ShellTool(image=None)
    del tool._provider
    assert shells.whole_native_shell(tool) is None
    assert "_provider" in warnings.text


def test_a_lost_collector_of_a_shell_is_a_warning(monkeypatch, warnings):
    monkeypatch.delitem(ProcessShellTool.execute.__globals__, "StreamOutputAccumulator")
    assert runs_as_in_stock(ProcessShellTool())
    assert "StreamOutputAccumulator" in warnings.text
