"""Plays the same conversations under stock's LLM adapter and ours, and compares them.

What the server got, what ran and how the turn ended must be the same. A scene may differ only in
what the tools' outputs say, and only by naming the row of `docs/stock.md` that says so.
"""

import functools
import json
import re
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from aiohttp import web
from meshagent.api import RoomException
from meshagent.api.messaging import EmptyContent, ErrorContent
from meshagent.openai import OpenAIResponsesAdapter as Stock
from meshagent.openai.tools.responses_adapter import ApplyPatchTool, ShellTool
from meshagent.tools import Toolkit, web_toolkit
from meshagent.tools.container_shell import ProcessShellTool
from meshagent.tools.storage import ReadFileTool, StorageToolkit, StorageToolLocalMount
from meshagent.tools.web_toolkit import WebFetchTool, WebToolkit

from meshagent_tool_adapter import OpenAIResponsesAdapter
from processes import ROOT
from samples import file, lines, pdf, png
from stand_ins import Call, Native, Refused, ResponsesServer, serving, shell
from support import Tools
from talk import talking

LISTED = re.findall(r"(?m)^\| (.+?) \|", (ROOT / "docs" / "stock.md").read_text("utf-8"))
READ_BACK = ("read_tool_output", "query_tool_output")
FILES = {"short.txt": "one\ntwo é\n", "long.txt": lines(3000), "a.json": '{"a": [1, "é"]}'}


@dataclass
class Scene:
    rounds: list  # the calls of each response; "SITE" in an argument is the local site
    differs: str | None = None
    options: dict = field(default_factory=dict)  # for the LLM adapter
    prepare: object = None  # takes the stage, before the turn
    is_steered: bool = False


def call(name, **arguments):
    return [Call(name, arguments)]


def patch(**operation):
    return [Native("apply_patch_call", {"operation": operation})]


def search(query):
    return [Native("tool_search_call", {"execution": "client", "arguments": {"query": query}})]


def refusing(*arguments, **details):
    def rule(history):
        if "output" in history[-1]:
            raise Refused(*arguments, **details)

    return lambda stage: setattr(stage.api, "whole_rule", rule)


def checking(owner, name):
    """The host puts a check of its own around one of MeshAgent's functions."""

    def prepare(stage):
        original = getattr(owner, name)

        @functools.wraps(original)
        def checked(*arguments, **options):
            stage.own.runs.append(f"check of {name}")
            return original(*arguments, **options)

        stage.monkeypatch.setattr(owner, name, checked)

    return prepare


def searchable(stage):
    """Stock's search fails on a tool that was given no rules."""
    for toolkit in stage.toolkits:
        for tool in toolkit.tools:
            tool.rules = []


def adding_a_toolkit(stage):
    late = Tools(late="here")
    late.name = "late"
    stage.toolkits.append(Tools(add=lambda: stage.toolkits.append(late)))
    stage.toolkits[-1].name = "adding"


FETCH = call("web_fetch", url="SITE/long.txt")
CHATTY = "seq 300000; echo ran >> ran.txt"
SCENES = {
    "no tool": Scene([]),
    "text, nothing and an error": Scene([[Call("text"), Call("empty")], call("error")]),
    "an image and a PDF": Scene([call("image"), call("pdf")]),
    "steered": Scene([[Call("text"), Call("empty")]], is_steered=True),
    "not in parallel": Scene([call("text")], options={"parallel_tool_calls": False}),
    "a toolkit added in the turn": Scene([call("add"), call("late")], prepare=adding_a_toolkit),
    "a search by the client": Scene(
        [search("text"), call("text")], None, {"tool_search": "client"}, searchable
    ),
    "a search by the server": Scene([call("text")], options={"tool_search": "server"}),
    "a shell": Scene([[shell("echo a; echo b >&2", "echo ran >> ran.txt; exit 3")]]),
    "a shell's many lines": Scene([[shell("seq 18000", "seq 18000 >&2; seq 18000")]]),
    "a shell's wide characters": Scene([[shell("yes 日本語 | head -n 25000")]]),
    "a shell's raised limit": Scene([[shell("seq 40000", max_output_length=300_000)]]),
    "a shell's low limit": Scene([[shell("seq 99; seq 99 >&2", max_output_length=300)]]),
    "a shell that times out": Scene([[shell("echo a; exec sleep 1", "echo b", timeout_ms=400)]]),
    "a patch": Scene([patch(type="create_file", path="/new.txt", diff="+a\n")]),
    "a patch that fails": Scene(
        [patch(type="update_file", path="/short.txt", diff="@@\n-x\n")], "A failed patch"
    ),
    "a file": Scene([call("read_file", path="/short.txt", offset=4)]),
    "a search of a file": Scene([call("grep_file", path="/long.txt", pattern="1234", after=1)]),
    "a written file": Scene([call("write_file", path="/new.txt", text="a", overwrite=True)]),
    "a fetch": Scene([call("web_fetch", url="SITE/a.json")]),
    "a search of a page": Scene([call("web_grep", url="SITE/long.txt", pattern="1234")]),
    "a check on web_fetch": Scene([FETCH], prepare=checking(WebFetchTool, "execute")),
    "a check on its session": Scene([FETCH], prepare=checking(web_toolkit, "new_client_session")),
    "a check on read_file": Scene(
        [call("read_file", path="/long.txt"), call("grep_file", path="/long.txt", pattern="1234")],
        prepare=checking(ReadFileTool, "execute"),
    ),
    "a check on the shell": Scene(
        [[shell("seq 40000")]], prepare=checking(ShellTool, "execute_shell_command")
    ),
    "a check on the shell's runner": Scene(
        [[shell("seq 40000")]], prepare=checking(ProcessShellTool, "execute")
    ),
    "a safety stop": Scene(
        [call("text")],
        options={"max_retries": 0},
        prepare=refusing("Stopped.", status=403, code="misalignment_policy_violation"),
    ),
    "a server that is down": Scene(
        [call("text")], options={"max_retries": 2}, prepare=refusing("Down.", status=503)
    ),
    "a function shell": Scene([call("process_shell", commands=["seq 9; seq 9 >&2"])], "JSON"),
    "a chatty shell": Scene([[shell(CHATTY)]], "MeshAgent's shells, file and web tools"),
    "a long file": Scene(
        [call("read_file", path="/long.txt"), FETCH], "MeshAgent's shells, file and web tools"
    ),
    "a shell under a budget": Scene(
        [[shell("seq 18000")]], "Native shell, patch and custom outputs", {"max_tool_call_lines": 9}
    ),
    "a long text": Scene([call("long")], "Long text", {"max_tool_call_length": 900}),
    "a tool that raises": Scene([call("fail"), call("absent")], "A raised exception"),
}


