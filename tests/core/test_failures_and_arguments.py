"""A host can tell what was called, and whether it failed."""

import json
import threading
from email.message import EmailMessage
from types import SimpleNamespace

import pytest
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import Toolkit
from meshagent.tools.container_shell import ProcessShellTool

from file_tools import tools_for
from meshagent_tool_adapter import ChatBot, ErrorChunk, OpenAIResponsesAdapter, current_call_failed
from samples import file, lines, mcp, png
from stand_ins import Call, Native, running, shell
from stored_threads import calling
from support import CALL, KEY, Adapter, Redacting, Tools, convert, summary, until

BROKEN = png()[:60]


class Marking(Redacting):
    async def summarize(self, *, response, text):
        return str(current_call_failed())


def mail_with_a_broken_image():
    message = EmailMessage()
    message.set_content("See attached.")
    message.add_attachment(BROKEN, maintype="image", subtype="png", filename="a.png")
    return file(bytes(message), "a.eml")


RESULTS = {
    "an error": (ErrorChunk(text="no"), True),
    "an MCP error": (mcp("no", error=True), True),
    "a broken image": (file(BROKEN), True),
    "a broken image from MCP": (mcp(BROKEN), True),
    "an unsupported file": (file(bytes(range(9)) * 99), True),
    "an image": (file(png()), False),
    "a mail with a broken image": (mail_with_a_broken_image(), False),
    "a text that begins with Error": ("Error: a line of a log", False),
    "results that are no commands": ({"results": [{"outcome": {"type": "timeout"}}]}, False),
    "nothing": (None, False),
}


@pytest.mark.parametrize(("result", "has_failed"), RESULTS.values(), ids=RESULTS)
async def test_both_hooks_can_tell_whether_a_result_is_a_failure(result, has_failed):
    seen = []

    class Logging(Marking):
        def log_call(self, *, summary, **event):
            seen.extend([summary, current_call_failed()])

    await convert(Logging(), result)
    assert seen == [str(has_failed), has_failed]


def test_a_summary_by_itself_can_tell_too():
    assert summary(mcp("no", error=True), Marking) == "True"
    assert current_call_failed() is False


async def logs_of(api, toolkits, *calls, adapter=None):
    """Gives the events that a real bot logs for these calls."""
    api.model = calling(*calls)
    llm = OpenAIResponsesAdapter(api_key="k")
    async with running(ChatBot(llm_adapter=llm, tool_adapter=adapter, toolkits=toolkits)) as room:
        await room.chat("go")
        await until(lambda: len(room.logs) == len(calls))
    return [event["data"] for event in room.logs]


def function_shell(*commands, **action):
    return Call("process_shell", {"commands": commands, **action})


@pytest.mark.parametrize("run", [shell, function_shell])
async def test_a_command_that_fails_or_times_out_is_logged_as_failed(api, run):
    shells = Toolkit(name="sh", tools=[ShellTool(image=None), ProcessShellTool()])
    calls = run("true", "exit 2"), run("sleep 0.4", timeout_ms=50), run("echo warning >&2")
    events = await logs_of(api, [shells], *calls)
    assert [event["failed"] for event in events] == [True, True, False]
    assert json.loads(events[0]["arguments"])["commands"] == ["true", "exit 2"]


async def test_a_patch_that_fails_is_logged_as_failed(api, tmp_path):
    def patch(old):
        operation = {"type": "update_file", "path": "/a", "diff": f"@@\n-{old}\n+two\n"}
        return Native("apply_patch_call", {"operation": operation})

    (tmp_path / "a").write_text("one\n")
    events = await logs_of(api, tools_for(tmp_path), patch("nine"), patch("one"))
    assert [event["failed"] for event in events] == [True, False]


@pytest.mark.parametrize("name", ["fine", "fail"])
async def test_arguments_are_redacted_and_shortened_in_both_events(api, name):
    arguments = {"user": "ann", "password": "letmein", "text": f"{lines(900)}{KEY}"}
    tools, adapter = Tools(fine="x", fail=ValueError("no")), Redacting(secret_keys=["password"])
    (event,) = await logs_of(api, [tools], Call(name, arguments), adapter=adapter)
    assert event["arguments"].startswith('{"user": "ann", "password": "[hidden]"')
    assert event["arguments"].endswith('[key]"}')
    assert len(event["arguments"]) < 1100


async def test_long_arguments_are_redacted_off_the_event_loop():
    threads = set()

    class Noting(Adapter):
        def redact(self, *, text):
            if "uneventful" in text:
                threads.add(threading.current_thread())
            return text

    call = SimpleNamespace(call_id=CALL.call_id, arguments={"text": lines(900)})
    await convert(Noting(), "saved", tool_call=call)
    assert len(threads - {threading.current_thread()}) == len(threads) > 0
