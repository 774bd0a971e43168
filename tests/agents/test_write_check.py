"""Neither a marker of ours nor a replacement by `redact` is written over real content."""

import re

import pytest
from meshagent.openai.tools.responses_adapter import ApplyPatchTool, ShellTool
from meshagent.tools import Toolkit
from meshagent.tools.storage import StorageToolkit, StorageToolLocalMount
from talk import talking
from threads import Datasets, calling, run

from meshagent_tool_adapter import OpenAIResponsesAdapter
from stand_ins import Call, Native, shell
from support import KEY, Redacting

REFUSED = "Error: The call was not run"
MODULE = "".join(f"def work{n}(a):\n    return a + {n}\n" for n in range(1500))
SETTINGS = f'client = OpenAI("{KEY}")\nDEBUG = False\n'
READ = Call("read_file", {"path": "/a.py", "offset": None})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.py"


@pytest.fixture
def tools(tmp_path):
    storage = StorageToolkit(mounts=[StorageToolLocalMount(path="/", local_path=str(tmp_path))])
    native = [ShellTool(image=None, working_dir=str(tmp_path)), ApplyPatchTool(storage=storage)]
    return [storage, Toolkit(name="native", tools=native)]


def write(text):
    return Call("write_file", {"path": "/a.py", "text": text, "overwrite": True})


def patch(text):
    operation = {"type": "create_file", "path": "/a.py", "diff": re.sub("(?m)^", "+", text)}
    return Native("apply_patch_call", {"operation": operation})


def by_the_shell(text):
    return shell(f"cat > a.py <<'END'\n{text}\nEND")


@pytest.mark.parametrize("save", [write, patch, by_the_shell])
async def test_a_page_is_not_saved_over_its_file(api, transport, tools, path, save):
    path.write_text(MODULE)
    async with talking(transport, tools) as talk:
        answer = await talk.run(api, save(await talk.run(api, READ)))
    assert REFUSED in str(answer)
    assert path.read_text() == MODULE


async def test_nor_is_an_excerpt_with_a_gap(api, tools, path):
    path.write_text(MODULE)
    async with talking("unstreamed", tools) as talk:
        (seen,) = await talk.run(api, shell("cat a.py", max_output_length=3000))
        answer = await talk.run(api, write(seen["stdout"]))
    assert "a part that you were not shown" in answer
    assert path.read_text() == MODULE


@pytest.mark.parametrize("save", [write, patch, by_the_shell])
async def test_a_replacement_is_not_saved_over_the_key(api, tools, path, save):
    path.write_text(SETTINGS)
    async with talking("streamed", tools, tool_adapter=Redacting()) as talk:
        seen = await talk.run(api, READ)
        answer = await talk.run(api, save(seen.replace('"', "'").replace("False", "True")))
    assert REFUSED in str(answer)
    assert path.read_text() == SETTINGS


@pytest.mark.parametrize("text", ["value = cache[key]\n", "# It says [lines 3-9 omitted].\n"])
async def test_the_same_words_elsewhere_are_written(api, tools, path, text):
    path.write_text(SETTINGS + MODULE)
    async with talking("unstreamed", tools, tool_adapter=Redacting()) as talk:
        await talk.run(api, READ)
        await talk.run(api, write(text))
    assert path.read_text() == text


@pytest.mark.parametrize("text", [MODULE, SETTINGS], ids=["a marker", "a replacement"])
async def test_the_check_holds_after_a_restart(api, tools, path, text):
    def llm():
        return OpenAIResponsesAdapter(mode="websocket", api_key="k", tool_adapter=Redacting())

    path.write_text(text)
    datasets, api.model = Datasets(), calling(READ)
    await run(datasets, "read it", tools, llm())
    api.model = calling(write(api.outputs[0]))
    await run(datasets, "save it", tools, llm())
    assert api.outputs[1].startswith(REFUSED)
    assert path.read_text() == text