class Site:
    async def handle(self, request):
        name = request.path[1:]
        kind = "application/json" if name.endswith("json") else "text/plain"
        return web.Response(text=FILES[name], content_type=kind)


def toolkits_in(folder):
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text, "utf-8")
    storage = StorageToolkit(mounts=[StorageToolLocalMount(path="/", local_path=str(folder))])
    native = [ShellTool(image=None, working_dir=str(folder)), ApplyPatchTool(storage=storage)]
    shells = Toolkit(name="shells", tools=[*native, ProcessShellTool(working_dir=str(folder))])
    return [storage, shells, WebToolkit()]


def own_tools():
    return Tools(
        text="some text",
        long=lines(200),
        empty=EmptyContent(),
        error=ErrorContent(text="no", code=7),
        image=file(png(), "a.png", "image/png"),
        pdf=file(pdf("a"), "a.pdf", "application/pdf"),
        fail=ValueError("no"),
    )


async def play(cls, scene, transport, folder, site):
    """Gives what the server got, what ran, and how the turn ended."""

    def model(history):
        calls = next(rounds, "done")
        if isinstance(calls[0], Call) and "url" in (calls[0].arguments or {}):
            url = calls[0].arguments["url"].replace("SITE", site.url)
            return [Call(calls[0].name, calls[0].arguments | {"url": url})]
        return calls

    async def steer():
        talk.context.append_user_message("stop")
        return True

    rounds, own = iter(scene.rounds), own_tools()
    toolkits = [own, *toolkits_in(folder)]
    async with serving(ResponsesServer()) as api:
        api.model = model
        with pytest.MonkeyPatch.context() as monkeypatch:
            if scene.prepare:
                stage = {"api": api, "own": own, "toolkits": toolkits, "monkeypatch": monkeypatch}
                scene.prepare(SimpleNamespace(**stage))
            async with talking(transport, toolkits, cls, base_url=api.url, **scene.options) as talk:
                try:
                    steering = steer if scene.is_steered else None
                    ending = await talk.say("go", steering_callback=steering)
                except RoomException as error:
                    ending = f"raised {error}"
    return SimpleNamespace(
        requests=list(map(without_read_back, api.requests)),
        runs=own.runs,
        files={path.name: path.read_bytes() for path in folder.iterdir()},
        events=[event["type"] for event in talk.events if "handler.output" not in event["type"]],
        ending=ending,
    )


def without_read_back(request):
    return request | {"tools": [t for t in request["tools"] if t.get("name") not in READ_BACK]}


def without_texts(requests):
    """The requests without what the tools said."""

    def blanked(fields):
        if fields.get("type") == "apply_patch_call_output":
            fields["status"] = fields["status"] == "completed"
        said = [key for key in ("output", "stdout", "stderr") if isinstance(fields.get(key), str)]
        return fields | dict.fromkeys(said)

    return json.loads(json.dumps(requests), object_hook=blanked)


# Each transport has its own loop of requests and calls. What a tool does inside it is the same.
IN_EVERY_TRANSPORT = [
    *("text, nothing and an error", "an image and a PDF", "steered", "a toolkit added in the turn"),
    *("a search by the client", "a shell", "a patch that fails", "a tool that raises"),
    *("a safety stop", "a server that is down", "a long text"),
]
CASES = [(name, "websocket") for name in SCENES]
CASES += [(name, other) for name in IN_EVERY_TRANSPORT for other in ("unstreamed", "streamed")]


@pytest.mark.parametrize(("name", "transport"), CASES)
async def test_a_conversation_goes_as_in_stock(name, transport, tmp_path):
    scene = SCENES[name]
    async with serving(Site()) as site:
        stock = await play(Stock, scene, transport, tmp_path / "stock", site)
        ours = await play(OpenAIResponsesAdapter, scene, transport, tmp_path / "ours", site)
    assert ours.ending == stock.ending
    assert ours.runs == stock.runs
    assert ours.files == stock.files
    assert ours.events == stock.events
    assert without_texts(ours.requests) == without_texts(stock.requests)
    assert (ours.requests != stock.requests) == bool(scene.differs)


@pytest.mark.parametrize("row", sorted({scene.differs for scene in SCENES.values()} - {None}))
def test_each_difference_is_listed(row):
    assert row in LISTED
