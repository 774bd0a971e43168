import json
import re
import shutil
import sys
import sysconfig

import pytest

from meshagent_tool_adapter._agent import cli
from processes import ROOT, agent_process
from samples import lines, png
from stand_ins import Call
from stand_ins.rules import BAD_IMAGE, Refused, parts_of
from support import Adapter, until

COMMAND = shutil.which("meshagent-tool-adapter", path=sysconfig.get_path("scripts"))
INSTANCE = Adapter()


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


async def test_chatbot_uses_our_adapter_recovers_and_keeps_what_it_cuts(api, tmp_path):
    (tmp_path / "cut.png").write_bytes(png()[:99])
    (tmp_path / "refused.png").write_bytes(png())
    (tmp_path / "a.txt").write_text(lines(3000))

    def rule(items):
        if parts_of(items, "input_image"):
            raise Refused(BAD_IMAGE)

    api.model, api.rule = reads("cut.png", "refused.png", "a.txt"), rule
    async with agent_process(join("chatbot", tmp_path), tmp_path) as room:
        assert await room.chat("look") == "done"
    assert "damaged" in api.outputs[0]
    assert "was removed" in api.outputs[1]
    assert [event["type"] for event in room.logs] == [*["llm.message"] * 3, "llm.repair"]
    assert "read_tool_output with handle=" in api.outputs[2]


async def test_process_uses_the_hosts_subclass_and_offers_read_back(api, tmp_path):
    shutil.copy(ROOT / "examples" / "custom_adapter.py", tmp_path)
    (tmp_path / "a.txt").write_text(f"key sk-proj-{'a' * 40}\n{lines(3000)}")

    def model(history):
        if handle := re.search(r'handle="(\w+)"', history[-1].get("output", "")):
            return [Call("read_tool_output", {"handle": handle[1], "offset": 4, "find": None})]
        return reads("a.txt")(history)

    api.model = model
    room = await process_turn(api, tmp_path, "custom_adapter:TidyAdapter", outputs=2)
    assert api.outputs[0].startswith("key [redacted]\n")
    assert api.outputs[1].startswith("[redacted]\nline 0000000")
    assert "sk-" not in json.dumps(room.logs)


def test_the_setting_may_name_an_instance(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert cli._load(f"{__name__}:INSTANCE") is INSTANCE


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


def test_a_missing_extra_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "meshagent.cli", None)
    with pytest.raises(SystemExit) as exit:
        cli.main()
    (line,) = exit.value.code.splitlines()
    assert 'pip install ".[cli]"' in line
