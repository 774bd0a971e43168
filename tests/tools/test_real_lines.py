"""A line that a file really holds is saved, though it is spelt like a placeholder."""

import pytest
from meshagent.openai.tools.responses_adapter import ApplyPatchTool, ShellTool
from meshagent.tools import Toolkit
from meshagent.tools.container_shell import ProcessShellTool
from meshagent.tools.storage import StorageToolkit, StorageToolLocalMount

from meshagent_tool_adapter import OpenAIResponsesAdapter
from reading import handles
from samples import lines
from stand_ins import Call, Native, shell
from stored_threads import Datasets, calling, run
from support import KEY, Redacting, Tools
from talk import talking

STYLE = "[hidden],\ntemplate { color: red }\n"
SETTINGS = f"DB_PASSWORD=abc\nOPENAI={KEY}\n"
REFUSED = "was not run"


@pytest.fixture
def tools(tmp_path):
    files = {"a.css": STYLE, ".env": SETTINGS, "example": "OPENAI=[key]\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    storage = StorageToolkit(mounts=[StorageToolLocalMount(path="/", local_path=str(tmp_path))])
    shells = [ShellTool(image=None, working_dir=tmp_path), ProcessShellTool(working_dir=tmp_path)]
    own = Tools(env=SETTINGS, css=STYLE, long=f"{lines(3000)}{SETTINGS}{lines(3000)}")
    return [storage, own, Toolkit(name="k", tools=[*shells, ApplyPatchTool(storage=storage)])]


def adapter():
    return Redacting(secret_keys=["password"])


def read(name):
    return Call("read_file", {"path": f"/{name}"})


def grep(name):
    return Call("grep_file", {"path": f"/{name}", "pattern": "."})


def write(text):
    return Call("write_file", {"path": "/b", "text": text, "overwrite": True})


async def answer_after(api, tools, *calls):
    async with talking("unstreamed", tools, tool_adapter=adapter()) as talk:
        for call in calls:
            await talk.run(api, call() if callable(call) else call)
    return str(api.outputs[-1])


@pytest.mark.parametrize(
    "look",
    [
        read("a.css"),
        grep("a.css"),
        shell("cat -n a.css"),
        Call("process_shell", {"commands": ["cat a.css"]}),
    ],
    ids=["read_file", "a search", "a native shell", "a function shell"],
)
async def test_a_line_of_an_untouched_output_is_saved(api, tools, look):
    assert REFUSED not in await answer_after(api, tools, read(".env"), look, write(STYLE))


async def test_so_it_is_in_a_patch(api, tools):
    operation = {"type": "create_file", "path": "/b", "diff": "+[hidden],\n"}
    patch = Native("apply_patch_call", {"operation": operation})
    assert REFUSED not in await answer_after(api, tools, read(".env"), read("a.css"), patch)


async def test_a_placeholder_beside_such_a_line_is_stopped(api, tools):
    text = f"{STYLE}DB_PASS=[hidden]\n"
    assert REFUSED in await answer_after(api, tools, read(".env"), read("a.css"), write(text))


@pytest.mark.parametrize("look", [read(".env"), grep(".env"), shell("cat .env")], ids=range(3))
async def test_a_line_that_another_output_has_too_is_stopped(api, tools, look):
    assert REFUSED in await answer_after(api, tools, read("example"), look, write("OPENAI=[key]"))


async def test_a_page_that_is_read_back_exempts_no_placeholder(api, tools):
    def page():
        arguments = {"handle": handles(api.outputs[0])[0], "offset": len(lines(3000))}
        return Call("read_tool_output", arguments)

    assert REFUSED in await answer_after(api, tools, Call("long"), page, write("OPENAI=[key]"))


@pytest.mark.parametrize(
    "looks", [(Call("env"), Call("css")), (read(".env"), shell("cat a.css"))], ids=["raw", "sent"]
)
async def test_the_marks_last_through_a_restart(api, tools, looks):
    datasets = Datasets()
    for calls in (looks, (write(STYLE), write("OPENAI=[key]"))):
        api.model = calling(*calls)
        llm = OpenAIResponsesAdapter(mode="request", api_key="k", tool_adapter=adapter())
        await run(datasets, "go", tools, llm)
    assert [REFUSED in output for output in api.outputs[2:]] == [False, True]
