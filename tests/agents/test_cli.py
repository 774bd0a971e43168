import json
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest

from meshagent_tool_adapter._agent import cli
from processes import ROOT, agent_process
from samples import png
from stand_ins import Call
from stand_ins.rules import BAD_IMAGE, Refused, parts_of
from support import until

COMMAND = shutil.which("meshagent-tool-adapter", path=sysconfig.get_path("scripts"))
STORING = """
from meshagent_tool_adapter import OpenAIResponsesToolResponseAdapter, OutputStore

class Storing(OpenAIResponsesToolResponseAdapter):
    def __init__(self):
        super().__init__(max_tool_call_lines=2, store=OutputStore())

instance = Storing()
"""


def join(agent, directory):
    mount = ["--storage", "--storage-tool-local-path", f"{directory}:/files"]
    return [COMMAND, agent, "join", "--room", "stand-in", "--agent-name", "bot", *mount]


def reads(*names):
    calls = [Call("read_file", {"path": f"/files/{name}", "offset": None}) for name in names]
    return lambda history: calls if history[-1].get("role") == "user" else "done"


async def process_turn(api, directory, adapter, outputs):
    command = [*join("process", directory), "--channel", "chat", "--thread-storage", "none"]
    async with agent_process(command, directory, **{cli.SETTING: adapter}) as room:
        content = [{"type": "text", "text": "look"}]
        turn = {"type": "meshagent.agent.turn.start", "thread_id": "t", "content": content}
        await room.send("agent-message", turn)
        await until(lambda: len(api.outputs) == len(room.logged("llm.message")) == outputs)
    return room


async def test_chatbot_uses_our_adapter_and_recovers(api, tmp_path):
    (tmp_path / "cut.png").write_bytes(png()[:99])
    (tmp_path / "refused.png").write_bytes(png())

    def rule(items):
        if parts_of(items, "input_image"):
            raise Refused(BAD_IMAGE)

    api.model, api.rule = reads("cut.png", "refused.png"), rule
    async with agent_process(join("chatbot", tmp_path), tmp_path) as room:
        assert await room.chat("look") == "done"
    assert "damaged" in api.outputs[0]
    assert "was removed" in api.outputs[1]
    assert [event["type"] for event in room.logs] == ["llm.message", "llm.message", "llm.repair"]


async def test_process_uses_the_hosts_subclass(api, tmp_path):
    shutil.copy(ROOT / "examples" / "custom_adapter.py", tmp_path)
    (tmp_path / "a.txt").write_text("key sk-" + "a" * 20)
    api.model = reads("a.txt")
    room = await process_turn(api, tmp_path, "custom_adapter:TidyAdapter", outputs=1)
    assert api.outputs == ["key [redacted]"]
    assert "sk-" not in json.dumps(room.logs)


async def test_process_offers_read_back(api, tmp_path):
    (tmp_path / "host.py").write_text(STORING)
    (tmp_path / "a.txt").write_text("start\nmiddle\nend")

    def model(history):
        if handle := re.search(r'handle="(\w+)"', history[-1].get("output", "")):
            return [Call("read_tool_output", {"handle": handle[1], "offset": 6, "find": None})]
        return reads("a.txt")(history)

    api.model = model
    await process_turn(api, tmp_path, "host:instance", outputs=2)
    assert api.outputs[1].startswith("middle\n")


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("custom_adapter", "not of the form"),
        ("absent:Adapter", "No module named 'absent'"),
        ("json:Absent", "no attribute 'Absent'"),
        ("json:JSONDecoder", "not a ToolResponseAdapter"),
        ("meshagent.agents.adapter:ToolResponseAdapter", "abstract"),
    ],
)
def test_a_bad_setting_is_one_line(monkeypatch, value, problem):
    monkeypatch.setenv(cli.SETTING, value)
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(SystemExit) as exit:
        cli.main()
    (line,) = exit.value.code.splitlines()
    assert problem in line
    assert "Set it to module:Class" in line


def test_a_missing_extra_is_one_line():
    script = (
        f"import sys; sys.modules['meshagent.cli'] = None; import {cli.__name__} as c; c.main()"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert 'pip install ".[cli]"' in line


async def test_the_default_adapter_has_a_store(api, tmp_path):
    (tmp_path / "a.txt").write_text("a\n" * 3000)
    api.model = reads("a.txt")
    await process_turn(api, tmp_path, "", outputs=1)
    assert "read_tool_output with handle=" in api.outputs[0]
