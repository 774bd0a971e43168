"""The placeholder of `secret_keys` is never written over a real value."""

import pytest

from file_tools import tools_for, write
from stand_ins import Call, Native, shell
from support import Adapter
from talk import talking

ENV = "DB_PASSWORD=real\nDEBUG=0\n"
REFUSED = "Error: The call was not run, because its arguments hold "


@pytest.fixture
def env(tmp_path):
    (tmp_path / ".env").write_text(ENV)
    return tmp_path / ".env"


@pytest.fixture
def run(api, env):
    async def run(call, keys=("password", "pin"), reads_first=True):
        tools = tools_for(env.parent)
        async with talking("streamed", tools, tool_adapter=Adapter(secret_keys=keys)) as talk:
            if reads_first:
                await talk.run(api, Call("read_file", {"path": "/.env"}))
            return await talk.run(api, call)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=[hidden]\nDEBUG=1\n",
        "DB_PASS=[hidden]\n",
        "db:\n  password: [hidden]  # as before\n",
        '{"db": {"password": "[hidden]"}}',
        '{"name": "DB_PASSWORD", "value": "[hidden]"}',
        'import os\npassword = os.getenv("A", "[hidden]")\n',
        'import os\nconnect("User=a;Password=[hidden]")\n',
        "<password>[hidden]</password>",
        "URL=postgres://ann:[hidden]@db",
        "user,password\nann,[hidden]\n",
    ],
)
async def test_a_function_that_would_write_the_placeholder_is_not_run(run, env, text):
    assert (await run(write(".env", text))).startswith(REFUSED)
    assert env.read_text() == ENV


@pytest.mark.parametrize(
    "command",
    ["echo 'DB_PASSWORD=[hidden]' > .env", r"printf 'A=1\npin=[hidden]\n' > .env"],
)
async def test_a_native_shell_that_would_write_the_placeholder_is_not_run(run, env, command):
    (result,) = await run(shell("rm .env", command))
    assert result["stderr"].startswith(REFUSED)
    assert result["outcome"] == {"type": "exit", "exit_code": 1}
    assert env.read_text() == ENV


async def test_a_patch_that_would_write_the_placeholder_is_not_applied(run, api, env):
    operation = {"type": "update_file", "path": "/.env", "diff": "@@\n+DB_PASSWORD=[hidden]\n"}
    output = await run(Native("apply_patch_call", {"operation": operation}))
    assert output.startswith(REFUSED)
    assert api.history[-1]["status"] != "completed"
    assert env.read_text() == ENV


async def test_the_refusal_is_logged(run, caplog):
    await run(write(".env", "PIN=[hidden]"))
    assert "a call to write_file was not run" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "[hidden] { display: none }\nDB_PASSWORD=new\n",
        ".password:not([hidden]), input[type=password][hidden] { color: red }",
        'const password = form.querySelector("input[hidden]");',
        '<p [hidden]="done">',
    ],
)
async def test_other_uses_of_the_word_are_written(run, env, text):
    await run(write(".env", text))
    assert env.read_text() == text


async def test_without_secret_keys_nothing_is_refused(run, env):
    await run(write(".env", "DB_PASSWORD=[hidden]"), keys=())
    assert env.read_text() == "DB_PASSWORD=[hidden]"


async def test_before_a_tool_has_shown_it_the_word_is_written(run, env):
    await run(write(".env", "DB_PASSWORD=[hidden]"), reads_first=False)
    assert env.read_text() == "DB_PASSWORD=[hidden]"


@pytest.mark.parametrize(
    ("text", "is_refused"), [("DB_PASSWORD=[hidden]", True), ("label = [hidden]", False)]
)
async def test_a_tools_own_hidden_counts_only_under_a_secret_key(run, env, text, is_refused):
    env.write_text(text)
    assert (await run(write(".env", text))).startswith(REFUSED) is is_refused
