"""Native shell, patch and computer calls."""

import json

import pytest
from meshagent.openai import OpenAIResponsesAdapter as Stock
from meshagent.openai.tools.responses_adapter import ApplyPatchTool, OpenAIResponsesTool, ShellTool
from meshagent.tools import Toolkit
from meshagent.tools.storage import StorageToolkit, StorageToolLocalMount

from meshagent_tool_adapter import ChatBot, OpenAIResponsesAdapter, OutputStore
from reading import handles
from samples import b64, flag, lines, png, saved
from stand_ins import Call, Native, Refused, running, shell
from stand_ins.rules import parts_of
from support import KEY, TRUNCATED, Adapter, Redacting
from talk import images, talking

LOG = f"{lines(9000)}FAILED test_sum\n{lines(9000)}"


@pytest.fixture
def tools(tmp_path):
    (tmp_path / "test.log").write_text(LOG)
    (tmp_path / ".env").write_text(f"KEY={KEY}\n")
    storage = StorageToolkit(mounts=[StorageToolLocalMount(path="/", local_path=str(tmp_path))])
    native = [ShellTool(image=None, working_dir=str(tmp_path)), ApplyPatchTool(storage=storage)]
    return Toolkit(name="native", tools=native)


class Handling(OpenAIResponsesTool):
    """A host's own native tool."""

    def __init__(self, kind, make_output):
        super().__init__(name=kind)
        self.make_output = make_output

    def get_open_ai_output_handlers(self):
        return {f"{self.name}_call": self.handle}

    async def handle(self, context, *, type, call_id, **_):
        return {"type": f"{type}_output", "call_id": call_id, "output": self.make_output()}


async def test_a_shell_is_redacted_and_keeps_its_shape(api, transport, tools):
    async with talking(transport, tools, tool_adapter=Redacting()) as talk:
        output = await talk.run(api, shell("cat .env", "cat .env >&2; exit 3"))
    assert output == [
        {"outcome": {"type": "exit", "exit_code": 0}, "stdout": "KEY=[key]\n", "stderr": ""},
        {"outcome": {"type": "exit", "exit_code": 3}, "stdout": "", "stderr": "KEY=[key]\n"},
    ]


@pytest.mark.parametrize(
    ("asked", "options", "most"),
    [(None, {}, 2 * 102_400), (4000, {}, 2 * 4000), (None, {"max_tool_call_length": 9000}, 9400)],
)
async def test_each_stream_has_the_shells_limit_and_all_share_a_hosts_budget(
    api, tools, asked, options, most
):
    call = shell("cat test.log", "echo short; cat test.log >&2", max_output_length=asked)
    async with talking("websocket", tools, **options) as talk:
        first, second = await talk.run(api, call)
    assert "FAILED test_sum" in first["stdout"]
    assert "FAILED test_sum" in second["stderr"]
    assert second["stdout"] == "short\n"
    assert 0.8 * most < len(first["stdout"] + second["stdout"] + second["stderr"]) <= most


async def test_a_shell_call_is_logged_once_and_can_be_read_back(api, mode, tools):
    def model(history):
        if "role" in history[-1]:
            return [shell("cat .env test.log", "echo b")]
        if found := handles(json.dumps(history[-1])):
            return [Call("read_tool_output", {"handle": found[0], "offset": None, "find": "KEY="})]
        return "done"

    api.model, llm = model, OpenAIResponsesAdapter(mode=mode)
    bot = ChatBot(llm_adapter=llm, tool_adapter=Redacting(store=OutputStore()), toolkits=[tools])
    async with running(bot) as room:
        await room.chat("go")
    event, _ = room.logged("llm.message")
    assert (event["tool"], event["cut"], len(event["handles"])) == ("shell", True, 1)
    assert len(json.dumps(event)) < 4000
    assert api.outputs[1].startswith("offset 0: line 1: KEY=[key]\n")


async def test_live_output_is_as_in_stock(api, tools):
    async def live_lines(cls):
        async with talking("streamed", tools, cls) as talk:
            await talk.run(api, shell("cat test.log", "cat test.log", max_output_length=5000))
        events = [event for event in talk.events if event["type"] == "meshagent.handler.output"]
        return [line for event in events for line in event["lines"]]

    assert await live_lines(OpenAIResponsesAdapter) == await live_lines(Stock)


