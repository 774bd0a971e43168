"""What every hook promises, for each kind of result, with and without a store."""

import asyncio
import inspect
import json

import pandas
import pytest

from meshagent_tool_adapter import (
    ErrorChunk,
    LinkChunk,
    OutputStore,
    TextChunk,
    current_tool_call,
)
from reading import Conversation, handles
from samples import file, lines, mcp, pdf, png, records
from support import CALL, KEY, Adapter, Redacting, Rewriting, summary

BUDGET = {"max_tool_call_length": 8000}
SECRET = f"password={KEY}"
ESCAPED = json.dumps({"env": f"a\n{SECRET}"})
LONG = f"{SECRET}\n{lines(300)}ERROR no disk\n{lines(300)}"

# Each holds SECRET. Those whose names start with "long" are over the budget.
RESULTS = {
    "text": SECRET,
    "JSON": {"env": f"a\n{SECRET}", "errors": {ValueError(SECRET)}},
    "JSON text": json.dumps({"env": f"a {SECRET}"}, indent=1),
    "JSON in a string": {"stdout": ESCAPED},
    "JSON Lines": f"{ESCAPED}\n{ESCAPED}\n",
    "error": ErrorChunk(text=SECRET),
    "link": LinkChunk(name="a", url=f"https://a.test/?{SECRET}"),
    "text file": file(SECRET.encode("utf-16")),
    "page": file(f"<html><p>{SECRET}".encode()),
    "PDF": file(pdf(SECRET)),
    "file name": file(b"", SECRET),
    "file in JSON": {"file": file(SECRET.encode(), "a.txt")},
    "MCP": mcp(SECRET, png(), structured={"a": SECRET, "b": 1}, error=True),
    "long text": LONG,
    "long error": ErrorChunk(text=LONG),
    "long file": file(LONG.encode()),
    "long string in JSON": {"code": 1, "stdout": LONG},
    "long table": {"about": SECRET, "rows": records(400)},
    "long frame": {"about": SECRET, "table": pandas.DataFrame(records(700))},
    "long JSON text": json.dumps({"about": SECRET, "rows": records(400)}, indent=1),
    "long JSON with images": {
        "about": SECRET,
        "charts": [{"chart": png(n), "text": "x " * 500} for n in range(20)],
    },
    "long MCP": mcp(LONG, png(), lines(400), structured={"rows": records(300)}),
}
HOOKS = [name for name in vars(Adapter) if inspect.isfunction(getattr(Adapter, name))]
HOOKS.remove("__init__")


def results(prefix=""):
    chosen = {name: result for name, result in RESULTS.items() if name.startswith(prefix)}
    return pytest.mark.parametrize("result", chosen.values(), ids=chosen)


@pytest.fixture(params=["no store", "store"])
def talk(request):
    def conversation(cls=Adapter, **options):
        store = OutputStore() if request.param == "store" else None
        return Conversation(cls, store=store, supports_files=False, **BUDGET, **options)

    return conversation


def passing_on(hook, watch=lambda: None):
    """A subclass whose override of this hook only calls `super()`."""
    default = getattr(Adapter, hook)

    def plain(self, **arguments):
        watch()
        return default(self, **arguments)

    async def awaiting(self, **arguments):
        return await plain(self, **arguments)

    return type(
        "Passing", (Adapter,), {hook: awaiting if inspect.iscoroutinefunction(default) else plain}
    )


@results()
async def test_an_override_that_only_calls_super_changes_nothing(result):
    def talk(cls=Adapter):
        return Conversation(cls, supports_files=False, **BUDGET)

    expected = (await talk().send(result)).output
    outputs = {hook: (await talk(passing_on(hook)).send(result)).output for hook in HOOKS}
    assert [hook for hook in HOOKS if outputs[hook] != expected] == []


