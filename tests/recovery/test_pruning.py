"""When an old output gives way, for a bound or in a full window, the model knows what happened."""

import pytest
from meshagent.tools import Toolkit
from meshagent.tools.container_shell import ProcessShellTool

from meshagent_tool_adapter import OutputStore
from meshagent_tool_adapter._core import log
from reading import handles
from samples import lines
from stand_ins import Call
from support import Adapter, Tools
from talk import talking

DECLINED = f"The card was declined.\n{lines(50)}"
ANSWER = "Send it to Leeds. " * 45
RULES = "Never refund more than 500. " * 100
READ = lines(150)  # 6,300 bytes
BOUND = 30_000  # bytes, or about the window's size


@pytest.fixture(params=["bound", "window"])
def job(request, api):
    """Makes the first calls, and then reads so often. Gives the outputs that the model last saw."""

    async def run(*first, reads=8, bound=BOUND, **options):
        steps = [*first, *[Call("read")] * reads]

        def model(history):
            step = steps[len(api.outputs)] if len(api.outputs) < len(steps) else None
            return [step() if callable(step) else step] if step else "done"

        api.model = model
        api.window = bound // 3 if request.param == "window" else api.window
        limit = bound if request.param == "bound" else None
        own = Tools(pay=ValueError(DECLINED), ask=ANSWER, rules=RULES, read=READ, log=lines(9000))
        tools = [own, Toolkit(name="sh", tools=[ProcessShellTool()])]
        adapter = Adapter(**options)
        async with talking("websocket", tools, max_tool_text=limit, tool_adapter=adapter) as talk:
            assert await talk.say("go") == "done"
        return api.outputs

    return run


async def test_a_note_keeps_how_the_output_began(job):
    note, *_ = await job(Call("pay"))
    assert note.startswith(f"Error: {DECLINED}"[:190])
    assert len(note) < 420


@pytest.mark.parametrize(
    ("call", "sign"),
    [
        (Call("pay"), "Error: "),
        (Call("process_shell", {"commands": ["seq 900", "exit 3"]}), '"exit_code":3 '),
    ],
    ids=["an exception", "a function shell"],
)
async def test_a_brief_note_still_shows_the_failure(job, call, sign):
    note, *_ = await job(call, reads=25, bound=14_000)
    assert note.startswith(f"{sign}[removed to make room; read_tool_output")


async def test_the_note_for_a_page_gives_its_offset(job, api):
    def page():
        return Call("read_tool_output", {"handle": handles(api.outputs[0])[0], "offset": 4200.0})

    log_note, note, *_ = await job(Call("log"), page, max_tool_call_length=8000)
    assert note.startswith("line 0000100 ")
    assert "[From offset 4200: " in note
    assert handles(note) == handles(log_note)


async def test_a_short_output_outlasts_long_ones(job):
    assert (await job(Call("ask")))[0] == ANSWER


async def test_short_outputs_go_if_they_must(job):
    assert "removed" in (await job(*[Call("ask")] * 12, reads=0, bound=5000))[0]


async def test_a_host_can_keep_a_tools_outputs(job):
    assert (await job(Call("rules"), per_tool={"rules": {"prune": False}}))[0] == RULES


async def test_kept_outputs_count_for_no_bound_and_go_last_in_a_window(job, request):
    outputs = await job(prune=False)
    is_a_window = request.node.callspec.id == "window"
    assert outputs.count(READ) < 8 if is_a_window else outputs == [READ] * 8
    assert outputs[-1] == READ


async def test_a_store_that_fails_is_asked_once_for_each_try(job, request):
    class Failing(OutputStore):
        puts = 0

        async def put(self, **_):
            self.puts += 1
            raise TimeoutError

    outputs = await job(reads=6, store=(store := Failing()))
    assert sum("removed" in output for output in outputs) > 1
    assert store.puts == (2 if request.node.callspec.id == "bound" else 1)  # A pruning waits once.


async def test_two_long_outputs_can_be_seen_together(api):
    async with talking("websocket", Tools(read=READ), max_tool_text=10_000) as talk:
        for _ in range(2):
            await talk.run(api, Call("read"))
    assert api.outputs == [READ] * 2


async def test_pruning_is_logged_as_a_repair(api, monkeypatch):
    events = []
    monkeypatch.setattr(log, "emit", lambda room, type, context, **fields: events.append(fields))
    async with talking("websocket", Tools(read=READ), max_tool_text=10_000) as talk:
        for _ in range(3):
            await talk.run(api, Call("read"))
    (event,) = events
    assert (event["state"], event["parts"], event["calls"][0]["tool"]) == ("applied", 2, "read")


async def test_notes_lose_their_handles_if_the_window_cannot_hold_them(api):
    api.window = 1200
    async with talking("websocket", Tools(read=lines(30))) as talk:
        await talk.run(api, *[Call("read")] * 60)
    assert set(api.outputs[:-1]) == {"[removed]"}
