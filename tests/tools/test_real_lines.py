"""A line that a file really holds is saved, though it is spelt like a placeholder."""

import pytest
from meshagent.tools import Toolkit
from meshagent.tools.container_shell import ProcessShellTool

from file_tools import tools_for, write, write_by_patch
from meshagent_tool_adapter import OpenAIResponsesAdapter
from reading import handles
from samples import lines
from stand_ins import Call, shell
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
    own = Tools(env=SETTINGS, css=STYLE, long=f"{lines(3000)}{SETTINGS}{lines(3000)}")
    return [
        *tools_for(tmp_path),
        own,
        Toolkit(name="k", tools=[ProcessShellTool(working_dir=tmp_path)]),
    ]


@pytest.fixture
def target(tmp_path):
    """The file that the model tries to write."""
    return tmp_path / "b"


def adapter():
    return Redacting(secret_keys=["password"])


def read(name):
    return Call("read_file", {"path": f"/{name}"})


def grep(name):
    return Call("grep_file", {"path": f"/{name}", "pattern": "."})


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
async def test_a_line_of_an_untouched_output_is_saved(api, tools, target, look):
    await answer_after(api, tools, read(".env"), look, write("b", STYLE))
    assert target.read_text() == STYLE


async def test_a_line_of_an_untouched_output_is_saved_by_a_patch(api, tools, target):
    await answer_after(api, tools, read(".env"), read("a.css"), write_by_patch("b", "[hidden],"))
    assert target.read_text().splitlines() == ["[hidden],"]


async def test_a_placeholder_beside_a_real_line_is_stopped(api, tools, target):
    text = f"{STYLE}DB_PASS=[hidden]\n"
    assert REFUSED in await answer_after(api, tools, read(".env"), read("a.css"), write("b", text))
    assert not target.exists()


@pytest.mark.parametrize("look", [read(".env"), grep(".env"), shell("cat .env")], ids=range(3))
async def test_a_line_that_another_output_has_too_is_stopped(api, tools, target, look):
    assert REFUSED in await answer_after(
        api, tools, read("example"), look, write("b", "OPENAI=[key]")
    )
    assert not target.exists()


async def test_a_page_that_is_read_back_exempts_no_placeholder(api, tools, target):
    def page():
        arguments = {"handle": handles(api.outputs[0])[0], "offset": len(lines(3000))}
        return Call("read_tool_output", arguments)

    assert REFUSED in await answer_after(api, tools, Call("long"), page, write("b", "OPENAI=[key]"))
    assert not target.exists()


@pytest.mark.parametrize(
    "looks", [(Call("env"), Call("css")), (read(".env"), shell("cat a.css"))], ids=["raw", "sent"]
)
async def test_the_marks_last_through_a_restart(api, tools, target, looks):
    datasets = Datasets()
    for calls in (looks, (write("b", STYLE), write("b", "OPENAI=[key]"))):
        api.model = calling(*calls)
        llm = OpenAIResponsesAdapter(mode="request", api_key="k", tool_adapter=adapter())
        await run(datasets, "go", tools, llm)
    assert [REFUSED in output for output in api.outputs[2:]] == [False, True]
    assert target.read_text() == STYLE