async def test_the_model_is_told_of_stocks_tools_and_the_two_for_read_back(api, tools):
    for cls in (OpenAIResponsesAdapter, Stock):
        async with talking("unstreamed", tools, cls) as talk:
            await talk.say("hello")
    assert api.requests[0]["tools"][:-2] == api.requests[1]["tools"]


class Subclass(ShellTool):
    pass


@pytest.mark.parametrize(("cls", "whole"), [(ShellTool, False), (Subclass, True)])
async def test_a_shell_that_cuts_by_itself_is_still_redacted(api, tools, tmp_path, cls, whole):
    tools.tools = [cls(image=None, working_dir=str(tmp_path))]
    async with talking("unstreamed", tools, tool_adapter=Redacting(), whole_results=whole) as talk:
        (command,) = await talk.run(api, shell("cat .env test.log", max_output_length=900))
    assert command["stdout"].startswith("KEY=[key]\n")
    assert command["stdout"].endswith("[output truncated after 900 characters]")


async def test_a_patchs_output_is_redacted(api, tools):
    operation = {"type": "create_file", "path": f"/{KEY}", "diff": "+a\n"}
    async with talking("streamed", tools, tool_adapter=Redacting()) as talk:
        output = await talk.run(api, Native("apply_patch_call", {"operation": operation}))
    assert output.startswith("Created file: /[key] ")
    assert api.history[-1]["status"] == "completed"


async def test_a_hosts_own_shell_is_cut_by_its_name(api):
    command = {"outcome": {"type": "timeout"}, "stdout": LOG, "stderr": ""}
    tools = Toolkit(name="mine", tools=[Handling("shell", lambda: [command])])
    adapter = Adapter(per_tool={"shell": {"max_tool_call_length": 2000}})
    async with talking("streamed", tools, tool_adapter=adapter) as talk:
        (sent,) = await talk.run(api, shell("make"))
    assert "FAILED test_sum" in sent["stdout"]
    assert len(sent["stdout"]) < 2300
    assert command["stdout"] == LOG


async def test_a_hook_that_raises_sends_nothing_and_ends_no_turn(api, tools):
    class Broken(Adapter):
        def redact(self, *, text):
            raise ValueError

    async with talking("unstreamed", tools, tool_adapter=Broken()) as talk:
        (command,) = await talk.run(api, shell("cat .env"))
    assert command["stdout"] == "Error: the tool's result could not be converted"


async def test_shell_outputs_that_fill_the_window_are_shortened(api, tools):
    api.window = 8000
    async with talking("websocket", tools) as talk:
        for _ in range(3):
            newest = await talk.run(api, shell("cat test.log", "exit 2"))
    assert "FAILED test_sum" in newest[0]["stdout"]
    assert newest[0]["stdout"].count(TRUNCATED) == 1
    assert api.outputs[0][0]["stdout"].startswith(lines(4))
    assert [command["outcome"]["exit_code"] for command in api.outputs[0]] == [0, 2]


@pytest.mark.parametrize("limit", ["max_tool_images", "window"])
async def test_older_screenshots_give_way_and_none_is_scaled(api, limit):
    shots = [png(1), png(2), saved(flag((3000, 2000)))]
    urls = iter(f"data:image/png;base64,{b64(shot)}" for shot in shots)
    computer = Handling(
        "computer", lambda: {"type": "computer_screenshot", "image_url": next(urls)}
    )
    options = {"max_tool_images": 1} if limit == "max_tool_images" else {}
    api.whole_rule = lambda history: refuse_two_pictures(history) if limit == "window" else None
    call = Native("computer_call", {"action": {"type": "screenshot"}, "pending_safety_checks": []})
    async with talking("websocket", Toolkit(name="pc", tools=[computer]), **options) as talk:
        for _ in shots:
            await talk.run(api, call)
    assert [len(image) < 200 for image in images(api)] == [True, True, False]
    assert images(api)[-1] == shots[-1]
    assert {output["type"] for output in api.outputs} == {"computer_screenshot"}


def refuse_two_pictures(history):
    if sum(len(part["image_url"]) > 300 for part in parts_of(history, "input_image")) > 1:
        raise Refused("Too long.", code="context_length_exceeded")