@pytest.mark.parametrize("hook", sorted(set(HOOKS) - {"create_messages", "format_raw_outputs"}))
async def test_a_hook_knows_its_tool_call(talk, hook):
    seen = []
    chat = talk(passing_on(hook, lambda: seen.append(current_tool_call())))
    for result in (None, RESULTS["link"], RESULTS["long MCP"], RESULTS["long error"]):
        await chat.send(result)
    assert {id(call) for call in seen} == {id(CALL)}
    assert current_tool_call() is None


@pytest.mark.parametrize(
    "hook", ["format_text", "to_plain_text", "truncate", "summarize", "log_call"]
)
async def test_a_task_started_in_a_hook_is_outside_the_call(talk, hook):
    tasks, done = [], asyncio.Event()

    async def audit():
        await done.wait()
        return current_tool_call(), await chat.adapter.to_plain_text(response=LONG)

    cls = passing_on(hook, lambda: tasks or tasks.append(asyncio.create_task(audit())))
    chat = talk(cls, secret_keys=["password"])
    await chat.send("a")
    done.set()
    expected = await Adapter(secret_keys=["password"], **BUDGET).to_plain_text(response=LONG)
    assert await tasks[0] == (None, expected)


WAYS_TO_HIDE = {
    "redact": (Redacting, {}, "[key]"),
    "to_plain_text": (Rewriting, {}, "[redacted]"),
    "secret_keys": (Adapter, {"secret_keys": ["password"]}, "[hidden]"),
}


@results()
@pytest.mark.parametrize(("cls", "options", "stand_in"), WAYS_TO_HIDE.values(), ids=WAYS_TO_HIDE)
async def test_a_secret_reaches_no_model_store_or_summary(talk, result, cls, options, stand_in):
    chat = talk(cls, **options)
    text = (await chat.send(result)).text
    stored = [await chat.read_all(handle) for handle in handles(text)]
    assert stand_in in text
    assert "A1b2" not in "".join([text, *stored, await chat.adapter.to_plain_text(response=result)])


class CutsFirst(Adapter):
    async def to_plain_text(self, *, response):
        return await super().to_plain_text(response=self.truncate(content=response))


class CutsTwice(Adapter):
    def truncate(self, *, content):
        return super().truncate(content=super().truncate(content=content))


@pytest.mark.parametrize("cls", [CutsFirst, CutsTwice])
@pytest.mark.parametrize("name", ["long text", "long file", "long table", "long string in JSON"])
async def test_cutting_twice_gives_what_cutting_once_does(talk, cls, name):
    assert (await talk(cls).send(RESULTS[name])).output == (await talk().send(RESULTS[name])).output


@results("long")
async def test_every_cut_goes_through_truncate(talk, result):
    class Blunt(Adapter):
        def truncate(self, *, content):
            return TextChunk(text="cut")

    assert set((await talk(Blunt).send(result)).text.split()) == {"cut"}


@results()
async def test_a_failing_summary_costs_the_model_nothing(talk, result, caplog):
    class Logging(Adapter):
        def log_call(self, *, summary, **_):
            self.logged = summary

    class Careless(Logging):
        async def summarize(self, *, response, text):
            raise KeyError("total")

    careless, careful = talk(Careless), talk(Logging)
    assert (await careless.send(result)).output == (await careful.send(result)).output
    assert careless.adapter.logged == careful.adapter.logged
    assert "summarize failed" in caplog.text


def test_a_failing_summary_is_not_hidden_from_a_host_that_asked_for_it():
    with pytest.raises(ZeroDivisionError):
        summary("a", passing_on("summarize", lambda: 1 / 0))


async def test_a_page_is_not_redacted_a_second_time():
    class Doubling(Adapter):
        def redact(self, *, text):
            return text.replace("log", "log log")

    chat = Conversation(Doubling)
    (handle,) = handles((await chat.send(lines(3000))).text)
    assert await chat.read_all(handle) == lines(3000).replace("log", "log log")
